//! Phrases that the dashboard and the command line share.

use std::{collections::BTreeMap, sync::LazyLock};

use rookery_proto::v1::{ConfigurationStatus, PlayabilityParts, Verdict, WorkerStatus};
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
pub fn llr(llr: f64, [lower, upper]: [f64; 2]) -> String {
    match (lower + upper).abs() < 0.005 {
        true => format!("LLR {llr:.2} (bounds ±{upper:.2})"),
        false => format!("LLR {llr:.2} (bounds {lower:.2} and {upper:.2})"),
    }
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
