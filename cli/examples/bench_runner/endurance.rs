//! Memory and open files over a long match.

use std::{path::Path, time::Duration};

use crate::engine::Engine;
use crate::runners::Runner;
use crate::usage::{self, Usage};
use crate::{MATCH, Result};

const GAMES: usize = 100_000;
const ROWS: usize = 10;

pub fn watch(rookery: &Path, engine: &Engine) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let runner = Runner { program: rookery, dialect: MATCH, concurrency: 2, games: GAMES };
    let child = runner.command(engine, folder.path())?.spawn()?;
    let samples = usage::watch(child, Duration::from_millis(200))?;
    runner.check(folder.path())?;

    println!("{GAMES} games, two at a time; the peaks at each tenth of the time");
    for (row, part) in samples.chunks(samples.len().div_ceil(ROWS).max(1)).enumerate() {
        let Usage { megabytes, files } = usage::most(part);
        println!("{:>4}  {megabytes:>6.1} MB  {files:>4} open files", row + 1);
    }
    Ok(())
}
