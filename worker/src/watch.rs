//! Waiting for an engine's answer, and deciding whose fault it is when none comes in time.

use std::{
    io,
    time::{Duration, Instant},
};

use rookery_tournament::Engine;
use tokio_util::sync::CancellationToken;

use crate::{
    engine::Running,
    process::Flow,
    protocol::Heard,
    pulse::{Gaps, Pulse, SHORTEST_GAP},
};

/// How often a wait looks up from the pipe, to see whether it is still wanted.
const GLANCE: Duration = Duration::from_millis(20);
/// A gap this long excuses any lateness. A shorter one excuses only its own length, or a busy
/// machine would play the games of an engine that hangs again and again.
const FREEZE: Duration = Duration::from_millis(250);

/// How long an answer may take.
#[derive(Clone, Copy)]
pub(crate) struct Patience {
    total: Duration,
    /// With no output at all.
    silence: Duration,
    /// Gaps in the worker's pulse that the engine's clock has paid for on earlier moves.
    credit: Duration,
}

impl Patience {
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

    /// The same, with every gap given back.
    fn extended_limit(self, last_output: Duration, gaps: Gaps) -> Duration {
        self.limit(last_output).saturating_add(self.credit).saturating_add(gaps.total)
    }
}

/// An answer that came in time.
pub(crate) struct Answer {
    pub heard: Heard,
    pub took: Duration,
    /// How much of that the worker was not running.
    pub gaps: Duration,
}

/// Why there is no answer.
pub(crate) enum Lapse {
    /// The engine has gone, after this long.
    Closed(Duration),
    /// The engine is too late, after this long.
    Late(Duration),
    Trouble(Trouble),
}

/// What ends a game through no fault of its players. It is never scored.
#[derive(Debug)]
pub(crate) enum Trouble {
    /// The worker was not running, and an engine seems late for it.
    Gap,
    /// The job is revoked, or the worker is shutting down.
    Stopped,
    Failure(Failure),
}

/// Why this worker cannot play a job.
#[derive(Debug, PartialEq)]
pub(crate) struct Failure {
    /// Its first line is for everyone. Later lines may quote an engine or its options.
    pub reason: String,
    /// The name of the engine that is at fault, unless the worker is.
    pub engine: Option<String>,
}

impl Failure {
    pub fn of_the_worker(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), engine: None }
    }

    pub fn of_engine(engine: &Engine, reason: String) -> Self {
        Self { reason, engine: Some(engine.name.clone()) }
    }
}

impl From<io::Error> for Lapse {
    fn from(error: io::Error) -> Self {
        let failure = Failure::of_the_worker(format!("cannot read from an engine: {error}"));
        Self::Trouble(Trouble::Failure(failure))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Watch<'a> {
    pub pulse: &'a Pulse,
    pub stop: &'a CancellationToken,
}

impl Watch<'_> {
    /// Whether the worker has stood still for long enough to excuse any lateness.
    pub fn froze_since(self, start: Instant) -> bool {
        self.pulse.gaps_since(start).longest >= FREEZE
    }

    /// Waits for the answer to what was last sent. While the engine thinks, calls `meanwhile` now and then.
    pub fn answer(
        self,
        engine: &mut Running,
        patience: Patience,
        mut meanwhile: impl FnMut(&mut Running),
    ) -> Result<Answer, Lapse> {
        let asked_at = engine.asked_at();
        let (mut waited, mut last_output) = (Duration::ZERO, Duration::ZERO);
        let mut gaps = Gaps::default();
        loop {
            if let Some(heard) = engine.heard() {
                return match last_output {
                    took if took <= patience.total => Ok(Answer { heard, took, gaps: gaps.total }),
                    took if took <= patience.extended_limit(took, gaps) => {
                        Err(Lapse::Trouble(Trouble::Gap))
                    }
                    took => Err(late(took, gaps)),
                };
            }
            if self.stop.is_cancelled() {
                return Err(Lapse::Trouble(Trouble::Stopped));
            }
            let Some(left) = patience.extended_limit(last_output, gaps).checked_sub(waited) else {
                return Err(late(waited, gaps));
            };
            if waited >= GLANCE {
                meanwhile(engine);
            }
            match engine.wait(left.min(GLANCE))? {
                Flow::Read(at) => (waited, last_output) = (at - asked_at, at - asked_at),
                Flow::Quiet => waited = asked_at.elapsed(),
                Flow::Closed => return Err(Lapse::Closed(asked_at.elapsed())),
            }
            if waited > SHORTEST_GAP || waited > patience.limit(last_output) {
                gaps = self.pulse.gaps_since(asked_at);
            }
        }
    }
}

fn late(waited: Duration, gaps: Gaps) -> Lapse {
    if gaps.longest >= FREEZE { Lapse::Trouble(Trouble::Gap) } else { Lapse::Late(waited) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn s(seconds: u64) -> Duration {
        Duration::from_secs(seconds)
    }

    #[test]
    fn output_resets_the_watchdog_but_not_for_ever() {
        let watchdog = Patience::watchdog(s(30));
        assert_eq!(
            [s(0), s(100), s(1_190)].map(|output| watchdog.limit(output)),
            [s(60), s(160), s(1_200)]
        );
    }

    #[test]
    fn gaps_on_this_move_and_on_earlier_ones_are_given_back() {
        let gaps = Gaps { total: s(3), longest: s(2) };
        assert_eq!(Patience::until(s(10), s(1)).extended_limit(s(9), gaps), s(14));
    }
}
