//! Voiding a worker's games, so that they are played again.

use std::{collections::BTreeMap, ops::Range};

use rookery_tournament::TournamentId;

use super::sums::Change;
use super::{Result, Transaction, now_ms, values};

impl Transaction<'_> {
    /// The first `limit` of these game numbers that a worker played. An index by worker would slow the
    /// storing of every game, so this reads all the games in the range.
    pub fn games_by(&self, worker: &str, numbers: Range<u64>, limit: usize) -> Result<Vec<u64>> {
        let sql = "SELECT number FROM games WHERE number >= ? AND number < ? AND worker = ? ORDER BY number LIMIT ?";
        self.query(sql, &values![numbers.start, numbers.end, worker, limit])
    }

    /// Voids the games with these numbers that are still stored. Returns how many, by tournament.
    pub fn void(&self, numbers: &[u64]) -> Result<BTreeMap<TournamentId, u64>> {
        let sql = "SELECT tournament, number FROM games WHERE number IN ({rows})";
        let mut by_tournament = BTreeMap::<_, Vec<u64>>::new();
        for (id, number) in self.query_rows(sql, &[], numbers.iter().map(|it| values![it]))? {
            by_tournament.entry(id).or_default().push(number);
        }
        let void = |(id, numbers): (_, Vec<_>)| {
            self.void_in(id, &numbers).map(|()| (id, numbers.len() as u64))
        };
        by_tournament.into_iter().map(void).collect()
    }

    pub fn voided_games(&self, id: TournamentId) -> Result<u64> {
        self.one_row("SELECT count(*) FROM voided_games WHERE tournament = ?", &values![id])
    }

    fn void_in(&self, id: TournamentId, numbers: &[u64]) -> Result<()> {
        let (schedule, mut stored) = (self.schedule_of(id)?, Vec::new());
        for number in numbers {
            stored.extend(self.games_where(&schedule, "number = ?", &values![number])?);
        }
        let results = self.results_among(id, stored.iter().map(|game| game.matchup.indexes()))?;
        let games: Vec<_> =
            stored.iter().map(|game| (game.as_played(), game.as_played().course())).collect();
        self.update_sums(&schedule, &games, &results, Change::Remove)?;
        for (number, (game, _)) in numbers.iter().zip(&games) {
            self.forget_faults(id, game)?;
            // The game's row in `fingerprints` may stay, since no game gets its number again.
            let sql = "DELETE FROM shared_fingerprints WHERE tournament = ? AND game_index = ?";
            self.execute(sql, &values![id, game.index])?;
            let sql = "INSERT INTO voided_games
                       SELECT number, tournament, game_index, worker, finished_at_ms, ?, body FROM games WHERE number = ?";
            self.execute(sql, &values![now_ms(), number])?;
            self.execute("DELETE FROM games WHERE number = ?", &values![number])?;
        }
        self.revise(&schedule)
    }
}
