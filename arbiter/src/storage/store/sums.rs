//! Sums over the games. They are updated as games are stored or voided, so that no read scans games.

use std::collections::BTreeMap;

use rookery_stats::{GameResult, JobTally};
use rookery_tournament::TournamentId;

use super::played::{CourseSums, PlayedGame};
use super::workers::Activity;
use super::{Result, Transaction, values};
use crate::model::schedule::{Matchup, Schedule, rotated};

/// A tournament's sums, other than its tallies.
#[derive(Default)]
pub struct Sums {
    /// Each engine, reason and number of forfeits.
    pub faults: Vec<(usize, String, u64)>,
    /// Each board that has had games, with its sums.
    pub courses: Vec<(usize, CourseSums)>,
}

impl Sums {
    /// Fills in each board's count of games, from all of the tournament's results.
    pub fn count_games(mut self, results: &super::Results) -> Self {
        let mut games = BTreeMap::<_, u64>::new();
        for tally in results.tallies() {
            *games.entry(tally.layout).or_default() +=
                tally.count * tally.games.iter().filter(|game| !game.forfeited).count() as u64;
        }
        self.courses
            .iter_mut()
            .for_each(|(board, sums)| sums.games = games.get(board).copied().unwrap_or(0));
        self
    }
}

/// Whether games are being stored or voided. The value is the sign of the change to each sum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    Add = 1,
    Remove = -1,
}

