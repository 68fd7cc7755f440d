//! The unfinished jobs of one tournament that are in the queue, and who plays each. No I/O.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    time::{Duration, Instant},
};

use crate::{model::schedule::Matchup, storage::queue::Holder};

/// A job is overdue once it has taken this many times as long as the usual one, and `MIN_OVERDUE`.
const OVERDUE_FACTOR: u32 = 2;
const MIN_OVERDUE: Duration = Duration::from_secs(2);
/// The usual time is the median of so many.
const TIMED_JOBS: usize = 31;
const MAX_HELPERS: usize = 2;

/// Jobs go by their first indexes.
#[derive(Default)]
pub(super) struct Window {
    jobs: BTreeMap<u64, OpenJob>,
    waiting: BTreeSet<u64>,
    /// How long each board's latest jobs took.
    times: HashMap<usize, VecDeque<Duration>>,
}

pub(super) struct OpenJob {
    pub matchup: Matchup,
    pub missing: Vec<u64>,
    /// One entry for each failure that counts.
    pub failed_on: Vec<Holder>,
    holder: Option<Holder>,
    /// Idle workers that play it too, since it is overdue. The queue does not know of them.
    helpers: Vec<Holder>,
    /// When its holder or its last helper took it.
    taken_at: Instant,
}

impl OpenJob {
    pub fn holder(&self) -> Option<Holder> {
        self.holder
    }

    pub fn is_helped_by(&self, holder: Holder) -> bool {
        self.helpers.contains(&holder)
    }
}

impl Window {
    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    pub fn get(&self, job: u64) -> Option<&OpenJob> {
        self.jobs.get(&job)
    }

    pub fn get_mut(&mut self, job: u64) -> Option<&mut OpenJob> {
        self.jobs.get_mut(&job)
    }

    pub fn holders(&self) -> impl Iterator<Item = (u64, Option<Holder>)> {
        self.jobs.iter().map(|(&job, open)| (job, open.holder))
    }

    /// In index order.
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = &Matchup> {
        self.waiting.iter().map(|job| &self.jobs[job].matchup)
    }

    pub fn open(&mut self, matchup: Matchup, missing: Vec<u64>) {
        let job = matchup.first_index;
        let (failed_on, helpers, taken_at) = (Vec::new(), Vec::new(), Instant::now());
        self.jobs
            .insert(job, OpenJob { matchup, missing, failed_on, holder: None, helpers, taken_at });
        self.waiting.insert(job);
    }

    pub fn set_holder(&mut self, job: u64, holder: Option<Holder>) {
        let Some(open) = self.jobs.get_mut(&job).filter(|open| open.holder != holder) else {
            return;
        };
        (open.holder, open.taken_at) = (holder, Instant::now());
        open.helpers.retain(|&helper| Some(helper) != holder);
        match holder {
            Some(_) => self.waiting.remove(&job),
            None => self.waiting.insert(job),
        };
    }

    pub fn add_helper(&mut self, job: u64, helper: Holder) {
        if let Some(open) = self.jobs.get_mut(&job) {
            open.helpers.push(helper);
            open.taken_at = Instant::now();
        }
    }

    /// `holder` no longer plays the job, if it did.
    pub fn release(&mut self, job: u64, holder: Holder) {
        let Some(open) = self.jobs.get_mut(&job) else { return };
        open.helpers.retain(|&helper| helper != holder);
        if open.holder == Some(holder) {
            self.set_holder(job, None);
        }
    }

    /// If the game was its job's last, gives those who may still be playing the job in vain.
    pub fn note_stored(&mut self, job: u64, index: u64, now: Instant) -> Option<Vec<Holder>> {
        let open = self.jobs.get_mut(&job)?;
        open.missing.retain(|&missing| missing != index);
        if !open.missing.is_empty() {
            return None;
        }
        self.waiting.remove(&job);
        let OpenJob { matchup, holder, mut helpers, taken_at, .. } = self.jobs.remove(&job)?;
        if !helpers.is_empty() {
            helpers.extend(holder);
        } else if holder.is_some() {
            let times = self.times.entry(matchup.board).or_default();
            times.truncate(TIMED_JOBS - 1);
            times.push_front(now - taken_at);
        }
        Some(helpers)
    }

    /// The held jobs that another worker would probably finish sooner, in index order.
    pub fn overdue(&self, now: Instant) -> Vec<u64> {
        let limit = |(&board, times): (&usize, &VecDeque<Duration>)| {
            let mut times = Vec::from(times.clone());
            times.sort_unstable();
            (board, MIN_OVERDUE.max(times[(times.len() - 1) / 2] * OVERDUE_FACTOR))
        };
        let limits: HashMap<_, _> = self.times.iter().map(limit).collect();
        let is_overdue = |open: &OpenJob| {
            open.holder.is_some()
                && open.helpers.len() < MAX_HELPERS
                && limits.get(&open.matchup.board).is_some_and(|&limit| now - open.taken_at > limit)
        };
        self.jobs.iter().filter(|(_, open)| is_overdue(open)).map(|(&job, _)| job).collect()
    }

    /// Forgets every job, and keeps how long they take.
    pub fn emptied(self) -> Self {
        Self { times: self.times, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::schedule::examples::{schedule, tournament};

    const FAST: Holder = Holder(1);
    const SLOW: Holder = Holder(2);

    #[test]
    fn a_job_is_overdue_after_twice_the_usual_time_and_all_its_players_hear_of_its_end() {
        let (schedule, mut window) =
            (schedule(tournament(&["chess"], 2, 3), vec![]), Window::default());
        for job in [0, 2, 4] {
            window.open(schedule.matchup(job).unwrap(), vec![job + 1]);
        }
        window.set_holder(0, Some(SLOW));
        window.set_holder(2, Some(FAST));
        let after = |seconds| Instant::now() + Duration::from_secs(seconds);
        assert_eq!(window.overdue(after(9_999)), [0; 0], "nothing is usual yet");

        assert_eq!(window.note_stored(2, 3, after(600)), Some(vec![]));
        assert_eq!((window.overdue(after(1_000)), window.overdue(after(1_400))), (vec![], vec![0]));
        window.add_helper(0, FAST);
        assert_eq!(window.note_stored(0, 1, after(2_000)), Some(vec![FAST, SLOW]));
        assert_eq!(window.waiting().map(|matchup| matchup.first_index).collect::<Vec<_>>(), [4]);
    }
}
