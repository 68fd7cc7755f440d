//! Organisers' rulings. An override changes a game's `result` and the tallies, and never its body.

use rookery_tournament::{GameRecord, OrganiserRuling, TournamentId};

use super::games::planned_matchup;
use super::value::{Json, to_json};
use super::{Result, Transaction, values};
use crate::model::schedule::Schedule;

/// A ruling, with the number of the stored game that it is about. A game that is played again gets another number.
pub type StoredRuling = (OrganiserRuling, Option<u64>);

impl Transaction<'_> {
    /// The oldest first.
    pub fn rulings(&self, id: TournamentId) -> Result<Vec<StoredRuling>> {
        let rows = self.query(
            "SELECT json, game FROM rulings WHERE tournament = ? ORDER BY number",
            &values![id],
        )?;
        Ok(rows.into_iter().map(|(Json(ruling, _), game)| (ruling, game)).collect())
    }

    /// Returns the number of the game that the ruling is about.
    pub fn add_ruling(&self, id: TournamentId, ruling: &OrganiserRuling) -> Result<Option<u64>> {
        let sql = "INSERT INTO rulings VALUES (?1, ?2, (SELECT number FROM games WHERE tournament = ?1 AND game_index = ?3), ?4) RETURNING game";
        self.one_row(sql, &values![id, ruling.number, ruling.index, to_json(ruling)?])
    }

    /// Gives a stored game these places, by team.
    pub fn override_result(&self, schedule: &Schedule, index: u64, places: &[u8]) -> Result<()> {
        let (id, matchup) = (schedule.id, planned_matchup(schedule, index)?);
        let before = self.results_among(id, [matchup.indexes()])?;
        let mut after = before.clone();
        let result = after.entry(index).or_insert(vec![0]);
        result.splice(1.., places.iter().copied());
        self.execute(
            "UPDATE games SET result = ? WHERE tournament = ? AND game_index = ?",
            &values![*result, id, index],
        )?;
        self.move_tallies(id, [&matchup], &before, &after)?;
        self.revise(schedule)
    }

    /// Returns the game that a ruling had replayed.
    pub fn original_game(&self, schedule: &Schedule, ruling: u32) -> Result<Option<GameRecord>> {
        let condition =
            "number = (SELECT game FROM rulings WHERE tournament = ? AND rulings.number = ?)";
        Ok(self
            .games_in("voided_games", schedule, condition, &values![schedule.id, ruling])?
            .pop()
            .map(|game| game.record))
    }
}
