//! The `info` lines of a search.

use rookery_tournament::{Score, SearchDetails};

use crate::protocol::{SearchInfo, join_words};
use crate::text::parse;

/// The words that begin a field, and so end a `pv`.
const FIELDS: &str = "depth seldepth time nodes pv multipv score currmove currmovenumber hashfull \
                      nps tbhits sbhits cpuload string refutation currline wdl";

/// Merges the words after `info` into what earlier lines said.
pub(super) fn merge<'a>(info: &mut SearchInfo, line: impl Iterator<Item = &'a [u8]> + Clone) {
    let (mut depth, mut score, mut bound) = (None, None, false);
    let mut words = line.clone();
    while let Some(word) = words.next() {
        match word {
            b"depth" => depth = parse(words.next()),
            b"cp" => score = parse(words.next()).map(Score::Centipawns),
            b"mate" => score = parse(words.next()).map(Score::Mate),
            b"lowerbound" | b"upperbound" => bound = true,
            b"multipv" if parse::<u32>(words.next()).is_some_and(|rank| rank > 1) => return,
            b"string" => break,
            _ => {}
        }
    }
    info.begun_depth = depth.or(info.begun_depth);
    if info.score.is_none() || score.is_some() && !bound {
        info.depth = info.begun_depth;
    }
    if !bound {
        info.score = score.or(info.score);
        if let Some(details) = &mut info.details {
            merge_details(details, line);
        }
    }
}

/// Returns the node count among the words after `info`.
pub(super) fn nodes<'a>(line: impl Iterator<Item = &'a [u8]>) -> Option<u64> {
    parse(line.take_while(|word| word != b"string").skip_while(|word| word != b"nodes").nth(1))
}

fn merge_details<'a>(details: &mut SearchDetails, line: impl Iterator<Item = &'a [u8]> + Clone) {
    let mut words = line;
    let is_move = |word: &&[u8]| {
        word.iter().any(u8::is_ascii_digit)
            || !FIELDS.split(' ').any(|field| field.as_bytes() == *word)
    };
    while let Some(word) = words.next() {
        let counter = match word {
            b"seldepth" => &mut details.seldepth,
            b"nodes" => &mut details.nodes,
            b"nps" => &mut details.nps,
            b"hashfull" => &mut details.hashfull,
            b"tbhits" => &mut details.tbhits,
            b"time" => &mut details.time_ms,
            b"pv" => {
                join_words(&mut details.pv, words.clone().take_while(is_move));
                continue;
            }
            b"string" => return,
            _ => continue,
        };
        *counter = parse(words.next()).or(*counter);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::words;

    fn after(lines: &[&str]) -> (Option<u32>, Option<Score>) {
        let mut search_info = SearchInfo::default();
        lines.iter().for_each(|line| merge(&mut search_info, words(line.as_bytes())));
        (search_info.depth, search_info.score)
    }

    #[test]
    fn secondary_pvs_strings_and_malformed_fields_change_nothing() {
        for line in [
            "depth 9 multipv 2 score cp -50",
            "string depth 9 score cp 1",
            "depth x score cp 1e99",
            "score cp",
        ] {
            assert_eq!(
                after(&["depth 3 multipv 1 score mate -2", line]),
                (Some(3), Some(Score::Mate(-2))),
                "{line}"
            );
        }
    }

    #[test]
    fn the_depth_is_the_one_that_gave_the_score() {
        let nine = Some(Score::Centipawns(9));
        for later in ["depth 7 score cp 30 upperbound", "depth 7 currmove e2e4"] {
            assert_eq!(after(&["depth 6 score cp 9", later]), (Some(6), nine));
            assert_eq!(after(&["depth 6 score cp 1", later, "score cp 9"]), (Some(7), nine));
            assert_eq!(after(&[later]), (Some(7), None));
        }
    }

    #[test]
    fn fields_may_come_in_any_order() {
        assert_eq!(
            after(&["pv e2e4 e7e5 score cp +9 seldepth 7 depth 4"]),
            (Some(4), Some(Score::Centipawns(9)))
        );
        assert_eq!(after(&["score upperbound cp 9"]), (None, None));
    }
}
