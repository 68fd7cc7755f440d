//! A game as fastchess records it, in PGN and in EPD.

use std::{collections::BTreeSet, fmt::Write, time::Duration};

use jiff::Timestamp;
use rookery_rules::pgn::{self, Style};
use rookery_rules::{Game, Termination};
use rookery_tournament::{GameRecord, MoveInfo, SearchDetails, TimeControl};

use super::file_flags::{CommentField, PgnFlags};
use super::flags::Flags;
use super::game;
use crate::Result;

const MINIMAL_TAGS: [&str; 7] = ["Event", "Site", "Date", "Round", "White", "Black", "GameNumber"];

fn replay(record: &GameRecord) -> Result<Game> {
    let game = record.transcript.replay(record.start.clone());
    game.map_err(|cause| failed!("game {} does not replay: {cause}", record.index + 1))
}

/// Returns the game's final position as a line of EPD.
pub fn epd(record: &GameRecord) -> Result<String> {
    let game = replay(record)?;
    let (end, fen) = (game.position(), game.position().fen());
    let fields: Vec<_> = fen.split(' ').take(4).collect();
    Ok(format!("{} hmvc {}; fmvn {};\n", fields.join(" "), end.halfmove_clock(), end.move_number()))
}

pub fn pgn(record: &GameRecord, flags: &Flags, own: &PgnFlags) -> Result<String> {
    let game = replay(record)?;
    let tags = tags(record, flags);
    let tags = tags.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let tags: Vec<_> =
        tags.filter(|(name, _)| !own.minimal || MINIMAL_TAGS.contains(name)).collect();
    let mut left = Vec::new();
    if own.fields.contains(&CommentField::TimeLeft) {
        game::clocks(record, |clock| left.push(clock.left().unwrap_or_default()));
    }

    let mut style = Style::default();
    (style.notation, style.whole_comments, style.terse) = (own.notation, true, own.minimal);
    let plies = game.moves().len();
    let mut text = String::with_capacity(512 + 32 * plies);
    pgn::write_as(style, &mut text, &game, &tags, |ply, out| {
        match record.transcript.thought(ply).filter(|thought| !thought.is_book_move()) {
            _ if own.minimal => return,
            Some(thought) => {
                thought.write_comment(out);
                write_fields(thought, own, left.get(ply).copied().unwrap_or_default(), out);
                write_lines(thought, out);
            }
            None if ply < plies => out.push_str("book"),
            None => {}
        }
        if ply + 1 >= plies {
            write_ending(record, out);
        }
    });
    Ok(text)
}

fn tags(record: &GameRecord, flags: &Flags) -> Vec<(String, String)> {
    let thinking: i64 = record.transcript.thoughts.iter().map(|t| i64::from(t.time_ms)).sum();
    let time = |ms| {
        Timestamp::from_millisecond(ms).unwrap_or_default().strftime("%FT%T +0000").to_string()
    };
    let round = match record.start.configuration().teams().len() {
        2 => record.index / u64::from(flags.games) + 1,
        _ => record.round.into(),
    };
    let own = [
        ("Event", flags.event.clone().unwrap_or_else(|| "Rookery Tournament".into())),
        ("Site", flags.site.clone().unwrap_or_else(|| "?".into())),
        ("Round", round.to_string()),
        ("GameDuration", hours(Duration::from_millis(thinking.unsigned_abs()))),
        ("GameStartTime", time(record.finished_at_ms - thinking)),
        ("GameEndTime", time(record.finished_at_ms)),
    ];
    let mut usual = record.pgn_tags();
    // Seats that differ only in their nodes or depth still share one tag.
    let clocks: BTreeSet<_> = record.time_controls.iter().map(TimeControl::pgn_tag).collect();
    if clocks.len() == 1 {
        usual.retain(|(name, _)| !name.ends_with("TimeControl"));
        usual.extend(clocks.into_iter().map(|clock| ("TimeControl".to_owned(), clock)));
    }
    // If a Seven Tag Roster name occurs twice, the PGN writer takes the first.
    own.into_iter().map(|(name, value)| (name.to_owned(), value)).chain(usual).collect()
}

/// Formats a duration as `01:02:03`.
pub fn hours(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{:02}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)
}

/// Returns how many milliseconds longer a move took than its engine reported.
pub fn latency(thought: &MoveInfo) -> Option<f64> {
    Some(f64::from(thought.time_ms) - thought.details.as_ref()?.time_ms? as f64)
}

fn write_fields(thought: &MoveInfo, flags: &PgnFlags, left: Duration, out: &mut String) {
    let unknown = SearchDetails::default();
    let details = thought.details.as_deref().unwrap_or(&unknown);
    for field in &flags.fields {
        // Writing to a string cannot fail.
        let _ = match field {
            CommentField::TimeLeft => write!(out, ", tl={:.3}s", left.as_secs_f64()),
            CommentField::Latency => {
                let latency = latency(thought).unwrap_or(thought.time_ms.into());
                write!(out, ", latency={:.3}s", latency / 1e3)
            }
            CommentField::Nodes => write!(out, ", n={}", details.nodes.unwrap_or(0)),
            CommentField::Seldepth => write!(out, ", sd={}", details.seldepth.unwrap_or(0)),
            CommentField::Nps => write!(out, ", nps={}", details.nps.unwrap_or(0)),
            CommentField::Hashfull => write!(out, ", hashfull={}", details.hashfull.unwrap_or(0)),
            CommentField::Tbhits => write!(out, ", tbhits={}", details.tbhits.unwrap_or(0)),
            CommentField::Pv => write!(out, ", pv=\"{}\"", details.pv),
        };
    }
}

/// Appends the engine's output lines that matched `match_line`.
fn write_lines(thought: &MoveInfo, out: &mut String) {
    for line in thought.details.iter().flat_map(|details| &details.lines) {
        out.extend([", line=\"", line, "\""]);
    }
}

fn write_ending(record: &GameRecord, out: &mut String) {
    out.extend([if out.is_empty() { "" } else { ", " }, &game::reason(record)]);
    let illegal = record.transcript.outcome.termination == Termination::IllegalMove;
    if let Some(fault) = record.transcript.faults.last().filter(|_| illegal) {
        out.extend([": ", &fault.detail]);
    }
}
