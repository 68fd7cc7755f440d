//! A position as an SVG picture.

mod glyphs;
mod pieces;

use std::fmt;

use glyphs::SIDE;

use crate::{Piece, Position, Square};

/// The border around the board, which holds the coordinates.
const MARGIN: usize = 24;
const INK: &str = "#111";
const PAPER: &str = "#fff";

impl Position {
    /// Returns a picture of the position, as an SVG document.
    ///
    /// With more than two seats each piece shows its seat's number, so the picture needs no
    /// colours. It has no `id` or style sheet, so a page can hold many.
    pub fn svg(&self) -> String {
        Picture(self).to_string()
    }
}

struct Picture<'a>(&'a Position);

impl fmt::Display for Picture<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let configuration = self.0.configuration();
        let [width, height] =
            [configuration.width(), configuration.height()].map(|side| side * SIDE + 2 * MARGIN);
        writeln!(
            f,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" stroke-linejoin="round" stroke-linecap="round">"#
        )?;
        writeln!(f, "<title>{}</title>", escape(configuration.name()))?;
        writeln!(f, r#"<rect width="{width}" height="{height}" fill="{PAPER}"/>"#)?;
        let goals = configuration.all_goal_squares();
        configuration.squares().try_for_each(|square| self.square(f, square, &goals))?;
        self.0.pieces().try_for_each(|(square, piece)| self.piece(f, square, piece))?;
        self.coordinates(f)?;
        f.write_str("</svg>")
    }
}

impl Picture<'_> {
    /// Returns the top left corner of a square.
    fn corner(&self, square: Square) -> (usize, usize) {
        let row = self.0.configuration().height() - 1 - square.rank();
        (MARGIN + square.file() * SIDE, MARGIN + row * SIDE)
    }

    fn square(&self, f: &mut fmt::Formatter<'_>, square: Square, goals: &[Square]) -> fmt::Result {
        let ((x, y), configuration) = (self.corner(square), self.0.configuration());
        let (fill, mark) = if configuration.is_wall(square) {
            ("#3c4048", Some(("#8a8f99", glyphs::BRICKS)))
        } else if configuration.is_upgrade(square) {
            ("#f7dc78", Some(("#8a6500", glyphs::UPGRADE_MARK)))
        } else if goals.contains(&square) {
            ("#a9cdea", None)
        } else if (square.file() + square.rank()).is_multiple_of(2) {
            ("#b3bfa6", None)
        } else {
            ("#ecefe2", None)
        };
        writeln!(f, r#"<rect x="{x}" y="{y}" width="{SIDE}" height="{SIDE}" fill="{fill}"/>"#)?;
        let Some((stroke, path)) = mark else { return Ok(()) };
        writeln!(f, r#"<path d="M{x} {y}{path}" fill="none" stroke="{stroke}"/>"#)
    }

    fn piece(&self, f: &mut fmt::Formatter<'_>, square: Square, piece: Piece) -> fmt::Result {
        let (x, y) = self.corner(square);
        let drawing = self.0.configuration().piece_svg(piece);
        writeln!(
            f,
            r#"<g transform="translate({x} {y})"><title>{} of seat {} on {square}</title>{drawing}</g>"#,
            escape(&self.0.configuration().piece_name(piece.kind)),
            piece.seat,
        )
    }

    fn coordinates(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<g font-family="sans-serif" font-size="13" text-anchor="middle">"#)?;
        for square in self.0.configuration().squares() {
            let (x, y) = self.corner(square);
            if square.rank() == 0 {
                let (x, y) = (x + SIDE / 2, y + SIDE + 16);
                writeln!(f, r#"<text x="{x}" y="{y}">{}</text>"#, square.file_letter())?;
            }
            if square.file() == 0 {
                let (x, y) = (MARGIN / 2, y + SIDE / 2 + 5);
                writeln!(f, r#"<text x="{x}" y="{y}">{}</text>"#, square.rank() + 1)?;
            }
        }
        f.write_str("</g>\n")
    }
}

/// Escapes text for an XML element. Board names have no control characters to remove.
fn escape(text: &str) -> String {
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
