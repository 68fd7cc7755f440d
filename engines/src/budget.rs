//! Time management: how much of the clock to spend on one move.

use std::time::Duration;

/// Time left on the clock for delays that a search cannot see, such as waiting for a busy core.
const RESERVE: Duration = Duration::from_millis(120);
/// The reserve under `go movetime`.
const MOVE_TIME_RESERVE: Duration = Duration::from_millis(30);
/// The number of moves assumed to remain when `go` has no `movestogo`.
const ASSUMED_MOVES: u32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub left: Duration,
    pub increment: Duration,
    pub moves_to_go: Option<u32>,
}

/// How long to think about one move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeBudget {
    /// No new iteration starts after this time.
    pub soft: Duration,
    /// The search is interrupted at this time.
    pub hard: Duration,
}

impl TimeBudget {
    pub const UNLIMITED: Self = Self { soft: Duration::MAX, hard: Duration::MAX };

    pub fn for_move_time(time: Duration) -> Self {
        let limit = time - MOVE_TIME_RESERVE.min(time / 2);
        Self { soft: limit, hard: limit }
    }

    pub fn for_clock(clock: Clock) -> Self {
        let spare = clock.left.saturating_sub(RESERVE);
        let moves =
            clock.moves_to_go.map_or(ASSUMED_MOVES, |moves| moves.clamp(1, ASSUMED_MOVES) + 1);
        let share = spare / moves + clock.increment / 2;
        // A little time is taken even from the reserve, so that play stays sensible.
        let least = clock.left / 200;
        let hard = (share * 3).min(spare / moves.min(4)).max(least);
        Self { soft: (share * 2 / 3).min(hard), hard }
    }

    pub fn min(self, other: Self) -> Self {
        Self { soft: self.soft.min(other.soft), hard: self.hard.min(other.hard) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn budget_ms(left: u64, increment: u64, moves_to_go: Option<u32>) -> (u128, u128) {
        let [left, increment] = [left, increment].map(Duration::from_millis);
        let budget = TimeBudget::for_clock(Clock { left, increment, moves_to_go });
        (budget.soft.as_millis(), budget.hard.as_millis())
    }

    #[test]
    fn a_move_gets_a_share_of_the_clock_and_of_the_increment() {
        assert_eq!(budget_ms(9_120, 120, None), (240, 1_080));
    }

    #[test]
    fn an_increment_is_not_spent_before_it_is_earned() {
        assert_eq!(budget_ms(520, 5_000, None), (100, 100));
        assert_eq!(budget_ms(0, 5_000, None), (0, 0));
    }

    #[test]
    fn the_last_move_before_a_refill_leaves_half() {
        assert_eq!(budget_ms(1_320, 0, Some(1)), (400, 600));
    }

    #[test]
    fn a_fixed_move_time_keeps_a_margin() {
        let hard = |ms| TimeBudget::for_move_time(Duration::from_millis(ms)).hard.as_millis();
        assert_eq!([hard(0), hard(10), hard(1_000)], [0, 5, 970]);
    }

    #[test]
    fn using_every_budget_in_full_never_empties_a_fast_clock() {
        let ms = Duration::from_millis;
        let mut clock = Clock { left: ms(205), increment: ms(5), moves_to_go: None };
        for _ in 0..10_000 {
            clock.left -= TimeBudget::for_clock(clock).hard + ms(2);
            assert!(clock.left >= ms(120), "{clock:?}");
            clock.left += clock.increment;
        }
    }
}
