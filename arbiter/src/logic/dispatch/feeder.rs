//! Feeding one tournament's queue from its schedule, a few hundred jobs at a time.

use std::{
    collections::{BTreeSet, HashMap},
    ops::Range,
    sync::Arc,
};

use super::{abilities::Abilities, lookup::Question};
use crate::model::schedule::Schedule;

/// `None` stands for workers that can run every job. Other workers need a search of their own, since
/// all the jobs that wait may be jobs that they cannot run.
pub type Audience = Option<Arc<Abilities>>;

#[derive(Default)]
pub struct Feeder {
    /// For each audience, the index up to which its unfinished jobs have been offered to the queue.
    cursors: HashMap<Audience, u64>,
    /// The jobs that were offered and are not known to be finished. They are offered again from time
    /// to time, in case the queue has lost them.
    pub offered: BTreeSet<u64>,
    is_searching: bool,
}

impl Feeder {
    /// Whether some of the schedule has not been searched for this audience.
    pub fn has_more(&self, schedule: &Schedule, audience: &Audience) -> bool {
        schedule.batches.last().is_some_and(|last| self.cursor(audience) < last.end())
    }

    /// Returns the next search for this audience, unless there is nothing left or a search is under way.
    pub fn start_search(&mut self, schedule: &Schedule, audience: Audience) -> Option<Question> {
        if self.is_searching || !self.has_more(schedule, &audience) {
            return None;
        }
        self.is_searching = true;
        Some(Question::Search(self.cursor(&audience), audience))
    }

    pub fn end_search(&mut self) {
        self.is_searching = false;
    }

    pub fn advance(&mut self, audience: Audience, searched: Range<u64>, found: &[u64]) {
        // A search from before the tournament was paused and resumed would leave a gap.
        if searched.start == self.cursor(&audience) {
            self.cursors.insert(audience, searched.end);
        }
        self.offered.extend(found);
    }

    /// Goes through the schedule again, since jobs that were passed over may now need playing.
    pub fn rewind(&mut self) {
        self.cursors.clear();
    }

    fn cursor(&self, audience: &Audience) -> u64 {
        [audience, &None]
            .into_iter()
            .filter_map(|it| self.cursors.get(it).copied())
            .max()
            .unwrap_or(0)
    }
}
