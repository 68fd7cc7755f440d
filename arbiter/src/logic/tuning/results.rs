//! Applying the games that have been stored since a tune's last step, and making its next step.

use std::collections::{BTreeMap, btree_map::Entry};

use rookery_proto::v1::{TuneFault, TuneStatus};
use rookery_rules::{Seat, Termination};
use rookery_stats::tuning::{GameOutcome, Step};
use rookery_tournament::{GameRecord, Tune};

use super::{new_tuner, status};
use crate::model::schedule::{Schedule, tune::sides_by_team};
use crate::storage::store::{Result, StoredTuner, Transaction, TuneUpdate};

const GAMES_PER_READ: usize = 512;
const MAX_LISTED_FAULTS: usize = 10;

/// A tuner, and the results that it has not recorded yet.
pub struct NewResults {
    tuner: StoredTuner,
    status: TuneStatus,
    games: Vec<TuneGame>,
    /// The steps that those games were played under, by number.
    steps: BTreeMap<u32, Step>,
    next_number: u32,
}

struct TuneGame {
    index: u64,
    step: u32,
    /// For side 0: 1 for a win, 0 for a draw and -1 for a loss.
    score: i8,
    /// The side that forfeited other than by resigning, and why.
    fault: Option<(usize, Termination)>,
}

impl NewResults {
    /// If games have been voided, the tuner starts again from the first of the games that are left.
    pub fn read(tx: &Transaction, schedule: &Schedule, tune: &Tune) -> Result<Self> {
        let (id, tournament) = (schedule.id, &schedule.tournament);
        let (mut tuner, mut status, voided_games) =
            (tx.tuner(id)?, tx.tune_status(id)?, tx.voided_games(id)?);
        if tuner.voided_games != voided_games {
            (tuner, status) =
                (new_tuner(tournament, tune, voided_games), status::at_start(tournament, tune));
        }
        let (mut games, mut steps) = (Vec::new(), BTreeMap::new());
        loop {
            let (page, cursor) = tx.games_since(schedule, tuner.cursor, GAMES_PER_READ)?;
            tuner.cursor = Some(cursor);
            for game in page.iter().map(TuneGame::of) {
                if let Entry::Vacant(place) = steps.entry(game.step) {
                    place.insert(tx.tune_step(id, game.step)?);
                }
                games.push(game);
            }
            if page.len() < GAMES_PER_READ {
                return Ok(Self {
                    tuner,
                    status,
                    games,
                    steps,
                    next_number: tx.latest_tune_step(id)? + 1,
                });
            }
        }
    }

    /// Records the new games and makes the next step. It blocks for up to a second.
    pub fn apply(self, tune: &Tune, seed: u64) -> TuneUpdate {
        let Self { tuner: mut stored, mut status, games, steps, next_number } = self;
        let tuner = &mut stored.tuner;
        for TuneGame { index, step, score, fault } in games {
            // The particle filter moves only a little at each update, so it is updated after every three steps' worth of games.
            if tuner.games() > status.games_applied + 3 * tuner.games_per_step() {
                let unplayed = tuner.next_step(next_number);
                status::show_step(&mut status, tune, tuner, &unplayed);
            }
            let (step, pair) = (&steps[&step], index / 2);
            tuner.record(
                step,
                pair,
                match fault {
                    // A loss on time may be what the values deserve, as when they govern the use of time.
                    None | Some((_, Termination::Time)) => GameOutcome::Score(score),
                    Some((side, _)) => GameOutcome::Crash(side),
                },
            );
            status.faults += u64::from(fault.is_some());
            if let Some((side, reason)) =
                fault.filter(|_| status.first_faults.len() < MAX_LISTED_FAULTS)
            {
                let values = &step.perturbation(tuner.parameters(), seed, pair).values[side];
                let values = tune
                    .parameters
                    .iter()
                    .zip(values)
                    .map(|(parameter, &value)| parameter.rounded(value))
                    .collect();
                status.first_faults.push(TuneFault {
                    index,
                    reason: reason.name().to_owned(),
                    values,
                });
            }
        }
        let step = tuner.next_step(next_number);
        status::show_step(&mut status, tune, tuner, &step);
        TuneUpdate { step, tuner: stored, status }
    }
}

impl TuneGame {
    fn of(GameRecord { index, start, transcript, .. }: &GameRecord) -> Self {
        let (configuration, sides) = (start.configuration(), sides_by_team(*index));
        let side_of = |seat: Seat| sides[configuration.team_of(seat)];
        // With two teams, `sides` also gives each side's team.
        let [first, second] = [0, 1]
            .map(|side| transcript.outcome.places[configuration.teams()[sides[side]][0].index()]);
        let forfeit = transcript
            .faults
            .iter()
            .map(|fault| fault.forfeit)
            .find(|it| it.reason != Termination::Resignation);
        let fault = forfeit.map(|it| (side_of(it.seat), it.reason));
        Self {
            index: *index,
            step: transcript.tune_step.unwrap_or(0),
            score: second.cmp(&first) as i8,
            fault,
        }
    }
}
