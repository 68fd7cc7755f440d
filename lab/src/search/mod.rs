//! Searching for boards that are fair and worth playing.
//!
//! Each generation varies the best boards so far, and surveys the new ones in heats that drop the
//! worse half. The last part of the time goes to a fresh survey of the best, whose figures owe
//! nothing to the luck that had them chosen.

mod draft;
mod muster;
mod pool;
mod symmetry;
mod vary;

use std::time::Duration;

use rookery_proto::v1::State;
use rookery_rules::Configuration;
use rookery_worker::Settings;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{Lab, LabError, survey};
pub use pool::Candidate;
use pool::{Pool, best_of};
pub use symmetry::Symmetry;

/// How many boards each heat has, and the games that they have had by its end.
const HEATS: [(usize, u32); 4] = [(12, 16), (6, 48), (3, 128), (1, 320)];
/// The share of the time that goes to the generations. Telling a small skew from none takes more.
const BREEDING_SHARE: f64 = 0.25;
/// How many boards play on in each third of the final.
const FINALISTS: [usize; 3] = [9, 4, 2];
/// The final takes so many of the best as they are, and fills up with head starts on them.
const UNCHANGED_FINALISTS: usize = 3;
/// The final adds games to its boards in steps, and ends early once the best have had the most.
const FINAL_STEP: u32 = 100;
const FINAL_GAMES: u32 = 3_000;

/// What a search starts from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// This OtherChess board, whose size, seats and rules are kept.
    Board(Configuration),
    /// An empty board.
    Size {
        /// Its files.
        width: usize,
        /// Its ranks.
        height: usize,
        /// How many armies to put on it.
        seats: usize,
    },
}

/// A search for boards.
pub struct Search {
    pool: Pool,
}

/// Where a search plays its games, and who is told.
pub struct Bench<'a> {
    /// An empty one.
    pub lab: &'a mut Lab,
    /// Its worker's.
    pub settings: Settings,
    /// Ends the search early, with the best so far.
    pub stop: CancellationToken,
    /// Shown a sentence after each generation, and about any setback.
    pub report: &'a (dyn Fn(String) + Sync),
}

impl Search {
    /// Every board that it makes has `symmetry` or, with none given, any that fits.
    ///
    /// # Errors
    /// A sentence that says why no board can be made so.
    pub fn new(origin: &Origin, symmetry: Option<Symmetry>, seed: u64) -> Result<Self, String> {
        let mut pool = Pool::new(origin, symmetry, seed)?;
        if pool.breed(HEATS[0].0).is_empty() {
            return Err(
                "no playable board came of this one; choose another, or another symmetry".into()
            );
        }
        Ok(Self { pool })
    }

    /// Searches for this long. Gives the best boards, at most `keep`, and how many were surveyed.
    pub async fn run(
        mut self,
        mut bench: Bench<'_>,
        time: Duration,
        keep: usize,
    ) -> Result<(Vec<Candidate>, usize), LabError> {
        let started = Instant::now();
        let deadline = started + time.mul_f64(BREEDING_SHARE);
        for generation in 1.. {
            let played = self.generation(deadline, &mut bench).await;
            let (best, surveyed) = self.best(1);
            let Some(Candidate { status, .. }) = best.first() else {
                return played.map(|_| (best, 0));
            };
            let [skew, playability] =
                [status.skew, status.playability].map(Option::unwrap_or_default);
            (bench.report)(format!(
                "generation {generation}: of {surveyed} boards the best is {}, with skew {skew:.2} \
                 and playability {playability:.2} in {} games",
                status.name, status.games,
            ));
            if !bench.goes_on(played) {
                break;
            }
        }

        let (mut best, surveyed) = self.best(keep.max(FINALISTS[0]));
        let parents = &best[..best.len().min(UNCHANGED_FINALISTS)];
        let mut afresh = self.pool.head_starts(parents, FINALISTS[0] - UNCHANGED_FINALISTS);
        afresh.extend(best.iter().take(keep.max(FINALISTS[0]) - afresh.len()).cloned());
        afresh.iter_mut().for_each(|one| one.status = Default::default());
        let played = self.play_final(&mut afresh, started + time, &mut bench).await;
        bench.goes_on(played);
        if afresh.iter().all(|one| one.status.games >= u64::from(HEATS[0].1)) {
            best = afresh;
        } else {
            let caution =
                "there was no time for a fresh survey, so these figures flatter the boards";
            (bench.report)(caution.to_owned());
        }
        Candidate::rank(&mut best);
        best.truncate(keep);
        Ok((best, surveyed))
    }