impl Transaction<'_> {
    /// `results` are those of all stored games of these games' jobs, before the change.
    pub(super) fn update_sums(
        &self,
        schedule: &Schedule,
        games: &[(PlayedGame, CourseSums)],
        results: &BTreeMap<u64, Vec<u8>>,
        change: Change,
    ) -> Result<()> {
        let (id, sign) = (schedule.id, change as i64);
        let (mut endings, mut faults) = (BTreeMap::<_, i64>::new(), BTreeMap::<_, i64>::new());
        let mut courses = BTreeMap::<_, CourseSums>::new();
        let mut workers = BTreeMap::<_, Activity>::new();
        for (game, course) in games {
            *endings.entry(game.transcript.outcome.termination.name()).or_default() += sign;
            for fault in &game.transcript.faults {
                *faults.entry((game.engine_of(fault), fault.forfeit.reason.name())).or_default() +=
                    sign;
            }
            courses.entry(game.matchup.board).or_default().add(*course);
            let worker = workers.entry(game.worker).or_default();
            worker.games += sign;
            worker.faults += sign * game.faults().count() as i64;
            worker.voided += i64::from(change == Change::Remove);
            self.count_game_with_people(schedule, game, sign)?;
            self.count_positions(schedule, game, sign)?;
        }
        let signed = |sum: u64| sign * sum as i64;
        let sql = "UPDATE tournaments SET games = games + ? WHERE id = ?";
        self.execute(sql, &values![signed(games.len() as u64), id])?;
        self.execute_rows(
            "INSERT INTO endings VALUES {rows} ON CONFLICT (tournament, termination)
             DO UPDATE SET games = endings.games + excluded.games",
            endings.iter().map(|(termination, games)| values![id, termination, games]),
        )?;
        self.execute_rows(
            "INSERT INTO faults VALUES {rows} ON CONFLICT (tournament, engine, reason)
             DO UPDATE SET forfeits = faults.forfeits + excluded.forfeits",
            faults.iter().map(|((engine, reason), count)| values![id, engine, reason, count]),
        )?;
        self.execute_rows(
            "INSERT INTO courses VALUES {rows} ON CONFLICT (tournament, venue)
             DO UPDATE SET on_board = courses.on_board + excluded.on_board,
                 plies = courses.plies + excluded.plies, choices = courses.choices + excluded.choices",
            courses.iter().map(|(board, sums)| {
                values![id, board, signed(sums.on_board), signed(sums.plies), signed(sums.choices)]
            }),
        )?;
        if change == Change::Remove {
            self.execute("DELETE FROM endings WHERE tournament = ? AND games = 0", &values![id])?;
            self.execute("DELETE FROM faults WHERE tournament = ? AND forfeits = 0", &values![id])?;
        }
        self.add_activities(workers.iter().map(|(name, activity)| (*name, activity)))?;
        self.count_searches(schedule, games.iter().map(|(game, _)| game), sign as f64)?;
        self.update_tallies(id, games.iter().map(|(game, _)| game), results, change)
    }

    /// Moves each game's job from the tally of its results before the change to the tally after it.
    fn update_tallies<'a>(
        &self,
        id: TournamentId,
        games: impl Iterator<Item = &'a PlayedGame<'a>>,
        before: &BTreeMap<u64, Vec<u8>>,
        change: Change,
    ) -> Result<()> {
        let (mut after, mut jobs) = (before.clone(), BTreeMap::new());
        for game in games {
            jobs.insert(game.matchup.first_index, game.matchup);
            match change {
                Change::Add => after.insert(game.index, game.result()),
                Change::Remove => after.remove(&game.index),
            };
        }
        self.move_tallies(id, jobs.into_values(), before, &after)
    }

    pub(super) fn move_tallies<'a>(
        &self,
        id: TournamentId,
        jobs: impl IntoIterator<Item = &'a Matchup>,
        before: &BTreeMap<u64, Vec<u8>>,
        after: &BTreeMap<u64, Vec<u8>>,
    ) -> Result<()> {
        let mut changes = BTreeMap::<_, i64>::new();
        for job in jobs {
            for (results, sign) in [(before, -1), (after, 1)] {
                if let Some(key) = tally_key(job, results) {
                    *changes.entry(key).or_default() += sign;
                }
            }
        }
        changes.retain(|_, jobs| *jobs != 0);
        self.execute_rows(
            "INSERT INTO tallies VALUES {rows} ON CONFLICT (tournament, venue, engines, results)
             DO UPDATE SET jobs = tallies.jobs + excluded.jobs",
            changes.iter().map(|((board, engines, results), jobs)| {
                values![id, board, engines, results, jobs]
            }),
        )?;
        let sql = "DELETE FROM tallies WHERE tournament = ? AND venue = ? AND jobs = 0 AND engines IN ({rows})";
        let lowered =
            Vec::from_iter(changes.iter().filter(|(_, jobs)| **jobs < 0).map(|(key, _)| key));
        for keys in lowered.chunk_by(|a, b| a.0 == b.0) {
            let engines = keys.iter().map(|(_, engines, _)| values![engines]);
            self.query_rows::<u64, 1>(sql, &values![id, keys[0].0], engines)?;
        }
        Ok(())
    }

    /// Each tally's layout is its board. Repeated games are not marked; see [`Self::results`].
    pub fn tallies(&self, id: TournamentId) -> Result<Vec<JobTally>> {
        let tally = |(layout, engines, results, count): (_, Vec<u8>, Vec<u8>, _)| {
            let engines = engines.as_chunks().0.iter();
            let group: Vec<_> =
                engines.map(|&bytes| usize::from(u16::from_be_bytes(bytes))).collect();
            let games = results.chunks_exact(1 + group.len()).take(group.len()).enumerate();
            let played =
                games.filter(|(_, result)| result[1] != 0).map(|(game, result)| GameResult {
                    engines: rotated(&group, game).into(),
                    places: result[1..].into(),
                    forfeited: result[0] != 0,
                });
            JobTally { layout, games: played.collect(), count, cluster: None }
        };
        let sql = "SELECT venue, engines, results, jobs FROM tallies WHERE tournament = ?
                   ORDER BY venue, engines, results";
        Ok(self.query(sql, &values![id])?.into_iter().map(tally).collect())
    }

    pub fn terminations(&self, id: TournamentId) -> Result<BTreeMap<String, u64>> {
        let sql = "SELECT termination, games FROM endings WHERE tournament = ?";
        Ok(self.query(sql, &values![id])?.into_iter().collect())
    }

    pub fn sums(&self, id: TournamentId) -> Result<Sums> {
        let sql = "SELECT engine, reason, forfeits FROM faults WHERE tournament = ?";
        let faults = self.query(sql, &values![id])?;
        let sql = "SELECT venue, on_board, plies, choices FROM courses WHERE tournament = ?";
        let course = |(board, on_board, plies, choices)| {
            (board, CourseSums { on_board, plies, choices, games: 0 })
        };
        let courses = self.query(sql, &values![id])?.into_iter().map(course).collect();
        Ok(Sums { faults, courses })
    }
}

/// The board, engines and results under which the table `tallies` counts a job. An unplayed game's
/// result is zeros, and a job with no games is not counted.
fn tally_key(job: &Matchup, results: &BTreeMap<u64, Vec<u8>>) -> Option<(usize, Vec<u8>, Vec<u8>)> {
    results.range(job.indexes()).next()?;
    let unplayed = vec![0; 1 + job.group.len()];
    let results = job.indexes().flat_map(|index| results.get(&index).unwrap_or(&unplayed));
    let engines = job.group.iter().flat_map(|&engine| (engine as u16).to_be_bytes());
    Some((job.board, engines.collect(), results.copied().collect()))
}
