//! Finishing a migration: making from the stored games the sums that SQL alone cannot make.

use rookery_tournament::TournamentId;

use super::{Played, StoreError, Tx, games::record, id_at, repeats};
use crate::model::schedule::Schedule;

impl Tx<'_> {
    /// The tournaments that [`Self::finish_migration`] has yet to be called for, the oldest first.
    pub fn outdated(&self) -> Result<Vec<TournamentId>, StoreError> {
        let sql = "SELECT id FROM tournaments JOIN outdated ON tournament = id ORDER BY number";
        self.query(sql, [], |row| id_at(row, 0))
    }

    /// Makes a tournament's file uses, people's names, fingerprints and play tallies. The same
    /// transaction should save a new fit.
    pub fn finish_migration(&self, schedule: &Schedule) -> Result<(), StoreError> {
        let id = schedule.id.to_string();
        self.note_file_uses(schedule)?;
        self.claim_person_names(schedule.id, &schedule.tournament)?;
        let sql = "SELECT game_index, worker, finished_at_ms, body, number FROM games
                   WHERE tournament = ?";
        self.query::<(), ()>(sql, [&id], |row| {
            let stored = record(schedule, row)?;
            let Some(matchup) = &schedule.matchup(stored.index) else { return Ok(()) };
            let game = Played::stored(matchup, &stored);
            self.add_fingerprint(&id, game.index, row.get(4)?, repeats::fingerprint(&game))?;
            self.count_play(schedule, &game, 1)
        })?;
        self.execute("DELETE FROM outdated WHERE tournament = ?", [&id]).map(drop)
    }
}
