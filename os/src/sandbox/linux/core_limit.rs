//! Keeping an engine to the number of cores that it was given.
//!
//! Pinning every engine would put those of different slots and workers on the same cores. So the
//! kernel places an engine until it has used more than its share, and only then is it pinned.

use std::time::Duration;

use rustix::process::Pid;

use crate::cores;

/// Processor time is counted in ticks, so one sample may show more than was used since the last.
const TOLERANCE: Duration = Duration::from_millis(100);

pub(super) struct CoreLimit {
    cores: u32,
    /// The engine's processor time and its time not stopped, at the last sample.
    last: (Duration, Duration),
    excess: Duration,
    pinned_to: Option<Vec<usize>>,
}

impl CoreLimit {
    pub fn new(cores: u32) -> Self {
        Self { cores, last: Default::default(), excess: Duration::ZERO, pinned_to: None }
    }

    /// Returns true if the engine must be pinned, given its total processor time and total time not
    /// stopped. Time that was left unused cannot be saved up.
    pub fn is_exceeded(&mut self, used: Duration, run_time: Duration) -> bool {
        let allowed = run_time.saturating_sub(self.last.1).saturating_mul(self.cores);
        self.excess = (self.excess + used.saturating_sub(self.last.0)).saturating_sub(allowed);
        self.last = (used, run_time);
        self.pinned_to.is_some() || self.excess > TOLERANCE
    }

    /// Pins every thread of the process. The first call chooses the cores, from core `near` on.
    pub fn enforce(&mut self, id: Pid, near: usize) {
        let chosen = self.pinned_to.get_or_insert_with(|| {
            let mut allowed = cores::allowed_for(Some(id));
            allowed.sort_by_key(|&core| core < near);
            allowed.truncate(self.cores as usize);
            allowed
        });
        cores::pin_process(id, chosen);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_idle_minute_buys_no_extra_core() {
        let (mut limit, ms) = (CoreLimit::new(2), Duration::from_millis);
        let looks = [(0, 60_000), (2_020, 61_000), (2_170, 61_050), (2_320, 61_100)];
        let exceeded = looks.map(|(used, run_time)| limit.is_exceeded(ms(used), ms(run_time)));
        assert_eq!(exceeded, [false, false, false, true]);
    }

    #[test]
    fn an_engine_past_its_share_is_pinned_to_that_many_cores_for_good() {
        use std::process::{Command, Stdio};

        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let (mut limit, id) = (CoreLimit::new(1), Pid::from_child(&child));
        limit.enforce(id, 0);
        assert_eq!(cores::allowed_for(Some(id)).len(), 1);
        assert!(limit.is_exceeded(Duration::ZERO, Duration::from_secs(60)));
        child.wait().unwrap();
    }
}
