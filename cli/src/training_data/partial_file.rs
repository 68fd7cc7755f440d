//! One numbered file of training data while it is written. It gets its name only once it is whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::manifest::DataFile;

pub const PARTIAL_NAME: &str = ".partial.partial";

pub struct PartialFile {
    writer: BufWriter<File>,
    hasher: Sha256,
    pub entry: DataFile,
}

impl PartialFile {
    pub fn create(folder: &Path, name: String) -> io::Result<Self> {
        let writer = BufWriter::with_capacity(1 << 16, File::create(folder.join(PARTIAL_NAME))?);
        Ok(Self { writer, hasher: Sha256::new(), entry: DataFile { name, ..DataFile::default() } })
    }

    /// Adds a game, which is left out if it has no positions.
    pub fn add(&mut self, index: u64, bytes: &[u8], positions: u64) -> io::Result<()> {
        self.writer.write_all(bytes)?;
        self.hasher.update(bytes);
        let entry = &mut self.entry;
        *if positions == 0 { &mut entry.games_left_out } else { &mut entry.games } += 1;
        entry.positions += positions;
        entry.bytes += bytes.len() as u64;
        entry.end_index = index + 1;
        Ok(())
    }

    /// Returns the file's entry. A file with no games is not kept.
    pub fn close(self, folder: &Path) -> io::Result<DataFile> {
        self.writer.into_inner()?.sync_all()?;
        match self.entry.games {
            0 => fs::remove_file(folder.join(PARTIAL_NAME))?,
            _ => fs::rename(folder.join(PARTIAL_NAME), folder.join(&self.entry.name))?,
        }
        Ok(DataFile {
            sha256: self.hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect(),
            ..self.entry
        })
    }
}
