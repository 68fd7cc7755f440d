//! Finishing a migration: computing from the stored games what SQL alone cannot.

use rookery_tournament::TournamentId;

use super::{error::Result, transaction::Transaction, value::values};
use crate::model::schedule::Schedule;

const GAMES_PER_READ: usize = 1_024;

impl Transaction<'_> {
    /// The tournaments that still need [`Self::finish_migration`], the oldest first.
    pub fn outdated(&self) -> Result<Vec<TournamentId>> {
        let sql = "SELECT id FROM tournaments JOIN outdated ON tournament = id ORDER BY number";
        self.query(sql, &[])
    }

    /// Fills in a tournament's file uses, people's names, fingerprints and tallies of people's games.
    /// The same transaction should save a new fit.
    pub fn finish_migration(&self, schedule: &Schedule) -> Result<()> {
        self.note_file_uses(schedule.id, &schedule.tournament)?;
        self.claim_names(schedule.id, &schedule.tournament)?;
        let mut games = self.stored_games(schedule, 0, GAMES_PER_READ)?;
        while let Some(last) = games.last() {
            let mut fingerprints = Vec::new();
            for (number, game) in games.iter().map(|game| (game.number, game.as_played())) {
                fingerprints.push((number, game.index, game.fingerprint()));
                self.count_game_with_people(schedule, &game, 1)?;
            }
            self.add_fingerprints(schedule.id, fingerprints)?;
            games = self.stored_games(schedule, last.record.index + 1, GAMES_PER_READ)?;
        }
        self.execute("DELETE FROM outdated WHERE tournament = ?", &values![schedule.id])
    }
}
