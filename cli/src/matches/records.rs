//! The files that get a record of each game, exactly once however often the match is resumed.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use flate2::CrcWriter;
use serde::{Deserialize, Serialize};

use super::{
    file_flags::{Destination, stamp},
    flags::Flags,
};
use crate::{
    failure::Failure,
    output::{unwritable, write_failure},
    output_files::{self, OldFile},
};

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
    /// What follows the checkpoint: records that a killed run wrote after it last saved.
    surplus: Option<BufReader<File>>,
    /// How many of the match's games have come by.
    seen: u64,
    /// The checksum of the file's first `summed` bytes.
    crc: CrcWriter<io::Sink>,
    summed: u64,
}

/// Refuses, before any is opened, an output that is a store or something that the match reads.
pub fn check_outputs(flags: &Flags) -> Result<(), Failure> {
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

/// The files that the flags name for the match to write.
pub fn outputs(flags: &Flags) -> impl Iterator<Item = &PathBuf> {
    let log = flags.log.iter().map(|log| &log.destination);
    let destinations = flags.pgn.iter().map(|pgn| &pgn.destination).chain(&flags.epd).chain(log);
    let stderr_files = flags.engines.iter().filter_map(|engine| engine.stderr.as_ref());
    destinations.filter_map(|destination| destination.file.as_ref()).chain(stderr_files)
}

/// Opens a file that the user named, and makes its folder.
pub fn create(path: &Path, append: bool) -> Result<File, Failure> {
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
    pub fn open(
        destination: &Destination,
        extension: &str,
        saved: Option<&Checkpoint>,
    ) -> Result<Self, Failure> {
        let path = destination.file.clone().or_else(|| Some(saved?.path.clone()));
        let path = path.unwrap_or_else(|| format!("fastchess_{}.{extension}", stamp()).into());
        let saved = saved.filter(|saved| saved.path == path);
        let file = create(&path, destination.append || saved.is_some())?;
        let bytes = file.metadata().map_or(0, |file| file.len());
        // A file that has since been cut or removed gets every game again.
        let saved = saved.filter(|saved| saved.bytes <= bytes);
        let surplus = saved.filter(|saved| saved.bytes < bytes).and_then(|saved| {
            let mut file = File::open(&path).ok()?;
            file.seek(SeekFrom::Start(saved.bytes)).ok().map(|_| BufReader::new(file))
        });
        let checkpoint = saved.cloned().unwrap_or(Checkpoint { path, games: 0, bytes });
        let (writer, crc) = (BufWriter::with_capacity(1 << 16, file), CrcWriter::new(io::sink()));
        Ok(Self { writer, checkpoint, surplus, seen: 0, crc, summed: 0 })
    }

    /// Takes the match's next game, from its first on. `record` is not called for one already saved.
    pub fn add(&mut self, record: impl FnOnce() -> Result<String, Failure>) -> Result<(), Failure> {
        self.seen += 1;
        if self.seen <= self.checkpoint.games {
            return Ok(());
        }
        let text = record()?;
        self.write(text.as_bytes()).map_err(|cause| self.failure(&cause))
    }

    fn write(&mut self, record: &[u8]) -> io::Result<()> {
        let mut present = Vec::new();
        if let Some(surplus) = &mut self.surplus {
            surplus.take(record.len() as u64).read_to_end(&mut present)?;
            if present != record || surplus.fill_buf()?.is_empty() {
                self.surplus = None;
            }
        }
        self.writer.write_all(record.strip_prefix(&present[..]).unwrap_or(record))
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        self.writer.flush().map_err(|cause| self.failure(&cause))
    }

    pub fn checkpoint(&mut self) -> Result<Checkpoint, Failure> {
        self.flush()?;
        if self.surplus.is_none() && self.seen >= self.checkpoint.games {
            self.checkpoint.games = self.seen;
            self.checkpoint.bytes = self.writer.get_ref().metadata().map_or(0, |file| file.len());
        }
        Ok(self.checkpoint.clone())
    }

    /// The line that gives the checksum of the whole file as it now stands.
    pub fn crc_line(&mut self) -> Result<String, Failure> {
        self.flush()?;
        let summed = self.sum_new_bytes();
        let path = self.checkpoint.path.display();
        summed.map_err(|cause| {
            Failure::running(format_args!("-crc32: cannot read {path}: {cause}"))
        })?;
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

    fn failure(&self, cause: &io::Error) -> Failure {
        write_failure(self.checkpoint.path.display(), cause)
    }
}
