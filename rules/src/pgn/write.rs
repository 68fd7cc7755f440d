//! Writing a game in export format.

use std::{borrow::Cow, fmt::Write};

use super::{ADJUDICATION, BOARD, FEN, FORFEITS, VARIANT};
use crate::{Forfeit, Game, Kind, Move, Position, Seat, Termination, Variant};

const MAX_LINE_BYTES: usize = 79;
const ORTHODOX_FEN: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
/// The Seven Tag Roster without `Result`, each with its placeholder for an unknown value.
const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];

/// The notation in which moves are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    /// `Nxf3+`, as the standard asks.
    #[default]
    San,
    /// `Ng1xf3+`.
    Lan,
    /// `g1f3`.
    Uci,
}

/// Options that depart from PGN's export format. The default has none.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Style<'a> {
    /// Places by seat that stand for the game's own, as after an organiser's ruling.
    pub places: Option<&'a [u8]>,
    /// The notation in which moves are written.
    pub notation: Notation,
    /// Each move stays on one line with its comment, however long, and no move number is repeated.
    pub whole_comments: bool,
    /// Leaves out `PlyCount`.
    pub terse: bool,
}

/// Appends a game in PGN, followed by a blank line.
///
/// The Seven Tag Roster comes first, then the other `tags` in their order, then `PlyCount` and
/// the [tags that replay the game](super). Those and `Result` are never taken from `tags`.
///
/// `comment` receives each move's index and an empty string, to which it may append that move's
/// comment. For a game with no moves it is called once, with 0.
pub fn write(
    out: &mut String,
    game: &Game,
    tags: &[(&str, &str)],
    comment: impl FnMut(usize, &mut String),
) {
    write_as(Style::default(), out, game, tags, comment);
}

/// As [`write()`], in another style.
pub fn write_as(
    style: Style,
    out: &mut String,
    game: &Game,
    tags: &[(&str, &str)],
    mut comment: impl FnMut(usize, &mut String),
) {
    let places = style.places.or(game.outcome().map(|outcome| &outcome.places[..]));
    let (result, derived) = (result(game, places), derived_tags(game, places, style));
    for (name, unknown) in ROSTER {
        write_tag(out, name, tags.iter().find(|tag| tag.0 == name).map_or(unknown, |tag| tag.1));
    }
    write_tag(out, "Result", result);
    for &(name, value) in tags {
        let in_roster = name == "Result" || ROSTER.iter().any(|tag| tag.0 == name);
        if !in_roster && !name.is_empty() && derived.iter().all(|tag| tag.0 != name) {
            write_tag(out, name, value);
        }
    }
    for (name, value) in &derived {
        if let Some(value) = value {
            write_tag(out, name, value);
        }
    }
    out.push('\n');

    let mut lines = LineWriter { line_start: out.len(), out };
    write_moves(&mut lines, game, style, &mut comment);
    lines.word(&[result]);
    out.push_str("\n\n");
}

fn result(game: &Game, places: Option<&[u8]>) -> &'static str {
    let Some(places) = places else { return "*" };
    if places.iter().all(|&place| place == 1) {
        "1/2-1/2"
    } else if game.start().configuration().teams().len() > 2 {
        "*"
    } else if places[0] == 1 {
        "1-0"
    } else {
        "0-1"
    }
}

/// Returns the tags that are derived from the game, with `None` for those that it does not need.
fn derived_tags(
    game: &Game,
    places: Option<&[u8]>,
    style: Style,
) -> [(&'static str, Option<String>); 8] {
    let configuration = game.start().configuration();
    let variant = configuration.variant();
    let has_board = match variant {
        Variant::Fairy => configuration.needs_board_file(),
        _ => variant == Variant::OtherChess,
    };
    let is_usual = |fen: &String| match variant {
        Variant::Fairy => !has_board && *fen == configuration.start().fen(),
        _ => fen == ORTHODOX_FEN,
    };
    let fen = Some(game.start().fen()).filter(|fen| !is_usual(fen) || configuration.is_chess960());
    let forfeit = |Forfeit { seat, ply, reason }: &Forfeit| format!("{seat} {ply} {reason}");
    let forfeits = game.forfeits().iter().map(forfeit).collect::<Vec<_>>().join(", ");
    let places = places
        .filter(|_| configuration.seats() > 2)
        .map(|places| places.iter().map(u8::to_string).collect::<Vec<_>>().join(" "));
    [
        ("PlyCount", (!style.terse).then(|| game.moves().len().to_string())),
        (VARIANT, (variant != Variant::Chess).then(|| configuration.rules_name().to_owned())),
        (BOARD, has_board.then(|| configuration.to_json())),
        ("SetUp", fen.is_some().then(|| "1".to_owned())),
        (FEN, fen),
        (FORFEITS, Some(forfeits).filter(|list| !list.is_empty())),
        (ADJUDICATION, adjudication(game)),
        ("Places", places),
    ]
}

fn adjudication(game: &Game) -> Option<String> {
    let outcome = game.outcome().filter(|o| o.termination == Termination::Adjudication)?;
    let remaining = game.position().state().remaining;
    let is_first = |seat: &Seat| outcome.places[seat.index()] == 1;
    match remaining.filter(is_first).min() {
        Some(winner) if remaining.filter(is_first).count() < remaining.size() => {
            Some(winner.to_string())
        }
        _ => Some("draw".to_owned()),
    }
}

fn write_tag(out: &mut String, name: &str, value: &str) {
    out.push('[');
    out.extend(name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }));
    out.push_str(" \"");
    for c in value.chars() {
        if matches!(c, '"' | '\\') {
            out.push('\\');
        }
        // PGN has no escape for a line break or a tab.
        out.push(if c.is_control() { ' ' } else { c });
    }
    out.push_str("\"]\n");
}

