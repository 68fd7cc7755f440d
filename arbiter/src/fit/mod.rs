//! Fitting ratings to the stored games, in the background.
//!
//! A tournament is finished only by a fit that includes its last game. Such a fit first asks the
//! planner for more.

mod overall;
mod standings;
mod summary;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use rookery_proto::v1::{SprtStatus, State, TournamentStatus, Verdict};
use rookery_tournament::TournamentId;
use tokio::sync::{Notify, mpsc};

pub use self::{
    overall::{Overall, Pooled, Scope},
    standings::standings,
    summary::{fit, layout, rating_for},
};
use crate::{
    dispatch::Event,
    locks::lock,
    schedule::{History, Schedule, Step},
    sequential::{STRIDE, Sequence},
    store::{Progress, Store, StoreError, Tx},
};

const MIN_REST: Duration = Duration::from_millis(500);
/// A running tournament rests this many times as long as its last fit took.
pub const REST_FACTOR: u32 = 10;

/// The tournaments whose fits are out of date.
#[derive(Default)]
pub struct Refits {
    wanted: Mutex<BTreeSet<TournamentId>>,
    wake: Notify,
}

impl Refits {
    pub fn request(&self, ids: impl IntoIterator<Item = TournamentId>) {
        lock(&self.wanted).extend(ids);
        self.wake.notify_one();
    }
}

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
            let wanted = std::mem::take(&mut *lock(&self.refits.wanted));
            let mut put_off = Vec::new();
            resting.retain(|_, until| *until > Instant::now());
            for id in wanted {
                let started = Instant::now();
                match self.refit(id, resting.contains_key(&id)).await {
                    Ok(true) => drop(resting.insert(
                        id,
                        Instant::now() + MIN_REST.max(started.elapsed() * REST_FACTOR),
                    )),
                    Ok(false) => put_off.push(id),
                    Err(error) => {
                        tracing::error!("cannot rate tournament {id}, and will try again: {error}");
                        put_off.push(id);
                        tokio::time::sleep(MIN_REST).await;
                    }
                }
            }
            let next_look = if put_off.is_empty() { Duration::MAX } else { MIN_REST };
            lock(&self.refits.wanted).extend(put_off);
            let _ = tokio::time::timeout(next_look, self.refits.wake.notified()).await;
        }
    }

    /// Tells whether it did. A tournament with all its scheduled games is fitted even while it rests.
    async fn refit(&self, id: TournamentId, resting: bool) -> Result<bool, StoreError> {
        let snapshot = self.store.read(move |tx| {
            let due = tx.progress(id)?.filter(|progress| !resting || progress.is_played_out());
            due.map(|progress| {
                Ok::<_, StoreError>((
                    tx.schedule(&progress)?,
                    tx.tallies(id)?,
                    tx.sums(id)?,
                    test(tx, &progress)?,
                    progress,
                ))
            })
            .transpose()
        });
        let Some((schedule, tallies, sums, sprt, fitted)) = snapshot.await? else {
            return Ok(!resting);
        };
        let step_is_due = fitted.state == State::Running && fitted.is_played_out();
        let work = tokio::task::spawn_blocking(move || {
            let mut fit = fit(&schedule.tournament, &tallies, sums);
            let in_play = schedule.in_play();
            let history =
                History { tournament: &in_play, batches: &schedule.batches, tallies: &tallies };
            history.award_places(&mut fit.standings);
            let step = step_is_due.then(|| history.next_step());
            drop(in_play);
            (fit, step, schedule)
        });
        let (fit, step, schedule) = work.await?;

        let decided = sprt.as_ref().is_some_and(|sprt| sprt.verdict() != Verdict::Continue);
        let cut_short = decided && !fitted.is_played_out();
        let commit = self.store.write(move |tx| {
            // Whatever has changed it since the snapshot has asked for another fit.
            let now = tx.progress(id)?;
            let revision = fitted.revision;
            let unrevised = now.as_ref().is_some_and(|now| now.revision == revision);
            let step = step.filter(|_| now == Some(fitted));
            let remark = match (&step, now) {
                (Some(step), _) => step.remark.clone(),
                (None, Some(now)) if now.state == State::Finished => tx.status(now)?.remark,
                (None, _) => None,
            };
            if step.as_ref().is_some_and(|step| {
                step.batches.is_empty() || schedule.tournament.format.is_ladder()
            }) && !schedule.tournament.has_people()
            {
                tx.note_ratings(&schedule, &fit.standings)?;
            }
            tx.save_fit(id, revision, &TournamentStatus { sprt, remark, ..fit })?;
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
        Ok(true)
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

/// Brings a tournament's sequential test, if it has one, up to date from its last fit.
fn test(tx: &Tx<'_>, progress: &Progress) -> Result<Option<SprtStatus>, StoreError> {
    let Some(spec) = tx.schedule(progress)?.tournament.sprt else { return Ok(None) };
    // Games that an earlier revision counted may have been voided.
    let earlier = tx.last_fit(progress.id)?.filter(|(revision, _)| *revision == progress.revision);
    let mut sequence = Sequence::resume(&spec, earlier.and_then(|(_, fit)| fit.sprt))
        .map_err(StoreError::damaged)?;
    loop {
        let indexes = sequence.next_index()..sequence.next_index() + 2 * STRIDE;
        sequence.advance(&tx.places(progress.id, indexes.clone())?);
        if sequence.next_index() < indexes.end {
            return Ok(Some(sequence.status()));
        }
    }
}
