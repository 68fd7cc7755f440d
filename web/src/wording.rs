//! Phrases that the dashboard and the command line share.

use std::{collections::BTreeMap, sync::LazyLock};

use rookery_proto::v1::{self, ConfigurationStatus, PlayabilityParts, Verdict, WorkerStatus};
use rookery_rules::Configuration;

/// Names a seat, numbered from 1, in a game of `seats` seats: White or Black if there are two.
pub fn seat_name(seat: usize, seats: usize) -> String {
    match (seat, seats) {
        (1, 2) => "White".to_owned(),
        (2, 2) => "Black".to_owned(),
        _ => format!("Seat {seat}"),
    }
}

/// Returns true if every board is chess or Chess960, whose fairness is shown only on request.
pub fn is_plain_chess(boards: &[ConfigurationStatus]) -> bool {
    static SIGNATURES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let boards = ["chess", "chess960"].into_iter().filter_map(Configuration::builtin);
        boards.map(|board| board.signature().to_owned()).collect()
    });
    boards.iter().all(|board| SIGNATURES.contains(&board.signature))
}

/// Says what an SPRT has found. "Stronger" would be untrue of a test that only rules out a loss.
pub fn sprt_conclusion(verdict: Verdict, candidate: &str) -> String {
    match verdict {
        Verdict::H1 => format!("Passed: {candidate} is strong enough (H1)."),
        Verdict::H0 => format!("Failed: {candidate} is not strong enough (H0)."),
        _ => format!("Undecided: {candidate} has neither passed nor failed."),
    }
}

/// Formats an SPRT's log-likelihood ratio with the bounds at which the test stops.
pub fn llr(llr: f64, limits: [f64; 2]) -> String {
    format!("LLR {llr:.2} ({})", bounds(limits))
}

fn bounds([lower, upper]: [f64; 2]) -> String {
    match (lower + upper).abs() < 0.005 {
        true => format!("bounds ±{upper:.2}"),
        false => format!("bounds {lower:.2} and {upper:.2}"),
    }
}

/// As [`llr`], and says why a test has a verdict if its LLR is short of the bound.
pub fn llr_of(test: &v1::SprtStatus) -> String {
    let has_verdict = matches!(test.verdict(), v1::Verdict::H0 | v1::Verdict::H1);
    let is_short = has_verdict && test.lower < test.llr && test.llr < test.upper;
    let allowance = if is_short { ", less an allowance for overshoot" } else { "" };
    format!("LLR {:.2} ({}{allowance})", test.llr, bounds([test.lower, test.upper]))
}

/// Names each part of a board's playability, with its value if that is known.
pub fn playability_parts(parts: Option<PlayabilityParts>) -> [(&'static str, Option<f64>); 6] {
    [
        ("Balance", parts.map(|parts| parts.balance)),
        ("Decisiveness", parts.map(|parts| parts.decisiveness)),
        ("Completion", parts.map(|parts| parts.completion)),
        ("Length", parts.map(|parts| parts.length)),
        ("Choice", parts.map(|parts| parts.choice)),
        ("Skill", parts.and_then(|parts| parts.skill)),
    ]
}

/// Returns "barred", "connected" or "away".
pub fn worker_state(worker: &WorkerStatus) -> &'static str {
    match (worker.barred, worker.connected) {
        (true, _) => "barred",
        (_, true) => "connected",
        _ => "away",
    }
}

/// Lists counts by kind, as in "2 crash, 1 time".
pub fn counts(counts: &BTreeMap<String, u64>) -> String {
    counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ")
}

/// The protections of a worker's sandbox.
pub fn sandbox(worker: &WorkerStatus) -> String {
    if worker.protections.is_empty() { "none".into() } else { worker.protections.join(", ") }
}

/// A rating around a mean of 0 has a sign, and one on an anchor's scale has none.
pub fn rating(standing: &v1::Standing) -> String {
    match standing.elo {
        Some(elo) if standing.anchored => format!("{}", elo.round() + 0.0),
        elo => crate::widgets::elo(elo),
    }
}

/// Returns points with at most two decimals, and none that is a trailing zero.
pub fn points(points: f64) -> String {
    ((points * 100.0).round() / 100.0 + 0.0).to_string()
}

/// Returns the heading and the text of an engine's tie-break scores, and of its mean depth, speed and time.
pub fn figures(standing: &v1::Standing) -> Vec<(&'static str, Option<String>)> {
    let heading = |rule| match rule {
        v1::TieBreakRule::DirectEncounter => "Direct",
        v1::TieBreakRule::SonnebornBerger => "SB",
        v1::TieBreakRule::Buchholz => "Buchholz",
        _ => "Wins",
    };
    let speed = |nps: f64| match nps {
        1e6.. => format!("{:.1}M", nps / 1e6),
        1e3.. => format!("{:.0}k", nps / 1e3),
        _ => format!("{nps:.0}"),
    };
    let mut figures = Vec::from_iter(
        standing.tie_break_scores.iter().map(|it| (heading(it.rule()), it.score.map(points))),
    );
    figures.extend([
        ("Depth", standing.mean_depth.map(|depth| format!("{depth:.1}"))),
        ("Nodes/s", standing.mean_nps.map(speed)),
        ("Time", standing.mean_time_ms.map(|ms| format!("{:.3} s", ms / 1e3))),
    ]);
    figures
}

/// Returns the engines in first place, once the last stage has finished.
pub fn winners(status: &v1::TournamentStatus) -> Vec<&str> {
    let is_over = status.state() == v1::State::Finished && status.advancing.is_none();
    status
        .standings
        .iter()
        .filter(|it| is_over && it.place == Some(1) && !it.disqualified)
        .map(|it| &*it.engine)
        .collect()
}

pub fn winners_label(winners: &[&str]) -> &'static str {
    if winners.len() == 1 { "Winner" } else { "Joint winners" }
}

/// Names a knockout's round, given its matches.
pub fn knockout_round(matches: &[v1::KnockoutMatch]) -> String {
    match matches.len() {
        1 => "Final".into(),
        2 => "Semi-finals".into(),
        4 => "Quarter-finals".into(),
        count => format!("Round of {}", 2 * count),
    }
}
