//! Searching for boards that are fair and worth playing.
//!
//! Each generation varies the best boards so far, and surveys the new ones in stages that each drop
//! the worse half. A final survey with a new seed then measures the best without selection bias.

mod draft;
mod first_board;
mod pool;
mod symmetry;
mod vary;

use std::time::Duration;

use rookery_proto::v1::State;
use rookery_rules::Configuration;
use rookery_worker::WorkerSettings;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{Lab, LabError, survey};
pub use pool::Candidate;
use pool::{CandidatePool, best_of};
pub use symmetry::Symmetry;

type Result<T, E = LabError> = std::result::Result<T, E>;

/// For each stage of a generation: how many boards play, and their games by the end of the stage.
const STAGES: [(usize, u32); 4] = [(12, 16), (6, 48), (3, 128), (1, 320)];
/// The share of the time for the generations. The final survey needs more, to measure a small skew.
const GENERATIONS_SHARE: f64 = 0.25;
/// How many boards play on in each third of the final.
const FINALISTS: [usize; 3] = [9, 4, 2];
/// How many of the best boards enter the final unchanged. The other finalists are copies of these
/// in which one seat has a head start.
const UNCHANGED_FINALISTS: usize = 3;
/// The final adds this many games at a time, and ends early once the best boards have `FINAL_GAMES`.
const FINAL_STEP: u32 = 100;
const FINAL_GAMES: u32 = 3_000;

#[derive(Clone, Debug)]
pub enum SearchOrigin {
    /// This OtherChess board, whose size, seats and rules are kept.
    Board(Configuration),
    /// An empty board of this size, with one army for each seat.
    Size { width: usize, height: usize, seats: usize },
}

#[derive(Debug, thiserror::Error)]
pub enum SearchError {
    #[error("{0} has no walls to vary; give an OtherChess board")]
    NotOtherChess(String),
    #[error("a board has 4 to 26 squares a side, and 2 to 16 seats")]
    OutOfRange,
    #[error(
        "a mirror or half a turn needs an even number of seats, and a quarter turn a multiple of \
         four on a square board; choose another symmetry"
    )]
    Symmetry,
    #[error("{seats} armies do not fit on {width}x{height}; give more room")]
    TooSmall { seats: usize, width: usize, height: usize },
    #[error("no playable board came of this one; choose another, or another symmetry")]
    NoPlayableBoard,
}

pub struct Search {
    pool: CandidatePool,
}

/// The means by which a search plays its games and reports its progress.
pub struct SearchContext<'a> {
    /// A lab with no tournaments in it.
    pub lab: &'a mut Lab,
    pub settings: WorkerSettings,
    /// Ends the search early, with the best so far.
    pub stop: CancellationToken,
    /// Called with a sentence after each generation, and after any failure.
    pub report: &'a (dyn Fn(String) + Sync),
}

impl Search {
    /// Prepares a search. Every new board has `symmetry`, or any symmetry that fits if none is given.
    pub fn new(
        origin: &SearchOrigin,
        symmetry: Option<Symmetry>,
        seed: u64,
    ) -> Result<Self, SearchError> {
        let mut pool = CandidatePool::new(origin, symmetry, seed)?;
        if pool.add_variations(STAGES[0].0).is_empty() {
            return Err(SearchError::NoPlayableBoard);
        }
        Ok(Self { pool })
    }

    /// Searches for this long. Returns at most `keep` best boards, and how many were surveyed.
    pub async fn run(
        mut self,
        mut context: SearchContext<'_>,
        time: Duration,
        keep: usize,
    ) -> Result<(Vec<Candidate>, usize)> {
        let started = Instant::now();
        let deadline = started + time.mul_f64(GENERATIONS_SHARE);
        for generation in 1.. {
            let played = self.generation(deadline, &mut context).await;
            let (best, surveyed) = self.best(1);
            let Some(Candidate { status, .. }) = best.first() else {
                return played.map(|_| (best, 0));
            };
            let [skew, playability] =
                [status.skew, status.playability].map(Option::unwrap_or_default);
            (context.report)(format!(
                "generation {generation}: of {surveyed} boards the best is {}, with skew {skew:.2} \
                 and playability {playability:.2} in {} games",
                status.name, status.games,
            ));
            if !context.should_continue(played) {
                break;
            }
        }

        let (mut best, surveyed) = self.best(keep.max(FINALISTS[0]));
        let parents = &best[..best.len().min(UNCHANGED_FINALISTS)];
        let mut finalists = self.pool.head_starts(parents, FINALISTS[0] - UNCHANGED_FINALISTS);
        finalists.extend(best.iter().take(keep.max(FINALISTS[0]) - finalists.len()).cloned());
        finalists.iter_mut().for_each(|one| one.status = Default::default());
        let played = self.play_final(&mut finalists, started + time, &mut context).await;
        context.should_continue(played);
        if finalists.iter().all(|one| one.status.games >= u64::from(STAGES[0].1)) {
            best = finalists;
        } else {
            let caution =
                "there was no time for a fresh survey, so these figures flatter the boards";
            (context.report)(caution.to_owned());
        }
        Candidate::rank(&mut best);
        best.truncate(keep);
        Ok((best, surveyed))
    }

