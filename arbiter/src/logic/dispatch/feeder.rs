//! Feeding one tournament's queue with the next unfinished jobs of its schedule.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::{abilities::Abilities, lookup::LookupKind};
use crate::model::schedule::Schedule;

/// The abilities that a scan finds jobs for, or `None` to find every job. A worker that can run only some
/// jobs needs a scan of its own, since it may be unable to run any of the waiting jobs.
pub type JobFilter = Option<Arc<Abilities>>;

#[derive(Default)]
pub struct Feeder {
    /// For each filter, the index up to which the matching unfinished jobs have been offered to the queue.
    cursors: HashMap<JobFilter, u64>,
    /// The jobs that were offered and are not known to be finished. They are offered again from time
    /// to time, in case the queue has lost them.
    pub offered: BTreeSet<u64>,
    pub is_scanning: bool,
}

impl Feeder {
    /// Whether some of the schedule has not been scanned with this filter.
    pub fn has_more(&self, schedule: &Schedule, filter: &JobFilter) -> bool {
        schedule.batches.last().is_some_and(|last| self.cursor(filter) < last.end())
    }

    /// Returns the next scan with this filter, unless nothing is left or a scan is under way.
    pub fn start_scan(
        &mut self,
        schedule: &Schedule,
        filter: JobFilter,
        count: usize,
    ) -> Option<LookupKind> {
        if self.is_scanning || !self.has_more(schedule, &filter) {
            return None;
        }
        self.is_scanning = true;
        Some(LookupKind::Scan { from: self.cursor(&filter), count, filter })
    }

    pub fn advance(&mut self, filter: JobFilter, scanned: Range<u64>, found: &[u64]) {
        // A scan from before the tournament was paused and resumed would leave a gap.
        if scanned.start == self.cursor(&filter) {
            self.cursors.insert(filter, scanned.end);
        }
        self.offered.extend(found);
    }

    /// Goes through the schedule again, since jobs that were passed over may now need playing.
    pub fn rewind(&mut self) {
        self.cursors.clear();
    }

    fn cursor(&self, filter: &JobFilter) -> u64 {
        self.cursors.get(filter).max(self.cursors.get(&None)).copied().unwrap_or(0)
    }
}
