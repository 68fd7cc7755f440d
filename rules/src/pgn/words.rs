//! The words of movetext: moves, numbers, marks and results.

/// The result of a game between two teams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameResult {
    /// `1-0`.
    WhiteWins,
    /// `0-1`.
    BlackWins,
    /// `1/2-1/2`.
    Draw,
    /// `*`.
    Unfinished,
}

impl GameResult {
    /// Reads the value of a `Result` tag, which may have spaces, any dash, or a colon.
    pub(super) fn of_tag(value: &str) -> Option<Self> {
        match value {
            "1-0" => return Some(Self::WhiteWins),
            "0-1" => return Some(Self::BlackWins),
            "1/2-1/2" => return Some(Self::Draw),
            _ => {}
        }
        let plain = value.replace(char::is_whitespace, "").replace(['–', '—', '−', '‑', ':'], "-");
        match plain.replace("1/2", "½").replace("0.5", "½").replace("0,5", "½").as_str() {
            "1-0" => Some(Self::WhiteWins),
            "0-1" => Some(Self::BlackWins),
            "½-½" | "½" => Some(Self::Draw),
            "*" | "?" | "" => Some(Self::Unfinished),
            _ => None,
        }
    }
}

/// The result that a word of movetext is, if it is one.
pub(super) fn result(word: &[u8]) -> Option<GameResult> {
    let may_be = matches!(word, [b'0' | b'1' | 0xc2, ..]) && word.len() <= "1/2—1/2".len();
    may_be.then(|| GameResult::of_tag(str::from_utf8(word).ok()?)).flatten()
}

/// The moves in a span of movetext, without their numbers. Annotations and stray words are left out.
pub(super) fn moves(text: &str) -> impl Iterator<Item = &str> {
    let is_between = |c: char| c.is_whitespace() || c.is_control() || ".…,$\u{feff}".contains(c);
    let words = text.split("e.p.").flat_map(move |text| text.split(is_between));
    words.flat_map(split_after_marks).map(without_number).filter(|word| is_meant_as_a_move(word))
}

/// For `e4!e5` and `Nf3+-Nc6`. The null move `--` stays whole.
fn split_after_marks(word: &str) -> impl Iterator<Item = &str> {
    word.split(['!', '?', '+', '#'])
        .map(move |part| if word == "--" { part } else { part.trim_start_matches(['-', '/', '=']) })
}

/// Whether the first word is a move with no number before it.
pub(super) fn starts_with_a_move(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.split_whitespace().next().is_some_and(is_meant_as_a_move)
}

/// Whether text with no tags is prose, such as `Sicilian B20`, and not a game.
pub(super) fn is_title(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(char::is_alphabetic) && !starts_with_a_move(text) && !text.contains("1.")
}

/// For `12Nf3`. Castling may start with a zero.
fn without_number(word: &str) -> &str {
    if word.starts_with('0') { word } else { word.trim_start_matches(|c: char| c.is_ascii_digit()) }
}

/// A mistyped move must not pass for an annotation, or the moves after it would be misread.
fn is_meant_as_a_move(word: &str) -> bool {
    let has_a_square = || {
        word.as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit())
    };
    let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
    let consists_of =
        |letters: &str| bare.chars().nth(1).is_some() && bare.chars().all(|c| letters.contains(c));
    // Such as `ed` or `Nxf`. A move names at most two files, so `bad` is a word.
    let files = || bare.matches(|c| matches!(c, 'a'..='h')).count();
    let lacks_a_rank = || consists_of("abcdefghxKQRBN=") && matches!(files(), 1 | 2);
    has_a_square() || consists_of("Oo0-–—‑") || lacks_a_rank() || word == "--"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_marks_and_stray_words_are_not_moves() {
        let text = "1.e4!? $1 1…e5 ⩲ N 2.\u{a0}Nf3$2 +- TN 0-0 e.p. ep 3 ed, ÿ -- Nf9 =";
        assert_eq!(Vec::from_iter(moves(text)), ["e4", "e5", "Nf3", "0-0", "ed", "--", "Nf9"]);
        assert_eq!(Vec::from_iter(moves("3. exd6e.p. bad cxd6")), ["exd6", "cxd6"]);
    }

    #[test]
    fn a_result_may_be_spelled_in_many_ways() {
        for draw in ["1/2-1/2", "1/2", "½-½", "½–½", "0.5-0.5", "1/2 - 1/2", "½:½"] {
            assert_eq!(GameResult::of_tag(draw), Some(GameResult::Draw), "{draw}");
        }
        assert_eq!(
            ["1–0", "0:1", "0-0", "2-0"].map(GameResult::of_tag),
            [Some(GameResult::WhiteWins), Some(GameResult::BlackWins), None, None]
        );
    }
}
