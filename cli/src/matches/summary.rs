//! How each engine's games ended, and what the runner cost.
//!
//! Fishtest counts every line with `disconnect`, `stall`, `on time` or `timeout` as a fault, so
//! Rookery uses those words only in a game's own `Finished` line.

use std::{collections::BTreeMap, time::Duration};

use rookery_os::machine::process_cpu_time;
use rookery_rules::Termination;
use rookery_tournament::{Fault, GameRecord};

use super::{game, pgn};

const RESULTS: [&str; 3] = ["Won", "Drew", "Lost"];

/// Measures this process's CPU time, without its engines', for the moves of this run.
pub struct Overhead {
    at_start: Duration,
    pub moves: usize,
}

impl Overhead {
    pub fn start() -> Self {
        Self { at_start: process_cpu_time(), moves: 0 }
    }

    pub fn line(&self) -> Option<String> {
        let seconds = process_cpu_time().saturating_sub(self.at_start).as_secs_f64();
        let each = (self.moves > 0).then(|| 1e6 * seconds / self.moves as f64)?;
        Some(format!("Runner: {seconds:.2} s of processor time, {each:.1} us for each move"))
    }
}

#[derive(Default)]
pub struct TerminationSummary(BTreeMap<String, EngineSummary>);

#[derive(Default)]
struct EngineSummary {
    /// Counts by termination for wins, draws and losses, in the order of [`RESULTS`].
    endings: [BTreeMap<Termination, u64>; 3],
    faults: BTreeMap<Termination, u64>,
    /// The count, sum and maximum of the latencies, in milliseconds.
    latencies: (u64, f64, f64),
}

impl TerminationSummary {
    fn player(&mut self, name: &str) -> &mut EngineSummary {
        self.0.entry(name.to_owned()).or_default()
    }

    pub fn add(&mut self, record: &GameRecord) {
        let outcome = &record.transcript.outcome;
        let drawn = outcome.places.iter().all(|&place| place == 1);
        for (name, place) in game::sides(record) {
            let result = if drawn { 1 } else { 2 * usize::from(place > 1) };
            *self.player(name).endings[result].entry(outcome.termination).or_default() += 1;
        }
        for Fault { forfeit, .. } in faults(record) {
            let player = self.player(game::engine(record, forfeit.seat));
            *player.faults.entry(forfeit.reason).or_default() += 1;
        }
    }

    pub fn add_latencies(&mut self, record: &GameRecord) {
        game::walk(record, |ply, position| {
            if let Some(latency) = record.transcript.thought(ply).and_then(pgn::latency) {
                let (count, sum, most) =
                    &mut self.player(game::engine(record, position.turn())).latencies;
                (*count, *sum, *most) = (*count + 1, *sum + latency, most.max(latency));
            }
        });
    }

    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, EngineSummary { endings, faults, latencies: (count, sum, most) }) in &self.0 {
            lines.push(format!("Player: {name}"));
            let results = RESULTS.iter().zip(endings).filter(|(_, counts)| !counts.is_empty());
            lines.extend(results.map(|(result, counts)| format!("  {result}: {}", list(counts))));
            let faults = if faults.is_empty() { "none".into() } else { list(faults) };
            lines.push(format!("  Faults: {faults}"));
            if *count > 0 {
                let mean = sum / *count as f64;
                lines.push(format!("  Latency: {mean:.2} ms on average, {most} ms at most"));
            }
        }
        lines
    }
}

/// Returns a game's forfeits other than resignations, which are nothing to fix.
pub fn faults(record: &GameRecord) -> impl Iterator<Item = &Fault> {
    record.transcript.faults.iter().filter(|fault| fault.forfeit.reason != Termination::Resignation)
}

fn list(counts: &BTreeMap<Termination, u64>) -> String {
    let name = |termination: Termination| match termination {
        Termination::Stall => "hang",
        other => other.name(),
    };
    let counts =
        counts.iter().map(|(&termination, count)| format!("{} {count}", name(termination)));
    counts.collect::<Vec<_>>().join(", ")
}
