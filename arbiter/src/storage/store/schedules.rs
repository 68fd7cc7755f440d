//! The schedules that have been read from the store, so that each is parsed once.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use quick_cache::{Weighter, sync::Cache};
use rookery_tournament::TournamentId;

use crate::model::schedule::Schedule;

const MAX_BYTES: u64 = 64 << 20;
const EXPECTED_SCHEDULES: usize = 32;
/// About how many bytes of memory a byte of stored JSON becomes.
const GROWTH_IN_MEMORY: u64 = 6;

pub(super) struct ScheduleCache {
    /// Every schedule that is still in use, with its revision. A running tournament's schedule is found here
    /// even after `kept` has evicted it, so that its openings are not made again.
    alive: Mutex<HashMap<TournamentId, (u64, Weak<Schedule>)>>,
    /// Keeps the most recently used schedules alive, each with the size of its JSON.
    kept: Cache<TournamentId, (Arc<Schedule>, usize), Bytes>,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<TournamentId, (Arc<Schedule>, usize)> for Bytes {
    fn weight(&self, _: &TournamentId, (_, json_bytes): &(Arc<Schedule>, usize)) -> u64 {
        GROWTH_IN_MEMORY * *json_bytes as u64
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

    pub fn insert(&self, revision: u64, schedule: &Arc<Schedule>, json_bytes: usize) {
        self.kept.insert(schedule.id, (schedule.clone(), json_bytes));
        let mut alive = self.alive.lock();
        if alive.len() > 2 * (self.kept.len() + EXPECTED_SCHEDULES) {
            alive.retain(|_, (_, schedule)| schedule.strong_count() > 0);
        }
        alive.insert(schedule.id, (revision, Arc::downgrade(schedule)));
    }
}
