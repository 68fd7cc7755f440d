//! Warnings about engines. Each begins with fastchess's words, which Fishtest looks for.

use rookery_rules::{Move, Seat, Termination, pgn::seat_tag};
use rookery_tournament::{Fault, GameRecord, MoveInfo, OutputFlaw, OutputWarning, Score};
use rookery_worker::{OptionError, OptionProblem};

use super::{game, summary};

/// Returns all warnings about one game. `separator` joins the parts of a warning about a search.
pub fn of_game(record: &GameRecord, separator: &str) -> Vec<String> {
    let mut warnings = of_searches(record, separator);
    for fault in summary::faults(record) {
        warnings.extend(of_move_format(record, fault));
        warnings.push(of_fault(record, fault));
    }
    warnings
}

fn of_searches(record: &GameRecord, separator: &str) -> Vec<String> {
    let (transcript, mut warnings) = (&record.transcript, Vec::new());
    let has_two_seats = record.start.configuration().seats() == 2;
    let clashing_mates = |ply: usize| {
        let [earlier, later] = [ply.checked_sub(1)?, ply].map(|ply| mate(transcript.thought(ply)?));
        let (earlier, later) = earlier.zip(later)?;
        (has_two_seats && earlier.signum() * later.signum() > 0).then_some((earlier, later))
    };
    // Most games have no warnings, and need not be replayed.
    let mut plies = transcript.opening_plies()..transcript.moves.len();
    if plies.all(|ply| flaws(transcript.thought(ply)).is_empty() && clashing_mates(ply).is_none()) {
        return warnings;
    }
    game::walk(record, |ply, position| {
        let seat = position.turn();
        for warning in flaws(transcript.thought(ply)) {
            let heading = of_flaw(warning, game::engine(record, seat));
            warnings.push(match warning.flaw {
                OutputFlaw::NoScore
                | OutputFlaw::UnreadableScore
                | OutputFlaw::BestMoveInCapitals => heading,
                _ => [heading, format!("Info; {}", warning.line), place(record, ply, separator)]
                    .join(separator),
            });
        }
        if let Some((earlier, later)) = clashing_mates(ply) {
            let other = Seat::new(3 - seat.number()).unwrap_or(seat);
            let [first, second] = [other, seat]
                .map(|seat| format!("{} ({})", game::engine(record, seat), seat_tag(seat.index())));
            let heading = format!(
                "Sign mismatch in mate scores {earlier} and {later} from {first} and {second}"
            );
            warnings.push([heading, place(record, ply + 1, separator)].join(separator));
        }
    });
    warnings
}

fn flaws(thought: Option<&MoveInfo>) -> &[OutputWarning] {
    thought.and_then(|thought| thought.details.as_ref()).map_or(&[], |details| &details.warnings)
}

fn mate(thought: &MoveInfo) -> Option<i32> {
    match thought.score? {
        Score::Mate(moves) => Some(moves),
        Score::Centipawns(_) => None,
    }
}

/// Returns the `Position` and `Moves` lines for the game's first `plies` moves.
fn place(record: &GameRecord, plies: usize, separator: &str) -> String {
    let moves: Vec<_> = record.transcript.moves[..plies].iter().map(Move::to_string).collect();
    format!("Position; fen {}{separator}Moves; {}", record.start.fen(), moves.join(" "))
}

fn of_flaw(OutputWarning { flaw, bad_move, line }: &OutputWarning, engine: &str) -> String {
    let what = match flaw {
        OutputFlaw::NoScore => {
            return format!("No info line available to extract score from engine {engine}");
        }
        OutputFlaw::UnreadableScore => {
            return format!("Could not extract score from engine {engine}: {line}");
        }
        OutputFlaw::BestMoveInCapitals => {
            return wrong_format(line.split_whitespace().nth(1).unwrap_or(bad_move), engine);
        }
        OutputFlaw::IllegalPvMove => "Illegal PV move",
        OutputFlaw::PvAfterCheckmate => "PV continues after checkmate",
        OutputFlaw::PvAfterStalemate => "PV continues after stalemate",
        OutputFlaw::PvAfterRepetition => "PV continues after threefold repetition",
        OutputFlaw::PvAfterFiftyMoves => "PV continues after fifty-move rule",
        OutputFlaw::MatingPvTooShort => "Incomplete mating PV",
        OutputFlaw::MatingPvTooLong => "Too long mating PV",
        OutputFlaw::MatingPvWithoutMate => "Mating PV does not end with checkmate",
        OutputFlaw::BestMoveNotInPv => "Bestmove does not match beginning of last PV",
    };
    match bad_move.as_str() {
        "" => format!("{what} - from {engine}"),
        bad_move => format!("{what} - move {bad_move} from {engine}"),
    }
}

/// Returns the word after `bestmove`, if the fault is a UCI engine's illegal move.
fn illegal_move(fault: &Fault) -> Option<&str> {
    let mut received = fault.exchange.iter().rev().filter_map(|line| line.strip_prefix("< "));
    let mut words = received.next()?.split_whitespace();
    let is_a_move = fault.forfeit.reason == Termination::IllegalMove && words.next()? == "bestmove";
    is_a_move.then(|| words.next()).flatten()
}

fn of_move_format(record: &GameRecord, fault: &Fault) -> Option<String> {
    let is_malformed = |word: &&str| {
        !word
            .parse::<Move>()
            .is_ok_and(|played| played.dropped().is_some() || !word.contains(char::is_uppercase))
    };
    let (word, engine) =
        (illegal_move(fault).filter(is_malformed)?, game::engine(record, fault.forfeit.seat));
    Some(wrong_format(word, engine))
}

fn wrong_format(word: &str, engine: &str) -> String {
    format!(
        "Move does not match uci move format, lowercase and 4/5 chars. Move {word} played by {engine}"
    )
}

/// Describes a fault, with the last protocol lines and stderr that the engine's author needs.
fn of_fault(record: &GameRecord, fault: &Fault) -> String {
    let (engine, number) = (game::engine(record, fault.forfeit.seat), record.index + 1);
    let what = match fault.forfeit.reason {
        Termination::IllegalMove => {
            format!("Illegal move {} played by {engine}", illegal_move(fault).unwrap_or("<none>"))
        }
        Termination::Stall => format!("Engine {engine} is not responsive"),
        _ => format!("Engine {engine} forfeits"),
    };
    let mut report = format!("{what} in game {number}: {}", fault.detail);
    if fault.forfeit.reason != Termination::Time {
        report.extend(fault.exchange.iter().map(|line| format!("\n  {line}")));
        report.extend(fault.stderr.lines().map(|line| format!("\n  stderr: {line}")));
    }
    report
}

/// Describes an option that an engine lacks, or whose value the engine refuses.
pub fn of_option(problem: &OptionProblem) -> String {
    const DROP_IT: &str = "drop its option.NAME=";
    let engine = &problem.engine;
    match &problem.cause {
        OptionError::Unknown { option, nearest } => {
            let hint =
                nearest.as_ref().map_or(DROP_IT.into(), |it| format!("did you mean {it:?}?"));
            format!("engine {engine:?} doesn't have option {option:?}; {hint}")
        }
        OptionError::NotANumber { .. } => format!("Failed to set option: {problem}"),
        OptionError::BadValue { .. } => format!("Invalid value for option: {problem}"),
        OptionError::Overridden { setting, configuration } => format!(
            "engine {engine:?} has the option {setting}, but is to play {configuration}; {DROP_IT}, \
             and choose the game with -variant"
        ),
    }
}
