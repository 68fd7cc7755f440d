//! Piece-square tables of learned values, as text, JSON and SVG.

use std::fmt::Write;

use clap::builder::styling::{Ansi256Color, Style};
use rookery_engines::Values;
use rookery_rules::{Configuration, Kind, Piece, Square};
use rookery_web::wording::seat_name;
use serde_json::{Value, json};

/// Terminal colours for a square's value, from far below the piece's mean to far above.
const SHADES: [u8; 7] = [69, 111, 189, 255, 223, 215, 209];
/// The SVG colours for the lowest and highest values.
const COLD: [i32; 3] = [64, 120, 220];
const HOT: [i32; 3] = [235, 110, 40];
const CELL: usize = 30;
const TITLE: usize = 40;
const MAPS_IN_A_ROW: usize = 3;

/// A piece-square table for each kind of piece, for the player who moves first.
pub struct ValueMaps {
    maps: Vec<ValueMap>,
    seat_name: String,
}

struct ValueMap {
    piece: Piece,
    name: String,
    /// The piece's mean value over all squares, in centipawns. A king has none.
    mean: Option<i32>,
    /// What each square adds to the mean, from the highest rank down. Walls are `None`.
    ranks: Vec<Vec<Option<i32>>>,
}

impl ValueMap {
    /// Scales a square's value to −1..1, relative to the table's largest magnitude.
    fn heat(&self, worth: i32) -> f64 {
        let most = self.ranks.iter().flatten().flatten().map(|worth| worth.abs()).max();
        f64::from(worth) / f64::from(most.unwrap_or(0).max(1))
    }

    fn title(&self) -> String {
        let mean = self.mean.map(|mean| format!(" {mean}"));
        format!("{}{}", self.name, mean.unwrap_or_default())
    }
}

impl ValueMaps {
    pub fn new(values: &Values, board: &Configuration) -> Self {
        let worth = values.worths(board);
        let map = |kind| {
            let piece = Piece { seat: board.turn_order()[0], kind };
            let cell = |file, rank| {
                Square::new(file, rank).filter(|&at| !board.is_wall(at)).map(|at| worth(piece, at))
            };
            let rank = |rank| (0..board.width()).map(|file| cell(file, rank)).collect();
            let mut ranks: Vec<Vec<_>> = (0..board.height()).rev().map(rank).collect();
            let floor = || ranks.iter().flatten().flatten();
            let mean = floor().sum::<i32>() / floor().count() as i32;
            ranks.iter_mut().flatten().flatten().for_each(|worth| *worth -= mean);
            ValueMap {
                piece,
                name: board.piece_name(kind),
                mean: (kind != Kind::King).then_some(mean),
                ranks,
            }
        };
        let seat_name = seat_name(board.turn_order()[0].number(), board.seats());
        Self { maps: board.kinds().map(map).collect(), seat_name }
    }

    /// Returns each piece's mean worth, on one line.
    pub fn summary(&self) -> String {
        let traded = self.maps.iter().filter(|map| map.mean.is_some());
        traded.map(ValueMap::title).collect::<Vec<_>>().join(", ")
    }

    pub fn json(&self) -> Value {
        let one = |map: &ValueMap| json!({"kind": map.piece.kind.name(), "value": map.mean, "squares": map.ranks});
        self.maps.iter().map(one).collect()
    }

    pub fn text(&self, coloured: bool) -> String {
        let seat = &self.seat_name;
        let mut text =
            format!("{seat}'s pieces, and what each square adds, in hundredths of a pawn:\n");
        for map in &self.maps {
            // Writing to a string cannot fail.
            let _ = writeln!(text, "\n{}", map.title());
            for (rank, cells) in (1..=map.ranks.len()).rev().zip(&map.ranks) {
                let _ = write!(text, "{rank:>2} ");
                for cell in cells {
                    let shade = |worth| SHADES[(3.5 + 3.49 * map.heat(worth)) as usize];
                    let paint = |worth| Ansi256Color(16).on(Ansi256Color(shade(worth)));
                    let style = cell.filter(|_| coloured).map_or(Style::new(), paint);
                    let word = cell.map_or("#".to_owned(), |worth| worth.to_string());
                    let _ = write!(text, "{style} {word:>3}{style:#}");
                }
                text.push('\n');
            }
            let files = ('a'..='z').take(map.ranks[0].len()).map(|file| format!("{file:>4}"));
            let _ = writeln!(text, "   {}", files.collect::<String>());
        }
        text
    }

    pub fn svg(&self) -> String {
        let ranks = &self.maps[0].ranks;
        let (across, down) = ((ranks[0].len() + 1) * CELL, ranks.len() * CELL + TITLE + CELL / 2);
        let (width, height) =
            (MAPS_IN_A_ROW * across, self.maps.len().div_ceil(MAPS_IN_A_ROW) * down);
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="sans-serif" font-size="11" text-anchor="middle">
<title>What each piece is worth on each square, in hundredths of a pawn</title>
<rect width="{width}" height="{height}" fill="#fff"/>
"##
        );
        for (nth, map) in self.maps.iter().enumerate() {
            let (x, y) =
                (nth % MAPS_IN_A_ROW * across + CELL / 2, nth / MAPS_IN_A_ROW * down + TITLE);
            let title = map.title();
            svg += &format!(r#"<g transform="translate({x} {y})">"#);
            let _ =
                writeln!(svg, r#"<text y="-10" font-size="18" text-anchor="start">{title}</text>"#);
            for (row, cells) in map.ranks.iter().enumerate() {
                for (column, &cell) in cells.iter().enumerate() {
                    let cell = cell.map(|worth| (worth, map.heat(worth)));
                    draw_cell(&mut svg, (column * CELL, row * CELL), cell);
                }
            }
            svg.push_str("</g>\n");
        }
        svg + "</svg>\n"
    }
}

/// Draws a square from its value and heat, or a wall if `cell` is `None`.
fn draw_cell(svg: &mut String, (x, y): (usize, usize), cell: Option<(i32, f64)>) {
    let [red, green, blue] = cell.map_or([60, 64, 72], |(_, heat)| {
        let end = if heat < 0.0 { COLD } else { HOT };
        end.map(|part| 255 + (f64::from(part - 255) * heat.abs()) as i32)
    });
    let fill = format!("#{red:02x}{green:02x}{blue:02x}");
    let _ = write!(svg, r#"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{fill}"/>"#);
    if let Some((worth, _)) = cell {
        let _ =
            write!(svg, r#"<text x="{}" y="{}">{worth}</text>"#, x + CELL / 2, y + CELL / 2 + 4);
    }
    svg.push('\n');
}
