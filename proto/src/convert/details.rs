//! The details of a search, to and from their messages.

use rookery_tournament::{Details, OutputFlaw, OutputWarning};

use crate::v1;

const FLAWS: [(OutputFlaw, v1::OutputFlaw); 12] = [
    (OutputFlaw::NoScore, v1::OutputFlaw::NoScore),
    (OutputFlaw::UnreadableScore, v1::OutputFlaw::UnreadableScore),
    (OutputFlaw::IllegalPvMove, v1::OutputFlaw::IllegalPvMove),
    (OutputFlaw::PvAfterCheckmate, v1::OutputFlaw::PvAfterCheckmate),
    (OutputFlaw::PvAfterStalemate, v1::OutputFlaw::PvAfterStalemate),
    (OutputFlaw::PvAfterRepetition, v1::OutputFlaw::PvAfterRepetition),
    (OutputFlaw::PvAfterFiftyMoves, v1::OutputFlaw::PvAfterFiftyMoves),
    (OutputFlaw::MatingPvTooShort, v1::OutputFlaw::MatingPvTooShort),
    (OutputFlaw::MatingPvTooLong, v1::OutputFlaw::MatingPvTooLong),
    (OutputFlaw::MatingPvWithoutMate, v1::OutputFlaw::MatingPvWithoutMate),
    (OutputFlaw::BestMoveNotInPv, v1::OutputFlaw::BestMoveNotInPv),
    (OutputFlaw::BestMoveInCapitals, v1::OutputFlaw::BestMoveInCapitals),
];

impl From<&Details> for v1::Details {
    fn from(details: &Details) -> Self {
        let Details {
            seldepth,
            nodes,
            nps,
            hashfull,
            tbhits,
            time_ms,
            pv,
            lines,
            warnings,
            is_book_move,
        } = details.clone();
        let warnings = warnings.into_iter().filter_map(warning_message).collect();
        Self {
            seldepth,
            nodes,
            nps,
            hashfull,
            tbhits,
            time_ms,
            pv,
            lines,
            warnings,
            book_move: is_book_move,
        }
    }
}

impl From<v1::Details> for Details {
    fn from(message: v1::Details) -> Self {
        let v1::Details {
            seldepth,
            nodes,
            nps,
            hashfull,
            tbhits,
            time_ms,
            pv,
            lines,
            warnings,
            book_move,
        } = message;
        let warnings = warnings.into_iter().filter_map(known_warning).collect();
        Self {
            seldepth,
            nodes,
            nps,
            hashfull,
            tbhits,
            time_ms,
            pv,
            lines,
            warnings,
            is_book_move: book_move,
        }
    }
}

fn warning_message(
    OutputWarning { flaw, bad_move, line }: OutputWarning,
) -> Option<v1::OutputWarning> {
    let &(_, flaw) = FLAWS.iter().find(|(own, _)| *own == flaw)?;
    Some(v1::OutputWarning { flaw: flaw.into(), bad_move, line })
}

fn known_warning(message: v1::OutputWarning) -> Option<OutputWarning> {
    let &(flaw, _) = FLAWS.iter().find(|(_, sent)| *sent == message.flaw())?;
    Some(OutputWarning { flaw, bad_move: message.bad_move, line: message.line })
}
