//! Time and memory to start from a very large book.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rookery_rules::{Configuration, Position};

use crate::{Result, usage};

const LINES: usize = 3_000_000;
/// Chess has nearly five million lines of this length.
const PLIES: u32 = 5;

pub fn start(rookery: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (book, pgn) = (folder.path().join("book.epd"), folder.path().join("games.pgn"));
    let mut position = Configuration::builtin("chess").ok_or("chess is not built in")?.start();
    let (mut file, mut left) = (BufWriter::new(File::create(&book)?), LINES);
    write_lines(&mut position, PLIES, &mut left, &mut file)?;
    file.flush()?;

    let megabytes = fs::metadata(book)?.len() / 1_000_000;
    println!("A book of {LINES} lines and {megabytes} MB; a whole match of one game");
    for order in ["sequential", "random"] {
        let began = Instant::now();
        let child = Command::new(rookery)
            .args(["match", "-each", &format!("cmd={}", rookery.display()), "args=bot random"])
            .args("tc=10+0.1 -engine name=a -engine name=b -rounds 1 -games 1".split(' '))
            .args(["-openings", "file=book.epd", &format!("order={order}")])
            .args(["-pgnout", "file=games.pgn"])
            .current_dir(&folder)
            .stdout(Stdio::null())
            .spawn()?;
        let samples = usage::watch(child, Duration::from_millis(5))?;
        let seconds = began.elapsed().as_secs_f64();
        if !fs::read_to_string(&pgn)?.contains("[FEN ") {
            return Err("the game did not start from the book".into());
        }
        fs::remove_file(&pgn)?;
        println!("{order:<12}{seconds:>6.2} s{:>8.1} MB", usage::most(&samples).megabytes);
    }
    Ok(())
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
