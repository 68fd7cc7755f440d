//! Fitting ratings to the stored games, in the background.
//!
//! A fit also asks the planner for more games: when every scheduled game is stored, or when workers
//! are waiting and the format plans ahead. Only a fit that includes its last game finishes a tournament.

mod career;
mod entries;
mod overall;
mod pool;
mod snapshot;
mod standings;
mod summary;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::TournamentId;
use tokio::sync::Notify;

use self::snapshot::Snapshot;
pub use self::{
    overall::Overall,
    pool::{Pooled, Scope},
    snapshot::{current_fit, fit_outdated},
    standings::standings,
};
use crate::{
    logic::{dispatch::DispatcherHandle, refit_requests::RefitRequests},
    model::schedule::{Schedule, Step},
    storage::store::{Store, StoreError, Transaction},
};

const MIN_REST: Duration = Duration::from_millis(500);
/// A sequential test ends only at a fit, and games that are played meanwhile are wasted.
const MIN_REST_OF_A_TEST: Duration = Duration::from_millis(100);
/// A running tournament rests this many times as long as its last fit took.
pub const REST_FACTOR: u32 = 10;

pub struct Fitter {
    pub store: Store,
    pub refits: Arc<RefitRequests>,
    pub dispatcher: DispatcherHandle,
    /// Told when a tournament finishes.
    pub finished: Arc<Notify>,
}

/// When a tournament was last fitted, and how long that took.
#[derive(Clone, Copy)]
struct LastFit {
    ended: Instant,
    took: Duration,
    least_rest: Duration,
}

impl LastFit {
    /// Waiting workers cut the rest short, as far as the cost of a fit allows.
    fn is_resting(self, workers_wait: bool) -> bool {
        let least = if workers_wait { Duration::ZERO } else { self.least_rest };
        self.ended.elapsed() < least.max(self.took * REST_FACTOR)
    }
}

impl Fitter {
    pub async fn run(self) {
        let mut last_fits = HashMap::<_, LastFit>::new();
        loop {
            let mut put_off = Vec::new();
            last_fits.retain(|_, last| last.is_resting(false));
            for (id, workers_wait) in self.refits.take_all() {
                let started = Instant::now();
                let is_resting =
                    last_fits.get(&id).is_some_and(|last| last.is_resting(workers_wait));
                match self.refit(id, is_resting, workers_wait).await {
                    Ok(Some(least_rest)) => {
                        let (ended, took) = (Instant::now(), started.elapsed());
                        last_fits.insert(id, LastFit { ended, took, least_rest });
                    }
                    Ok(None) => put_off.push((id, workers_wait)),
                    Err(error) => {
                        tracing::error!("cannot rate tournament {id}, and will try again: {error}");
                        put_off.push((id, workers_wait));
                        tokio::time::sleep(MIN_REST).await;
                    }
                }
            }
            let next_look = if put_off.is_empty() { Duration::MAX } else { MIN_REST_OF_A_TEST };
            self.refits.put_back(put_off);
            let _ = tokio::time::timeout(next_look, self.refits.next_request()).await;
        }
    }

    /// Returns the least time to rest before the next fit, or `None` if this fit was put off. A
    /// tournament that has all its scheduled games is fitted even while it rests.
    async fn refit(
        &self,
        id: TournamentId,
        is_resting: bool,
        workers_wait: bool,
    ) -> Result<Option<Duration>, StoreError> {
        let snapshot = self.store.read(move |tx| {
            let due = tx.progress(id)?.filter(|progress| !is_resting || progress.is_played_out());
            due.map(|progress| Snapshot::read(tx, progress)).transpose()
        });
        let Some(snapshot) = snapshot.await? else {
            return Ok((!is_resting).then_some(MIN_REST));
        };
        let work = tokio::task::spawn_blocking(move || {
            let (is_running, is_played_out) =
                (snapshot.progress.state == State::Running, snapshot.progress.is_played_out());
            let step =
                (is_running && (is_played_out || workers_wait)).then(|| snapshot.next_step());
            // While games are being played, an empty step means only that it is too early to plan.
            let step = step.filter(|step| is_played_out || !step.batches.is_empty());
            (snapshot.fit(), step, snapshot.schedule, snapshot.progress)
        });
        let (fit, step, schedule, fitted) = work.await?;
        let least_rest = if fit.sprt.is_some() { MIN_REST_OF_A_TEST } else { MIN_REST };
        let test_has_ended = fit.sprt.as_ref().is_some_and(|sprt| sprt.has_ended);
        let cut_short = test_has_ended && !fitted.is_played_out();
        let commit = self.store.write(move |tx| {
            // Whatever has changed it since the snapshot has asked for another fit.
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
                tx.note_ratings(&schedule, &fit.standings)?;
            }
            tx.save_fit(id, revision, &TournamentStatus { remark, ..fit })?;
            if cut_short && unrevised {
                tx.cut_short(id)?;
            }
            step.map(|step| take_step(tx, &schedule, &step)).transpose()
        });
        if let Some(state) = commit.await? {
            if state == State::Finished {
                tracing::info!("tournament {id} is finished");
                self.finished.notify_waiters();
            }
            self.dispatcher.reload(id).await;
        }
        if cut_short {
            // Games may have come in since the snapshot, and the last fit must include them.
            self.refits.request([id]);
        }
        Ok(Some(least_rest))
    }
}

/// Schedules a step's games, or finishes the tournament if it has none.
fn take_step(tx: &Transaction<'_>, schedule: &Schedule, step: &Step) -> Result<State, StoreError> {
    if step.batches.is_empty() && schedule.tournament.format.is_ladder() {
        return Ok(State::Running);
    }
    if step.batches.is_empty() {
        tx.forecast(schedule.id, 0)?;
        tx.set_state(schedule.id, State::Finished, None)?;
        return Ok(State::Finished);
    }
    tx.extend(schedule, &step.batches)?;
    tx.forecast(schedule.id, step.games_to_come)?;
    Ok(State::Running)
}
