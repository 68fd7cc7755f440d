//! Fitting ratings to the stored games, in the background.
//!
//! Each fit also asks the planner for more games. Only a fit that includes its last game finishes a
//! tournament.

mod career;
mod entries;
mod merged;
mod overall;
mod snapshot;
mod standings;
mod summary;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::TournamentId;
use tokio::sync::Notify;

pub use self::merged::Scope;
pub use self::overall::RatingsCache;
use self::snapshot::Snapshot;
pub use self::snapshot::{current_fit, fit_outdated};
pub use self::standings::standings;
use crate::logic::cached::COOLDOWN_FACTOR;
use crate::logic::dispatch::DispatcherHandle;
use crate::logic::refit_requests::RefitRequests;
use crate::model::schedule::{Schedule, Step};
use crate::storage::store::{Result, Store, Transaction};

const MIN_COOLDOWN: Duration = Duration::from_millis(500);
/// Shorter than `MIN_COOLDOWN`, since an SPRT ends only at a fit, and games played until then are wasted.
const MIN_SPRT_COOLDOWN: Duration = Duration::from_millis(100);

pub struct Fitter {
    pub store: Store,
    pub refits: Arc<RefitRequests>,
    pub dispatcher: DispatcherHandle,
    /// Notified when a tournament finishes.
    pub finished: Arc<Notify>,
}

impl Fitter {
    pub async fn run(self) {
        let mut cooldown_ends = HashMap::new();
        loop {
            let mut postponed = Vec::new();
            cooldown_ends.retain(|_, end| *end > Instant::now());
            for id in self.refits.take_all() {
                let started = Instant::now();
                match self.refit(id, cooldown_ends.contains_key(&id)).await {
                    Ok(Some(min_cooldown)) => {
                        let cooldown = min_cooldown.max(started.elapsed() * COOLDOWN_FACTOR);
                        cooldown_ends.insert(id, Instant::now() + cooldown);
                    }
                    Ok(None) => postponed.push(id),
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

    /// Fits a tournament, and plans its next step if one is due. Returns the minimum cooldown before the next
    /// fit, or `None` if this fit was postponed. The fit is never postponed once all scheduled games are
    /// stored.
    async fn refit(&self, id: TournamentId, is_cooling_down: bool) -> Result<Option<Duration>> {
        let snapshot = self.store.read(move |tx| {
            let due =
                tx.progress(id)?.filter(|progress| !is_cooling_down || progress.has_all_games());
            due.map(|progress| Snapshot::read(tx, progress)).transpose()
        });
        let Some(snapshot) = snapshot.await? else {
            return Ok((!is_cooling_down).then_some(MIN_COOLDOWN));
        };
        let work = tokio::task::spawn_blocking(move || {
            let step = snapshot.next_step();
            (snapshot.fit(), step, snapshot.schedule, snapshot.progress)
        });
        let (fit, step, schedule, fitted) = work.await?;
        let min_cooldown = if fit.sprt.is_some() { MIN_SPRT_COOLDOWN } else { MIN_COOLDOWN };
        let test_has_ended = fit.sprt.as_ref().is_some_and(|sprt| sprt.has_ended);
        let cut_short = test_has_ended && !fitted.has_all_games();
        let may_plan_further =
            schedule.plans_ahead() && step.as_ref().is_some_and(|it| !it.batches.is_empty());
        let commit = self.store.write(move |tx| {
            // If the tournament has changed since the snapshot, the step is dropped. The change has requested
            // another fit.
            let now = tx.progress(id)?;
            let revision = fitted.revision;
            let unrevised = now.as_ref().is_some_and(|now| now.revision == revision);
            let step = step.filter(|_| {
                unrevised && now.as_ref().is_some_and(|now| now.state == State::Running)
            });
            let remark = match (&step, now) {
                _ if fit.sprt.is_some() => fit.remark.clone(),
                (Some(step), _) => step.remark.clone(),
                (None, Some(now)) if now.state == State::Finished => tx.status(now)?.remark,
                (None, _) => None,
            };
            let is_ladder = schedule.tournament.format.is_ladder();
            if step.as_ref().is_some_and(|step| step.batches.is_empty() || is_ladder) {
                tx.add_rating_history(&schedule, &fit.standings)?;
            }
            tx.save_fit(id, revision, &TournamentStatus { remark, ..fit })?;
            if cut_short && unrevised {
                tx.drop_unplayed_games(id)?;
            }
            step.map(|step| apply_step(tx, &schedule, &step)).transpose()
        });
        if let Some(state) = commit.await? {
            if state == State::Finished {
                tracing::info!("tournament {id} is finished");
                self.finished.notify_waiters();
            }
            self.dispatcher.reload(id).await;
        }
        if cut_short || may_plan_further {
            // After an SPRT's end, the last fit must include the games that came in since the snapshot.
            self.refits.request([id]);
        }
        Ok(Some(min_cooldown))
    }
}

/// Schedules a step's games, or finishes the tournament if it has none.
fn apply_step(tx: &Transaction, schedule: &Schedule, step: &Step) -> Result<State> {
    if !step.batches.is_empty() {
        tx.extend(schedule, &step.batches)?;
        tx.forecast(schedule.id, step.games_to_come)?;
    } else if !schedule.tournament.format.is_ladder() {
        tx.forecast(schedule.id, 0)?;
        tx.set_state(schedule.id, State::Finished, None)?;
        return Ok(State::Finished);
    }
    Ok(State::Running)
}
