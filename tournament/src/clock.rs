//! One seat's clock, which a worker runs and the arbiter runs again.

use std::time::Duration;

use crate::{TimeControl, time_control::Stage};

/// An engine told to think for a fixed time uses all of it, and answers a little after.
const DEFAULT_MOVE_TIME_MARGIN: Duration = Duration::from_millis(100);

/// One seat's clock. The caller says how long each move took, and never reads the time itself.
#[derive(Clone, Debug)]
pub struct Clock<'a> {
    /// The current stage of the time control, then the later ones.
    stages: &'a [Stage],
    move_time: Option<Duration>,
    margin: Duration,
    left: Duration,
    moves_to_go: Option<u64>,
}

impl<'a> Clock<'a> {
    /// Starts a clock at base + increment. A move may overrun by `margin`, which defaults to zero,
    /// or to a tenth of a second for a fixed time per move.
    pub fn new(control: &'a TimeControl, margin: Option<Duration>) -> Self {
        let first = control.stages.first();
        let move_time = control.move_time();
        Self {
            stages: &control.stages,
            move_time,
            margin: margin.or(move_time.and(Some(DEFAULT_MOVE_TIME_MARGIN))).unwrap_or_default(),
            left: first.map(|stage| stage.base + stage.increment).unwrap_or_default(),
            moves_to_go: first.and_then(|stage| stage.moves),
        }
    }

    /// Returns the time that the clock shows, or `None` where there is no clock.
    pub fn left(&self) -> Option<Duration> {
        self.stages.first().map(|_| self.left)
    }

    /// Returns the time added after the next move.
    pub fn increment(&self) -> Duration {
        self.stages.first().map(|stage| stage.increment).unwrap_or_default()
    }

    /// Returns the moves to make before the clock refills, this one included.
    pub fn moves_to_go(&self) -> Option<u64> {
        self.moves_to_go
    }

    /// Returns the longest that this move may take, or `None` where time does not limit it.
    pub fn limit(&self) -> Option<Duration> {
        self.move_time.or(self.left()).map(|time| time.saturating_add(self.margin))
    }

    /// Charges the time used for a move. If the flag fell, returns `false` and changes nothing.
    pub fn spend(&mut self, used: Duration) -> bool {
        if self.limit().is_some_and(|limit| used > limit) {
            return false;
        }
        self.left = self.left.saturating_sub(used);
        self.moves_to_go = self.moves_to_go.map(|moves| moves - 1);
        if self.moves_to_go == Some(0) {
            if self.stages.len() > 1 {
                self.stages = &self.stages[1..];
            }
            self.left += self.stages[0].base;
            self.moves_to_go = self.stages[0].moves;
        }
        self.left += self.increment();
        true
    }
}

impl TimeControl {
    /// Returns the most time that one seat can use on `moves` moves, or `None` with no time limit.
    pub fn max_total_time(&self, moves: u32) -> Option<Duration> {
        let mut clock = Clock::new(self, None);
        if let Some(each) = self.move_time() {
            return Some(each * moves);
        }
        for _ in 1..moves {
            clock.spend(Duration::ZERO);
        }
        clock.left()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    #[test]
    fn the_increment_is_added_only_to_a_move_made_in_time() {
        let control = "1+0.1".parse().unwrap();
        let mut clock = Clock::new(&control, None);
        assert_eq!(clock.left(), Some(ms(1_100)));
        assert!(clock.spend(ms(300)));
        assert_eq!(clock.left(), Some(ms(900)));
        assert!(!clock.spend(ms(901)));
        assert!(clock.spend(ms(900)));
        assert_eq!(clock.left(), Some(ms(100)));
    }

    #[test]
    fn each_period_refills_the_clock_and_the_last_repeats() {
        let control = "2/10,1/5+1".parse().unwrap();
        let mut clock = Clock::new(&control, None);
        let mut shown = Vec::new();
        for _ in 0..4 {
            shown.push((clock.moves_to_go().unwrap(), clock.left().unwrap().as_secs()));
            assert!(clock.spend(ms(2_000)));
        }
        assert_eq!(shown, [(2, 10), (1, 8), (1, 12), (1, 16)]);
    }

    #[test]
    fn the_margin_forgives_an_overrun_but_is_never_shown() {
        let control = "1".parse().unwrap();
        let mut clock = Clock::new(&control, Some(ms(50)));
        assert!(clock.spend(ms(1_050)));
        assert_eq!((clock.left(), clock.limit()), (Some(ms(0)), Some(ms(50))));
    }

    #[test]
    fn a_fixed_time_has_a_margin_unless_one_is_given() {
        let control = "movetime=0.2".parse().unwrap();
        assert_eq!(Clock::new(&control, None).limit(), Some(ms(300)));
        assert_eq!(Clock::new(&control, Some(ms(0))).limit(), Some(ms(200)));
    }

    #[test]
    fn no_flag_falls_under_a_node_limit() {
        let control = "nodes=10".parse().unwrap();
        assert!(Clock::new(&control, None).spend(Duration::from_secs(3_600)));
    }
}
