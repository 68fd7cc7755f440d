//! `bench_rate ROOKERY ORDO [PLIES]`: times both on 300,000 and a million seeded games among 1,000 engines,
//! and compares their ratings. docs/performance.md has the method. `bench_rate --write FILE` only writes
//! such games, with legal moves, for `scripts/bench import`.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_rules::Configuration;
use serde_json::Value;

const ENGINES: usize = 1_000;
const GAMES: [usize; 2] = [300_000, 1_000_000];
const SPREAD: f64 = 800.0;
const WHITE_ADVANTAGE: f64 = 30.0;
const LEGAL_GAMES: usize = 50_000;
const RUNS: usize = 3;
const MIN_RATIO: f64 = 6.0;
const MAX_DIFFERENCE: f64 = 2.0;
/// Mean 0, a fitted advantage for White, and the 400 log₁₀(76/24) Elo that a score of 76% is worth.
const ORDO_SWITCHES: [&str; 8] = ["-q", "-a", "0", "-W", "-z", "200.24", "-N", "3"];

/// Returns the movetexts of random games that last this many plies.
fn legal_movetexts(plies: usize) -> Vec<String> {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let play = || {
        let (mut position, mut text) = (Configuration::builtin("chess")?.start(), String::new());
        for ply in 0..plies {
            let moves = position.legal_moves();
            let chosen = *moves.get(rng.random_range(0..moves.len().max(1)))?;
            text.extend((ply % 2 == 0).then(|| format!("{}. ", ply / 2 + 1)));
            text.extend([&*position.san(chosen), if ply % 14 == 13 { "\n" } else { " " }]);
            position.make(chosen);
        }
        Some(text)
    };
    std::iter::repeat_with(play).flatten().take(LEGAL_GAMES).collect()
}

/// Each game takes one of `movetexts` or, if there is none, `plies` random words.
fn write_games(path: &Path, games: usize, plies: usize, movetexts: &[String]) -> io::Result<()> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let strengths: Vec<_> = (0..ENGINES).map(|_| rng.random_range(0.0..SPREAD)).collect();
    let mut out = BufWriter::new(File::create(path)?);
    for round in 1..=games / 2 {
        let a = rng.random_range(0..ENGINES);
        let b = (a + rng.random_range(1..ENGINES)) % ENGINES;
        for (white, black) in [(a, b), (b, a)] {
            let lead = strengths[white] - strengths[black] + WHITE_ADVANTAGE;
            let score = 1.0 / (1.0 + 10f64.powf(-lead / 400.0));
            let result = match rng.random::<f64>() - score {
                luck if luck.abs() < score * (1.0 - score) => "1/2-1/2",
                ..0.0 => "1-0",
                _ => "0-1",
            };
            write!(
                out,
                "[Event \"Bench\"]\n[Site \"?\"]\n[Date \"2026.01.01\"]\n[Round \"{round}\"]\n\
                 [White \"Engine {white}\"]\n[Black \"Engine {black}\"]\n[Result \"{result}\"]\n\n"
            )?;
            if !movetexts.is_empty() {
                out.write_all(movetexts[rng.random_range(0..movetexts.len())].as_bytes())?;
            }
            // Neither program replays moves, so they need only look like moves.
            for ply in 0..plies {
                if ply % 2 == 0 {
                    write!(out, "{}. ", ply / 2 + 1)?;
                }
                let [piece, file, rank, _] = rng.random::<[u8; 4]>();
                out.write_all(["", "", "N", "B", "R", "Qx"][usize::from(piece % 6)].as_bytes())?;
                let space = if ply % 14 == 13 { b'\n' } else { b' ' };
                out.write_all(&[b'a' + file % 8, b'1' + rank % 8, space])?;
            }
            writeln!(out, "{result}\n")?;
        }
    }
    out.into_inner()?.sync_all()
}

/// Returns the command's time in seconds, and its output.
fn time(command: &mut Command) -> Result<(f64, Vec<u8>), Box<dyn Error>> {
    let start = Instant::now();
    let output = command.output().map_err(|cause| format!("{command:?}: {cause}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok((start.elapsed().as_secs_f64(), output.stdout))
}

fn largest_difference(ours: &Value, theirs: &str) -> Option<f64> {
    let standings = ours["standings"].as_array().filter(|all| all.len() == ENGINES)?;
    standings.iter().try_fold(0.0, |largest: f64, standing| {
        let name = standing["engine"].to_string();
        let row = theirs.lines().find(|row| row.split(',').nth(1) == Some(&name))?;
        let rating: f64 = row.split(',').nth(2)?.parse().ok()?;
        standing["elo_error"].as_f64()?;
        Some(largest.max((standing["elo"].as_f64()? - rating).abs()))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (rookery, ordo, plies) = match &arguments[..] {
        [flag, file] if flag == "--write" => {
            return Ok(write_games(file.as_ref(), GAMES[1], 0, &legal_movetexts(130))?);
        }
        [rookery, ordo] => (rookery, ordo, 80),
        [rookery, ordo, plies] => (rookery, ordo, plies.parse()?),
        _ => return Err("usage: scripts/bench rate ORDO [PLIES]".into()),
    };
    let results = GAMES.map(|games| compare(rookery, ordo, games, plies));
    results.into_iter().collect()
}

fn compare(rookery: &str, ordo: &str, games: usize, plies: usize) -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let [pgn, csv] = ["games.pgn", "ordo.csv"].map(|name| folder.path().join(name));
    write_games(&pgn, games, plies, &[])?;
    println!("{games} games of {plies} plies, {} MB", pgn.metadata()?.len() / 1_000_000);

    let (mut ours, mut theirs, mut report) = ([0.0; RUNS], [0.0; RUNS], Vec::new());
    for (ours, theirs) in ours.iter_mut().zip(&mut theirs) {
        (*ours, report) = time(Command::new(rookery).args(["rate", "--json"]).arg(&pgn))?;
        let mut command = Command::new(ordo);
        (*theirs, _) = time(command.args(ORDO_SWITCHES).arg("-p").arg(&pgn).arg("-c").arg(&csv))?;
    }
    for (name, times) in [("rookery rate", &mut ours), ("Ordo", &mut theirs)] {
        times.sort_by(f64::total_cmp);
        println!("{name}: {:.2} s ({:.2} to {:.2})", times[RUNS / 2], times[0], times[RUNS - 1]);
    }
    let ratio = theirs[RUNS / 2] / ours[RUNS / 2];
    let difference =
        largest_difference(&serde_json::from_slice(&report)?, &fs::read_to_string(csv)?)
            .ok_or("an engine lacks a rating or an error")?;
    println!("{ratio:.1}× sooner; ratings differ by at most {difference:.2} Elo");
    if ratio < MIN_RATIO || difference > MAX_DIFFERENCE {
        return Err(format!("the floor is {MIN_RATIO}×, within {MAX_DIFFERENCE} Elo").into());
    }
    Ok(())
}
