//! Summarising results: the standings, and each board's fairness and playability.

use rookery_proto::v1::{self, ConfigurationStatus, SeatScore, Standing, TournamentStatus};
use rookery_rules::{Configuration, Seat};
use rookery_stats::{Fairness, GameAverages, JobTally, Playability, Ratings};
use rookery_tournament::Engine;

use super::standings;
use crate::model::schedule::{Schedule, layout};
use crate::storage::store::{CourseSums, Result, Sums, Transaction};

/// The most engines in the crosstable, which grows quadratically and is part of every status.
const CROSSTABLE_ENGINES: usize = 32;

/// An engine's standing before its first game.
pub(super) fn entry(engine: &Engine) -> Standing {
    Standing {
        engine: engine.name.clone(),
        identity: engine.identity().to_string(),
        withdrawn: engine.settings.withdrawn,
        ..Default::default()
    }
}

/// Returns what a tune's fit and a datagen's have in common. Their one engine has no rating.
pub(super) fn of_one_engine(tx: &Transaction, schedule: &Schedule) -> Result<TournamentStatus> {
    let faults = tx
        .sums(schedule.id)?
        .faults
        .into_iter()
        .map(|(_, reason, count)| (reason, count))
        .collect();
    let games = tx.progress(schedule.id)?.map_or(0, |progress| progress.games);
    let board = |board: &rookery_tournament::BoardSettings| ConfigurationStatus {
        name: board.configuration.name().to_owned(),
        signature: board.configuration.signature().to_owned(),
        ..Default::default()
    };
    Ok(TournamentStatus {
        standings: vec![Standing { faults, games, ..entry(&schedule.tournament.engines[0]) }],
        configurations: schedule.tournament.boards.iter().map(board).collect(),
        seed: Some(schedule.tournament.seed),
        voided_games: tx.voided_games(schedule.id)?,
        ..Default::default()
    })
}

/// `tallies` and `sums` number engines as in `entries`, and boards as in `boards`.
pub(super) fn summarise(
    mut entries: Vec<Standing>,
    boards: &[Configuration],
    tallies: &[JobTally],
    sums: &Sums,
    tolerance: f64,
    ratings: &Ratings,
) -> TournamentStatus {
    let layouts: Vec<_> = boards.iter().map(layout).collect();

    let mut courses = vec![CourseSums::default(); boards.len()];
    sums.courses.iter().for_each(|&(board, course)| courses[board].add(course));
    let fairness = rookery_stats::fairness(&layouts, tallies, ratings);
    let configurations = (0..boards.len())
        .map(|board| board_status(&boards[board], &fairness[board], courses[board], tolerance));

    for (engine, reason, forfeits) in &sums.faults {
        *entries[*engine].faults.entry(reason.clone()).or_default() += forfeits;
    }
    TournamentStatus {
        standings: standings(entries, ratings, &layouts, tallies, CROSSTABLE_ENGINES),
        configurations: configurations.collect(),
        ..Default::default()
    }
}

fn board_status(
    board: &Configuration,
    fairness: &Fairness,
    sums: CourseSums,
    tolerance: f64,
) -> ConfigurationStatus {
    let seat = |seat: Seat| {
        let team = board.team_of(seat);
        let known = fairness.scores.get(team).zip(fairness.errors.get(team));
        SeatScore {
            seat: seat.number() as u32,
            score: known.map(|(&score, _)| score),
            score_low: known.map(|(score, error)| (score - error).max(0.0)),
            score_high: known.map(|(score, error)| (score + error).min(1.0)),
        }
    };
    let games = sums.games as f64;
    let course = (games > 0.0).then(|| GameAverages {
        on_board: sums.on_board as f64 / games,
        moves_per_seat: sums.plies as f64 / games / board.seats() as f64,
        branching: sums.choices as f64 / sums.plies.max(1) as f64,
    });
    let parts = course.and_then(|course| Playability::new(fairness, course));
    let message =
        |Playability { balance, decisiveness, completion, length, choice, skill, .. }| {
            v1::PlayabilityParts { balance, decisiveness, completion, length, choice, skill }
        };
    let verdict = match fairness.is_fair(tolerance) {
        Some(true) => v1::Fairness::Fair,
        Some(false) => v1::Fairness::Skewed,
        None => v1::Fairness::Undecided,
    };
    ConfigurationStatus {
        name: board.name().to_owned(),
        signature: board.signature().to_owned(),
        games: fairness.games,
        forfeited: fairness.forfeited,
        seats: (1..=board.seats()).filter_map(Seat::new).map(seat).collect(),
        skew: fairness.skew.map(|skew| skew.value),
        skew_low: fairness.skew.map(|skew| skew.low),
        skew_high: fairness.skew.map(|skew| skew.high),
        verdict: verdict.into(),
        playability: parts.map(|parts| parts.total()),
        parts: parts.map(message),
        branching: course.map(|course| course.branching),
        plies: course.map(|_| sums.plies as f64 / games),
    }
}
