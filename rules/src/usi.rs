//! Moves and positions as USI writes them. Files are numbered from the right, and ranks are lettered
//! from the top. The first player, who is White in Rookery, is called Black.

use crate::{Configuration, Move, Square};

/// Writes `g3g4` as `3g3f`, and `P@e5` as `P*5e`, on a board of 9×9.
pub fn write_move(played: Move, board: &Configuration) -> String {
    let square = |at: Square| {
        let rank = char::from(b'a' + (board.height() - 1 - at.rank()) as u8);
        format!("{}{rank}", board.width() - at.file())
    };
    let from = played.dropped().map_or_else(|| square(played.from()), |kind| format!("{kind}*"));
    format!("{from}{}{}", square(played.to()), if played.is_promotion() { "+" } else { "" })
}

/// Rewrites a move of USI in the notation of UCI.
pub fn read_move(text: &str, board: &Configuration) -> Option<String> {
    fn square<'a>(text: &'a str, board: &Configuration) -> Option<(Square, &'a str)> {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        let row = rest.bytes().next().filter(u8::is_ascii_lowercase)? - b'a';
        let file = board.width().checked_sub(number.parse().ok()?)?;
        Some((Square::new(file, board.height().checked_sub(1 + usize::from(row))?)?, &rest[1..]))
    }
    let (from, rest) = match text.split_once('*') {
        Some((kind, rest)) => (format!("{kind}@"), rest),
        None => square(text, board).map(|(from, rest)| (from.to_string(), rest))?,
    };
    square(rest, board).map(|(to, promotion)| format!("{from}{to}{promotion}"))
}

/// Rewrites the fields of a FEN as an SFEN.
pub fn write_sfen(fields: &[&str]) -> Option<String> {
    let [pieces, turn, .., number] = *fields else { return None };
    let (placement, pockets) = pieces.trim_end_matches(']').split_once('[').unwrap_or((pieces, ""));
    let mut pockets = Vec::from_iter(pockets.chars());
    pockets
        .sort_by_key(|letter| (letter.is_lowercase(), "RBGSNLP".find(letter.to_ascii_uppercase())));
    let count = |run: &[char]| {
        if run.len() > 1 { format!("{}{}", run.len(), run[0]) } else { run[0].into() }
    };
    let hands = String::from_iter(pockets.chunk_by(|a, b| a == b).map(count));
    let ply = (2 * number.parse::<u64>().ok()?).saturating_sub((turn == "w").into());
    let (turn, hands) =
        (if turn == "w" { "b" } else { "w" }, if hands.is_empty() { "-" } else { &hands });
    Some(format!("{placement} {turn} {hands} {ply}"))
}

/// Rewrites an SFEN as a FEN. Returns `None` for any other text: a FEN has its pockets in brackets,
/// or more fields.
pub(crate) fn read_sfen(text: &str) -> Option<String> {
    let mut words = text.split_whitespace().skip_while(|&word| word == "sfen");
    let (placement, turn, mut hands) = (words.next()?, words.next()?, words.next()?);
    let ply = words.next().map_or(Some(1), |word| word.parse::<u32>().ok())?;
    if placement.contains('[') || words.next().is_some() {
        return None;
    }
    let mut pockets = String::new();
    while !matches!(hands, "" | "-") {
        let (count, rest) = hands.split_at(hands.find(|c: char| !c.is_ascii_digit())?);
        let letter;
        (letter, hands) = rest.split_at_checked(1)?;
        pockets +=
            &letter.repeat(if count.is_empty() { 1 } else { count.parse::<u8>().ok()?.into() });
    }
    let turn = match turn {
        "b" => "w",
        "w" => "b",
        _ => return None,
    };
    Some(format!("{placement}[{pockets}] {turn} - - 0 {}", ply.div_ceil(2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_are_those_of_the_specification() {
        let shogi = Configuration::builtin("shogi").unwrap();
        for (uci, usi) in [("c3c4", "7g7f"), ("b2h8+", "8h2b+"), ("G@e8", "G*5b")] {
            assert_eq!(write_move(uci.parse().unwrap(), &shogi), usi);
            assert_eq!(read_move(usi, &shogi).unwrap(), uci);
        }
        assert_eq!(
            ["resign", "7z7f", "77", "é*"].map(|text| read_move(text, &shogi)),
            [const { None }; 4]
        );
    }

    #[test]
    fn an_sfen_counts_the_hands_and_the_plies() {
        let fields = ["4k4/9/9/9/9/9/9/9/4K4[SRPPbp]", "b", "-", "-", "0", "3"];
        let sfen = write_sfen(&fields).unwrap();
        assert_eq!(sfen, "4k4/9/9/9/9/9/9/9/4K4 w RS2Pbp 6");
        assert_eq!(read_sfen(&sfen).unwrap(), "4k4/9/9/9/9/9/9/9/4K4[RSPPbp] b - - 0 3");
        assert_eq!(read_sfen(&fields.join(" ")), None);
    }
}
