//! Running a tune: giving each job its values, and applying the results.

mod results;
mod status;

use rookery_stats::tuning::{Gains, Parameter, SpsaSchedule, Tuner};
use rookery_tournament::{Format, Job, Tournament, Tune, TuneMethod, TuneValues, TunedParameter};

pub use self::results::NewResults;
use crate::model::schedule::Schedule;
use crate::storage::store::{Result, StoredTuner, Transaction, TuneUpdate};

/// Stores the first step of a new tournament, if it is a tune.
pub fn begin(tx: &Transaction, schedule: &Schedule) -> Result<()> {
    let Format::Tune(tune) = &schedule.tournament.format else { return Ok(()) };
    let (mut tuner, mut status) =
        (new_tuner(&schedule.tournament, tune, 0), status::at_start(&schedule.tournament, tune));
    let step = tuner.tuner.next_step(0);
    status::show_step(&mut status, tune, &tuner.tuner, &step);
    tx.save_tune(schedule.id, &TuneUpdate { step, tuner, status })
}

/// Gives each job its values from the latest step, if the jobs are of a tune. No step follows the start of the check.
pub fn assign_values<'a>(
    tx: &Transaction,
    schedule: &Schedule,
    jobs: impl Iterator<Item = &'a mut Job>,
) -> Result<()> {
    let Tournament { format: Format::Tune(tune), boards, seed, .. } = &schedule.tournament else {
        return Ok(());
    };
    let (step, parameters) =
        (tx.tune_step(schedule.id, tx.latest_tune_step(schedule.id)?)?, parameters_of(tune));
    for job in jobs {
        let values = if job.key.first_index < tune.check_starts_at(boards.len()) {
            step.perturbation(&parameters, *seed, job.key.first_index / 2).values
        } else {
            [
                step.probes.iter().map(|it| it.best).collect(),
                parameters.iter().map(|it| it.start).collect(),
            ]
        };
        let option = |(parameter, value): (&TunedParameter, f64)| {
            (parameter.name.clone(), parameter.rounded(value).to_string())
        };
        let options = values.map(|side| tune.parameters.iter().zip(side).map(option).collect());
        job.tune_values = Some(TuneValues { step: step.number, options });
    }
    Ok(())
}

fn parameters_of(tune: &Tune) -> Vec<Parameter> {
    let parameter = |&TunedParameter { start, min, max, is_integer, .. }| Parameter {
        start,
        min,
        max,
        is_integer,
    };
    tune.parameters.iter().map(parameter).collect()
}

fn new_tuner(tournament: &Tournament, tune: &Tune, voided_games: u64) -> StoredTuner {
    let schedule = match tune.method {
        TuneMethod::Adaptive => None,
        TuneMethod::OpenBench => Some(SpsaSchedule::OpenBench),
        TuneMethod::Fishtest => Some(SpsaSchedule::Fishtest),
    };
    let gains =
        tune.parameters.iter().map(|&TunedParameter { c_end, r_end, .. }| Gains { c_end, r_end });
    let (budget, spsa) =
        (tune.check_starts_at(tournament.boards.len()), schedule.map(|it| (it, gains.collect())));
    StoredTuner {
        tuner: Tuner::new(parameters_of(tune), budget, tournament.seed, spsa),
        cursor: None,
        voided_games,
    }
}
