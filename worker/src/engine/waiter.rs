//! Waiting for an engine's answer, and deciding whose fault it is when none comes in time.

use std::{
    io,
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;

use crate::{
    JobError,
    engine::RunningEngine,
    pauses::{PauseDetector, Pauses, SHORTEST_PAUSE},
    process::ReadOutcome,
    protocol::Response,
};

/// How often a wait looks up from the pipe, to see whether it is still wanted.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A pause this long excuses any lateness. A shorter one excuses only its own length, or a busy
/// machine would play the games of an engine that hangs again and again.
const FREEZE: Duration = Duration::from_millis(250);

/// How long an answer may take.
#[derive(Clone, Copy)]
pub(crate) struct TimeLimit {
    total: Duration,
    /// With no output at all.
    silence: Duration,
    /// Pauses of the worker that the engine's clock has paid for on earlier moves.
    credit: Duration,
}

impl TimeLimit {
    pub fn until(total: Duration, credit: Duration) -> Self {
        Self { total, silence: Duration::MAX, credit }
    }

    /// For a move that time does not limit.
    pub fn watchdog(start_timeout: Duration) -> Self {
        Self {
            total: start_timeout.saturating_mul(40),
            silence: start_timeout.saturating_mul(2),
            credit: Duration::ZERO,
        }
    }

    /// The time from the request at which it runs out, given that of the last output.
    fn limit(self, last_output: Duration) -> Duration {
        self.total.min(last_output.saturating_add(self.silence))
    }

    /// The same, with every pause given back.
    fn extended_limit(self, last_output: Duration, pauses: Pauses) -> Duration {
        self.limit(last_output).saturating_add(self.credit).saturating_add(pauses.total)
    }
}

/// An answer that came in time.
pub(crate) struct Answer {
    pub response: Response,
    pub took: Duration,
    /// How much of that the worker was not running.
    pub pauses: Duration,
}

/// Why there is no answer.
pub(crate) enum NoAnswer {
    /// The engine has gone, after this long.
    Closed(Duration),
    /// The engine is too late, after this long.
    Late(Duration),
    Interruption(Interruption),
}

/// What ends a game through no fault of its players. It is never scored.
#[derive(Debug)]
pub(crate) enum Interruption {
    /// The worker was not running, and an engine seems late for it.
    Pause,
    /// The job is revoked, or the worker is shutting down.
    Stopped,
    Failure(JobError),
}

impl From<io::Error> for NoAnswer {
    fn from(error: io::Error) -> Self {
        Self::Interruption(Interruption::Failure(JobError::Pipe(error)))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Waiter<'a> {
    pub pause_detector: &'a PauseDetector,
    pub stop: &'a CancellationToken,
}

impl Waiter<'_> {
    /// Whether the worker has stood still for long enough to excuse any lateness.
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
                        Err(NoAnswer::Interruption(Interruption::Pause))
                    }
                    took => Err(late(took, pauses)),
                };
            }
            if self.stop.is_cancelled() {
                return Err(NoAnswer::Interruption(Interruption::Stopped));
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
    if pauses.longest >= FREEZE {
        NoAnswer::Interruption(Interruption::Pause)
    } else {
        NoAnswer::Late(waited)
    }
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