    /// Surveys the boards with a new seed, giving more games to fewer and fewer of them. Returns
    /// whether the final ended before the deadline.
    async fn play_final(
        &self,
        boards: &mut [Candidate],
        deadline: Instant,
        context: &mut SearchContext<'_>,
    ) -> Result<bool> {
        let (started, mut round) = (Instant::now(), Survey::new(self.pool.final_seed(), deadline));
        round.games = vec![FINAL_STEP; boards.len()];
        while round.play(boards, context).await? {
            let elapsed = started.elapsed().div_duration_f64(deadline.duration_since(started));
            let third = ((elapsed * 3.0) as usize).min(FINALISTS.len() - 1);
            let mut remaining = best_of(boards, 0..boards.len(), FINALISTS[third]);
            remaining.retain(|&at| round.games[at] < FINAL_GAMES);
            if remaining.is_empty() {
                return Ok(true);
            }
            remaining.iter().for_each(|&at| round.games[at] += FINAL_STEP);
        }
        Ok(false)
    }

    /// Returns the best boards among those that have had a game, and how many have had one.
    fn best(&self, most: usize) -> (Vec<Candidate>, usize) {
        let all = &self.pool.candidates;
        let surveyed = || (0..all.len()).filter(|&at| all[at].status.games > 0);
        let best = best_of(all, surveyed(), most).into_iter().map(|at| all[at].clone());
        (best.collect(), surveyed().count())
    }

    /// Plays one generation. Returns whether it was played to its end.
    async fn generation(
        &mut self,
        deadline: Instant,
        context: &mut SearchContext<'_>,
    ) -> Result<bool> {
        let new = self.pool.add_variations(STAGES[0].0);
        let mut stages = Survey::new(self.pool.seed, deadline);
        stages.games = vec![0; new.len()];
        let mut remaining: Vec<_> = new.clone().collect();
        for (size, games) in STAGES {
            remaining = best_of(&self.pool.candidates, remaining, size);
            remaining.iter().for_each(|&at| stages.games[at - new.start] = games);
            if new.is_empty()
                || !stages.play(&mut self.pool.candidates[new.clone()], context).await?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl SearchContext<'_> {
    /// Returns whether to continue. A failure is only reported, so that the boards found are not lost.
    fn should_continue(&self, played: Result<bool>) -> bool {
        played
            .inspect_err(|cause| (self.report)(format!("a survey failed: {cause}")))
            .unwrap_or(false)
    }
}

/// One survey, which grows by boards and by games.
struct Survey {
    seed: u64,
    deadline: Instant,
    id: Option<String>,
    /// The number of games wanted on each board.
    games: Vec<u32>,
}

impl Survey {
    fn new(seed: u64, deadline: Instant) -> Self {
        Self { seed, deadline, id: None, games: Vec::new() }
    }

    /// Plays the missing games and updates each board's status. Returns `false` if stopped early.
    async fn play(
        &mut self,
        boards: &mut [Candidate],
        context: &mut SearchContext<'_>,
    ) -> Result<bool> {
        let wanted = boards.iter().map(|one| one.board.clone()).zip(self.games.iter().copied());
        let tournament = survey(wanted.collect(), self.seed)?;
        let client = context.lab.client();
        let id = match &self.id {
            Some(id) => client.update_and_resume(id, &tournament).await?.id,
            None => client.submit(&tournament).await?.id,
        };
        let stop = context.stop.run_until_cancelled(sleep_until(self.deadline));
        let status = context.lab.play(&id, context.settings.clone(), stop, |_| {}).await?;
        self.id = Some(id);
        for figures in status.configurations.iter().filter(|figures| figures.games > 0) {
            if let Some(own) = boards.iter_mut().find(|one| one.board.name() == figures.name) {
                own.status = figures.clone();
            }
        }
        match status.error {
            Some(reason) => Err(LabError::Failed { reason }),
            None => Ok(status.state() == State::Finished),
        }
    }
}
