//! Printing versions of bots.

use indicatif::HumanBytes;
use rookery_proto::v1::{EngineVersion, LadderEntry, ListEnginesResponse, RatingPoint, Rejection};
use rookery_tournament::CheckReport;
use rookery_web::documents::{Bot, BotHeadline, List, time};

use super::check;
use crate::output::table;
use crate::{Output, Result};

/// How many rating points of each ladder are printed as text. The JSON has them all.
const POINTS_SHOWN: usize = 10;

pub fn list(page: &ListEnginesResponse, out: Output) -> Result<()> {
    if out.json {
        let items: Vec<_> = page.items.iter().map(BotHeadline::from).collect();
        return out.json(&List { items, next: page.next.clone() });
    }
    let mut table = table(["Engine", "Owner", "State", "Size", "Submitted"]);
    for version in &page.items {
        table.add_row([
            &version.label(),
            &version.owner,
            version.admission().word(),
            &HumanBytes(version.bytes).to_string(),
            &time(version.submitted_at_ms),
        ]);
    }
    out.text(table.trim_fmt())?;
    page.next.iter().for_each(|next| note!("For more, add `--after {next}`."));
    Ok(())
}

pub fn version(version: &EngineVersion, out: Output) -> Result<()> {
    let report = version.check.clone().map(CheckReport::from);
    if out.json {
        return out.json(&Bot::from(version));
    }
    let mut lines = Vec::from_iter(report.map(|report| check::steps_as_text(&report)));
    let verdict =
        format!("{}, by {}, is {}", version.label(), version.owner, version.admission().word());
    match &version.rejection {
        Some(Rejection { reason, detail, exchange, stderr }) => {
            lines.push(format!("{verdict}: {reason}."));
            lines.extend(detail.lines().map(|line| format!("  {line}")));
            lines.extend(exchange.iter().map(|line| format!("    {line}")));
            lines.extend(stderr.lines().map(|line| format!("    stderr: {line}")));
        }
        None => lines.push(format!("{verdict}.")),
    }
    lines.extend(version.waiting.as_deref().map(waiting));
    for entry @ LadderEntry { tournament, games, .. } in &version.ladders {
        let more = match (&entry.refusal, entry.elo.zip(entry.elo_error)) {
            (Some(refusal), _) => format!(": {refusal}"),
            (None, Some((elo, error))) => {
                format!(", at {elo:+.0} ± {error:.0} Elo after {games} games")
            }
            (None, None) => String::new(),
        };
        lines.push(format!("Ladder {tournament}: {}{more}.", entry.state().word()));
        let points = version.history.iter().filter(|point| point.tournament == *tournament);
        let points: Vec<_> = points.collect();
        let shown = &points[points.len().saturating_sub(POINTS_SHOWN)..];
        for RatingPoint { games, at_ms, elo, elo_error, .. } in shown {
            let at = time(*at_ms);
            lines.push(format!("  {at}  {elo:+5.0} ± {elo_error:<4.0} after {games} games"));
        }
    }
    // Much of this text comes from a bot, so control characters must not reach the terminal.
    out.text(lines.join("\n").replace(|letter: char| letter.is_control() && letter != '\n', " "))
}

pub fn waiting(cause: &str) -> String {
    format!("Waiting: {cause}.")
}
