//! Waiting for an engine's answer, and deciding whose fault it is when none comes in time.

use std::io;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::JobError;
use crate::engine::RunningEngine;
use crate::pauses::{PauseDetector, Pauses, SHORTEST_PAUSE};
use crate::process::ReadOutcome;
use crate::protocol::Response;

/// How often a wait for output checks whether the job has been stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A pause of the worker this long excuses any lateness. A shorter pause excuses only its own
/// length, or else a busy machine would replay the games of a hanging engine for ever.
const FREEZE: Duration = Duration::from_millis(250);

/// How long an answer may take.
#[derive(Clone, Copy)]
pub(crate) struct TimeLimit {
    total: Duration,
    /// How long the engine may print nothing.
    silence: Duration,
    /// Pauses of the worker that the engine's clock has paid for on earlier moves.
    credit: Duration,
}

impl TimeLimit {
    pub fn until(total: Duration, credit: Duration) -> Self {
        Self { total, silence: Duration::MAX, credit }
    }

    /// Returns the limit for a search by depth or nodes, which catches an engine that hangs.
    pub fn watchdog(start_timeout: Duration) -> Self {
        Self {
            total: start_timeout.saturating_mul(40),
            silence: start_timeout.saturating_mul(2),
            credit: Duration::ZERO,
        }
    }

    /// Returns the time allowed from the request, given the time from the request to the last output.
    fn limit(self, last_output: Duration) -> Duration {
        self.total.min(last_output.saturating_add(self.silence))
    }

    /// Returns [`Self::limit`] plus the time that the worker was paused.
    fn extended_limit(self, last_output: Duration, pauses: Pauses) -> Duration {
        self.limit(last_output).saturating_add(self.credit).saturating_add(pauses.total)
    }
}

/// An answer that came in time.
pub(crate) struct Answer {
    pub response: Response,
    pub took: Duration,
    /// The part of `took` in which the worker was not running.
    pub pauses: Duration,
}

/// Why there is no answer.
pub(crate) enum NoAnswer {
    /// The engine exited or closed a pipe, this long after the request.
    Closed(Duration),
    /// The engine ran out of time, and was given up this long after the request.
    Late(Duration),
    Interrupted(Interruption),
}

/// What ends a game through no fault of its players. Such a game is played again.
#[derive(Debug)]
pub(crate) enum Interruption {
    /// The worker was not running for a while, which made an engine seem late.
    Pause,
    /// The job is revoked, or the worker is shutting down.
    Stopped,
    Failure(JobError),
}

pub(crate) type PlayResult<T = ()> = Result<T, Interruption>;

impl From<io::Error> for NoAnswer {
    fn from(error: io::Error) -> Self {
        Self::Interrupted(Interruption::Failure(JobError::Pipe(error)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Waiter<'a> {
    pub pause_detector: &'a PauseDetector,
    pub stop: &'a CancellationToken,
}

impl Waiter<'_> {
    /// Returns true if the worker has had a pause since `start` that excuses any lateness.
    pub fn froze_since(self, start: Instant) -> bool {
        self.pause_detector.pauses_since(start).longest >= FREEZE
    }

    /// Waits for the answer to what was last sent. While the engine thinks, calls `meanwhile` now and then.
    pub fn answer(
        self,
        engine: &mut RunningEngine,
        time_limit: TimeLimit,
        mut meanwhile: impl FnMut(&mut RunningEngine),
    ) -> Result<Answer, NoAnswer> {
        let asked_at = engine.asked_at();
        let (mut waited, mut last_output) = (Duration::ZERO, Duration::ZERO);
        let mut pauses = Pauses::default();
        loop {
            if let Some(response) = engine.response() {
                return match last_output {
                    took if took <= time_limit.total => {
                        Ok(Answer { response, took, pauses: pauses.total })
                    }
                    took if took <= time_limit.extended_limit(took, pauses) => {
                        Err(NoAnswer::Interrupted(Interruption::Pause))
                    }
                    took => Err(late(took, pauses)),
                };
            }
            if self.stop.is_cancelled() {
                return Err(NoAnswer::Interrupted(Interruption::Stopped));
            }
            let Some(left) = time_limit.extended_limit(last_output, pauses).checked_sub(waited)
            else {
                return Err(late(waited, pauses));
            };
            if waited >= POLL_INTERVAL {
                meanwhile(engine);
            }
            match engine.wait(left.min(POLL_INTERVAL))? {
                ReadOutcome::Read(at) => (waited, last_output) = (at - asked_at, at - asked_at),
                ReadOutcome::Quiet => waited = asked_at.elapsed(),
                ReadOutcome::Closed => return Err(NoAnswer::Closed(asked_at.elapsed())),
            }
            if waited > SHORTEST_PAUSE || waited > time_limit.limit(last_output) {
                pauses = self.pause_detector.pauses_since(asked_at);
            }
        }
    }
}

fn late(waited: Duration, pauses: Pauses) -> NoAnswer {
    let froze = pauses.longest >= FREEZE;
    if froze { NoAnswer::Interrupted(Interruption::Pause) } else { NoAnswer::Late(waited) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn s(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn output_resets_the_watchdog_but_not_for_ever() {
        let watchdog = TimeLimit::watchdog(s(30));
        assert_eq!(
            [s(0), s(100), s(1_190)].map(|output| watchdog.limit(output)),
            [s(60), s(160), s(1_200)]
        );
    }

    #[test]
    fn pauses_on_this_move_and_on_earlier_ones_are_given_back() {
        let pauses = Pauses { total: s(3), longest: s(2) };
        assert_eq!(TimeLimit::until(s(10), s(1)).extended_limit(s(9), pauses), s(14));
    }
}
