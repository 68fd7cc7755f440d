//! Finding some of a tournament's games, at a cost that does not grow with their number.

use rookery_tournament::{GameRecord, TournamentId};

use super::{Result, Transaction, now_ms, values};
use crate::model::schedule::Schedule;

/// One search examines at most 50,000 indexes, and decodes only the games that match.
const INDEXES_PER_READ: usize = 500;
const MAX_READS: usize = 100;
/// The pace is measured over the latest `PACED_GAMES` games that are not older than `PACED_MS`.
const PACED_GAMES: usize = 1_000;
const PACED_MS: i64 = 3_600_000;

/// A filter on a tournament's games. Engines and boards are given by their numbers in the tournament.
#[derive(Clone, Default)]
pub struct GameSearch {
    pub engine: Option<usize>,
    pub board: Option<usize>,
    pub termination: Option<String>,
    pub from_index: u64,
    pub limit: usize,
}

impl Transaction<'_> {
    /// Returns the games found, and the last index looked at if there may be more.
    pub fn search(
        &self,
        schedule: &Schedule,
        search: &GameSearch,
    ) -> Result<(Vec<GameRecord>, Option<u64>)> {
        let ending = if search.termination.is_some() { "AND termination = ?4" } else { "" };
        let sql = format!(
            "SELECT game_index FROM games WHERE tournament = ?1 AND game_index >= ?2 {ending}
             ORDER BY game_index LIMIT ?3"
        );
        let (mut games, mut last) = (Vec::new(), None);
        for _ in 0..MAX_READS {
            let from = last.map_or(search.from_index, |last| last + 1);
            let values = values![schedule.id, from, INDEXES_PER_READ, search.termination];
            let indexes = self.query::<u64>(&sql, &values)?;
            for &index in &indexes {
                if games.len() == search.limit {
                    return Ok((games, last));
                }
                last = Some(index);
                let fits = schedule.matchup(index).is_some_and(|matchup| {
                    search.board.is_none_or(|board| board == matchup.board)
                        && search.engine.is_none_or(|engine| matchup.group.contains(&engine))
                });
                if fits {
                    games.extend(self.games(schedule, index, 1)?);
                }
            }
            if indexes.len() < INDEXES_PER_READ {
                return Ok((games, None));
            }
        }
        Ok((games, last))
    }

    /// How many games a second the tournament has lately stored.
    pub fn pace(&self, id: TournamentId) -> Result<Option<f64>> {
        let sql = "SELECT count(*), min(finished_at_ms)
                   FROM (SELECT tournament, finished_at_ms FROM games ORDER BY number DESC LIMIT ?) AS latest
                   WHERE tournament = ? AND finished_at_ms > ?";
        let now = now_ms();
        let (games, since): (u32, Option<i64>) =
            self.one_row(sql, &values![PACED_GAMES, id, now - PACED_MS])?;
        let since = since.filter(|&since| games > 1 && since < now);
        Ok(since.map(|since| f64::from(games - 1) * 1e3 / (now - since) as f64))
    }
}
