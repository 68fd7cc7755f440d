//! The PGN and EPD files of a match. Each game is written once, however often the match is resumed.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use flate2::CrcWriter;
use serde::{Deserialize, Serialize};

use super::file_flags::{Destination, stamp};
use super::flags::Flags;
use crate::output::{unwritable, write_failure};
use crate::output_files::{self, OldFile};
use crate::{CommandError, Result};

/// The file at `path` held the match's first `games` records when it was `bytes` long.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    path: PathBuf,
    games: u64,
    bytes: u64,
}

pub struct RecordFile {
    writer: BufWriter<File>,
    checkpoint: Checkpoint,
    /// The bytes after the checkpoint, which a killed run wrote after its last save.
    unsaved_tail: Option<BufReader<File>>,
    /// How many of the match's games have been passed to `add`.
    seen: u64,
    /// The checksum of the file's first `summed` bytes.
    crc: CrcWriter<io::Sink>,
    summed: u64,
}

/// Refuses any output that is a store or one of the match's input files. Opens no file.
pub fn check_outputs(flags: &Flags) -> Result<()> {
    let mut inputs = Vec::from_iter(flags.book.file.clone());
    inputs.extend(flags.variant.iter().map(PathBuf::from).chain(flags.token_file.clone()));
    for engine in &flags.engines {
        let values = engine.options.iter().map(|(_, value)| value.clone());
        let words = engine.command_line()?.into_iter().chain(values);
        inputs.extend(words.map(|word| engine.dir.join(word)).chain(engine.book.clone()));
    }
    inputs.retain(|path| path.is_file());
    outputs(flags).try_for_each(|path| output_files::check(path, &inputs))
}

/// Returns the paths of the output files that the flags name.
pub fn outputs(flags: &Flags) -> impl Iterator<Item = &PathBuf> {
    let log = flags.log.iter().map(|log| &log.destination);
    let destinations = flags.pgn.iter().map(|pgn| &pgn.destination).chain(&flags.epd).chain(log);
    let stderr_files = flags.engines.iter().filter_map(|engine| engine.stderr.as_ref());
    destinations.filter_map(|destination| destination.file.as_ref()).chain(stderr_files)
}

/// Opens a file that the user named, and makes its folder.
pub fn create(path: &Path, append: bool) -> Result<File> {
    if !append {
        output_files::set_aside(path)?.into_iter().for_each(OldFile::keep);
    }
    let open = || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::options().create(true).append(true).open(path)
    };
    open().map_err(|cause| unwritable(path, &cause))
}

impl RecordFile {
    pub fn open(destination: &Destination, kind: &str, saved: Option<&Checkpoint>) -> Result<Self> {
        let path = destination.file.clone().or_else(|| Some(saved?.path.clone()));
        let path = path.unwrap_or_else(|| format!("fastchess_{}.{kind}", stamp()).into());
        let saved = saved.filter(|saved| saved.path == path);
        let file = create(&path, destination.append || saved.is_some())?;
        let bytes = file.metadata().map_or(0, |file| file.len());
        // If the file has been truncated or removed since the checkpoint, write every game again.
        let saved = saved.filter(|saved| saved.bytes <= bytes);
        let unsaved_tail = saved.filter(|saved| saved.bytes < bytes).and_then(|saved| {
            let mut file = File::open(&path).ok()?;
            file.seek(SeekFrom::Start(saved.bytes)).ok().map(|_| BufReader::new(file))
        });
        let checkpoint = saved.cloned().unwrap_or(Checkpoint { path, games: 0, bytes });
        let (writer, crc) = (BufWriter::with_capacity(1 << 16, file), CrcWriter::new(io::sink()));
        Ok(Self { writer, checkpoint, unsaved_tail, seen: 0, crc, summed: 0 })
    }

    /// Adds the match's next game, counting from its first. Skips `record` if the game is in the file.
    pub fn add(&mut self, record: impl FnOnce() -> Result<String>) -> Result<()> {
        self.seen += 1;
        if self.seen <= self.checkpoint.games {
            return Ok(());
        }
        let text = record()?;
        self.write(text.as_bytes()).map_err(|cause| self.failure(&cause))
    }

    fn write(&mut self, record: &[u8]) -> io::Result<()> {
        let mut present = Vec::new();
        if let Some(unsaved_tail) = &mut self.unsaved_tail {
            unsaved_tail.take(record.len() as u64).read_to_end(&mut present)?;
            if present != record || unsaved_tail.fill_buf()?.is_empty() {
                self.unsaved_tail = None;
            }
        }
        self.writer.write_all(record.strip_prefix(&present[..]).unwrap_or(record))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| self.failure(&cause))
    }

    pub fn checkpoint(&mut self) -> Result<Checkpoint> {
        self.flush()?;
        if self.unsaved_tail.is_none() && self.seen >= self.checkpoint.games {
            self.checkpoint.games = self.seen;
            self.checkpoint.bytes = self.writer.get_ref().metadata().map_or(0, |file| file.len());
        }
        Ok(self.checkpoint.clone())
    }

    /// Returns the `-crc32` line, with the checksum of the whole file so far.
    pub fn crc_line(&mut self) -> Result<String> {
        self.flush()?;
        let summed = self.sum_new_bytes();
        let path = self.checkpoint.path.display();
        summed.map_err(|cause| failed!("-crc32: cannot read {path}: {cause}"))?;
        Ok(format!("File {path} has CRC32: {:#x}", self.crc.crc().sum()))
    }

    fn sum_new_bytes(&mut self) -> io::Result<()> {
        let new = self.writer.get_ref().metadata()?.len().saturating_sub(self.summed);
        if new > 0 {
            let mut file = File::open(&self.checkpoint.path)?;
            file.seek(SeekFrom::Start(self.summed))?;
            self.summed += io::copy(&mut file.take(new), &mut self.crc)?;
        }
        Ok(())
    }

    fn failure(&self, cause: &io::Error) -> CommandError {
        write_failure(self.checkpoint.path.display(), cause)
    }
}
