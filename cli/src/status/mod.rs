//! Printing a tournament's status.

pub mod boards;
mod event;
pub mod standings;
mod tune;

use rookery_client::Client;
use rookery_proto::v1::{EloDifference, Standing, State, TournamentStatus};
use rookery_web::{documents, tune_wording, wording};

use crate::{Output, Result, failed};

/// Prints a tournament's standings. For plain chess, skew and playability need `fairness`.
pub fn print(status: &TournamentStatus, fairness: bool, out: Output) -> Result<()> {
    if status.repeated_games > 0 {
        warn!(
            "{} of the {} games repeat an earlier one move for move, and add no evidence; vary the games with [openings]",
            status.repeated_games, status.games
        );
    }
    for standing in suspended(status) {
        warn!(
            "engine {:?} is suspended for `max_faults` faults in a row; the last was {}. Fix that, then start again with `rookery run --fresh`, or on a cluster play its games with `rookery tournament resume {}`",
            standing.engine,
            standing.last_fault(),
            status.id
        );
    }
    if out.json {
        return out.json(&documents::Tournament::from(status));
    }
    let TournamentStatus { id, name, games, games_planned, .. } = status;
    let mut text =
        format!("{name} ({id}): {}, {games} of {games_planned} games", status.state().word());
    text.extend(status.seed.map(|seed| format!(", seed {seed}")));
    text.extend(
        [status.unrated.then_some(", unrated"), status.imported.then_some(", imported")]
            .into_iter()
            .flatten(),
    );
    for (label, reason) in
        [("Error", &status.error), ("Waiting", &status.waiting), ("Note", &status.remark)]
    {
        text.extend(reason.iter().map(|reason| format!("\n{label}: {reason}")));
    }
    if let Some(contest) = &status.contest {
        text.extend(
            contest.opens_ms.map(|opens| format!("\nOpens: {}", rookery_proto::time(opens))),
        );
        text += &format!("\nCloses: {}", rookery_proto::time(contest.closes_ms));
        text.extend(contest.final_id.as_ref().map(|id| format!("\nFinal: {id}")));
    }
    if let Some(own) = status
        .tune
        .as_ref()
        .map(|it| tune::text(it, status))
        .or(status.datagen.as_ref().map(tune_wording::datagen))
    {
        return out.text(format_args!("{text}\n\n{own}"));
    }
    text += &format!("\n\n{}\n", standings::text(&status.standings));
    if fairness || !wording::is_plain_chess(&status.configurations) {
        text += &format!("\n{}", boards::text(&status.configurations));
    } else {
        for board in &status.configurations {
            text += &format!("\nScore in {}:  {}", board.name, boards::seat_scores(board));
        }
    }
    text += &event::text(status);
    let winners = wording::winners(status);
    if !winners.is_empty() {
        text += &format!("\n\n{}: {}", wording::winners_label(&winners), winners.join(", "));
    }
    if let Some(EloDifference { engine, opponent, elo, elo_error }) = &status.difference {
        text +=
            &format!("\n\nElo difference: {elo:+.1} ±{elo_error:.1}, {engine} against {opponent}");
    }
    if let Some(test) = &status.sprt {
        let candidate = status.difference.as_ref().map_or("the candidate", |lead| &lead.engine);
        let conclusion = wording::sprt_conclusion(test.verdict(), candidate);
        let llr = wording::llr_of(test);
        text +=
            &format!("\n\nSPRT: {conclusion} {llr}.\nPairs by points, 0 to 2: {:?}", test.pairs);
    }
    if !status.terminations.is_empty() {
        text += &format!("\n\nTerminations: {}", wording::counts(&status.terminations));
    }
    out.text(text)
}

/// Returns the stage that follows a finished one, after printing the finished one. JSON is printed only for the last stage.
pub async fn next_stage(
    client: &Client,
    ended: &TournamentStatus,
    fairness: bool,
    out: Output,
) -> Result<Option<TournamentStatus>> {
    let Some(id) = ended.next_stage.as_ref().filter(|_| ended.state() == State::Finished) else {
        return Ok(None);
    };
    if !out.json {
        print(ended, fairness, out).and_then(|()| out.text(""))?;
    }
    Ok(Some(client.status(id).await?))
}

/// Prints a tournament that was waited for, and fails unless it finished.
pub fn conclude(status: &TournamentStatus, fairness: bool, out: Output) -> Result<()> {
    print(status, fairness, out)?;
    let is_unfinished_test = status.sprt.as_ref().is_some_and(|test| !test.has_ended);
    let suspended = suspended(status).next();
    if let (State::Finished, true, Some(standing)) = (status.state(), is_unfinished_test, suspended)
    {
        let engine = &standing.engine;
        return Err(failed!("the test has no verdict, because engine {engine:?} is suspended"));
    }
    let is_short = status.datagen.as_ref().is_some_and(|it| it.positions < it.positions_wanted());
    let has_given_up = status.tune.as_ref().is_some_and(|tune| tune.has_given_up);
    if status.state() == State::Finished && (is_short || has_given_up) {
        return Err(failed(status.remark()));
    }
    match (status.state(), &status.error) {
        (State::Finished, _) => Ok(()),
        (_, Some(error)) => Err(failed!("the tournament failed: {error}")),
        (State::Paused, _) => Err(failed("interrupted; run the same command to play the rest")),
        (state, _) => Err(failed!("the tournament is {}", state.word())),
    }
}

fn suspended(status: &TournamentStatus) -> impl Iterator<Item = &Standing> {
    status.standings.iter().filter(|own| own.suspended && !own.withdrawn)
}
