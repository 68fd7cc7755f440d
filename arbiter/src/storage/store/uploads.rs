//! The owners of each uploaded file, and whether anything still needs the file.

use rookery_tournament::{ContentHash, Openings, Tournament, TournamentId};

use super::{Result, Transaction, now_ms, values};

/// The minimum size that a file is charged at, so that a quota also bounds the number of files.
pub const MIN_FILE_BYTES: u64 = 4_096;
/// How long an upload waits for the tournament that is to use it.
const HOLD_MS: i64 = 6 * 60 * 60 * 1_000;

/// Returns a SQL condition: a tournament, a version or a network's name needs the file `hash`, and its `owner` meets `owner_condition`.
///
/// A finished tournament plays again if its games are voided or a suspension is lifted, so it still needs its
/// files. An author's finished tournament releases its files anyway, or the author's quota would never be
/// freed. So do tunes and datagens, which each have files of their own.
fn is_needed(hash: &str, owner_condition: &str) -> String {
    format!(
        "(EXISTS (SELECT 1 FROM networks WHERE networks.hash = {hash} AND {owner_condition})
          OR EXISTS (SELECT 1 FROM file_uses WHERE file_uses.hash = {hash} AND (
             EXISTS (SELECT 1 FROM tournaments WHERE id = tournament AND {owner_condition} AND (
                 state IN ('running', 'paused', 'failed')
                 OR state = 'finished' AND (kind = 'official' OR id IN (SELECT tournament FROM suspensions))))
             OR EXISTS (SELECT 1 FROM engine_versions
                 WHERE trial = tournament AND {owner_condition} AND admission != 'rejected'))))"
    )
}

impl Transaction<'_> {
    /// Makes an account an owner of a file, and keeps the file for a few hours even if nothing uses it.
    /// A file counts in full against each owner's quota.
    pub fn own_file(&self, owner: &str, hash: ContentHash, bytes: u64) -> Result<()> {
        let sql = "INSERT INTO file_owners VALUES (?, ?, ?, ?)
                   ON CONFLICT (owner, hash) DO UPDATE SET held_until_ms = excluded.held_until_ms";
        self.execute(sql, &values![owner, hash, bytes, now_ms() + HOLD_MS])
    }

    pub fn owns_file(&self, owner: &str, hash: ContentHash) -> Result<bool> {
        self.exists("SELECT 1 FROM file_owners WHERE owner = ? AND hash = ?", &values![owner, hash])
    }

    pub fn bytes_owned(&self, owner: &str) -> Result<u64> {
        let sql =
            "SELECT CAST(coalesce(sum(CASE WHEN bytes < ?1 THEN ?1 ELSE bytes END), 0) AS BIGINT)
                   FROM file_owners WHERE owner = ?2";
        self.one_row(sql, &values![MIN_FILE_BYTES, owner])
    }

    /// Notes which programs and books a tournament uses.
    pub fn note_file_uses(&self, id: TournamentId, tournament: &Tournament) -> Result<()> {
        let programs =
            tournament.engines.iter().flat_map(|engine| engine.files()).map(|file| file.hash);
        let books = tournament.boards.iter().filter_map(|board| match &board.openings {
            Openings::Book(book) => Some(book.hash),
            _ => None,
        });
        let rows = programs.chain(books).map(|hash| values![hash, id]);
        self.execute_rows("INSERT INTO file_uses VALUES {rows} ON CONFLICT DO NOTHING", rows)
    }

    /// From now on, the owner's files that this tournament uses are kept only while they are needed.
    pub fn end_holds(&self, owner: &str, id: TournamentId) -> Result<()> {
        let sql = "UPDATE file_owners SET held_until_ms = 0 WHERE owner = ? AND EXISTS (
                   SELECT 1 FROM file_uses WHERE file_uses.hash = file_owners.hash AND tournament = ?)";
        self.execute(sql, &values![owner, id])
    }

    /// Ends one owner's, or every owner's, ownership of files that are neither held nor needed. Returns their hashes.
    pub fn disown_unneeded_files(&self, owner: Option<&str>) -> Result<Vec<ContentHash>> {
        let is_needed = is_needed("file_owners.hash", "owner = file_owners.owner");
        let of_owner = if owner.is_some() { "owner = ?1 AND" } else { "" };
        let sql = format!(
            "DELETE FROM file_owners WHERE {of_owner} held_until_ms < ?2 AND NOT {is_needed} RETURNING hash"
        );
        self.query(&sql, &values![owner, now_ms()])
    }

    /// Returns those of these files that nobody owns or needs.
    pub fn unwanted_files(
        &self,
        hashes: impl IntoIterator<Item = ContentHash>,
    ) -> Result<Vec<ContentHash>> {
        let sql = format!(
            "SELECT column1 FROM (VALUES {{rows}}) AS candidates
             WHERE NOT EXISTS (SELECT 1 FROM file_owners WHERE hash = column1) AND NOT {}",
            is_needed("column1", "true")
        );
        self.query_rows(&sql, &[], hashes.into_iter().map(|hash| values![hash]))
    }
}
