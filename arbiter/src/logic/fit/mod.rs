//! Fitting ratings to the stored games, in the background.
//!
//! Each fit also asks the planner for more games. Only a fit that includes its last game finishes a
//! tournament. Only the arbiter that is a tournament's planner fits it.

mod career;
mod datagen;
mod entries;
mod listing;
mod merged;
mod overall;
mod plan;
mod rated;
mod scope;
mod snapshot;
mod standings;
mod summary;
mod swiss_round;
mod tune;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rookery_proto::v1::State;
use rookery_tournament::TournamentId;
use tokio::sync::Notify;

pub use self::entries::Entries;
pub use self::listing::mark_anchored;
pub use self::merged::OverallRatings;
pub use self::overall::RatingsCache;
use self::plan::Plan;
pub use self::scope::Scope;
use self::snapshot::Snapshot;
pub use self::snapshot::{current_fit, fit_outdated};
pub use self::standings::standings;
use self::swiss_round::SwissRound;
use crate::logic::cached::COOLDOWN_FACTOR;
use crate::logic::dispatch::DispatcherHandle;
use crate::logic::refit_requests::RefitRequests;
use crate::model::schedule::SwissPairer;
use crate::storage::store::{Result, Store, Term, Transaction};

const MIN_COOLDOWN: Duration = Duration::from_millis(500);
/// Shorter than `MIN_COOLDOWN`, since an SPRT ends and a tune moves on only at a fit.
const MIN_SPRT_COOLDOWN: Duration = Duration::from_millis(100);

pub struct Fitter {
    pub store: Store,
    pub refits: Arc<RefitRequests>,
    pub dispatcher: DispatcherHandle,
    /// Notified when a tournament finishes.
    pub finished: Arc<Notify>,
}

/// What the fitter should do about a request.
enum Task {
    Fit(Box<Snapshot>, Term),
    Pair(Box<SwissRound>),
    Claim,
    Postpone,
    /// Another arbiter is the planner, or there is no such tournament.
    Nothing,
}

/// The time after a tournament's fit in which it gets no other, unless all its scheduled games are stored.
struct Cooldown {
    end: Instant,
    /// Pairs a Swiss's rounds meanwhile.
    swiss_pairer: SwissPairer,
}

enum Refit {
    /// With the least time before the tournament's next fit.
    Fitted(Duration),
    Postponed,
    NothingToFit,
}

impl Fitter {
    pub async fn run(self) {
        let mut cooldowns = HashMap::<_, Cooldown>::new();
        loop {
            let mut postponed = Vec::new();
            cooldowns.retain(|_, cooldown| cooldown.end > Instant::now());
            for id in self.refits.take_all() {
                let started = Instant::now();
                match self.refit(id, cooldowns.get_mut(&id)).await {
                    Ok(Refit::NothingToFit) => {}
                    Ok(Refit::Fitted(min_cooldown)) => {
                        let length = min_cooldown.max(started.elapsed() * COOLDOWN_FACTOR);
                        let end = Instant::now() + length;
                        cooldowns.insert(id, Cooldown { end, swiss_pairer: Default::default() });
                    }
                    Ok(Refit::Postponed) => postponed.push(id),
                    Err(error) => {
                        tracing::error!("cannot rate tournament {id}, and will try again: {error}");
                        postponed.push(id);
                        tokio::time::sleep(MIN_COOLDOWN).await;
                    }
                }
            }
            let retry_after = if postponed.is_empty() { Duration::MAX } else { MIN_SPRT_COOLDOWN };
            self.refits.put_back(postponed);
            let _ = tokio::time::timeout(retry_after, self.refits.next_request()).await;
        }
    }

    /// Schedules a Swiss's next round, and leaves the fit for later. If no round is left, fits now.
    async fn pair(
        &self,
        id: TournamentId,
        round: Box<SwissRound>,
        kept: &mut SwissPairer,
    ) -> Result<Refit> {
        let mut pairer = std::mem::take(kept);
        let paired = tokio::task::spawn_blocking(move || (round.pair(&mut pairer), round, pairer));
        let (Some(step), round, pairer) = paired.await? else {
            return Box::pin(self.refit(id, None)).await;
        };
        *kept = pairer;
        self.store.write(move |tx| round.commit(tx, &step)).await?;
        self.dispatcher.reload(id).await;
        Ok(Refit::Postponed)
    }

    /// Fits a tournament, and plans its next step if one is due. A step is never postponed once all scheduled
    /// games are stored.
    async fn refit(&self, id: TournamentId, cooldown: Option<&mut Cooldown>) -> Result<Refit> {
        let is_cooling_down = cooldown.is_some();
        let (snapshot, term) =
            match self.store.read(move |tx| task(tx, id, is_cooling_down)).await? {
                Task::Fit(snapshot, term) => (snapshot, term),
                Task::Pair(round) => {
                    // `task` pairs only during a cooldown.
                    let Some(cooldown) = cooldown else { return Ok(Refit::Postponed) };
                    return self.pair(id, round, &mut cooldown.swiss_pairer).await;
                }
                Task::Claim => {
                    if self.store.write(move |tx| tx.claim(id)).await?.is_some() {
                        tracing::debug!("this arbiter now plans tournament {id}");
                        self.refits.request([id]);
                    }
                    return Ok(Refit::NothingToFit);
                }
                Task::Postpone => return Ok(Refit::Postponed),
                Task::Nothing => return Ok(Refit::NothingToFit),
            };
        let work = tokio::task::spawn_blocking(move || {
            let (schedule, fitted) = (snapshot.schedule.clone(), snapshot.progress.clone());
            snapshot.fit().map(|fit| Plan { term, schedule, fitted, fit })
        });
        let plan = work.await??;
        let is_urgent = plan.fit.status.sprt.is_some() || plan.fit.status.tune.is_some();
        let min_cooldown = if is_urgent { MIN_SPRT_COOLDOWN } else { MIN_COOLDOWN };
        let committed = self.store.write(move |tx| plan.commit(tx)).await?;
        if let Some(state) = committed.state_after_step {
            if state == State::Finished {
                tracing::info!("tournament {id} is finished");
                self.finished.notify_waiters();
            }
            self.dispatcher.reload(id).await;
        }
        for stage in committed.stages {
            self.refits.request([stage]);
            self.dispatcher.reload(stage).await;
        }
        if committed.needs_another_fit {
            self.refits.request([id]);
        }
        Ok(Refit::Fitted(min_cooldown))
    }
}

fn task(tx: &Transaction, id: TournamentId, is_cooling_down: bool) -> Result<Task> {
    let Some(term) = tx.own_term(id)? else {
        return Ok(if tx.lacks_planner(id)? { Task::Claim } else { Task::Nothing });
    };
    match tx.progress(id)?.filter(|progress| !is_cooling_down || progress.has_all_games()) {
        Some(progress) => {
            if is_cooling_down && let Some(round) = SwissRound::read(tx, progress.clone(), term)? {
                return Ok(Task::Pair(round.into()));
            }
            Ok(Task::Fit(Snapshot::read(tx, tx.schedule(&progress)?, progress, true)?.into(), term))
        }
        None => Ok(Task::Postpone),
    }
}
