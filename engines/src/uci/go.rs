//! The `go` command.

use std::time::{Duration, Instant};

use rookery_rules::{Move, Position};

use super::error::CommandError;
use crate::budget::{Clock, TimeBudget};
use crate::task::SearchTask;

pub struct Go {
    /// The search to run, or `None` if there is no legal move.
    pub task: Option<SearchTask>,
    /// Whether `bestmove` must wait for `stop`.
    pub infinite: bool,
    /// Whether the search ends by itself.
    pub bounded: bool,
    /// The first argument that was invalid and therefore ignored.
    pub error: Option<CommandError>,
}

impl Go {
    /// Reads the text after `go`, which arrived at `started`.
    pub fn parse(text: &str, position: &Position, seed: u64, started: Instant) -> Self {
        let budget = TimeBudget::UNLIMITED;
        let (depth, nodes) = (u32::MAX, u64::MAX);
        let mut task = SearchTask { moves: Vec::new(), seed, started, budget, depth, nodes };
        let (mut infinite, mut restricted, mut error) = (false, false, None);
        let mut clock = Clock { left: Duration::MAX, ..Clock::default() };
        let mut words = text.split_whitespace().peekable();
        while let Some(word) = words.next() {
            match word {
                "infinite" | "ponder" => infinite = true,
                "searchmoves" => {
                    restricted = true;
                    while let Some(mv) = words.peek().and_then(|word| word.parse::<Move>().ok()) {
                        task.moves.extend(position.check(mv));
                        words.next();
                    }
                }
                _ => {
                    let number = words.peek().and_then(|word| word.parse::<i64>().ok());
                    words.next_if(|_| number.is_some());
                    let seat = position.turn().number();
                    // Some runners send a clock that has run below zero.
                    let limit =
                        |n: i64| set_limit(&mut task, &mut clock, seat, word, n.max(0) as u64);
                    if number.and_then(limit).is_none() {
                        error.get_or_insert(CommandError::Limit(word.to_owned()));
                    }
                }
            }
        }
        if clock.left < Duration::MAX {
            task.budget = task.budget.min(TimeBudget::for_clock(clock));
        }
        if task.moves.is_empty() {
            position.legal_moves_into(&mut task.moves);
            error = error.or(restricted.then_some(CommandError::SearchMoves));
        }
        task.moves.sort_unstable();
        task.moves.dedup();
        let limited = task.budget != budget || task.depth < u32::MAX || task.nodes < u64::MAX;
        let task = (!task.moves.is_empty()).then_some(task);
        Self { task, infinite, bounded: limited && !infinite, error }
    }
}

/// Applies the limit `name` for the mover, whose number is `seat`. Returns `None` if it is unknown.
fn set_limit(
    task: &mut SearchTask,
    clock: &mut Clock,
    seat: usize,
    name: &str,
    number: u64,
) -> Option<()> {
    let small = u32::try_from(number).unwrap_or(u32::MAX);
    let time = Duration::from_millis(number);
    match name {
        "depth" => task.depth = small,
        "mate" => task.depth = small.saturating_mul(2),
        "nodes" => task.nodes = number,
        "movetime" => task.budget = TimeBudget::for_move_time(time),
        "movestogo" => clock.moves_to_go = (small > 0).then_some(small),
        _ => match clock_field(name)? {
            (owner, _) if owner != seat => {}
            (_, "time") => clock.left = time,
            _ => clock.increment = time,
        },
    }
    Some(())
}

/// Splits a name such as `wtime`, `binc` or `time3` into a seat number and `time` or `inc`.
fn clock_field(name: &str) -> Option<(usize, &'static str)> {
    ["time", "inc"].into_iter().find_map(|field| match name.split_once(field)? {
        ("w", "") => Some((1, field)),
        ("b", "") => Some((2, field)),
        ("", number) => Some((number.parse().ok()?, field)),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use rookery_rules::Configuration;

    use super::*;

    #[test]
    fn each_seat_reads_its_own_clock() {
        let text = "wtime 1320 btime 2520 winc 0 binc 0 time3 3720 inc3 9 time4 -5 movestogo 1";
        let mut position = Configuration::builtin("cross-4p").unwrap().start();
        for expected in [600, 1_200, 1_800, 0] {
            let go = Go::parse(text, &position, 0, Instant::now());
            assert!(go.error.is_none());
            let task = go.task.unwrap();
            assert_eq!(task.budget.hard.as_millis(), expected);
            position.make(task.moves[0]);
        }
    }
}
