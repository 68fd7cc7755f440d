//! Finding some of a tournament's games, at a cost that does not grow with their number.

use rookery_tournament::{GameRecord, TournamentId};
use rusqlite::params;

use super::{StoreError, Tx, now_ms};
use crate::model::schedule::Schedule;

/// How many indexes one search looks through. It reads only the games that it finds.
const MAX_LOOKS: usize = 50_000;
/// The pace is that of the latest games, if they are not older than this.
const PACED_GAMES: usize = 1_000;
const PACED_MS: i64 = 3_600_000;

/// Engines and boards go by their numbers.
#[derive(Default)]
pub struct Search {
    pub engine: Option<usize>,
    pub board: Option<usize>,
    pub termination: Option<String>,
    pub from_index: u64,
    pub limit: usize,
}

impl Tx<'_> {
    /// The games found, and the last index looked at if there may be more.
    pub fn search(
        &self,
        schedule: &Schedule,
        search: &Search,
    ) -> Result<(Vec<GameRecord>, Option<u64>), StoreError> {
        let ending = if search.termination.is_some() { "termination = ?3" } else { "?3 IS NULL" };
        let sql = format!(
            "SELECT game_index FROM games WHERE tournament = ?1 AND game_index >= ?2 AND {ending} ORDER BY game_index"
        );
        let mut statement = self.sql.prepare_cached(&sql)?;
        let values = params![
            schedule.id.to_string(),
            search.from_index.min(i64::MAX as u64),
            search.termination
        ];
        let (mut games, mut last) = (Vec::new(), None);
        for (looks, index) in statement.query_map(values, |row| row.get(0))?.enumerate() {
            if games.len() == search.limit || looks == MAX_LOOKS {
                return Ok((games, last));
            }
            let index = *last.insert(index?);
            let fits = schedule.matchup(index).is_some_and(|matchup| {
                search.board.is_none_or(|board| board == matchup.board)
                    && search.engine.is_none_or(|engine| matchup.group.contains(&engine))
            });
            if fits {
                games.extend(self.games(schedule, index, 1)?);
            }
        }
        Ok((games, None))
    }

    /// Games a second.
    pub fn pace(&self, id: TournamentId) -> Result<Option<f64>, StoreError> {
        let sql = "SELECT count(*), min(finished_at_ms)
                   FROM (SELECT tournament, finished_at_ms FROM games ORDER BY number DESC LIMIT ?)
                   WHERE tournament = ? AND finished_at_ms > ?";
        let now = now_ms();
        let (games, since): (u32, Option<i64>) = self.sql.query_row(
            sql,
            params![PACED_GAMES, id.to_string(), now - PACED_MS],
            |row| row.try_into(),
        )?;
        Ok(since
            .filter(|&since| games > 1 && since < now)
            .map(|since| f64::from(games - 1) * 1e3 / (now - since) as f64))
    }
}
