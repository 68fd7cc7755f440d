//! Drawing a position as text, in colour if the terminal takes it.

use std::{fmt, io::IsTerminal};

use clap::builder::styling::{Ansi256Color, Style};
use rookery_rules::{Position, Square};

// Indexes into the 256-colour terminal palette.
const BLACK: Ansi256Color = Ansi256Color(16);
const WHITE: Ansi256Color = Ansi256Color(231);
const FLOOR: [Ansi256Color; 2] = [Ansi256Color(108), Ansi256Color(151)];
const WALL: Ansi256Color = Ansi256Color(240);
const UPGRADE: Ansi256Color = Ansi256Color(222);

/// Returns true if stdout should get colours, honouring `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn wants_colour() -> bool {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    let forced = !matches!(variable("CLICOLOR_FORCE").to_str(), Some("" | "0"));
    let capable = std::io::stdout().is_terminal() && variable("TERM") != "dumb";
    variable("NO_COLOR").is_empty() && (forced || capable)
}

/// A position in the notation of board files, with coordinates. It reads the same without terminal colours.
pub struct Diagram {
    pub position: Position,
    pub coloured: bool,
}

impl Diagram {
    fn word(&self, square: Square) -> String {
        let configuration = self.position.configuration();
        match (self.position.piece_at(square), configuration.is_upgrade(square)) {
            (Some(piece), true) => format!("{piece}+"),
            (Some(piece), false) => piece.to_string(),
            (None, true) => "+".to_owned(),
            (None, false) => if configuration.is_wall(square) { "#" } else { "." }.to_owned(),
        }
    }

    fn style(&self, square: Square) -> Style {
        let configuration = self.position.configuration();
        match self.position.piece_at(square) {
            _ if !self.coloured => Style::new(),
            Some(piece) => {
                let [red, green, blue] = piece.seat.colour().map(u32::from);
                let ink = if 3 * red + 6 * green + blue > 1300 { BLACK } else { WHITE };
                // The palette's cube has the levels 0, 95, 135, 175, 215 and 255.
                let level = |value: u32| (value.saturating_sub(35) / 40) as u8;
                ink.on(Ansi256Color(16 + 36 * level(red) + 6 * level(green) + level(blue))).bold()
            }
            None if configuration.is_wall(square) => WHITE.on(WALL),
            None if configuration.is_upgrade(square) => BLACK.on(UPGRADE),
            None => WALL.on(FLOOR[(square.file() + square.rank()) % 2]),
        }
    }
}

impl fmt::Display for Diagram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let configuration = self.position.configuration();
        let widest = self.position.pieces().map(|(square, _)| self.word(square).len()).max();
        // A coloured square has room on both sides of its text.
        let (lead, pad) = (if self.coloured { " " } else { "" }, widest.unwrap_or(1));
        let cell = |word: String, style: Style| format!("{style}{lead}{word:pad$} {style:#}");
        for rank in (0..configuration.height()).rev() {
            let squares = (0..configuration.width()).filter_map(|file| Square::new(file, rank));
            let line: String = squares.map(|at| cell(self.word(at), self.style(at))).collect();
            writeln!(f, "{:>2}  {}", rank + 1, line.trim_end())?;
        }
        let letters = ('a'..='z').take(configuration.width());
        let line: String = letters.map(|letter| cell(letter.into(), Style::new())).collect();
        write!(f, "    {}", line.trim_end())
    }
}
