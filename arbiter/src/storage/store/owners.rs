//! Whose each tournament is. An owner is an account: a name, which has one token at a time.

use rookery_proto::v1::State;
use rookery_tournament::TournamentId;
use rusqlite::params;

use super::{StoreError, Tx};

/// What an owner has that is neither finished nor cancelled.
pub struct Unfinished {
    pub tournaments: u64,
    pub games: u64,
}

impl Tx<'_> {
    /// Whether a token for this account would come with bots, files, tournaments or a rating.
    pub fn owns_anything(&self, account: &str) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM engine_versions WHERE owner = ?1
                   UNION ALL SELECT 1 FROM file_owners WHERE owner = ?1
                   UNION ALL SELECT 1 FROM tournaments WHERE owner = ?1";
        Ok(self.query_first(sql, [account], |_| Ok(()))?.is_some())
    }

    pub fn own_tournament(&self, owner: &str, id: TournamentId) -> Result<(), StoreError> {
        let sql = "UPDATE tournaments SET owner = ? WHERE id = ?";
        self.execute(sql, params![owner, id.to_string()]).map(drop)
    }

    /// `None` if there is no such tournament.
    pub fn tournament_owner(&self, id: TournamentId) -> Result<Option<String>, StoreError> {
        let sql = "SELECT owner FROM tournaments WHERE id = ?";
        self.query_first(sql, [id.to_string()], |row| Ok(row.get(0)?))
    }

    pub fn unfinished_of(&self, owner: &str) -> Result<Unfinished, StoreError> {
        let sql = "SELECT count(*), CAST(total(games_planned) AS INTEGER) FROM tournaments
                   WHERE owner = ? AND state NOT IN (?, ?)";
        let values = [owner, State::Finished.word(), State::Cancelled.word()];
        let (tournaments, games) = self.sql.query_row(sql, values, |row| row.try_into())?;
        Ok(Unfinished { tournaments, games })
    }
}
