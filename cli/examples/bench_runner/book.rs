//! Time and memory to start from a very large book.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rookery_rules::{Configuration, Position};

use crate::{Result, usage};

const LINES: usize = 2_600_000;
const RUNS: usize = 5;
const MIN_RATIO: f64 = 2.0;
/// Chess has nearly five million lines of this length.
const PLIES: u32 = 5;

/// Fails if fastchess is given, and Rookery is not twice as soon.
pub fn start(rookery: &Path, fastchess: Option<&Path>) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let book = folder.path().join("book.epd");
    let mut position = Configuration::builtin("chess").ok_or("chess is not built in")?.start();
    let (mut file, mut left) = (BufWriter::new(File::create(&book)?), LINES);
    write_lines(&mut position, PLIES, &mut left, &mut file)?;
    file.into_inner()?.sync_all()?;

    let megabytes = fs::metadata(book)?.len() / 1_000_000;
    println!("A shuffled book of {LINES} lines and {megabytes} MB; a whole match of two games");
    let runners = Vec::from_iter(
        [(rookery, Some("match"))].into_iter().chain(fastchess.map(|it| (it, None))),
    );
    let mut timings = vec![Vec::new(); runners.len()];
    for _ in 0..RUNS {
        for (&(program, subcommand), timings) in runners.iter().zip(&mut timings) {
            timings.push(play(Command::new(program).args(subcommand), rookery, folder.path())?);
        }
    }
    for (name, timings) in ["rookery match", "fastchess"].into_iter().zip(&mut timings) {
        timings.sort_by(|a, b| a.0.total_cmp(&b.0));
        println!("{name:<16}{:>6.2} s{:>8.1} MB", timings[RUNS / 2].0, timings[RUNS / 2].1);
    }
    let [ours, theirs] = &timings[..] else { return Ok(()) };
    let ratio = theirs[RUNS / 2].0 / ours[RUNS / 2].0;
    println!("{ratio:.1}× as soon");
    if ratio < MIN_RATIO { Err(format!("the floor is {MIN_RATIO}×").into()) } else { Ok(()) }
}

/// Returns the seconds that a match takes, and its peak memory in megabytes.
fn play(runner: &mut Command, rookery: &Path, folder: &Path) -> Result<(f64, f64)> {
    let (began, pgn) = (Instant::now(), folder.join("games.pgn"));
    runner
        .args(["-each", &format!("cmd={}", rookery.display()), "args=bot random"])
        .args("tc=10+0.1 -engine name=a -engine name=b -rounds 1 -games 2 -maxmoves 20".split(' '))
        .args("-openings file=book.epd format=epd order=random -pgnout file=games.pgn".split(' '));
    let child = runner.current_dir(folder).stdout(Stdio::null()).spawn()?;
    let samples = usage::watch(child, Duration::from_millis(5))?;
    let seconds = began.elapsed().as_secs_f64();
    if fs::read_to_string(&pgn)?.matches("[FEN ").count() != 2 {
        return Err("the games did not start from the book".into());
    }
    [pgn, folder.join("config.json")].iter().try_for_each(fs::remove_file)?;
    Ok((seconds, usage::most(&samples).megabytes))
}

/// Writes the unfinished positions that lie `plies` ahead, until none is `left` to write.
fn write_lines(
    position: &mut Position,
    plies: u32,
    left: &mut usize,
    file: &mut impl Write,
) -> Result<()> {
    if *left == 0 || position.outcome().is_some() {
        return Ok(());
    }
    if plies == 0 {
        *left -= 1;
        return Ok(writeln!(file, "{}", position.fen())?);
    }
    for mv in position.legal_moves() {
        let undo = position.make(mv);
        write_lines(position, plies - 1, left, file)?;
        position.unmake(undo);
    }
    Ok(())
}
