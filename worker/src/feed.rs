//! What a slot and the lease loop share during a game: spectators' snapshots and people's steps.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};
use rookery_rules::{Outcome, Seat};
use rookery_tournament::Story;
use tokio::sync::Notify;

/// A game at one moment.
pub(crate) struct GameSnapshot {
    pub index: u64,
    pub story: Story,
    pub outcome: Option<Outcome>,
    /// By seat, as of the last move.
    pub clocks: Vec<Option<Duration>>,
    /// Who is thinking, and since when.
    pub thinker: Option<(Seat, Instant)>,
}

/// One for each lease of a job.
pub(crate) struct Feed {
    /// Whether the lease loop would send a snapshot now. It is all that an unwatched move reads.
    wanted: AtomicBool,
    watched: AtomicBool,
    cells: Mutex<Cells>,
    told: Condvar,
    lease_loop: Arc<Notify>,
}

/// Each holds only its latest value.
#[derive(Default)]
struct Cells {
    snapshot: Option<GameSnapshot>,
    snapshot_is_due: bool,
    /// The index and the steps of the last snapshot.
    shown: Option<(u64, usize)>,
    /// The game as the arbiter has stored it.
    stored: Option<Story>,
    /// The game with the steps that the arbiter has yet to store.
    offered: Option<Story>,
    offer_is_due: bool,
}

/// The slot's side.
impl Feed {
    pub fn is_wanted(&self) -> bool {
        self.wanted.load(Relaxed)
    }

    pub fn is_watched(&self) -> bool {
        self.watched.load(Relaxed)
    }

    /// Leaves a snapshot of a game after so many steps, unless that was the last one left.
    pub fn show(&self, index: u64, steps: usize, snapshot: impl FnOnce() -> GameSnapshot) {
        let mut cells = self.cells();
        if cells.shown.replace((index, steps)) != Some((index, steps)) {
            cells.snapshot = Some(snapshot());
            if self.wanted.swap(false, Relaxed) {
                cells.snapshot_is_due = true;
                self.lease_loop.notify_one();
            }
        }
    }

    /// Asks the arbiter to store the game so far.
    pub fn offer(&self, story: Story) {
        let mut cells = self.cells();
        (cells.offered, cells.offer_is_due) = (Some(story), true);
        self.lease_loop.notify_one();
    }

    /// The stored game, once it has at least so many steps.
    pub fn stored(&self, steps: usize, timeout: Duration) -> Option<Story> {
        let is_short =
            |cells: &mut Cells| cells.stored.as_ref().is_none_or(|it| it.steps() < steps);
        let mut cells = self.cells();
        self.told.wait_while_for(&mut cells, is_short, timeout);
        cells.stored.as_ref().filter(|story| story.steps() >= steps).cloned()
    }
}

/// The lease loop's side.
impl Feed {
    pub fn new(lease_loop: Arc<Notify>) -> Self {
        let (wanted, watched, cells, told) = Default::default();
        Self { wanted, watched, cells, told, lease_loop }
    }

    pub fn watch(&self, watched: bool) {
        let mut cells = self.cells();
        (cells.snapshot, cells.snapshot_is_due, cells.shown) = (None, false, None);
        self.watched.store(watched, Relaxed);
        self.wanted.store(watched, Relaxed);
    }

    /// Lets one more snapshot through.
    pub fn allow_snapshot(&self) {
        let mut cells = self.cells();
        cells.snapshot_is_due = cells.snapshot.is_some();
        self.wanted.store(self.is_watched() && !cells.snapshot_is_due, Relaxed);
    }

    pub fn take_snapshot(&self) -> Option<GameSnapshot> {
        let mut cells = self.cells();
        std::mem::take(&mut cells.snapshot_is_due).then(|| cells.snapshot.take())?
    }

    pub fn tell(&self, stored: Story) {
        let mut cells = self.cells();
        cells.offered.take_if(|offered| offered.steps() <= stored.steps());
        cells.stored = Some(stored);
        self.told.notify_all();
    }

    pub fn offer_again(&self) {
        self.cells().offer_is_due = true;
    }

    pub fn take_offer(&self) -> Option<Story> {
        let mut cells = self.cells();
        std::mem::take(&mut cells.offer_is_due).then(|| cells.offered.clone())?
    }

    fn cells(&self) -> MutexGuard<'_, Cells> {
        self.cells.lock()
    }
}
