//! Recording and listing workers, barring them, and voiding their games.

mod flags;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rookery_proto::v1::WorkerStatus;
use rookery_rules::nearest_name;

use self::flags::Flags;
use crate::logic::cached::Cached;
use crate::logic::dispatch::DispatcherHandle;
use crate::logic::error::{Error, Forbidden, NotFound, Result};
use crate::logic::refit_requests::RefitRequests;
use crate::logic::tokens::Caller;
use crate::storage::store::{Activity, Machine, Store, StoreError, StoreVersion, now_ms};

/// Activity is written in batches, so that ten thousand workers that connect at once do not each cost a sync.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// While this many workers' activity waits for a slow store, further activity is dropped.
const MAX_UNWRITTEN: usize = 100_000;
const MAX_NAMES_COMPARED: usize = 20_000;
/// Games are voided in small transactions, since each holds up the storing of new games.
const VOIDED_AT_ONCE: usize = 500;
const SEARCHED_AT_ONCE: u64 = 50_000;

pub struct Workers {
    store: Store,
    dispatcher: DispatcherHandle,
    refits: Arc<RefitRequests>,
    unwritten: Mutex<HashMap<String, Activity>>,
    /// Held during a write, so that whoever takes the lock next finds all earlier activity in the store.
    write_lock: tokio::sync::Mutex<()>,
    flags: Cached<StoreVersion, Flags>,
}

