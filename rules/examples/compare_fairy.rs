//! Compares perft with Fairy-Stockfish, from the start and from positions of random games.
//!
//! `compare_fairy FAIRY_STOCKFISH` checks each built-in game twice: as Fairy-Stockfish knows it, and as
//! an exported `variants.ini` teaches it. `compare_fairy FAIRY_STOCKFISH VARIANTS_INI` checks each variant
//! of that file which Rookery can import. The program must be built with `largeboards=yes`.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Configuration, Kind, Move, MoveError, Position, Variant, ini};

const GAMES: u64 = 6;
const PLIES: usize = 200;
const START_DEPTH: u32 = 4;
const DEPTH: u32 = 2;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Peer {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Peer {
    fn start(program: &str, file: &str, variant: &str) -> Result<Peer> {
        let mut process = Command::new(program)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or("no output")?);
        let mut peer = Peer { process, output };
        peer.send(&format!(
            "setoption name VariantPath value {file}\nsetoption name UCI_Variant value {variant}"
        ))?;
        Ok(peer)
    }

    fn send(&mut self, lines: &str) -> Result<()> {
        Ok(writeln!(self.process.stdin.as_ref().ok_or("no input")?, "{lines}")?)
    }

    fn perft(&mut self, position: &str, depth: u32) -> Result<u64> {
        self.send(&format!("position {position}\ngo perft {depth}"))?;
        for line in (&mut self.output).lines() {
            if let Some(nodes) = line?.strip_prefix("Nodes searched: ") {
                return Ok(nodes.parse()?);
            }
        }
        Err("the program has ended".into())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.send("quit");
        _ = self.process.wait();
    }
}

/// Counts the forbidden mates by a dropped pawn at the last ply, which Fairy-Stockfish generates
/// and scores as losses.
fn pawn_drop_mates(position: &Position, depth: u32) -> u64 {
    if !position.configuration().has_promoted_kinds() {
        return 0;
    } else if depth == 1 {
        let is_mate =
            |&to: &_| position.check(Move::drop(Kind::Pawn, to)) == Err(MoveError::ForbiddenCheck);
        return position.configuration().squares().filter(is_mate).count() as u64;
    }
    let below = |mv| {
        let mut next = position.clone();
        next.make(mv);
        pawn_drop_mates(&next, depth - 1)
    };
    position.legal_moves().into_iter().map(below).sum()
}

/// Prints how a game compares. Returns whether all counts agree.
fn compare(game: &Configuration, label: &str, mut peer: Peer) -> Result<bool> {
    let (mut positions, mut mates) = (0, 0);
    for seed in 0..GAMES {
        let (mut position, mut rng) = (game.start(), ChaCha8Rng::seed_from_u64(seed));
        let mut moves = "startpos moves".to_owned();
        for ply in 0..PLIES {
            let depth = if (seed, ply) == (0, 0) { START_DEPTH } else { DEPTH };
            // By turns the peer gets the moves, which tests making them, and the FEN.
            let given =
                if ply % 2 == 0 { moves.clone() } else { format!("fen {}", position.fen()) };
            let excused = pawn_drop_mates(&position, depth);
            let (ours, theirs) = (position.perft(depth), peer.perft(&given, depth)?);
            if ours + excused != theirs {
                println!(
                    "{label}: DIFFERS at depth {depth}, {ours} against {theirs}, in {}",
                    position.fen()
                );
                return Ok(false);
            }
            (positions, mates) = (positions + 1, mates + excused);
            let mut legal = position.legal_moves();
            legal.sort_unstable();
            let Some(&mv) = legal.choose(&mut rng) else { break };
            moves += &format!(" {mv}");
            position.make(mv);
        }
    }
    println!("{label}: {positions} positions agree, but for {mates} mates by a dropped pawn");
    Ok(true)
}

fn main() -> Result<ExitCode> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let mut all_agree = true;
    match &arguments[..] {
        [program] => {
            let file =
                std::env::temp_dir().join(format!("compare-fairy-{}.ini", std::process::id()));
            let games = Configuration::builtin_names().filter_map(Configuration::builtin);
            for game in games.filter(|game| game.variant() == Variant::Fairy) {
                std::fs::write(&file, ini::export(&game, "taught")?)?;
                for (variant, label) in [
                    (game.name(), game.name().to_owned()),
                    ("taught", format!("{}, taught", game.name())),
                ] {
                    all_agree &= compare(
                        &game,
                        &label,
                        Peer::start(program, &file.to_string_lossy(), variant)?,
                    )?;
                }
            }
            std::fs::remove_file(file)?;
        }
        [program, file] => {
            let text = std::fs::read_to_string(file)?;
            for name in
                text.lines().filter_map(|line| line.strip_prefix('[')?.split([':', ']']).next())
            {
                match ini::import(&text, Some(name)) {
                    Ok(game) => {
                        all_agree &= compare(&game, name, Peer::start(program, file, name)?)?
                    }
                    Err(cause) => println!("{name}: not imported: {cause}"),
                }
            }
        }
        _ => return Err("usage: compare_fairy FAIRY_STOCKFISH [VARIANTS_INI]".into()),
    }
    Ok(if all_agree { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
