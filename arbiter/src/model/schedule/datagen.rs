//! A datagen's planner: how many more openings to play for the positions that are missing.
//!
//! Each step plays half of what seems to be missing, and is planned while the step before it is played. So workers
//! stay busy, the target is not overshot by much, and the schedule does not depend on the order in which games end.

use rookery_files::OpeningError;
use rookery_tournament::{Datagen, Tournament};

use super::batch::{Batch, Groups, Part, Sides};
use super::{Schedule, Step};

/// What a game of chess gives, for forecasts.
const USUAL_POSITIONS: u64 = 120;
/// What a game is taken to give until some have been played. It is high, so that the first steps are not too long.
const CAUTIOUS_POSITIONS: f64 = 400.0;
/// No step is shorter than this share of the whole, so that the end does not take many steps.
const MIN_SHARE: f64 = 0.005;
const MAX_FIRST_STEP: u64 = 1_024;
/// The planner gives up if fewer than one in fifty of this many openings gave any positions.
const OPENINGS_TO_JUDGE: u64 = 200;

/// What has become of one batch's openings.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BatchCounts {
    /// The games that are stored.
    pub games: u64,
    pub positions: u64,
    /// The stored games that give no positions, since they have a forfeit.
    pub forfeited: u64,
    pub lopsided: u64,
    pub repeated: u64,
}

impl BatchCounts {
    pub fn openings(&self) -> u64 {
        self.games + self.lopsided + self.repeated
    }

    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().fold(Self::default(), |sum, it| Self {
            games: sum.games + it.games,
            positions: sum.positions + it.positions,
            forfeited: sum.forfeited + it.forfeited,
            lopsided: sum.lopsided + it.lopsided,
            repeated: sum.repeated + it.repeated,
        })
    }
}

/// Returns the games expected on each board beyond those scheduled, before any results are known.
pub(super) fn forecast(tournament: &Tournament, datagen: &Datagen, batches: &[Batch]) -> Vec<u64> {
    let games = datagen
        .positions
        .div_ceil(USUAL_POSITIONS)
        .saturating_sub(batches.last().map_or(0, Batch::end));
    vec![games.div_ceil(tournament.boards.len() as u64); tournament.boards.len()]
}

/// Returns the next step, or `None` if it has to wait for results. `counts` has one entry for each batch.
pub fn plan(
    schedule: &Schedule,
    datagen: &Datagen,
    counts: &[BatchCounts],
) -> Result<Option<Step>, OpeningError> {
    let is_complete = |(batch, counts): &(&Batch, &BatchCounts)| {
        counts.openings() == batch.end() - batch.first_index
    };
    let complete = schedule.batches.iter().zip(counts).take_while(is_complete).count();
    if !schedule.suspended.is_empty() {
        return Ok(Some(ending("the engine is suspended for its faults".into())));
    }
    if let Some((_, earlier)) = counts.split_last().filter(|_| complete + 1 >= counts.len()) {
        let ahead = step_after(schedule, datagen, earlier)?;
        if !ahead.batches.is_empty() {
            return Ok(Some(ahead));
        }
    }
    (complete == counts.len()).then(|| step_after(schedule, datagen, counts)).transpose()
}

/// Plans from the results of the first batches, and takes any later batch to give as much for each opening.
fn step_after(
    schedule: &Schedule,
    datagen: &Datagen,
    counts: &[BatchCounts],
) -> Result<Step, OpeningError> {
    let (known, scheduled) =
        (BatchCounts::sum(counts), schedule.batches.last().map_or(0, Batch::end));
    let each = if counts.is_empty() {
        CAUTIOUS_POSITIONS
    } else {
        known.positions.max(1) as f64 / known.openings() as f64
    };
    let missing = datagen.positions as f64
        - known.positions as f64
        - each * (scheduled - known.openings()) as f64;
    if missing <= 0.0 {
        return Ok(Step::default());
    } else if let Some(reason) = reason_to_give_up(counts) {
        return Ok(ending(reason));
    }
    let (needed, shortest) = (missing / each, MIN_SHARE * datagen.positions as f64 / each);
    // A few unlucky openings must not make for a huge step.
    let longest = if known.positions == 0 && !counts.is_empty() {
        scheduled
    } else {
        MAX_FIRST_STEP.max(4 * scheduled)
    };
    let games = ((needed / 2.0).max(shortest).min(needed).ceil() as u64).min(longest);
    let Some(batch) = next_batch(schedule, games)? else {
        return Ok(ending(
            "every opening has been played; use more `random_plies`, or a larger book".into(),
        ));
    };
    let usual = if known.positions == 0 { USUAL_POSITIONS as f64 } else { each };
    let games_to_come = ((datagen.positions as f64 / usual) as u64).saturating_sub(batch.end());
    Ok(Step { batches: vec![batch], games_to_come, remark: None })
}

fn reason_to_give_up(counts: &[BatchCounts]) -> Option<String> {
    let mut latest = (0..counts.len()).rev().map(|first| BatchCounts::sum(&counts[first..]));
    let latest = latest.find(|sum| sum.openings() >= OPENINGS_TO_JUDGE)?;
    let BatchCounts { games, positions, forfeited, lopsided, repeated } = latest;
    if 50 * (games - forfeited) < latest.openings() {
        return Some(format!(
            "of the last {} openings, {lopsided} were lopsided, {repeated} were repeats and {forfeited} had a forfeit",
            latest.openings()
        ));
    }
    (positions == 0)
        .then(|| "the games give no positions, since they have no moves or no scores".into())
}

/// Returns a batch of about `games` games on the boards that have openings left. A round's number is its opening's.
fn next_batch(schedule: &Schedule, games: u64) -> Result<Option<Batch>, OpeningError> {
    let (first_index, first) =
        schedule.batches.last().map_or((0, 0), |last| (last.end(), last.rounds.end));
    let boards = &schedule.tournament.boards;
    let mut end = (u64::from(first) + games.div_ceil(boards.len() as u64)).min(u32::MAX.into());
    let mut parts = Vec::new();
    for (board, settings) in boards.iter().enumerate() {
        let count = schedule.opening_count(board, end)?.unwrap_or(end);
        if count > first.into() {
            end = end.min(count);
            let rows = vec![vec![0; settings.configuration.teams().len()]];
            let part = Part::listed(
                board,
                first.into(),
                Groups::Listed { rows, laps: 1, byes: Vec::new() },
            );
            parts
                .push(Part { sides: Sides { single: true, fixed: true, reversed: false }, ..part });
        }
    }
    Ok((!parts.is_empty()).then_some(Batch {
        first_index,
        rounds: first..end as u32,
        parts: parts.into(),
    }))
}

fn ending(reason: String) -> Step {
    Step {
        remark: Some(format!("it ended short of its `positions`, because {reason}")),
        ..Step::default()
    }
}
