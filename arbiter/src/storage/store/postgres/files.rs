//! Uploaded files, kept in chunks so that no statement holds a whole file.

use std::io::{Read, Write};

use rookery_tournament::ContentHash;

use super::Session;
use crate::storage::store::connection::{Connection, query};
use crate::storage::store::value::values;
use crate::storage::store::{Result, Transaction};

const CHUNK_BYTES: u64 = 1 << 20;

impl Session {
    /// Runs `work` in a transaction that adds files. It does not take the write lock, since a large
    /// file would hold up the storing of games.
    pub fn add_files(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.begin("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        work(self).and_then(|()| self.commit()).inspect_err(|_| self.disconnect())
    }

    /// Stores a file, unless it is stored already.
    pub fn add_file(
        &mut self,
        hash: ContentHash,
        bytes: u64,
        mut content: impl Read,
    ) -> Result<()> {
        let sql = "INSERT INTO files VALUES (?, ?) ON CONFLICT DO NOTHING";
        if self.execute(sql, &values![hash, bytes])? == 0 {
            return Ok(());
        }
        for number in 0..bytes.div_ceil(CHUNK_BYTES) {
            let mut chunk = vec![0; CHUNK_BYTES.min(bytes - number * CHUNK_BYTES) as usize];
            content.read_exact(&mut chunk)?;
            self.execute(
                "INSERT INTO file_chunks VALUES (?, ?, ?)",
                &values![hash, number, chunk],
            )?;
        }
        Ok(())
    }

    pub fn file_hashes(&mut self) -> Result<Vec<ContentHash>> {
        query(self, "SELECT hash FROM files ORDER BY hash", &[])
    }

    /// Writes a file's content, in the current transaction. Returns false if there is no such file.
    pub fn read_file(&mut self, hash: ContentHash, mut to: impl Write) -> Result<bool> {
        let Some(bytes) = query::<u64>(self, FILE_SIZE, &values![hash])?.pop() else {
            return Ok(false);
        };
        for number in 0..bytes.div_ceil(CHUNK_BYTES) {
            let sql = "SELECT data FROM file_chunks WHERE hash = ? AND number = ?";
            to.write_all(&query::<Vec<u8>>(self, sql, &values![hash, number])?.concat())?;
        }
        Ok(true)
    }

    /// As [`Self::read_file`], in a transaction of its own.
    pub fn download(&mut self, hash: ContentHash, to: impl Write) -> Result<bool> {
        self.begin_read()?;
        let found = self.read_file(hash, to).inspect_err(|_| self.disconnect())?;
        self.commit().map(|()| found)
    }
}

const FILE_SIZE: &str = "SELECT bytes FROM files WHERE hash = ?";

/// These are only for PostgreSQL.
impl Transaction<'_> {
    pub fn stored_file_size(&self, hash: ContentHash) -> Result<Option<u64>> {
        self.optional_row(FILE_SIZE, &values![hash])
    }

    pub fn stored_files(&self) -> Result<Vec<ContentHash>> {
        self.query("SELECT hash FROM files", &[])
    }

    pub fn remove_stored_file(&self, hash: ContentHash) -> Result<()> {
        self.execute("DELETE FROM files WHERE hash = ?", &values![hash])
    }
}
