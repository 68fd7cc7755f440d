//! An engine that answers at once, with the next move of one fixed game.

use std::env;
use std::io::{self, BufRead, Write};

use rookery_rules::{Configuration, Game};

use crate::Result;

pub const PLIES: usize = 131;
/// How many of the coming moves the engine gives as its principal variation, which runners check.
const PV_PLIES: usize = 4;
/// What the engine's one argument starts with.
pub const PREFIX: &str = "game:";

/// The command that starts the engine: this program, with the game as its argument.
pub struct Engine {
    pub program: String,
    pub game: String,
}

impl Engine {
    pub fn new() -> Result<Self> {
        let program = env::current_exe()?.to_string_lossy().into_owned();
        Ok(Self { program, game: format!("{PREFIX}{}", fixed_game()?.join(",")) })
    }
}

pub fn serve(moves: &str) -> Result<()> {
    let moves: Vec<_> = moves.split(',').collect();
    let answer = |ply: usize| {
        let pv = moves[ply..moves.len().min(ply + PV_PLIES)].join(" ");
        format!("info depth 1 score cp 0 pv {pv}\nbestmove {}\n", moves[ply])
    };
    let answers: Vec<_> = (0..moves.len()).map(answer).collect();
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let (mut line, mut ply) = (Vec::new(), 0);
    while input.read_until(b'\n', &mut line)? > 0 {
        match line.trim_ascii().split(|&byte| byte == b' ').next().unwrap_or_default() {
            b"uci" => output.write_all(b"uciok\n")?,
            b"isready" => output.write_all(b"readyok\n")?,
            b"position" => ply = plies_played(&line).ok_or("a position that makes no sense")?,
            b"go" => output
                .write_all(answers.get(ply).ok_or("the game should have ended")?.as_bytes())?,
            b"quit" => break,
            _ => {}
        }
        line.clear();
    }
    Ok(())
}

/// Each move of the game has four letters and a space before it, so none needs reading.
fn plies_played(line: &[u8]) -> Option<usize> {
    let (before, moves) = match line.strip_prefix(b"position startpos") {
        Some(moves) => (0, moves.len()),
        // c-chess-cli starts from the last capture or pawn move.
        None => {
            let mut fields = str::from_utf8(line).ok()?.splitn(9, [' ', '\n']);
            let (side, number) = (fields.nth(3)?, fields.nth(3)?.parse::<usize>().ok()?);
            (2 * (number - 1) + usize::from(side == "b"), fields.next()?.len() + 1)
        }
    };
    Some(before + moves.saturating_sub(" moves\n".len()) / 5)
}

/// The first of a series of arbitrary games, with no promotion, that ends by itself after `PLIES`.
fn fixed_game() -> Result<Vec<String>> {
    let chess = Configuration::builtin("chess").ok_or("chess is not built in")?;
    let (mut legal, mut state) = (Vec::new(), 1_u64);
    loop {
        let mut game = Game::new(chess.start());
        while game.outcome().is_none() && game.moves().len() < PLIES {
            game.position().legal_moves_into(&mut legal);
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            game.play(legal[(state >> 33) as usize % legal.len()])?;
        }
        let moves: Vec<_> = game.moves().iter().map(ToString::to_string).collect();
        if game.outcome().is_some()
            && moves.len() == PLIES
            && moves.iter().all(|text| text.len() == 4)
        {
            return Ok(moves);
        }
    }
}
