//! Deciding how many jobs to ask for.

use std::time::Duration;

use rookery_tournament::{Host, Resources};

/// How much work each slot keeps in reserve, to cover the arbiter's slowest answers.
const RESERVE: Duration = Duration::from_millis(200);
const MAX_RESERVE_JOBS: usize = 64;
/// Longer jobs are not prefetched: a round trip is negligible, and another worker may be idle.
const LONG_JOB: Duration = Duration::from_secs(1);

/// Decides how many jobs to hold, so that no slot idles between short jobs.
#[derive(Default)]
pub(super) struct Prefetch {
    slots: usize,
    /// The width of the last job, in slots. The next jobs are likely to have the same.
    width: usize,
    /// A moving mean of the time that a job takes.
    job_time: Option<Duration>,
}

impl Prefetch {
    pub fn new(slots: usize) -> Self {
        Self { slots, width: 1, job_time: None }
    }

    pub fn observe(&mut self, job_time: Duration) {
        self.job_time = Some(self.job_time.map_or(job_time, |mean| (mean * 3 + job_time) / 4));
    }

    /// Forgets the mean job time, after a job has waited far longer than it predicted.
    pub fn forget(&mut self) {
        self.job_time = None;
    }

    /// Returns and remembers a job's width: its share of the cores or of the memory, in slots.
    pub fn set_width(&mut self, resources: Resources, host: &Host) -> usize {
        let slots = self.slots as u64;
        let share = |needs: u64, has: u64| match has {
            0 => 1,
            _ => needs.saturating_mul(slots).div_ceil(has).clamp(1, slots),
        };
        let cores = share(resources.cores.into(), host.cores.into());
        self.width = cores.max(share(resources.memory_mb, host.memory_mb)) as usize;
        self.width
    }

    /// Returns how many more jobs to ask for. `asked_for` counts those that have yet to arrive.
    pub fn demand(&self, busy_slots: usize, asked_for: usize) -> usize {
        let expected = busy_slots + asked_for * self.width;
        let each = match self.job_time {
            Some(time) if time < LONG_JOB => {
                (RESERVE.div_duration_f64(time).ceil() as usize).min(MAX_RESERVE_JOBS)
            }
            _ => 0,
        };
        let reserve = each * self.slots;
        let short = (self.slots + reserve).saturating_sub(expected);
        // One demand for several jobs costs both sides less.
        if short > reserve / 4 { short / self.width } else { 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(millis: u64) -> Prefetch {
        let mut prefetch = Prefetch::new(2);
        prefetch.observe(Duration::from_millis(millis));
        prefetch
    }

    #[test]
    fn the_shorter_the_jobs_the_more_are_held() {
        assert_eq!(Prefetch::new(2).demand(0, 0), 2);
        assert_eq!(
            [60_000, 900, 50, 1, 0].map(|millis| after(millis).demand(0, 0)),
            [2, 4, 10, 130, 130]
        );
    }

    #[test]
    fn a_large_job_takes_the_place_of_several_slots() {
        let host = Host { cores: 8, memory_mb: 1_000, ..Host::default() };
        let mut prefetch = Prefetch::new(8);
        assert_eq!(prefetch.set_width(Resources { cores: 4, memory_mb: 0 }, &host), 4);
        assert_eq!(
            [(0, 0), (4, 0), (4, 1), (5, 0)].map(|(held, asked)| prefetch.demand(held, asked)),
            [2, 1, 0, 0]
        );
        assert_eq!(prefetch.set_width(Resources { cores: 1, memory_mb: 300 }, &host), 3);
        assert_eq!(Prefetch::new(2).set_width(Resources { cores: 4, memory_mb: 0 }, &host), 1);
    }

    #[test]
    fn a_reserve_is_topped_up_several_jobs_at_a_time() {
        assert_eq!([10, 9, 8, 7].map(|expected| after(50).demand(expected, 0)), [0, 0, 0, 3]);
        assert_eq!(after(60_000).demand(1, 0), 1);
    }
}
