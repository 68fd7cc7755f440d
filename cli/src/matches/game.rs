//! Describing a finished game as fastchess does: its players, result and reason.

use std::{borrow::Cow, time::Duration};

use rookery_rules::{Position, Seat, Termination, pgn::seat_tag};
use rookery_tournament::{Clock, Fault, GameRecord, Rule};

/// Returns each team's engine and finishing place.
pub fn sides(record: &GameRecord) -> impl Iterator<Item = (&str, u8)> {
    let seats = record.start.configuration().teams().iter().filter_map(|team| team.first());
    seats.filter_map(|seat| {
        let place = record.transcript.outcome.places.get(seat.index())?;
        Some((record.engines.get(seat.index())?.as_str(), *place))
    })
}

pub fn engine(record: &GameRecord, seat: Seat) -> &str {
    record.engines.get(seat.index()).map_or("?", String::as_str)
}

/// Returns `1-0`, `0-1` or `1/2-1/2`, or with more than two teams their places.
pub fn result(record: &GameRecord) -> Cow<'static, str> {
    match sides(record).map(|(_, place)| place).collect::<Vec<_>>()[..] {
        [first, second] if first < second => "1-0".into(),
        [first, second] if first > second => "0-1".into(),
        [_, _] => "1/2-1/2".into(),
        ref places => places.iter().map(u8::to_string).collect::<Vec<_>>().join("-").into(),
    }
}

/// Returns why the game ended. OpenBench and Fishtest count faults by these exact words.
pub fn reason(record: &GameRecord) -> String {
    let transcript = &record.transcript;
    let (termination, places) = (transcript.outcome.termination, &transcript.outcome.places);
    if let Some(fault) = transcript.faults.last().filter(|_| termination.is_forfeit()) {
        let loser = seat_tag(fault.forfeit.seat.index());
        return match termination {
            Termination::Time if places.iter().all(|&place| place == 1) => {
                "Draw by timeout vs insufficient material".to_owned()
            }
            Termination::Time => {
                format!("{loser} loses on time ({}ms overrun)", overrun(record, fault).as_millis())
            }
            Termination::IllegalMove => format!("{loser} makes an illegal move"),
            Termination::Stall => format!("{loser}'s connection stalls"),
            Termination::Resignation => format!("{loser} resigns"),
            _ => format!("{loser} disconnects"),
        };
    }
    let by_tables = transcript.ruling.is_some_and(|ruling| ruling.rule == Rule::Syzygy);
    let cause = match termination {
        Termination::Adjudication if by_tables => "adjudication: SyzygyTB",
        Termination::Material => "insufficient mating material",
        Termination::Repetition if record.start.configuration().repetitions() == 3 => {
            "3-fold repetition"
        }
        Termination::QuietLimit => "fifty moves rule",
        Termination::Goal => "reaching the goal",
        Termination::BareKing => "baring the king",
        Termination::PerpetualCheck => "the opponent's perpetual check",
        Termination::KingCaptured => "capturing the king",
        other => other.name(),
    };
    let winner = places.iter().position(|&place| place == 1).map(seat_tag);
    match winner.filter(|_| places.iter().any(|&place| place > 1)) {
        Some(winner) if termination == Termination::Checkmate => format!("{winner} mates"),
        Some(winner) => format!("{winner} wins by {cause}"),
        None => format!("Draw by {cause}"),
    }
}

/// Calls `visit` with each ply's number, from 0, and the position before that ply.
pub fn walk(record: &GameRecord, visit: impl FnMut(usize, &Position)) {
    // The arbiter has already verified the game, so the replay cannot fail.
    let _ = record.transcript.replay_with(record.start.clone(), visit);
}

/// Replays the clocks, calling `visit` with the mover's after each move. Returns the final clocks.
pub fn clocks(record: &GameRecord, mut visit: impl FnMut(&Clock)) -> Vec<Clock<'_>> {
    // Every recorded move was made in time, so the margin is unlimited.
    let clock = |control| Clock::new(control, Some(Duration::MAX));
    let mut clocks: Vec<_> = record.time_controls.iter().map(clock).collect();
    walk(record, |ply, position| {
        if let Some(clock) = clocks.get_mut(position.turn().index()) {
            if let Some(thought) = record.transcript.thought(ply) {
                clock.spend(Duration::from_millis(thought.time_ms.into()));
            }
            visit(clock);
        }
    });
    clocks
}

fn overrun(record: &GameRecord, fault: &Fault) -> Duration {
    let seat = fault.forfeit.seat.index();
    let fixed = record.time_controls.get(seat).and_then(|control| control.move_time());
    let allowed = fixed.or_else(|| clocks(record, |_| {}).get(seat)?.left());
    Duration::from_millis(fault.time_ms.into()).saturating_sub(allowed.unwrap_or_default())
}
