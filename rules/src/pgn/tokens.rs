//! The words of movetext: moves, numbers, marks and results.

/// The result of a game between two teams, as PGN writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultTag {
    /// `1-0`.
    WhiteWins,
    /// `0-1`.
    BlackWins,
    /// `1/2-1/2`.
    Draw,
    /// `*`.
    Unfinished,
}

impl ResultTag {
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

/// Parses a word of movetext as a result.
pub(super) fn result(word: &[u8]) -> Option<ResultTag> {
    let may_be = matches!(word, [b'0' | b'1' | 0xc2, ..]) && word.len() <= "1/2—1/2".len();
    may_be.then(|| ResultTag::of_tag(str::from_utf8(word).ok()?)).flatten()
}

/// Returns the moves in a span of movetext, without numbers, annotations or stray words.
pub(super) fn moves(text: &str) -> impl Iterator<Item = &str> {
    let is_between = |c: char| c.is_whitespace() || c.is_control() || ".…,$\u{feff}".contains(c);
    let words = text.split("e.p.").flat_map(move |text| text.split(is_between));
    words.flat_map(split_after_marks).map(without_number).filter(|word| is_meant_as_a_move(word))
}

/// Splits moves that are glued together, as in `e4!e5` and `Nf3+-Nc6`. `--` stays whole.
fn split_after_marks(word: &str) -> impl Iterator<Item = &str> {
    word.split(['!', '?', '+', '#'])
        .map(move |part| if word == "--" { part } else { part.trim_start_matches(['-', '/', '=']) })
}

/// Returns whether the first word is a move with no number before it.
pub(super) fn starts_with_a_move(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.split_whitespace().next().is_some_and(is_meant_as_a_move)
}

/// Returns whether text with no tags is prose, such as `Sicilian B20`, and not a game.
pub(super) fn is_title(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with(char::is_alphabetic) && !starts_with_a_move(text) && !text.contains("1.")
}

/// Strips a move number that is glued on, as in `12Nf3`. Castling may start with a zero.
fn without_number(word: &str) -> &str {
    if word.starts_with('0') { word } else { word.trim_start_matches(|c: char| c.is_ascii_digit()) }
}

/// Accepts mistyped moves too: skipping one as an annotation would garble the moves after it.
fn is_meant_as_a_move(word: &str) -> bool {
    let has_a_square = || {
        word.as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_alphabetic() && pair[1].is_ascii_digit())
    };
    let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
    let consists_of =
        |letters: &str| bare.chars().nth(1).is_some() && bare.chars().all(|c| letters.contains(c));
    // Moves such as `ed` or `Nxf`. A move names at most two files, so `bad` is only a word.
    let files = || bare.matches(|c| matches!(c, 'a'..='h')).count();
    let lacks_a_rank = || consists_of("abcdefghxKQRBN=") && matches!(files(), 1 | 2);
    has_a_square() || consists_of("Oo0-–—‑") || lacks_a_rank() || word == "--"
}

/// Counts line ends. LF, CRLF and CR are one each.
pub(super) fn line_ends(text: &[u8]) -> usize {
    let lone_returns =
        memchr::memchr_iter(b'\r', text).filter(|at| text.get(at + 1) != Some(&b'\n'));
    memchr::memchr_iter(b'\n', text).count() + lone_returns.count()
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
            assert_eq!(ResultTag::of_tag(draw), Some(ResultTag::Draw), "{draw}");
        }
        assert_eq!(
            ["1–0", "0:1", "0-0", "2-0"].map(ResultTag::of_tag),
            [Some(ResultTag::WhiteWins), Some(ResultTag::BlackWins), None, None]
        );
    }
}