impl Workers {
    pub fn new(store: Store, dispatcher: DispatcherHandle, refits: Arc<RefitRequests>) -> Self {
        let (unwritten, write_lock, flags) = Default::default();
        Self { store, dispatcher, refits, unwritten, write_lock, flags }
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            tokio::time::sleep(WRITE_INTERVAL).await;
            self.flush_activity().await;
        }
    }

    /// Refuses a barred worker.
    pub async fn admit(&self, name: &str) -> Result<()> {
        let asked = name.to_owned();
        if self.store.read(move |tx| tx.barred([&*asked])).await?.contains(name) {
            return Err(Forbidden::Barred(name.to_owned()).into());
        }
        Ok(())
    }

    pub fn note_arrival(&self, name: &str, machine: Machine) {
        self.note(name, |activity| activity.machine = Some(machine));
    }

    pub fn note_failure(&self, name: &str) {
        self.note(name, |activity| activity.failures += 1);
    }

    pub fn note_departure(&self, name: &str) {
        self.note(name, |_| {});
    }

    fn note(&self, name: &str, change: impl FnOnce(&mut Activity)) {
        let mut unwritten = self.unwritten.lock();
        if unwritten.len() < MAX_UNWRITTEN {
            change(unwritten.entry(name.to_owned()).or_default());
        }
    }

    async fn flush_activity(&self) {
        let _guard = self.write_lock.lock().await;
        let notes = Arc::new(std::mem::take(&mut *self.unwritten.lock()));
        let lacks_list = async || {
            self.store.is_shared()
                && matches!(self.store.read(|tx| tx.has_own_worker_list()).await, Ok(false))
        };
        if notes.is_empty() && !lacks_list().await {
            return;
        }
        let shared = notes.clone();
        let connected =
            if self.store.is_shared() { self.dispatcher.workers().await.ok() } else { None };
        let written = self.store.write(move |tx| {
            connected.iter().try_for_each(|connected| tx.set_connected_workers(connected))?;
            tx.add_activities(shared.iter().map(|(name, activity)| (&**name, activity)))
        });
        if let Err(error) = written.await {
            tracing::error!("cannot yet note which workers have come and gone: {error}");
            for (name, earlier) in notes.iter() {
                self.note(name, |activity| {
                    activity.machine = activity.machine.take().or(earlier.machine.clone());
                    activity.failures += earlier.failures;
                });
            }
        }
    }

    /// Returns the workers whose names sort after `after`, in order.
    pub async fn list(self: &Arc<Self>, after: String, limit: usize) -> Result<Vec<WorkerStatus>> {
        let mut present = self.dispatcher.workers().await?;
        present.extend(self.store.read(|tx| tx.workers_elsewhere()).await?);
        // A worker that has just moved is listed by two arbiters.
        present.sort_by_key(|worker| worker.instance);
        present.dedup_by_key(|worker| worker.instance);
        // Several processes may share a name.
        let mut slots = HashMap::<_, u32>::new();
        for info in &present {
            let sum = slots.entry(&*info.name).or_default();
            *sum = sum.saturating_add(info.slots);
        }

        // In a task of its own, so that no activity is lost if this reader hangs up.
        let this = self.clone();
        tokio::spawn(async move { this.flush_activity().await }).await?;
        let mut page = self.store.read(move |tx| tx.workers(&after, limit)).await?;
        let (store, version) = (self.store.clone(), self.store.read(|tx| tx.version()).await?);
        let reasons = self.flags.get(version, async move { store.read(flags::find).await }).await?;
        let left_out = self.store.read(|tx| tx.workers_left_out()).await?;
        for worker in &mut page {
            let for_its_bench = left_out
                .get(&worker.name)
                .map(|(test, reason)| format!("it is left out of test {test}, for {reason}"));
            worker.flagged = for_its_bench.or(reasons.get(&worker.name).cloned());
            if let Some(&slots) = slots.get(&*worker.name) {
                (worker.connected, worker.slots) = (true, slots);
                worker.last_seen_ms = now_ms();
            }
        }
        Ok(page)
    }

    /// Bars a worker, and with `void` voids its games. Returns how many it voided. Continues if the caller hangs up.
    pub async fn bar(self: &Arc<Self>, by: Caller, name: String, void: bool) -> Result<u64> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            this.set_barred(
                &by,
                &name,
                true,
                if void { "barred, and voided the games of" } else { "barred" },
            )
            .await?;
            tracing::info!("worker {name:?} is barred");
            this.dispatcher.dismiss([name.clone()].into()).await;
            Ok(if void { this.void(name.into()).await? } else { 0 })
        });
        task.await?
    }

    /// `action` is for the audit log.
    pub async fn set_barred(
        &self,
        by: &Caller,
        name: &str,
        barred: bool,
        action: &'static str,
    ) -> Result<()> {
        self.flush_activity().await;
        let set = || {
            let (name, by) = (name.to_owned(), by.name.clone());
            self.store.write(move |tx| match tx.set_barred(&name, barred)? {
                true => tx.audit(&by, action, &format!("the worker {name}"), None).map(|()| true),
                false => Ok(false),
            })
        };
        if set().await? {
            return Ok(());
        } else if self.store.is_shared() {
            // The worker may have just joined another arbiter, which has yet to store its arrival.
            tokio::time::sleep(2 * WRITE_INTERVAL).await;
            if set().await? {
                return Ok(());
            }
        }
        let name: String = name.chars().take(200).collect();
        let known = self.store.read(|tx| tx.worker_names(MAX_NAMES_COMPARED)).await?;
        Err(Error::from(match nearest_name(&name, known) {
            Some(nearest) => NotFound::MisspeltWorker { name, nearest },
            None => NotFound::Worker(name),
        }))
    }

    /// Voids a worker's games in chunks. Each leaves the store consistent, so an interrupted void can be run again.
    async fn void(&self, name: Arc<str>) -> Result<u64, StoreError> {
        let end = self.store.read(|tx| tx.last_number()).await? + 1;
        let (mut from, mut voided) = (0, 0);
        while from < end {
            let (name, until) = (name.clone(), end.min(from + SEARCHED_AT_ONCE));
            let chunk =
                self.store.read(move |tx| tx.games_by(&name, from..until, VOIDED_AT_ONCE)).await?;
            from = chunk.get(VOIDED_AT_ONCE - 1).map_or(until, |last| last + 1);
            if chunk.is_empty() {
                continue;
            }
            for (id, games) in self.store.write(move |tx| tx.void(&chunk)).await? {
                voided += games;
                self.refits.request([id]);
                self.dispatcher.reload(id).await;
            }
        }
        tracing::info!("{voided} games of worker {name:?} are voided");
        Ok(voided)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::store::sqlite::SqliteFile;

    #[tokio::test]
    async fn notes_that_the_store_refuses_are_written_with_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let store = Store::open(&path, Default::default()).unwrap();
        let workers = Workers::new(store.clone(), DispatcherHandle::disconnected(), Arc::default());
        let behind_its_back = |sql| SqliteFile::open(&path, "rw").unwrap().run_script(sql).unwrap();

        behind_its_back(
            "CREATE TRIGGER no BEFORE INSERT ON workers BEGIN SELECT RAISE(FAIL, 'no'); END",
        );
        workers.note_arrival("w", Machine { slots: 4, ..Machine::default() });
        workers.note_failure("w");
        workers.flush_activity().await;
        behind_its_back("DROP TRIGGER no");
        workers.note_failure("w");
        workers.flush_activity().await;

        let listed = store.read(|tx| tx.workers("", 1)).await.unwrap();
        assert_eq!((listed[0].slots, listed[0].failures), (4, 2));
    }
}
