//! Time controls in XBoard's terms. Where those are coarser, an engine is told less than it has.

use std::time::Duration;

use rookery_tournament::TimeControl;

use super::{WHITE, features::Features, write_line};
use crate::protocol::{MismatchCause, Turn};

/// The clock that is sent for a limit on depth alone, since XBoard has no unlimited time.
const UNLIMITED_TIME: Duration = Duration::from_secs(10 * 60 * 60);

/// What an engine has been told of its time in one game.
#[derive(Default)]
pub(super) struct TimeSettings {
    /// The moves and the increment in the last `level`.
    level: (u64, Duration),
    /// Whether the engine's last move ended a period of the time control.
    refilled: bool,
    /// The plies that the engine counts before the game's start position.
    setup_plies: usize,
    depth: Option<u64>,
    /// The seconds in `st`.
    move_time: Option<u64>,
}

pub(super) fn mismatch(control: &TimeControl, features: &Features) -> Option<MismatchCause> {
    match (control.nodes(), control.move_time()) {
        (Some(_), _) if !features.nps => Some(MismatchCause::XboardNodes),
        (Some(_), _) if control.max_total_time(1).is_some() => {
            Some(MismatchCause::XboardNodesAndTime)
        }
        (_, Some(move_time)) if move_time.as_secs() == 0 && features.refuses_time => {
            Some(MismatchCause::XboardWholeSeconds)
        }
        _ => None,
    }
}

impl TimeSettings {
    pub fn begin(turn: &Turn, setup_plies: usize, features: &Features, out: &mut Vec<u8>) -> Self {
        let mut time_settings =
            Self { setup_plies, depth: turn.control.depth(), ..Self::default() };
        match (turn.control.nodes(), turn.control.move_time()) {
            (Some(nodes), _) => write_line!(out, "st 1\nnps {nodes}"),
            // Many read `st 0.5` as 0, or as no limit. One move to a period, with `time`, is exact.
            (_, Some(move_time)) if move_time.subsec_nanos() != 0 && !features.refuses_time => {
                level(1, move_time, Duration::ZERO, out);
            }
            (_, Some(move_time)) => {
                time_settings.move_time = Some(move_time.as_secs());
                write_line!(out, "st {}", move_time.as_secs());
            }
            _ => time_settings.send_level(turn, out),
        }
        if let Some(depth) = time_settings.depth {
            write_line!(out, "sd {depth}");
        }
        time_settings
    }

    /// Sends the older form of a `command` that the engine has refused.
    pub fn rephrase(&mut self, command: &str, out: &mut Vec<u8>) {
        if let Some(depth) = self.depth.take_if(|_| command == "sd") {
            write_line!(out, "depth {depth}");
        } else if let Some(move_time) = self.move_time.take_if(|_| command == "st") {
            level(1, Duration::from_secs(move_time), Duration::ZERO, out);
        }
    }

    /// Writes the lines that update the engine's clocks before a move.
    pub fn update(&mut self, turn: &Turn, features: &Features, out: &mut Vec<u8>) {
        let clock = turn.clock();
        if self.refilled && self.level != (clock.moves_to_go().unwrap_or(0), clock.increment()) {
            self.send_level(turn, out);
        }
        self.refilled = clock.moves_to_go() == Some(1);
        let own = turn.control.move_time().or(clock.left());
        if let Some(own) = own.filter(|_| !features.refuses_time) {
            let other = turn.clocks[1 - turn.seat.index()].left().unwrap_or(own);
            let centiseconds = |time: Duration| (time.as_millis() / 10).max(1);
            write_line!(out, "time {}\notim {}", centiseconds(own), centiseconds(other));
        }
    }

    fn send_level(&mut self, turn: &Turn, out: &mut Vec<u8>) {
        let clock = turn.clock();
        // Most engines count a period from the game's first move, but an opening is off the clock.
        let plies = self.setup_plies + turn.game.moves().len();
        let played = (plies + usize::from(turn.seat == WHITE)) as u64 / 2;
        let moves = clock.moves_to_go().map_or(0, |moves| moves.saturating_add(played));
        self.level = (moves, clock.increment());
        let base = clock.left().unwrap_or(UNLIMITED_TIME).saturating_sub(clock.increment());
        level(moves, base, clock.increment(), out);
    }
}

/// Writes `level`. The base is at least a second, since 0 would mean no clock. An engine that reads
/// only whole seconds rounds the increment down.
fn level(moves: u64, base: Duration, increment: Duration, out: &mut Vec<u8>) {
    let (base, increment) = (base.as_secs().max(1), increment.as_millis() as f64 / 1e3);
    match (base / 60, base % 60) {
        (minutes, 0) => write_line!(out, "level {moves} {minutes} {increment}"),
        (minutes, seconds) => write_line!(out, "level {moves} {minutes}:{seconds:02} {increment}"),
    }
}