fn write_moves(
    lines: &mut LineWriter,
    game: &Game,
    style: Style,
    comment: &mut dyn FnMut(usize, &mut String),
) {
    let mut position = game.start().clone();
    let first_seat = position.configuration().turn_order()[0];
    let mut forfeits = game.forfeits().iter().peekable();
    let (mut text, mut remark) = (String::new(), String::new());
    // The move number written last, or `None` if a comment has followed it.
    let mut numbered = None;
    for (ply, &mv) in game.moves().iter().enumerate() {
        while let Some(forfeit) = forfeits.next_if(|forfeit| forfeit.ply == ply) {
            position.withdraw(forfeit.seat);
        }
        let round = position.move_number();
        if numbered.replace(round) != Some(round) {
            // Writing to a string cannot fail.
            let _ =
                write!(text, "{round}{} ", if position.turn() == first_seat { "." } else { "..." });
        }
        make_and_write(&mut position, mv, style.notation, &mut text);
        comment(ply, &mut remark);
        if style.whole_comments && !remark.is_empty() {
            lines.word(&[&text, " {", &sanitize(&remark), "}"]);
        } else {
            lines.word(&[&text]);
            if lines.comment(&remark) {
                numbered = None;
            }
        }
        text.clear();
        remark.clear();
    }
    if game.moves().is_empty() {
        comment(0, &mut text);
        lines.comment(&text);
    }
}

fn make_and_write(position: &mut Position, mv: Move, notation: Notation, text: &mut String) {
    let (start, mover) = (text.len(), position.piece_at(mv.from()));
    position.make_with_san(mv, text);
    if notation == Notation::Uci {
        text.replace_range(start.., &mv.to_string());
    } else if notation == Notation::Lan && mv.dropped().is_none() {
        let target = mv.to().to_string();
        // Castling names no square, and keeps its spelling.
        let Some(head) = text[start..].rfind(&target) else { return };
        let piece =
            mover.filter(|piece| piece.kind != Kind::Pawn).map(|piece| piece.kind.to_string());
        let capture = if text[start..start + head].ends_with('x') { "x" } else { "" };
        let origin = format!("{}{}{capture}", String::from_iter(piece), mv.from());
        text.replace_range(start..start + head, &origin);
    }
}

/// Replaces the braces and control characters that would end a comment or its line.
fn sanitize(text: &str) -> Cow<'_, str> {
    if !text.bytes().any(|byte| matches!(byte, b'{' | b'}') || byte.is_ascii_control()) {
        return text.into();
    }
    text.replace('{', "(").replace('}', ")").replace(char::is_control, " ").into()
}

/// Appends words, wrapping lines at [`MAX_LINE_BYTES`].
struct LineWriter<'a> {
    out: &'a mut String,
    line_start: usize,
}

impl LineWriter<'_> {
    /// Appends one word, which is the concatenation of `parts`.
    fn word(&mut self, parts: &[&str]) {
        let used = self.out.len() - self.line_start;
        let length: usize = parts.iter().map(|part| part.len()).sum();
        // Simple readers take a line that starts with `%` for an escape, and with `[` for a tag.
        let may_lead =
            !parts.iter().find(|p| !p.is_empty()).is_some_and(|p| p.starts_with(['%', '[']));
        if used + 1 + length > MAX_LINE_BYTES && used > 0 && may_lead {
            self.out.push('\n');
            self.line_start = self.out.len();
        } else if used > 0 {
            self.out.push(' ');
        }
        parts.iter().for_each(|part| self.out.push_str(part));
    }

    /// Appends a comment unless it is blank. Returns true if it appended one.
    fn comment(&mut self, text: &str) -> bool {
        let text = sanitize(text);
        let words = text.split(|c: char| c == ' ' || c.is_control());
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        let mut opening = "{";
        while let Some(word) = words.next() {
            self.word(&[opening, word, if words.peek().is_none() { "}" } else { "" }]);
            opening = "";
        }
        opening.is_empty()
    }
}
