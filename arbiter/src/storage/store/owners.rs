//! Who owns each tournament. An owner is the name of an account.

use rookery_tournament::TournamentId;

use super::{error::Result, transaction::Transaction, value::values};

impl Transaction<'_> {
    /// Whether an account has bots, files or tournaments.
    pub fn owns_anything(&self, account: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM engine_versions WHERE owner = ?1
                   UNION ALL SELECT 1 FROM file_owners WHERE owner = ?1
                   UNION ALL SELECT 1 FROM tournaments WHERE owner = ?1";
        self.exists(sql, &values![account])
    }

    pub fn set_tournament_owner(&self, id: TournamentId, owner: &str) -> Result<()> {
        self.execute("UPDATE tournaments SET owner = ? WHERE id = ?", &values![owner, id])
    }

    /// Returns `None` if there is no such tournament.
    pub fn tournament_owner(&self, id: TournamentId) -> Result<Option<String>> {
        self.optional_row("SELECT owner FROM tournaments WHERE id = ?", &values![id])
    }

    /// How many of an owner's tournaments are neither finished nor cancelled, and their planned games.
    /// The games of tests do not count, since an author queues many tests, and each plans far more than it plays.
    pub fn unfinished_of(&self, owner: &str) -> Result<(u64, u64)> {
        let sql = "SELECT CASE kind WHEN 'test' THEN 0 ELSE games_planned END FROM tournaments
                   WHERE owner = ? AND state NOT IN ('finished', 'cancelled')";
        let planned = self.query::<u64>(sql, &values![owner])?;
        Ok((planned.len() as u64, planned.into_iter().fold(0, u64::saturating_add)))
    }
}
