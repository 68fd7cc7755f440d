//! One running tournament, as the dispatcher sees it.
//!
//! Its window mirrors the store, and the queue is made to mirror the window. When either cannot be
//! reached the running tournament is in trouble: it leases nothing, and tries to reconcile until it can.

mod choice;
mod refill;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use rookery_tournament::{OpeningError, TournamentId};
use tokio::task::JoinHandle;

use self::choice::Availability;
pub(super) use self::choice::Pick;
use super::{abilities::Abilities, people::PlayState, window::Window};
use crate::{
    model::schedule::Schedule,
    storage::{
        queue::{Holder, Lease, Queue, QueueError},
        store::{Store, StoreError},
    },
};

/// How long a worker that has failed at a job leaves the running tournament to others.
const AVOID_FOR: Duration = Duration::from_secs(30);
const RETRY_AFTER: Duration = Duration::from_millis(500);
/// Most openings are prepared within this time, and their first jobs need not wait for a tick.
const WAIT_FOR_OPENINGS: Duration = Duration::from_millis(100);

#[derive(Debug, thiserror::Error)]
enum Blockage {
    #[error("Redis does not answer: {0}")]
    Queue(#[from] QueueError),
    #[error("the store cannot be read: {0}")]
    Store(#[from] StoreError),
    #[error("its openings cannot be read: {0}")]
    Openings(#[from] OpeningError),
}

pub(super) struct RunningTournament {
    pub schedule: Arc<Schedule>,
    /// How many jobs it has leased, so that running tournaments with equal shares take turns.
    pub served: u64,
    /// Set for a game with people.
    pub play_state: Option<PlayState>,
    store: Store,
    /// Set if the openings took long to prepare. No job is leased until this task has ended.
    preparation: Option<JoinHandle<()>>,
    window: Window,
    /// Every unfinished job before this index is in the window.
    cursor: u64,
    availability: HashMap<Arc<Abilities>, Availability>,
    /// As of the last tick, less those that have found a helper since.
    overdue: Vec<u64>,
    /// Workers that have failed here, and when.
    avoided: BTreeMap<Holder, Instant>,
    /// The last failure that was a worker's own.
    last_worker_failure: Option<String>,
    trouble: Option<String>,
    next_reconcile: Instant,
    /// Since when workers have been able to renew.
    healthy_since: Instant,
    last_expiry: Instant,
}

impl RunningTournament {
    /// `earlier` is its running tournament under the schedule's last revision. Its leases come back from the queue.
    pub fn new(schedule: Arc<Schedule>, store: Store, served: u64, earlier: Option<Self>) -> Self {
        let now = Instant::now();
        let (window, avoided, healthy_since) = match earlier {
            Some(running) if running.trouble.is_none() => {
                (running.window.emptied(), running.avoided, running.healthy_since)
            }
            _ => (Window::default(), BTreeMap::new(), now),
        };
        Self {
            schedule,
            served,
            play_state: None,
            store,
            preparation: None,
            window,
            cursor: 0,
            availability: HashMap::new(),
            overdue: Vec::new(),
            last_worker_failure: None,
            trouble: None,
            avoided,
            next_reconcile: now,
            healthy_since,
            last_expiry: now,
        }
    }

    /// Prepares the openings up to the game of this index on another thread, because indexing a
    /// large book or making many random openings would hold up every other tournament.
    pub async fn prepare_openings(&mut self, index: u64) {
        if self.schedule.openings_are_prepared() {
            return;
        }
        let schedule = self.schedule.clone();
        let mut task = tokio::task::spawn_blocking(move || schedule.prepare_openings(index));
        if tokio::time::timeout(WAIT_FOR_OPENINGS, &mut task).await.is_err() {
            self.preparation = Some(task);
        }
    }

    pub fn is_preparing_openings(&self) -> bool {
        self.preparation.as_ref().is_some_and(|task| !task.is_finished())
    }

    pub fn trouble(&self) -> Option<&str> {
        self.trouble.as_deref()
    }

    pub fn waiting(&self) -> usize {
        if self.awaits_person() { 0 } else { self.window.waiting().len() }
    }

    pub fn leased(&self) -> usize {
        self.window.len() - self.window.waiting().len()
    }

    pub fn holder(&self, job: u64) -> Option<Holder> {
        self.window.get(job)?.holder()
    }

    /// The leases, in index order.
    pub fn held(&self) -> impl Iterator<Item = Lease> {
        self.window.holders().filter_map(|(job, holder)| Some((job, holder?)))
    }

    /// If so, its job is offered to nobody.
    pub fn awaits_person(&self) -> bool {
        self.play_state.as_ref().is_some_and(|play_state| play_state.awaits_person)
    }

    /// Gives every worker a whole lease from now to renew, since an outage on our side is not theirs.
    pub fn forgive(&mut self) {
        self.healthy_since = Instant::now();
    }

    /// Does what is due: reconciling, expiring and restocking. Returns how many leases expired.
    pub async fn maintain(&mut self, queue: &mut impl Queue, lease: Duration) -> u64 {
        if Instant::now() >= self.next_reconcile {
            let reconciled = self.reconcile(queue).await;
            if self.survive(reconciled).is_some() && self.trouble.take().is_some() {
                tracing::info!("tournament {} has its queue back", self.id());
                self.forgive();
            }
        }
        let expired = self.attempt(async |running| {
            running.keep_filled(queue).await?;
            running.expire(queue, lease).await
        });
        let expired = expired.await;
        self.look_again();
        expired
    }

    /// Returns those whose jobs are finished, or now another's.
    pub async fn renew(&mut self, queue: &mut impl Queue, leases: Vec<Lease>) -> Vec<Lease> {
        self.attempt(async |running| {
            running.admit(leases.iter().map(|&(job, _)| job).collect()).await?;
            let (mut claims, mut lost) = (Vec::new(), Vec::new());
            for (job, holder) in leases {
                match running.window.get(job) {
                    Some(open) if open.holder().is_none_or(|known| known == holder) => {
                        claims.push((job, holder))
                    }
                    Some(open) if open.is_helped_by(holder) => {}
                    _ => lost.push((job, holder)),
                }
            }
            let refused = running.claim(queue, &claims).await?;
            Ok([lost, refused].concat())
        })
        .await
    }

    pub async fn release(&mut self, queue: &mut impl Queue, holder: Holder, jobs: &[u64]) {
        jobs.iter().for_each(|&job| self.window.release(job, holder));
        self.availability.values_mut().for_each(Availability::revive);
        self.attempt(async |running| Ok(queue.release(running.id(), holder, jobs).await?)).await;
    }

    pub fn jobs_of(&self, holder: Holder) -> Vec<u64> {
        self.window
            .holders()
            .filter(|&(_, known)| known == Some(holder))
            .map(|(job, _)| job)
            .collect()
    }

    /// Takes stored games, each a job's first index and its own, out of the window. Returns who is
    /// still playing a job that is now finished.
    pub async fn note_stored(
        &mut self,
        queue: &mut impl Queue,
        games: &[(u64, u64)],
    ) -> Vec<Lease> {
        let (mut finished, mut in_vain, now) = (Vec::new(), Vec::new(), Instant::now());
        for &(job, index) in games {
            if let Some(players) = self.window.note_stored(job, index, now) {
                finished.push(job);
                in_vain.extend(players.into_iter().map(|holder| (job, holder)));
            }
        }
        if !finished.is_empty() {
            self.attempt(async |running| Ok(queue.finish(running.id(), &finished).await?)).await;
        }
        in_vain
    }

    pub fn avoids(&self, holder: Holder) -> bool {
        self.avoided.get(&holder).is_some_and(|since| since.elapsed() < AVOID_FOR)
    }

    /// Keeps a worker off this running tournament for a while, without counting its failure against the job.
    pub fn wait_for_another_worker(&mut self, holder: Holder, failure: String) {
        self.avoided.retain(|_, since| since.elapsed() < AVOID_FOR);
        self.avoided.insert(holder, Instant::now());
        self.last_worker_failure = Some(failure);
    }

    pub fn blocking_worker_failure(&self) -> Option<&str> {
        let is_waiting =
            self.leased() == 0 && self.avoided.keys().any(|&holder| self.avoids(holder));
        self.last_worker_failure.as_deref().filter(|_| is_waiting)
    }

    /// How often this job has now failed. While `others` could try it, one broken worker counts once.
    pub fn note_failure(&mut self, job: u64, holder: Holder, others: bool) -> usize {
        self.avoided.retain(|_, since| others && since.elapsed() < AVOID_FOR);
        if others {
            self.avoided.insert(holder, Instant::now());
        }
        let Some(open) = self.window.get_mut(job) else { return 0 };
        if !(others && open.failed_on.contains(&holder)) {
            open.failed_on.push(holder);
        }
        open.failed_on.len()
    }

    fn id(&self) -> TournamentId {
        self.schedule.id
    }

    /// Starts or restarts leases in the queue and in the window, and returns those refused.
    async fn claim(
        &mut self,
        queue: &mut impl Queue,
        leases: &[Lease],
    ) -> Result<Vec<Lease>, Blockage> {
        if leases.is_empty() {
            return Ok(Vec::new());
        }
        let refused = queue.claim(self.id(), leases).await?;
        for &(job, holder) in leases.iter().filter(|lease| !refused.contains(lease)) {
            self.window.set_holder(job, Some(holder));
        }
        if !refused.is_empty() {
            self.next_reconcile = Instant::now();
        }
        Ok(refused)
    }

    /// Does `work` unless the running tournament is in trouble. Reconciling makes up for whatever is left undone.
    async fn attempt<T: Default>(
        &mut self,
        work: impl AsyncFnOnce(&mut Self) -> Result<T, Blockage>,
    ) -> T {
        if self.trouble.is_some() {
            return T::default();
        }
        let result = work(self).await;
        self.survive(result).unwrap_or_default()
    }

    fn survive<T>(&mut self, result: Result<T, Blockage>) -> Option<T> {
        if let Err(trouble) = &result {
            self.next_reconcile = Instant::now() + RETRY_AFTER;
            if self.trouble.replace(trouble.to_string()).is_none() {
                tracing::warn!("tournament {} waits, since {trouble}", self.id());
            }
        }
        result.ok()
    }

    async fn expire(&mut self, queue: &mut impl Queue, lease: Duration) -> Result<u64, Blockage> {
        // Heartbeats queue behind reports that wait for the store.
        if self.store.trouble_beyond(lease / 4).is_some() {
            self.forgive();
        }
        if self.healthy_since.elapsed() < lease || self.last_expiry.elapsed() < lease / 8 {
            return Ok(0);
        }
        self.last_expiry = Instant::now();
        let expired = queue.expire(self.id(), lease).await?;
        expired.iter().for_each(|&job| self.window.set_holder(job, None));
        Ok(expired.len() as u64)
    }
}
