//! Drawing a piece so that its look tells how it moves.

use super::glyphs::{self, BASE};
use super::{INK, PAPER};
use crate::ruleset::pieces::ORTHODOX_MOVES;
use crate::{Configuration, Kind, Piece, Seat};

const PROMOTED_INK: [&str; 2] = ["#b3261e", "#ff9c94"];

impl Piece {
    /// Draws a piece of chess as a 48×48 SVG group, with its seat's number if `numbered`.
    pub fn svg(self, numbered: bool) -> String {
        group(self.seat, &shape(self.kind), numbered)
    }
}

impl Configuration {
    /// Draws one of this game's pieces as a 48×48 SVG group.
    ///
    /// A piece that moves as two pieces of chess is drawn as both. Shogi's pieces are tiles with their
    /// letters, in red once promoted. Any other piece that chess lacks is a disc with its letter.
    pub fn piece_svg(&self, piece: Piece) -> String {
        let (kind, is_royal) = (piece.kind, self.royal_kind() == Some(piece.kind));
        let moves_as = |text: &str| {
            self.definition().rules.pieces.0.get(&kind).is_some_and(|it| it.moves.is(text))
        };
        let moves_of = |kind: Kind| ORTHODOX_MOVES[kind as usize];
        let officers = [Kind::Bishop, Kind::Rook, Kind::Queen, Kind::King];
        let drawing = if self.has_promoted_kinds() {
            lettered(piece, glyphs::TILE, 35)
        } else if is_royal && moves_as("N") {
            compound(Kind::King, Kind::Knight)
        } else if is_royal {
            shape(Kind::King)
        } else if let Some(&other) =
            officers.iter().find(|&&it| moves_as(&format!("{}N", moves_of(it))))
        {
            compound(other, Kind::Knight)
        } else if Kind::ORTHODOX.contains(&kind) {
            shape(kind)
        } else {
            lettered(piece, &format!("{}{BASE}", glyphs::DISC), 30)
        };
        group(piece.seat, &drawing, self.seats() > 2)
    }
}

fn group(seat: Seat, drawing: &str, numbered: bool) -> String {
    let [red, green, blue] = seat.colour();
    let badge = if numbered { badge(seat) } else { String::new() };
    format!(
        r##"<g fill="#{red:02x}{green:02x}{blue:02x}" stroke="{INK}" stroke-width="1.5">{drawing}{badge}</g>"##
    )
}

fn shape(kind: Kind) -> String {
    format!(r#"<path d="{}{BASE}"/>"#, glyphs::piece(kind))
}

/// Draws two narrow pieces on one pedestal.
fn compound(back: Kind, front: Kind) -> String {
    let [back, front] = [back, front].map(glyphs::piece);
    format!(
        r#"<path transform="matrix(.75 0 0 1 13 0)" d="{back}"/><path transform="matrix(.75 0 0 .8 -1 7.4)" d="{front}"/><path d="M8 42v-3q0-2 2-2h28q2 0 2 2v3z"/>"#
    )
}

/// Draws an outline with the piece's letter, whose baseline is at `y`.
fn lettered(Piece { seat, kind }: Piece, outline: &str, y: usize) -> String {
    let [red, green, blue] = seat.colour().map(u32::from);
    let is_dark = 3 * red + 6 * green + blue <= 1300;
    let ink = if kind.is_promoted() { PROMOTED_INK } else { [INK, PAPER] }[usize::from(is_dark)];
    format!(
        r#"<path d="{outline}"/><text x="24" y="{y}" font-family="sans-serif" font-size="19" font-weight="bold" text-anchor="middle" fill="{ink}" stroke="none">{kind}</text>"#
    )
}

/// Draws a seat's number in the corner of its piece's square.
fn badge(seat: Seat) -> String {
    let number = seat.number();
    let digits = if number < 10 { vec![(36, number)] } else { vec![(32, 1), (38, number - 10)] };
    let mut svg = format!(r#"<circle cx="38" cy="38" r="9" fill="{PAPER}" stroke-width="1"/>"#);
    for (x, digit) in digits {
        let path = glyphs::DIGITS[digit];
        svg += &format!(r#"<path transform="translate({x} 34)" d="{path}" fill="none"/>"#);
    }
    svg
}
