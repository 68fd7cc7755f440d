//! Noticing when the worker itself was not running.
//!
//! A thread ticks at a fixed period. A gap between two ticks shows that the machine was suspended
//! or overloaded, so an engine is not blamed for that time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use parking_lot::Mutex;

const PERIOD: Duration = Duration::from_millis(10);
/// Two ticks further apart than this have a pause between them.
pub(crate) const SHORTEST_PAUSE: Duration = Duration::from_millis(30);
const MAX_PAUSES: usize = 1_024;

/// Records the worker's pauses, from a thread that runs for as long as a clone of this lives.
#[derive(Clone)]
pub(crate) struct PauseDetector(Arc<Mutex<Ticks>>);

/// The pauses within a stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pauses {
    pub total: Duration,
    pub longest: Duration,
}

impl PauseDetector {
    pub fn start() -> io::Result<Self> {
        let ticks = Arc::new(Mutex::new(Ticks { last: Instant::now(), pauses: VecDeque::new() }));
        let weak = Arc::downgrade(&ticks);
        thread::Builder::new().name("pauses".into()).spawn(move || {
            while let Some(ticks) = weak.upgrade() {
                ticks.lock().tick(Instant::now());
                thread::sleep(PERIOD);
            }
        })?;
        Ok(Self(ticks))
    }

    pub fn pauses_since(&self, start: Instant) -> Pauses {
        let mut ticks = self.0.lock();
        // After a pause, the caller may wake before the ticking thread does.
        ticks.tick(Instant::now());
        ticks.since(start)
    }
}

struct Ticks {
    last: Instant,
    pauses: VecDeque<(Instant, Instant)>,
}

impl Ticks {
    fn tick(&mut self, now: Instant) {
        if now.duration_since(self.last) > SHORTEST_PAUSE {
            if self.pauses.len() == MAX_PAUSES {
                self.pauses.pop_front();
            }
            self.pauses.push_back((self.last, now));
        }
        self.last = now;
    }

    fn since(&self, start: Instant) -> Pauses {
        let recent = self.pauses.iter().rev().take_while(|(_, to)| *to > start);
        let overlaps = recent.map(|&(from, to)| to - from.max(start));
        overlaps.fold(Pauses::default(), |pauses, pause| Pauses {
            total: pauses.total + pause,
            longest: pauses.longest.max(pause),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_part_of_a_pause_after_the_start_counts() {
        let ms = Duration::from_millis;
        let zero = Instant::now();
        let mut ticks = Ticks { last: zero, pauses: VecDeque::new() };
        for at in [10, 110, 120, 145, 545, 555] {
            ticks.tick(zero + ms(at));
        }
        assert_eq!(ticks.since(zero + ms(70)), Pauses { total: ms(440), longest: ms(400) });
        assert_eq!(ticks.since(zero + ms(545)), Pauses::default());
    }
}
