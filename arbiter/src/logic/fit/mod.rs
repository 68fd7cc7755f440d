//! Fitting ratings to the stored games, in the background.
//!
//! A tournament is finished only by a fit that includes its last game. Such a fit first asks the
//! planner for more.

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
use tokio::sync::{Notify, mpsc};

use self::snapshot::Snapshot;
pub use self::{
    overall::{Overall, Scope},
    pool::Pooled,
    snapshot::{current_fit, fit_outdated},
    standings::standings,
};
use crate::{
    logic::{dispatch::Event, refit_requests::Refits},
    model::schedule::{Schedule, Step},
    storage::store::{Store, StoreError, Tx},
};

const MIN_REST: Duration = Duration::from_millis(500);
/// A sequential test ends only at a fit, and games that are played meanwhile are wasted.
const MIN_REST_OF_A_TEST: Duration = Duration::from_millis(100);
/// A running tournament rests this many times as long as its last fit took.
pub const REST_FACTOR: u32 = 10;

pub struct Fitter {
    pub store: Store,
    pub refits: Arc<Refits>,
    pub dispatcher: mpsc::Sender<Event>,
    /// Told when a tournament finishes.
    pub finished: Arc<Notify>,
}

impl Fitter {
    pub async fn run(self) {
        let mut resting = HashMap::new();
        loop {
            let wanted = self.refits.take_all();
            let mut put_off = Vec::new();
            resting.retain(|_, until| *until > Instant::now());
            for id in wanted {
                let started = Instant::now();
                match self.refit(id, resting.contains_key(&id)).await {
                    Ok(Some(least)) => {
                        let rest = least.max(started.elapsed() * REST_FACTOR);
                        resting.insert(id, Instant::now() + rest);
                    }
                    Ok(None) => put_off.push(id),
                    Err(error) => {
                        tracing::error!("cannot rate tournament {id}, and will try again: {error}");
                        put_off.push(id);
                        tokio::time::sleep(MIN_REST).await;
                    }
                }
            }
            let next_look = if put_off.is_empty() { Duration::MAX } else { MIN_REST_OF_A_TEST };
            self.refits.put_back(put_off);
            let _ = tokio::time::timeout(next_look, self.refits.next_request()).await;
        }
    }

    /// Gives the least time to rest before the next fit, unless this one was put off. A tournament
    /// with all its scheduled games is fitted even while it rests.
    async fn refit(&self, id: TournamentId, resting: bool) -> Result<Option<Duration>, StoreError> {
        let snapshot = self.store.read(move |tx| {
            let due = tx.progress(id)?.filter(|progress| !resting || progress.is_played_out());
            due.map(|progress| Snapshot::read(tx, progress)).transpose()
        });
        let Some(snapshot) = snapshot.await? else {
            return Ok((!resting).then_some(MIN_REST));
        };
        let work = tokio::task::spawn_blocking(move || {
            let Snapshot { progress, .. } = &snapshot;
            let step_is_due = progress.state == State::Running && progress.is_played_out();
            let (fit, step) = (snapshot.fit(), step_is_due.then(|| snapshot.next_step()));
            (fit, step, snapshot.schedule, snapshot.progress)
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
            let step = step.filter(|_| now == Some(fitted));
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
            step.map(|step| take(tx, &schedule, &step)).transpose()
        });
        if let Some(state) = commit.await? {
            if state == State::Finished {
                tracing::info!("tournament {id} is finished");
                self.finished.notify_waiters();
            }
            let _ = self.dispatcher.send(Event::Changed(id)).await;
        }
        if cut_short {
            // Games may have come in since the snapshot, and the last fit must include them.
            self.refits.request([id]);
        }
        Ok(Some(least_rest))
    }
}

/// Schedules a step's games, or finishes the tournament if it has none.
fn take(tx: &Tx<'_>, schedule: &Schedule, step: &Step) -> Result<State, StoreError> {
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
