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

    pub fn set_next_stage(&self, id: TournamentId, next: Option<TournamentId>) -> Result<()> {
        self.execute("UPDATE tournaments SET next_stage = ? WHERE id = ?", &values![next, id])?;
        self.execute("UPDATE tournaments SET previous_stage = ? WHERE id = ?", &values![id, next])
    }
}
