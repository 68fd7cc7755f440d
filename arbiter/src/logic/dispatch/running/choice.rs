//! Which of a running tournament's jobs a worker gets.

use std::{sync::Arc, time::Instant};

use rookery_tournament::Job;

use super::RunningTournament;
use crate::{
    logic::dispatch::abilities::{Abilities, Reach},
    storage::queue::{Holder, Queue},
};

const MAX_KINDS_OF_WORKER: usize = 16_384;

/// What a running tournament holds for workers of one kind.
#[derive(Clone, Copy)]
pub(super) struct Availability {
    reach: Reach,
    /// Every unfinished job before this index that they can run is in the window.
    cursor: u64,
    /// Whether the last search for a job of theirs found none.
    dry: bool,
}

impl Availability {
    pub fn revive(&mut self) {
        self.dry = self.reach == Reach::Nothing;
    }
}

/// A job that the window has given out, and that the queue has yet to hear of.
pub(in crate::logic::dispatch) struct Pick {
    pub job: u64,
    pub holder: Holder,
    abilities: Arc<Abilities>,
}

impl RunningTournament {
    /// Whether some worker might get a job here.
    pub fn has_work(&self) -> bool {
        self.trouble.is_none() && (self.waiting() > 0 || !self.overdue.is_empty())
    }

    /// Whether [`Self::pick`] is worth trying.
    pub fn may_serve(&mut self, holder: Holder, abilities: &Arc<Abilities>) -> bool {
        self.trouble.is_none()
            && !self.avoids(holder)
            && !self.awaits_person()
            && !self.is_preparing_openings()
            && !self.availability(abilities).dry
    }

    /// The first waiting job that the worker can run.
    pub async fn pick(
        &mut self,
        queue: &mut impl Queue,
        holder: Holder,
        abilities: &Arc<Abilities>,
    ) -> Option<Pick> {
        let Availability { reach, cursor, .. } = *self.availability(abilities);
        let first_fitting = |running: &Self| {
            let mut waiting = running.window.waiting();
            let fitting = waiting.find(|job| {
                reach == Reach::All || abilities.lacks(&running.schedule, job).is_none()
            });
            fitting.map(|matchup| matchup.first_index)
        };
        if first_fitting(self).is_none() {
            self.attempt(async |running| {
                if reach == Reach::All {
                    return running.keep_filled(queue).await;
                }
                let reached =
                    running.refill(queue, cursor.max(running.cursor), Some(abilities)).await?;
                running.availability(abilities).cursor = reached;
                Ok(())
            })
            .await;
        }
        let Some(job) = first_fitting(self) else {
            self.availability(abilities).dry = true;
            return None;
        };
        self.window.set_holder(job, Some(holder));
        self.served += 1;
        Some(Pick { job, holder, abilities: abilities.clone() })
    }

    /// An overdue job of another's, for a worker that would otherwise be idle.
    pub fn pick_overdue(&mut self, holder: Holder, abilities: &Arc<Abilities>) -> Option<Pick> {
        if self.trouble.is_some() || self.avoids(holder) || self.is_preparing_openings() {
            return None;
        }
        let can_help = |&job: &u64| {
            self.window.get(job).is_some_and(|open| {
                open.holder().is_some_and(|known| known != holder)
                    && !open.is_helped_by(holder)
                    && abilities.lacks(&self.schedule, &open.matchup).is_none()
            })
        };
        let job = self.overdue.remove(self.overdue.iter().position(can_help)?);
        self.window.add_helper(job, holder);
        Some(Pick { job, holder, abilities: abilities.clone() })
    }

    /// Leases picked jobs in the queue, all in one call. Gives each pick's job, or takes the pick back.
    pub async fn confirm(&mut self, queue: &mut impl Queue, picks: &[Pick]) -> Vec<Option<Job>> {
        let confirmed: Vec<_> = self
            .attempt(async |running| {
                let is_held = |pick: &&Pick| {
                    running
                        .window
                        .get(pick.job)
                        .is_some_and(|open| open.holder() == Some(pick.holder))
                };
                let leases: Vec<_> =
                    picks.iter().filter(is_held).map(|pick| (pick.job, pick.holder)).collect();
                let refused = running.claim(queue, &leases).await?;
                let job = |pick: &Pick| {
                    let open = running
                        .window
                        .get(pick.job)
                        .filter(|_| !refused.contains(&(pick.job, pick.holder)));
                    let Some(open) = open else { return Ok(None) };
                    let mut job = running.schedule.job(&open.matchup, &open.missing)?;
                    job.players
                        .iter_mut()
                        .for_each(|player| pick.abilities.host.choose_build(&mut player.engine));
                    Ok(Some(job))
                };
                picks.iter().map(job).collect()
            })
            .await;
        let mut confirmed = confirmed.into_iter();
        let settle = |pick: &Pick| {
            let job = confirmed.next().flatten();
            if job.is_none() {
                self.window.release(pick.job, pick.holder);
            }
            job
        };
        picks.iter().map(settle).collect()
    }

    /// Whether a worker can run this job.
    pub fn suits(&self, job: u64, abilities: &Abilities) -> bool {
        self.window
            .get(job)
            .is_some_and(|open| abilities.lacks(&self.schedule, &open.matchup).is_none())
    }

    /// What every one of these kinds of worker lacks for some waiting job.
    pub fn lack<'a>(
        &mut self,
        kinds: impl Iterator<Item = &'a Arc<Abilities>> + Clone,
    ) -> Option<String> {
        if kinds.clone().any(|kind| self.availability(kind).reach == Reach::All) {
            return None;
        }
        self.window.waiting().find_map(|job| {
            let lacks: Option<Vec<_>> =
                kinds.clone().map(|kind| kind.lacks(&self.schedule, job)).collect();
            lacks?.into_iter().min()
        })
    }

    /// Time has passed, so jobs may have come back or become overdue.
    pub(super) fn look_again(&mut self) {
        self.availability.values_mut().for_each(Availability::revive);
        // A game with people is as slow on any worker.
        let is_ending = self.schedule.matchup(self.cursor).is_none() && self.play_state.is_none();
        self.overdue = if is_ending { self.window.overdue(Instant::now()) } else { Vec::new() };
    }

    fn availability(&mut self, abilities: &Arc<Abilities>) -> &mut Availability {
        if self.availability.len() > MAX_KINDS_OF_WORKER {
            self.availability.clear();
        }
        self.availability.entry(abilities.clone()).or_insert_with(|| {
            let reach = abilities.reach(&self.schedule);
            Availability { reach, cursor: 0, dry: reach == Reach::Nothing }
        })
    }
}
