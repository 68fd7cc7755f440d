//! Which stage of an event follows which. A stage that was replaced still names the one before it.

use rookery_tournament::TournamentId;

use super::{Result, Transaction, values};

impl Transaction<'_> {
    /// Returns the ids of the stages before and after a tournament.
    pub fn neighbouring_stages(
        &self,
        id: TournamentId,
    ) -> Result<(Option<TournamentId>, Option<TournamentId>)> {
        self.one_row(
            "SELECT previous_stage, next_stage FROM tournaments WHERE id = ?",
            &values![id],
        )
    }

    /// Notes that a tournament chooses who advances now. Returns false if it has had no game or ruling since it last chose.
    pub fn note_advance(&self, id: TournamentId) -> Result<bool> {
        let count = "games + (SELECT count(*) FROM voided_games WHERE tournament = ?1) + (SELECT count(*) FROM rulings WHERE tournament = ?1)";
        let sql = format!(
            "UPDATE tournaments SET advanced_at = {count} WHERE id = ?1 AND coalesce(advanced_at, -1) != {count}"
        );
        Ok(self.count_changes(&sql, &values![id])? > 0)
    }

    pub fn set_next_stage(&self, id: TournamentId, next: Option<TournamentId>) -> Result<()> {
        self.execute("UPDATE tournaments SET next_stage = ? WHERE id = ?", &values![next, id])?;
        self.execute("UPDATE tournaments SET previous_stage = ? WHERE id = ?", &values![id, next])
    }
}
