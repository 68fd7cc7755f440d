//! `board list`, `show` and `check`.

use std::fmt;

use rookery_rules::{Configuration, Seat, Variant};
use rookery_web::wording::seat_name;
use serde::Serialize;
use serde_json::json;

use super::diagram::{Diagram, wants_colour};
use crate::output;
use crate::{Output, Result};

/// How many digits of a signature `board list` prints.
const SHORT_SIGNATURE: usize = 12;

#[derive(Serialize)]
struct BoardSummary<'a> {
    name: &'a str,
    signature: &'a str,
    width: usize,
    height: usize,
    seats: usize,
    rules: &'static str,
}

impl BoardSummary<'_> {
    fn of(configuration: &Configuration) -> BoardSummary<'_> {
        BoardSummary {
            name: configuration.name(),
            signature: configuration.signature(),
            width: configuration.width(),
            height: configuration.height(),
            seats: configuration.seats(),
            rules: configuration.rules_name(),
        }
    }
}

impl fmt::Display for BoardSummary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let BoardSummary { name, signature, width, height, seats, rules } = self;
        write!(f, "{name}: {rules}, {width}x{height}, {seats} seats\nsignature: {signature}")
    }
}

/// The JSON of `board show`: the board file's keys, and the values derived from them.
#[derive(Serialize)]
struct BoardDetails<'a> {
    #[serde(flatten)]
    configuration: &'a Configuration,
    signature: &'a str,
    width: usize,
    height: usize,
    seats: usize,
    fen: String,
}

pub fn list(out: Output) -> Result<()> {
    let all: Vec<_> = Configuration::builtin_names().filter_map(Configuration::builtin).collect();
    let summaries: Vec<BoardSummary> = all.iter().map(BoardSummary::of).collect();
    if out.json {
        return out.json(&json!({ "configurations": summaries }));
    }
    let mut table = output::table(["Name", "Rules", "Size", "Seats", "Signature"]);
    for BoardSummary { name, signature, width, height, seats, rules } in summaries {
        let (size, seats) = (format!("{width}x{height}"), seats.to_string());
        table.add_row([name, rules, &size, &seats, &signature[..SHORT_SIGNATURE]]);
    }
    out.text(table)
}

pub fn check(configuration: &Configuration, out: Output) -> Result<()> {
    let summary = BoardSummary::of(configuration);
    out.either(&summary, &summary)
}

pub fn show_svg(configuration: &Configuration, out: Output) -> Result<()> {
    let svg = configuration.start().svg();
    out.either(&json!({ "svg": svg }), svg)
}

pub fn show(configuration: &Configuration, out: Output) -> Result<()> {
    let (summary, fen) = (BoardSummary::of(configuration), configuration.start().fen());
    if out.json {
        let BoardSummary { signature, width, height, seats, .. } = summary;
        return out.json(&BoardDetails { configuration, signature, width, height, seats, fen });
    }
    let diagram = Diagram { position: configuration.start(), coloured: wants_colour() };
    let options = rule_options(configuration);
    out.verbatim(format_args!("{diagram}\n"))?;
    out.text(format_args!("{summary}\n{options}fen: {fen}"))
}

/// Returns the pieces of a game that a board file defines, and the keys in which it differs from chess.
fn fairy_options(board: &Configuration) -> String {
    let piece = |kind| {
        format!(
            "{kind}: {}, {}\n",
            board.piece_name(kind),
            board.piece_moves(kind).unwrap_or_default()
        )
    };
    let chess =
        Configuration::builtin("chess").map(|chess| chess.to_board_file()).unwrap_or_default();
    let is_shown = |&(key, _): &(&str, &str)| {
        !matches!(key, "name" | "rules" | "board") && !key.starts_with("pieces.")
    };
    let file = board.to_board_file();
    let changed = file.lines().filter(|&line| !chess.lines().any(|usual| usual == line));
    let keys = changed.filter_map(|line| line.split_once(" = ")).filter(is_shown);
    board
        .kinds()
        .map(piece)
        .chain(keys.map(|(key, value)| format!("{key}: {}\n", value.trim_matches('"'))))
        .collect()
}

/// Returns a board's rule options, one on each line. The variants with fixed rules have none.
fn rule_options(board: &Configuration) -> String {
    if board.variant() == Variant::Fairy {
        return fairy_options(board);
    }
    if board.variant() != Variant::OtherChess {
        return String::new();
    }
    let name = |seat: &Seat| match board.seats() {
        2 => seat_name(seat.number(), 2),
        _ => seat.to_string(),
    };
    let join = |seats: &[Seat], by| seats.iter().map(name).collect::<Vec<_>>().join(by);
    let teams: Vec<String> = board.teams().iter().map(|team| join(team, "+")).collect();
    format!("riders: {}\n", board.riders().name())
        + &format!("knights: {}\n", board.knights().name())
        + &format!("ending: {}\n", board.ending().name())
        + &format!("turn order: {}\n", join(board.turn_order(), ", "))
        + &format!("teams: {}\n", teams.join(" vs "))
        + &format!("quiet plies: {}\n", board.quiet_plies())
}
