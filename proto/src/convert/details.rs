//! The details of a search, to and from their messages.

use rookery_tournament::{OutputWarning, SearchDetails};

use crate::v1;

impl From<&SearchDetails> for v1::Details {
    fn from(details: &SearchDetails) -> Self {
        let warning = |OutputWarning { flaw, bad_move, line }| v1::OutputWarning {
            flaw: v1::OutputFlaw::from(flaw).into(),
            bad_move,
            line,
        };
        Self {
            seldepth: details.seldepth,
            nodes: details.nodes,
            nps: details.nps,
            hashfull: details.hashfull,
            tbhits: details.tbhits,
            time_ms: details.time_ms,
            pv: details.pv.clone(),
            lines: details.lines.clone(),
            warnings: details.warnings.iter().cloned().map(warning).collect(),
            book_move: details.is_book_move,
        }
    }
}

impl From<v1::Details> for SearchDetails {
    fn from(message: v1::Details) -> Self {
        let known = |it: v1::OutputWarning| {
            Some(OutputWarning { flaw: it.flaw().known()?, bad_move: it.bad_move, line: it.line })
        };
        Self {
            seldepth: message.seldepth,
            nodes: message.nodes,
            nps: message.nps,
            hashfull: message.hashfull,
            tbhits: message.tbhits,
            time_ms: message.time_ms,
            pv: message.pv,
            lines: message.lines,
            warnings: message.warnings.into_iter().filter_map(known).collect(),
            is_book_move: message.book_move,
        }
    }
}
