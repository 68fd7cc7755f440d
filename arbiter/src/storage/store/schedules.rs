//! The schedules that have been read from the store, so that each is parsed once.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use rookery_tournament::TournamentId;

use crate::model::schedule::{Batch, Schedule};

const MAX_BYTES: u64 = 64 << 20;
const EXPECTED_SCHEDULES: usize = 32;
/// About how many bytes of memory a byte of stored JSON becomes.
const GROWTH_IN_MEMORY: u64 = 6;

pub(super) struct ScheduleCache {
    /// Every schedule that is still in use, with its revision. A running tournament's schedule is found here
    /// even after `kept` has evicted it, so that its openings are not made again.
    alive: Mutex<HashMap<TournamentId, (u64, Weak<Schedule>)>>,
    /// Keeps the most recently used schedules alive, each with the size of its JSON.
    kept: Cache<TournamentId, (Arc<Schedule>, StoredSize), Bytes>,
}

/// The size of a schedule's JSON at one revision.
#[derive(Clone, Copy)]
pub(super) struct StoredSize {
    pub revision: u64,
    pub definition_bytes: usize,
    pub batch_bytes: usize,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<TournamentId, (Arc<Schedule>, StoredSize)> for Bytes {
    fn weight(&self, _: &TournamentId, (_, size): &(Arc<Schedule>, StoredSize)) -> u64 {
        GROWTH_IN_MEMORY * (size.definition_bytes + size.batch_bytes) as u64
    }
}

impl Default for ScheduleCache {
    fn default() -> Self {
        let kept = Cache::with_weighter(EXPECTED_SCHEDULES, MAX_BYTES, Bytes);
        Self { alive: Mutex::default(), kept }
    }
}

impl ScheduleCache {
    /// Returns the last schedule inserted for this tournament, with its revision.
    pub fn get(&self, id: TournamentId) -> Option<(u64, Arc<Schedule>)> {
        // This tells the cache that the schedule is in use.
        self.kept.get(&id);
        let alive = self.alive.lock();
        let (revision, schedule) = alive.get(&id)?;
        Some((*revision, schedule.upgrade()?))
    }

    /// Returns a cached schedule's batches and the size of their JSON, if it is older than `revision`.
    /// Batches are only appended, so the caller need load only the newer ones.
    pub fn batches_before(&self, id: TournamentId, revision: u64) -> Option<(Vec<Batch>, usize)> {
        let (schedule, size) = self.kept.get(&id).filter(|(_, size)| size.revision < revision)?;
        Some((schedule.batches.clone(), size.batch_bytes))
    }

    pub fn insert(&self, schedule: &Arc<Schedule>, stored: StoredSize) {
        self.kept.insert(schedule.id, (schedule.clone(), stored));
        let mut alive = self.alive.lock();
        if alive.len() > 2 * (self.kept.len() + EXPECTED_SCHEDULES) {
            alive.retain(|_, (_, schedule)| schedule.strong_count() > 0);
        }
        alive.insert(schedule.id, (stored.revision, Arc::downgrade(schedule)));
    }
}