    /// Surveys some boards afresh, and gives ever fewer of them more games.
    async fn play_final(
        &self,
        boards: &mut [Candidate],
        deadline: Instant,
        bench: &mut Bench<'_>,
    ) -> Result<bool, LabError> {
        let (started, mut round) = (Instant::now(), Round::new(self.pool.final_seed(), deadline));
        round.games = vec![FINAL_STEP; boards.len()];
        while round.play(boards, bench).await? {
            let elapsed = started.elapsed().div_duration_f64(deadline.duration_since(started));
            let third = ((elapsed * 3.0) as usize).min(FINALISTS.len() - 1);
            let mut runners = best_of(boards, 0..boards.len(), FINALISTS[third]);
            runners.retain(|&at| round.games[at] < FINAL_GAMES);
            if runners.is_empty() {
                return Ok(true);
            }
            runners.iter().for_each(|&at| round.games[at] += FINAL_STEP);
        }
        Ok(false)
    }

    /// The best boards that have had a game, and how many have.
    fn best(&self, most: usize) -> (Vec<Candidate>, usize) {
        let all = &self.pool.candidates;
        let surveyed = || (0..all.len()).filter(|&at| all[at].status.games > 0);
        let best = best_of(all, surveyed(), most).into_iter().map(|at| all[at].clone());
        (best.collect(), surveyed().count())
    }

    /// Whether it was played to its end.
    async fn generation(
        &mut self,
        deadline: Instant,
        bench: &mut Bench<'_>,
    ) -> Result<bool, LabError> {
        let new = self.pool.breed(HEATS[0].0);
        let mut heats = Round::new(self.pool.seed, deadline);
        heats.games = vec![0; new.len()];
        let mut runners: Vec<_> = new.clone().collect();
        for (size, games) in HEATS {
            runners = best_of(&self.pool.candidates, runners, size);
            runners.iter().for_each(|&at| heats.games[at - new.start] = games);
            if new.is_empty() || !heats.play(&mut self.pool.candidates[new.clone()], bench).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Bench<'_> {
    /// A failure is only reported, so that the boards found before it are not lost.
    fn goes_on(&self, played: Result<bool, LabError>) -> bool {
        played
            .inspect_err(|cause| (self.report)(format!("a survey failed: {cause}")))
            .unwrap_or(false)
    }
}

/// One survey, which grows by boards and by games.
struct Round {
    seed: u64,
    deadline: Instant,
    id: Option<String>,
    /// By board, how many it is to have had.
    games: Vec<u32>,
}

impl Round {
    fn new(seed: u64, deadline: Instant) -> Self {
        Self { seed, deadline, id: None, games: Vec::new() }
    }

    /// Plays what is missing and notes the figures. It is `false` if it had to stop before the end.
    async fn play(
        &mut self,
        boards: &mut [Candidate],
        bench: &mut Bench<'_>,
    ) -> Result<bool, LabError> {
        let wanted = boards.iter().map(|one| one.board.clone()).zip(self.games.iter().copied());
        let tournament = survey(wanted.collect(), self.seed)?;
        let client = bench.lab.client();
        let id = match &self.id {
            Some(id) => client.go_on(id, &tournament).await?.id,
            None => client.submit(&tournament).await?.id,
        };
        let stop = bench.stop.run_until_cancelled(sleep_until(self.deadline));
        let status = bench.lab.play(&id, bench.settings.clone(), stop, |_| {}).await?;
        self.id = Some(id);
        for figures in status.configurations.iter().filter(|figures| figures.games > 0) {
            if let Some(own) = boards.iter_mut().find(|one| one.board.name() == figures.name) {
                own.status = figures.clone();
            }
        }
        match status.error {
            Some(cause) => Err(LabError::Failed(cause)),
            None => Ok(status.state() == State::Finished),
        }
    }
}
