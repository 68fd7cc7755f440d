//! What is known of workers, and what an admin can do about one.

mod flags;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rookery_proto::v1::{Hello, WorkerStatus};
use rookery_rules::nearest_name;
use tokio::sync::mpsc;
use tonic::Status;

use self::flags::Flags;
use crate::{
    logic::{
        dispatch::{Event, ask},
        refit_requests::Refits,
    },
    storage::store::{Activity, Machine, Store, StoreError, now_ms},
};

/// Ten thousand workers may connect at once, and each must not cost a sync.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// Past this many names that wait for a slow store, comings and goings are not noted.
const MAX_UNWRITTEN: usize = 100_000;
const MAX_PLATFORM_CHARS: usize = 64;
const MAX_NAMES_COMPARED: usize = 20_000;
/// Each transaction of a void holds up the storing of games.
const VOIDED_AT_ONCE: usize = 500;
const SEARCHED_AT_ONCE: u64 = 50_000;

pub struct Workers {
    store: Store,
    dispatcher: mpsc::Sender<Event>,
    refits: Arc<Refits>,
    unwritten: Mutex<HashMap<String, Activity>>,
    /// Held through a write, so that whoever has had a turn finds all earlier notes in the store.
    write_turn: tokio::sync::Mutex<()>,
    flags: Flags,
}

impl Workers {
    pub fn new(store: Store, dispatcher: mpsc::Sender<Event>, refits: Arc<Refits>) -> Arc<Self> {
        let (unwritten, write_turn, flags) = Default::default();
        Arc::new(Self { store, dispatcher, refits, unwritten, write_turn, flags })
    }

    pub async fn run(self: Arc<Self>) {
        loop {
            tokio::time::sleep(WRITE_INTERVAL).await;
            self.write_notes().await;
        }
    }

    /// Refuses a barred worker.
    pub async fn admit(&self, name: &str) -> Result<(), Status> {
        let asked = name.to_owned();
        if self.store.read(move |tx| tx.is_barred(&asked)).await? {
            return Err(Status::permission_denied(format!(
                "the worker {name:?} is barred; an admin can let it back in with `rookery workers unbar`"
            )));
        }
        Ok(())
    }

    pub fn note_arrival(&self, hello: &Hello) {
        let printable = |text: &str| {
            text.chars().filter(|c| !c.is_control()).take(MAX_PLATFORM_CHARS).collect::<String>()
        };
        let platform = hello.host.as_ref().map(|host| printable(&host.platform));
        let machine = Machine {
            slots: hello.slots,
            platform: platform.filter(|platform| !platform.is_empty()),
            speed: hello.speed.filter(|speed| speed.is_finite()),
        };
        self.note(&hello.name, |activity| activity.machine = Some(machine));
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

    async fn write_notes(&self) {
        let _turn = self.write_turn.lock().await;
        let notes = Arc::new(std::mem::take(&mut *self.unwritten.lock()));
        if notes.is_empty() {
            return;
        }
        let shared = notes.clone();
        let written = self.store.write(move |tx| {
            shared.iter().try_for_each(|(name, activity)| tx.add_activity(name, activity))
        });
        if let Err(error) = written.await {
            tracing::error!("cannot yet note which workers have come and gone: {error}");
            for (name, earlier) in notes.iter() {
                self.note(name, |activity| activity.add_earlier(earlier));
            }
        }
    }

    /// By name, from the one after `after`.
    pub async fn list(
        self: &Arc<Self>,
        after: String,
        limit: usize,
    ) -> Result<Vec<WorkerStatus>, Status> {
        let present = ask(&self.dispatcher, Event::Census).await?;
        // Several processes may share a name.
        let mut slots = HashMap::<_, u32>::new();
        for info in &present {
            let sum = slots.entry(&*info.name).or_default();
            *sum = sum.saturating_add(info.slots);
        }

        // In a task of its own, so that a reader who gives up loses no note.
        let this = self.clone();
        tokio::spawn(async move { this.write_notes().await }).await.map_err(StoreError::from)?;
        let mut page = self.store.read(move |tx| tx.workers(&after, limit)).await?;
        let reasons = self.flags.reasons(&self.store).await?;
        for worker in &mut page {
            worker.flagged = reasons.get(&worker.name).cloned();
            if let Some(&slots) = slots.get(&*worker.name) {
                (worker.connected, worker.slots) = (true, slots);
                worker.last_seen_ms = now_ms();
            }
        }
        Ok(page)
    }

    /// Returns how many games it voided. It goes on if the caller hangs up.
    pub async fn bar(self: &Arc<Self>, name: String, void: bool) -> Result<u64, Status> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            this.set_barred(&name, true).await?;
            tracing::info!("worker {name:?} is barred");
            this.tell(Event::Bar(name.clone())).await;
            Ok(if void { this.void(name.into()).await? } else { 0 })
        });
        task.await.map_err(StoreError::from)?
    }

    pub async fn set_barred(&self, name: &str, barred: bool) -> Result<(), Status> {
        self.write_notes().await;
        let asked = name.to_owned();
        if self.store.write(move |tx| tx.set_barred(&asked, barred)).await? {
            return Ok(());
        }
        let typed: String = name.chars().take(200).collect();
        let unknown = self.store.read(move |tx| {
            let hint = match nearest_name(&typed, tx.worker_names(MAX_NAMES_COMPARED)?) {
                Some(nearest) => format!("did you mean {nearest:?}?"),
                None => "`rookery workers list` shows them".to_owned(),
            };
            Ok::<_, StoreError>(format!("no worker is called {typed:?}; {hint}"))
        });
        Err(Status::not_found(unknown.await?))
    }

    /// Each chunk leaves the store whole, so a void that is cut off only has to be run again.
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
                self.tell(Event::Changed(id)).await;
            }
        }
        tracing::info!("{voided} games of worker {name:?} are voided");
        Ok(voided)
    }

    async fn tell(&self, event: Event) {
        // It is gone only at shutdown, and the next start reads the store.
        let _ = self.dispatcher.send(event).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn notes_that_the_store_refuses_are_written_with_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let store = Store::open(&path, Default::default()).unwrap();
        let workers = Workers::new(store.clone(), mpsc::channel(1).0, Arc::default());
        let behind_its_back =
            |sql| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();

        behind_its_back(
            "CREATE TRIGGER no BEFORE INSERT ON workers BEGIN SELECT RAISE(FAIL, 'no'); END",
        );
        workers.note_arrival(&Hello { name: "w".into(), slots: 4, ..Default::default() });
        workers.note_failure("w");
        workers.write_notes().await;
        behind_its_back("DROP TRIGGER no");
        workers.note_failure("w");
        workers.write_notes().await;

        let listed = store.read(|tx| tx.workers("", 1)).await.unwrap();
        assert_eq!((listed[0].slots, listed[0].failures), (4, 2));
    }
}
