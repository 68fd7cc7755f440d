//! Printing how a tournament stands.

pub mod boards;
pub mod standings;

use std::collections::BTreeMap;

use comfy_table::{CellAlignment, Table};
use rookery_proto::v1::{EloDifference, SprtStatus, State, TournamentStatus};
use rookery_web::documents;

use crate::{
    failure::Failure,
    output::{Output, warn},
};

pub fn print(status: &TournamentStatus, out: Output) -> Result<(), Failure> {
    if status.repeated_games > 0 {
        warn(format_args!(
            "{} of the {} games repeat an earlier one move for move, and add no evidence; vary the games with [openings]",
            status.repeated_games, status.games
        ));
    }
    for standing in
        status.standings.iter().filter(|standing| standing.suspended && !standing.withdrawn)
    {
        warn(format_args!(
            "engine {:?} is suspended for `max_faults` faults in a row; the last was {}. Fix that, then play its games with `rookery tournament resume {}`, or start again with `rookery run --fresh`",
            standing.engine,
            standing.last_fault(),
            status.id
        ));
    }
    if out.json {
        return out.json(&documents::Tournament::from(status));
    }
    let TournamentStatus { id, name, games, games_planned, .. } = status;
    let mut text =
        format!("{name} ({id}): {}, {games} of {games_planned} games", status.state().word());
    text.extend(status.seed.map(|seed| format!(", seed {seed}")));
    for (label, reason) in
        [("Error", &status.error), ("Waiting", &status.waiting), ("Note", &status.remark)]
    {
        text.extend(reason.iter().map(|reason| format!("\n{label}: {reason}")));
    }
    text += &format!(
        "\n\n{}\n\n{}",
        standings::text(&status.standings),
        boards::text(&status.configurations)
    );
    let first = status.standings.iter().find(|standing| standing.place == Some(1));
    if let Some(winner) = first.filter(|_| status.state() == State::Finished) {
        text += &format!("\n\nWinner: {}", winner.engine);
    }
    if let Some(EloDifference { engine, opponent, elo, elo_error }) = &status.difference {
        text +=
            &format!("\n\nElo difference: {elo:+.1} ±{elo_error:.1}, {engine} against {opponent}");
    }
    if let Some(test @ SprtStatus { llr, lower, upper, pairs, .. }) = &status.sprt {
        text += &format!(
            "\n\nSPRT: {}, LLR {llr:.2} in ({lower:.2}, {upper:.2}), pairs {pairs:?}",
            test.verdict().word()
        );
    }
    if !status.terminations.is_empty() {
        text += &format!("\n\nEndings: {}", counts(&status.terminations));
    }
    out.text(text)
}

/// Prints a tournament that was waited for, and fails unless it finished.
pub fn conclude(status: &TournamentStatus, out: Output) -> Result<(), Failure> {
    print(status, out)?;
    let is_unfinished_test = status.sprt.as_ref().is_some_and(|test| !test.has_ended);
    let suspended = status.standings.iter().find(|own| own.suspended && !own.withdrawn);
    if let (State::Finished, true, Some(standing)) = (status.state(), is_unfinished_test, suspended)
    {
        return Err(Failure::running(format_args!(
            "the test has no verdict, because engine {:?} is suspended",
            standing.engine
        )));
    }
    match (status.state(), &status.error) {
        (State::Finished, _) => Ok(()),
        (_, Some(error)) => Err(Failure::running(format_args!("the tournament failed: {error}"))),
        (State::Paused, _) => {
            Err(Failure::running("interrupted; run the same command to play the rest"))
        }
        (state, _) => Err(Failure::running(format_args!("the tournament is {}", state.word()))),
    }
}

pub fn align_right(mut table: Table, columns: &[usize]) -> Table {
    for column in table.column_iter_mut().filter(|column| columns.contains(&column.index)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table
}

pub fn known<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "-".to_owned(), show)
}

fn counts(counts: &BTreeMap<String, u64>) -> String {
    counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ")
}
