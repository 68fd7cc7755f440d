//! Thinking output: `DEPTH SCORE TIME NODES [SELDEPTH [SPEED]] [TBHITS] PV`.

use rookery_tournament::Score;

use crate::protocol::{SearchInfo, join_words};
use crate::text::{parse, words};

/// A score beyond this counts the moves to mate.
const MATE: i32 = 100_000;

/// Merges a line into what earlier ones said, if it is thinking output.
pub(super) fn merge(search_info: &mut SearchInfo, line: &[u8]) -> Option<()> {
    let mut fields = words(line);
    let ply = fields.next()?;
    // A mark after the depth says that the time is in seconds.
    let marked = ply.split_last().filter(|(mark, _)| !mark.is_ascii_digit());
    let depth = parse(Some(marked.map_or(ply, |(_, digits)| digits)))?;
    let score: i32 = parse(fields.next())?;
    let (time, nodes): (u64, u64) = (parse(fields.next())?, parse(fields.next())?);

    let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b" \t+-".contains(byte);
    let numbers = &line[..line.iter().take_while(is_numeric).count()];
    let extras =
        numbers.iter().rposition(|&byte| byte == b'\t').map_or(&[][..], |tab| &line[..tab]);
    let extras = words(extras).skip(4);
    let count = extras.clone().count();
    let pv = fields.skip(count);
    // A line in brackets comes from a book, not from a search.
    if pv.clone().next().is_some_and(|word| word.starts_with(b"(")) {
        return None;
    }
    let is_bound = matches!(line.trim_ascii_end().last(), Some(b'?' | b'!'));
    if !is_bound || search_info.score.is_none() {
        search_info.depth = Some(depth);
    }
    if is_bound {
        return None;
    }
    search_info.score = Some(match score {
        MATE.. => Score::Mate((score - MATE).max(1)),
        _ if score <= -MATE => Score::Mate(score + MATE),
        _ => Score::Centipawns(score),
    });

    let details = search_info.details.as_mut()?;
    details.time_ms = Some(time.saturating_mul(if marked.is_some() { 1_000 } else { 10 }));
    details.nodes = Some(nodes);
    details.tbhits = parse(extras.clone().last());
    let mut others = extras.take(count.saturating_sub(1));
    (details.seldepth, details.nps) = (parse(others.next()), parse(others.next()));
    join_words(&mut details.pv, pv);
    Some(())
}

#[cfg(test)]
mod tests {
    use rookery_tournament::SearchDetails;

    use super::*;

    fn after(line: &str) -> SearchInfo {
        let mut search_info = SearchInfo { details: Some(Box::default()), ..SearchInfo::default() };
        merge(&mut search_info, line.as_bytes());
        search_info
    }

    #[test]
    fn scores_are_centipawns_or_mates_but_never_bounds_or_book_lines() {
        for (line, depth, score) in [
            (" 9 +156 1084 48000 Nf3 Nc6", Some(9), Some(Score::Centipawns(156))),
            ("4& -15 0 366 d1e2", Some(4), Some(Score::Centipawns(-15))),
            ("2 100002 5 526 f6g6", Some(2), Some(Score::Mate(2))),
            ("2\t-100003\t5\t526", Some(2), Some(Score::Mate(-3))),
            ("7 900 5 526 Qh5!\r", Some(7), None),
            ("0 0 0 0 (e4 64%, d4 24%)", None, None),
            ("1. e2e4", None, None),
        ] {
            let search_info = after(line);
            assert_eq!((search_info.depth, search_info.score), (depth, score), "{line}");
        }
    }

    #[test]
    fn numbers_before_a_tab_are_counters_and_those_after_it_are_the_line() {
        let pv = "1. e4 e5".to_owned();
        let plain =
            SearchDetails { time_ms: Some(120), nodes: Some(500), pv, ..SearchDetails::default() };
        assert_eq!(*after("3 52 12 500 1. e4 e5").details.unwrap(), plain);
        assert_eq!(
            *after("3 52 12 500 7 4000 2\t 1. e4 e5").details.unwrap(),
            SearchDetails { seldepth: Some(7), nps: Some(4_000), tbhits: Some(2), ..plain }
        );
    }
}
