//! Noticing when the worker itself was not running.
//!
//! Time measured across a gap in its pulse says nothing about an engine.

use std::{
    collections::VecDeque,
    io,
    sync::{Arc, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

const PERIOD: Duration = Duration::from_millis(10);
/// Two beats further apart than this have a gap between them.
pub(crate) const SHORTEST_GAP: Duration = Duration::from_millis(30);
const MAX_GAPS: usize = 1_024;

/// Beats on a thread of its own for as long as a clone of it lives.
#[derive(Clone)]
pub(crate) struct Pulse(Arc<Mutex<Beats>>);

/// The gaps within a stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Gaps {
    pub total: Duration,
    pub longest: Duration,
}

impl Pulse {
    pub fn start() -> io::Result<Self> {
        let beats = Arc::new(Mutex::new(Beats { last: Instant::now(), gaps: VecDeque::new() }));
        let weak = Arc::downgrade(&beats);
        thread::Builder::new().name("pulse".into()).spawn(move || {
            while let Some(beats) = weak.upgrade() {
                beats.lock().unwrap_or_else(PoisonError::into_inner).beat(Instant::now());
                thread::sleep(PERIOD);
            }
        })?;
        Ok(Self(beats))
    }

    pub fn gaps_since(&self, start: Instant) -> Gaps {
        let mut beats = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // After a freeze the caller may wake before the beating thread does.
        beats.beat(Instant::now());
        beats.since(start)
    }
}

struct Beats {
    last: Instant,
    gaps: VecDeque<(Instant, Instant)>,
}

impl Beats {
    fn beat(&mut self, now: Instant) {
        if now.duration_since(self.last) > SHORTEST_GAP {
            if self.gaps.len() == MAX_GAPS {
                self.gaps.pop_front();
            }
            self.gaps.push_back((self.last, now));
        }
        self.last = now;
    }

    fn since(&self, start: Instant) -> Gaps {
        let overlaps = self
            .gaps
            .iter()
            .rev()
            .take_while(|(_, to)| *to > start)
            .map(|&(from, to)| to - from.max(start));
        overlaps.fold(Gaps::default(), |gaps, gap| Gaps {
            total: gaps.total + gap,
            longest: gaps.longest.max(gap),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_gap_after_the_start_counts() {
        let ms = Duration::from_millis;
        let zero = Instant::now();
        let mut beats = Beats { last: zero, gaps: VecDeque::new() };
        for at in [10, 110, 120, 145, 545, 555] {
            beats.beat(zero + ms(at));
        }
        assert_eq!(beats.since(zero + ms(70)), Gaps { total: ms(440), longest: ms(400) });
        assert_eq!(beats.since(zero + ms(545)), Gaps::default());
    }
}
