//! What a slot and the lease loop share during a game: snapshots for spectators, and the steps
//! (moves and forfeits) of a game with people.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use rookery_rules::{Outcome, Seat};
use rookery_tournament::GameSoFar;
use tokio::sync::Notify;

/// A game at one moment.
pub(crate) struct GameSnapshot {
    pub index: u64,
    /// The start position, if the engine chose it.
    pub fen: Option<String>,
    pub so_far: GameSoFar,
    pub outcome: Option<Outcome>,
    /// Each seat's time left, as of the last move.
    pub clocks: Vec<Option<Duration>>,
    /// Who is thinking, and since when.
    pub thinker: Option<(Seat, Instant)>,
}

/// The state that one leased job's slot shares with the lease loop.
pub(crate) struct GameFeed {
    /// Whether the lease loop would send a snapshot now. An unwatched move reads only this flag.
    wanted: AtomicBool,
    watched: AtomicBool,
    state: Mutex<FeedState>,
    stored_changed: Condvar,
    lease_loop: Arc<Notify>,
}

/// The latest snapshot and moves that a slot and the lease loop pass to each other. A newer value
/// overwrites one that has not been read.
#[derive(Default)]
struct FeedState {
    snapshot: Option<GameSnapshot>,
    snapshot_is_due: bool,
    /// The index and the steps of the last snapshot.
    shown: Option<(u64, usize)>,
    /// The game as the arbiter has stored it.
    stored: Option<GameSoFar>,
    /// The game with the steps that the arbiter has yet to store.
    offered: Option<GameSoFar>,
    offer_is_due: bool,
}

/// The methods that a slot calls.
impl GameFeed {
    pub fn is_wanted(&self) -> bool {
        self.wanted.load(Relaxed)
    }

    pub fn is_watched(&self) -> bool {
        self.watched.load(Relaxed)
    }

    /// Publishes a snapshot of game `index` after `steps` steps, unless it is published already.
    pub fn show(&self, index: u64, steps: usize, snapshot: impl FnOnce() -> GameSnapshot) {
        let mut state = self.state.lock();
        if state.shown.replace((index, steps)) != Some((index, steps)) {
            state.snapshot = Some(snapshot());
            if self.wanted.swap(false, Relaxed) {
                state.snapshot_is_due = true;
                self.lease_loop.notify_one();
            }
        }
    }

    /// Asks the arbiter to store the game so far.
    pub fn offer(&self, so_far: GameSoFar) {
        let mut state = self.state.lock();
        (state.offered, state.offer_is_due) = (Some(so_far), true);
        self.lease_loop.notify_one();
    }

    /// Waits until the arbiter has stored at least `steps` steps, and returns the stored game.
    pub fn stored(&self, steps: usize, timeout: Duration) -> Option<GameSoFar> {
        let is_short =
            |state: &mut FeedState| state.stored.as_ref().is_none_or(|it| it.steps() < steps);
        let mut state = self.state.lock();
        self.stored_changed.wait_while_for(&mut state, is_short, timeout);
        state.stored.as_ref().filter(|so_far| so_far.steps() >= steps).cloned()
    }
}

/// The methods that the lease loop calls.
impl GameFeed {
    pub fn new(lease_loop: Arc<Notify>) -> Self {
        let (wanted, watched, state, stored_changed) = Default::default();
        Self { wanted, watched, state, stored_changed, lease_loop }
    }

    pub fn watch(&self, watched: bool) {
        let mut state = self.state.lock();
        (state.snapshot, state.snapshot_is_due, state.shown) = (None, false, None);
        self.watched.store(watched, Relaxed);
        self.wanted.store(watched, Relaxed);
    }

    /// Lets one more snapshot through.
    pub fn allow_snapshot(&self) {
        let mut state = self.state.lock();
        state.snapshot_is_due = state.snapshot.is_some();
        self.wanted.store(self.is_watched() && !state.snapshot_is_due, Relaxed);
    }

    pub fn take_snapshot(&self) -> Option<GameSnapshot> {
        let mut state = self.state.lock();
        std::mem::take(&mut state.snapshot_is_due).then(|| state.snapshot.take())?
    }

    pub fn set_stored(&self, stored: GameSoFar) {
        let mut state = self.state.lock();
        state.offered.take_if(|offered| offered.steps() <= stored.steps());
        state.stored = Some(stored);
        self.stored_changed.notify_all();
    }

    pub fn offer_again(&self) {
        self.state.lock().offer_is_due = true;
    }

    pub fn take_offer(&self) -> Option<GameSoFar> {
        let mut state = self.state.lock();
        std::mem::take(&mut state.offer_is_due).then(|| state.offered.clone())?
    }
}
