//! `board list`, `show` and `check`.

use std::fmt;

use rookery_rules::{Configuration, Seat, Variant};
use serde::Serialize;
use serde_json::json;

use super::diagram::{Diagram, wants_colour};
use crate::failure::Failure;
use crate::output::{self, Output};

/// Enough of a signature to tell boards apart by eye.
const SHORT_SIGNATURE: usize = 12;

#[derive(Serialize)]
struct Summary<'a> {
    name: &'a str,
    signature: &'a str,
    width: usize,
    height: usize,
    seats: usize,
    rules: &'static str,
}

impl Summary<'_> {
    fn of(configuration: &Configuration) -> Summary<'_> {
        Summary {
            name: configuration.name(),
            signature: configuration.signature(),
            width: configuration.width(),
            height: configuration.height(),
            seats: configuration.seats(),
            rules: configuration.variant().name(),
        }
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { name, signature, width, height, seats, rules } = self;
        write!(f, "{name}: {rules}, {width}x{height}, {seats} seats\nsignature: {signature}")
    }
}

/// The keys of the board file, and what follows from them.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    configuration: &'a Configuration,
    signature: &'a str,
    width: usize,
    height: usize,
    seats: usize,
    fen: String,
}

pub fn list(out: Output) -> Result<(), Failure> {
    let all: Vec<_> = Configuration::builtin_names().filter_map(Configuration::builtin).collect();
    let summaries: Vec<Summary> = all.iter().map(Summary::of).collect();
    if out.json {
        return out.json(&json!({ "configurations": summaries }));
    }
    let mut table = output::table(["Name", "Rules", "Size", "Seats", "Signature"]);
    for Summary { name, signature, width, height, seats, rules } in summaries {
        let (size, seats) = (format!("{width}x{height}"), seats.to_string());
        table.add_row([name, rules, &size, &seats, &signature[..SHORT_SIGNATURE]]);
    }
    out.text(table)
}

pub fn check(configuration: &Configuration, out: Output) -> Result<(), Failure> {
    let summary = Summary::of(configuration);
    if out.json { out.json(&summary) } else { out.text(summary) }
}

pub fn show_svg(configuration: &Configuration, out: Output) -> Result<(), Failure> {
    let svg = configuration.start().svg();
    if out.json { out.json(&json!({ "svg": svg })) } else { out.text(svg) }
}

pub fn show(configuration: &Configuration, out: Output) -> Result<(), Failure> {
    let (summary, fen) = (Summary::of(configuration), configuration.start().fen());
    if out.json {
        let Summary { signature, width, height, seats, .. } = summary;
        return out.json(&Shown { configuration, signature, width, height, seats, fen });
    }
    let diagram = Diagram { position: configuration.start(), coloured: wants_colour() };
    let options = Options(configuration);
    out.verbatim(format_args!("{diagram}\n"))?;
    out.text(format_args!("{summary}\n{options}fen: {fen}"))
}

/// What a board file can choose. The chess family has no choices.
struct Options<'a>(&'a Configuration);

impl fmt::Display for Options<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let configuration = self.0;
        if configuration.variant() != Variant::OtherChess {
            return Ok(());
        }
        let join =
            |seats: &[Seat], by| seats.iter().map(Seat::to_string).collect::<Vec<_>>().join(by);
        let teams: Vec<String> = configuration.teams().iter().map(|team| join(team, "+")).collect();
        writeln!(f, "riders: {}", configuration.riders().name())?;
        writeln!(f, "knights: {}", configuration.knights().name())?;
        writeln!(f, "ending: {}", configuration.ending().name())?;
        writeln!(f, "turn order: {}", join(configuration.turn_order(), ", "))?;
        writeln!(f, "teams: {}", teams.join(" vs "))?;
        writeln!(f, "quiet plies: {}", configuration.quiet_plies())
    }
}
