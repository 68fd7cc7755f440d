//! Whose each uploaded file is, and whether anything still needs it.

use rookery_tournament::{ContentHash, Openings, TournamentId};
use rusqlite::params;

use super::{StoreError, Tx, now_ms};
use crate::model::schedule::Schedule;

/// What a file counts for at least, so that a quota bounds the number of files too.
pub const LEAST_FILE_BYTES: u64 = 4_096;
/// How long an upload waits for the tournament that is to use it.
const HOLD_MS: i64 = 6 * 60 * 60 * 1_000;

/// An SQL table of the hashes that are needed, each with the account that needs it.
///
/// A finished tournament plays again if its games are voided or a suspension is lifted. An author's
/// own gives its files up all the same, or the quota would never come back.
const NEEDS: &str = "(
    SELECT hash, owner FROM file_uses JOIN tournaments ON id = tournament
    WHERE state IN ('running', 'paused', 'failed')
       OR state = 'finished' AND (kind = 'official' OR id IN (SELECT tournament FROM suspensions))
    UNION ALL
    SELECT hash, owner FROM file_uses JOIN engine_versions ON trial = tournament
    WHERE admission != 'rejected'
) AS needs";

impl Tx<'_> {
    /// Makes a file an owner's, and holds it for a while. It counts in full for each of its owners.
    pub fn own_file(&self, owner: &str, hash: ContentHash, bytes: u64) -> Result<(), StoreError> {
        let values = params![owner, hash.to_string(), bytes, now_ms() + HOLD_MS];
        self.execute("INSERT OR REPLACE INTO file_owners VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn owns_file(&self, owner: &str, hash: ContentHash) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM file_owners WHERE owner = ? AND hash = ?";
        Ok(self.query_first(sql, params![owner, hash.to_string()], |_| Ok(()))?.is_some())
    }

    pub fn bytes_owned(&self, owner: &str) -> Result<u64, StoreError> {
        let sql = "SELECT coalesce(sum(max(bytes, ?)), 0) FROM file_owners WHERE owner = ?";
        Ok(self.sql.query_row(sql, params![LEAST_FILE_BYTES, owner], |row| row.get(0))?)
    }

    /// Notes a tournament's programs and books.
    pub fn note_file_uses(&self, schedule: &Schedule) -> Result<(), StoreError> {
        let tournament = &schedule.tournament;
        let programs =
            tournament.engines.iter().flat_map(|engine| engine.files()).map(|file| file.hash);
        let books = tournament.boards.iter().filter_map(|board| match &board.openings {
            Openings::Book(book) => Some(book.hash),
            Openings::Start | Openings::Random { .. } => None,
        });
        for hash in programs.chain(books).map(|hash| hash.to_string()) {
            let sql = "INSERT OR IGNORE INTO file_uses VALUES (?, ?)";
            self.execute(sql, [&hash, &schedule.id.to_string()])?;
        }
        Ok(())
    }

    /// Ends an owner's holds on the files of their tournament, which keeps them from now on.
    pub fn end_holds(&self, owner: &str, id: TournamentId) -> Result<(), StoreError> {
        let sql = "UPDATE file_owners SET held_until_ms = 0 WHERE owner = ? AND EXISTS (
                     SELECT 1 FROM file_uses WHERE file_uses.hash = file_owners.hash AND tournament = ?)";
        self.execute(sql, [owner, &id.to_string()]).map(drop)
    }

    /// Takes from an owner, or from all, the files that they neither hold nor need. Gives their hashes.
    pub fn disown_unneeded_files(&self, owner: Option<&str>) -> Result<Vec<String>, StoreError> {
        let sql = format!(
            "DELETE FROM file_owners WHERE (?1 IS NULL OR owner = ?1) AND held_until_ms < ?2 AND NOT EXISTS (
               SELECT 1 FROM {NEEDS} WHERE needs.hash = file_owners.hash AND needs.owner = file_owners.owner
             ) RETURNING hash"
        );
        self.query(&sql, params![owner, now_ms()], |row| Ok(row.get(0)?))
    }

    /// Whether anyone owns or needs a file.
    pub fn is_file_wanted(&self, hash: ContentHash) -> Result<bool, StoreError> {
        let sql = format!(
            "SELECT 1 FROM file_owners WHERE hash = ?1 UNION ALL SELECT 1 FROM {NEEDS} WHERE hash = ?1"
        );
        Ok(self.query_first(&sql, [hash.to_string()], |_| Ok(()))?.is_some())
    }
}
