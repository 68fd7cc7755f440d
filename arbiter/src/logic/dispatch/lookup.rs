//! The dispatcher's queries about which games are still unplayed. They run on the store's threads.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use rookery_tournament::Job;

use super::{abilities::Abilities, obstacle::Obstacle};
use crate::model::schedule::{Matchup, Schedule};
use crate::storage::queue::Lease;

/// The most matchups that one scan examines, since millions in a row may be played already.
const MAX_MATCHUPS_PER_SCAN: usize = 100_000;

#[derive(Clone)]
pub struct Lookup {
    pub schedule: Arc<Schedule>,
    pub revision: u64,
    pub kind: LookupKind,
}

#[derive(Clone)]
pub enum LookupKind {
    /// Finds the next unfinished jobs from the index `from` on, `count` at most. With a `filter`, only jobs
    /// that a worker with those abilities can run count.
    Scan { from: u64, count: usize, filter: Option<Arc<Abilities>> },
    /// Which of these jobs are finished?
    Verify(Vec<u64>),
    /// What must be sent to the worker of each lease?
    Prepare(Vec<(Lease, Arc<Abilities>)>),
}

/// A job counts as finished if all its games are stored, or one of its engines no longer plays.
pub enum LookupResult {
    /// The jobs that a scan found, and the index at which the next scan starts.
    Found(Vec<u64>, u64),
    Finished(BTreeSet<u64>),
    /// For each lease, its job with the games that are missing. `None` if the job is finished.
    Prepared(Vec<Option<Job>>),
}

impl Lookup {
    /// `played` returns the indexes in some ranges that have a stored game.
    pub fn answer(
        &self,
        played: impl Fn(Vec<Range<u64>>) -> Result<BTreeSet<u64>, Obstacle>,
    ) -> Result<LookupResult, Obstacle> {
        let schedule = &*self.schedule;
        // Pairs each job's matchup with its missing games. A finished job becomes `None`.
        let unfinished = |matchups: Vec<Option<Matchup>>| {
            let played = played(matchups.iter().flatten().map(Matchup::indexes).collect())?;
            Ok::<_, Obstacle>(matchups.into_iter().map(move |matchup| {
                let matchup = matchup.filter(|matchup| schedule.is_live(&matchup.group))?;
                let missing: Vec<_> = matchup.indexes().filter(|at| !played.contains(at)).collect();
                (!missing.is_empty()).then_some((matchup, missing))
            }))
        };
        match &self.kind {
            LookupKind::Scan { from, count, filter: abilities } => {
                let (mut found, mut next) = (Vec::new(), *from);
                let following = |matchup: &Matchup| schedule.matchup(matchup.indexes().end);
                let mut matchups = std::iter::successors(schedule.matchup(next), following)
                    .take(MAX_MATCHUPS_PER_SCAN)
                    .peekable();
                while found.len() < count / 2 && matchups.peek().is_some() {
                    let fits = |matchup: &Matchup| {
                        next = matchup.indexes().end;
                        abilities.as_ref().is_none_or(|it| it.lacks(schedule, matchup).is_none())
                    };
                    let chunk = matchups.by_ref().filter(fits).take(count - found.len());
                    let jobs = unfinished(chunk.map(Some).collect())?.flatten();
                    found.extend(jobs.map(|(matchup, _)| matchup.first_index));
                }
                Ok(LookupResult::Found(found, next))
            }
            LookupKind::Verify(jobs) => {
                let states = unfinished(jobs.iter().map(|&job| schedule.matchup(job)).collect())?;
                let finished = jobs.iter().zip(states).filter(|(_, state)| state.is_none());
                Ok(LookupResult::Finished(finished.map(|(&job, _)| job).collect()))
            }
            LookupKind::Prepare(leases) => {
                let states =
                    unfinished(leases.iter().map(|(it, _)| schedule.matchup(it.job)).collect())?;
                let mut jobs = Vec::new();
                for ((_, abilities), state) in leases.iter().zip(states) {
                    let job = state.map(|(matchup, missing)| schedule.job(&matchup, &missing));
                    let mut job =
                        job.transpose().map_err(|cause| Obstacle::Openings(cause.into()))?;
                    for player in job.iter_mut().flat_map(|job| &mut job.players) {
                        abilities.host.choose_build(&mut player.engine);
                    }
                    jobs.push(job);
                }
                Ok(LookupResult::Prepared(jobs))
            }
        }
    }
}
