//! Sums over the games, kept as each is stored, so that no read scans them.

use std::collections::BTreeMap;

use rookery_stats::{GameResult, Tally};
use rookery_tournament::TournamentId;
use rusqlite::params;

use super::{CourseSums, Played, StoreError, Tx};
use crate::model::schedule::{Schedule, rotated};

/// What is summed of a tournament beside its tallies.
#[derive(Default)]
pub struct Sums {
    /// By engine and reason.
    pub faults: Vec<(usize, String, u64)>,
    /// By board.
    pub courses: Vec<(usize, CourseSums)>,
}

enum Way {
    In,
    Out,
}

/// Whether the game had a forfeit, then its places by team. No place is 0, so zeros mean unplayed.
pub(super) fn result_of(game: &Played<'_>) -> Vec<u8> {
    let teams = game.start.configuration().teams().iter();
    let places = teams.map(|seats| game.transcript.outcome.places[seats[0].index()]);
    std::iter::once(u8::from(!game.transcript.faults.is_empty())).chain(places).collect()
}

impl Tx<'_> {
    /// Adds a game that was just inserted.
    pub(super) fn count(&self, id: &str, game: &Played<'_>) -> Result<(), StoreError> {
        self.move_job(id, game, Way::In)?;
        self.execute(
            "INSERT INTO endings VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET games = games + 1",
            params![id, game.transcript.outcome.termination.name()],
        )?;
        for fault in &game.transcript.faults {
            let team = game.start.configuration().team_of(fault.forfeit.seat);
            self.execute(
                "INSERT INTO faults VALUES (?, ?, ?, 1) ON CONFLICT DO UPDATE SET forfeits = forfeits + 1",
                params![id, game.matchup.by_team(game.index)[team], fault.forfeit.reason.name()],
            )?;
        }
        Ok(())
    }

    /// Takes out a game that is about to be deleted.
    pub(super) fn uncount(&self, id: &str, game: &Played<'_>) -> Result<(), StoreError> {
        self.move_job(id, game, Way::Out)?;
        let key = params![id, game.transcript.outcome.termination.name()];
        self.execute(
            "UPDATE endings SET games = games - 1 WHERE (tournament, termination) = (?, ?)",
            key,
        )?;
        self.execute(
            "DELETE FROM endings WHERE (tournament, termination, games) = (?, ?, 0)",
            key,
        )?;
        for fault in &game.transcript.faults {
            let team = game.start.configuration().team_of(fault.forfeit.seat);
            let key =
                params![id, game.matchup.by_team(game.index)[team], fault.forfeit.reason.name()];
            self.execute(
                "UPDATE faults SET forfeits = forfeits - 1 WHERE (tournament, engine, reason) = (?, ?, ?)",
                key,
            )?;
            self.execute(
                "DELETE FROM faults WHERE (tournament, engine, reason, forfeits) = (?, ?, ?, 0)",
                key,
            )?;
        }
        Ok(())
    }

    /// Moves a stored game's job between the tally of its results without that game and the tally with it.
    fn move_job(&self, id: &str, game: &Played<'_>, way: Way) -> Result<(), StoreError> {
        let (matchup, indexes) = (game.matchup, game.matchup.indexes());
        let stored: Vec<(u64, Vec<u8>)> = self.query(
            "SELECT game_index, result FROM games WHERE tournament = ? AND game_index >= ? AND game_index < ?",
            params![id, indexes.start, indexes.end],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )?;
        let unplayed = vec![0; 1 + matchup.group.len()];
        let results_without = |left_out: Option<u64>| -> Vec<u8> {
            let result =
                |index| stored.iter().find(|(at, _)| *at == index && Some(index) != left_out);
            indexes
                .clone()
                .flat_map(|index| result(index).map_or(&unplayed, |(_, result)| result))
                .copied()
                .collect()
        };
        let engines: Vec<u8> =
            matchup.group.iter().flat_map(|&engine| (engine as u16).to_be_bytes()).collect();
        let change =
            |sql, results: &[u8]| self.execute(sql, params![id, matchup.board, engines, results]);

        // A job with no games is in no tally.
        let without = (stored.len() > 1).then(|| results_without(Some(game.index)));
        let (before, after) = match way {
            Way::In => (without, Some(results_without(None))),
            Way::Out => (Some(results_without(None)), without),
        };
        if let Some(before) = before {
            change(
                "UPDATE tallies SET jobs = jobs - 1 WHERE (tournament, venue, engines, results) = (?, ?, ?, ?)",
                &before,
            )?;
            change(
                "DELETE FROM tallies WHERE (tournament, venue, engines, results, jobs) = (?, ?, ?, ?, 0)",
                &before,
            )?;
        }
        if let Some(after) = after {
            change(
                "INSERT INTO tallies VALUES (?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET jobs = jobs + 1",
                &after,
            )?;
        }
        Ok(())
    }

    /// Each tally's layout is its board. They have no clusters: errors need [`Self::results`].
    pub fn tallies(&self, id: TournamentId) -> Result<Vec<Tally>, StoreError> {
        self.query(
            "SELECT venue, engines, results, jobs FROM tallies WHERE tournament = ?",
            [id.to_string()],
            |row| {
                let (engines, results): (Vec<u8>, Vec<u8>) = (row.get(1)?, row.get(2)?);
                let group: Vec<_> = engines
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| usize::from(u16::from_be_bytes(bytes)))
                    .collect();
                let games = results.chunks_exact(1 + group.len()).take(group.len()).enumerate();
                let played =
                    games.filter(|(_, result)| result[1] != 0).map(|(game, result)| GameResult {
                        engines: rotated(&group, game),
                        places: result[1..].to_vec(),
                        forfeited: result[0] != 0,
                    });
                let (layout, count) = (row.get(0)?, row.get(3)?);
                Ok(Tally { layout, games: played.collect(), count, cluster: None })
            },
        )
    }

    /// The games that are stored, and those in the batches with no withdrawn or suspended engine.
    pub(super) fn games_scheduled(&self, schedule: &Schedule) -> Result<u64, StoreError> {
        let (engines, suspended) = (&schedule.tournament.engines, self.suspended(schedule.id)?);
        let plays = |engine: usize| !engines[engine].withdrawn && !suspended.contains(&engine);
        let live = schedule.batches.iter().map(|batch| batch.games_among(plays)).sum();
        if (0..engines.len()).all(plays) {
            return Ok(live);
        }
        let of_others = |tally: &Tally| {
            let games = tally.games.iter().filter(|game| !game.engines.iter().copied().all(plays));
            games.count() as u64 * tally.count
        };
        Ok(live + self.tallies(schedule.id)?.iter().map(of_others).sum::<u64>())
    }

    /// Games by termination.
    pub fn endings(&self, id: TournamentId) -> Result<BTreeMap<String, u64>, StoreError> {
        self.query(
            "SELECT termination, games FROM endings WHERE tournament = ?",
            [id.to_string()],
            |row| Ok(row.try_into()?),
        )
    }

    pub fn sums(&self, id: TournamentId) -> Result<Sums, StoreError> {
        Ok(Sums { faults: self.faults(id)?, courses: self.courses(id)? })
    }

    /// Forfeits by engine and reason.
    pub fn faults(&self, id: TournamentId) -> Result<Vec<(usize, String, u64)>, StoreError> {
        self.query(
            "SELECT engine, reason, forfeits FROM faults WHERE tournament = ?",
            [id.to_string()],
            |row| Ok(row.try_into()?),
        )
    }
}
