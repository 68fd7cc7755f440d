//! A tune's fit: its next step, the start of its closing check, and the check's progress.

use rookery_proto::v1::{EloDifference, State, TournamentStatus, TuneStatus};
use rookery_tournament::Tune;

use super::plan::Fit;
use super::snapshot::advance_sprt;
use super::summary::of_one_engine;
use crate::logic::sequential::SprtProgress;
use crate::logic::tuning::NewResults;
use crate::model::schedule::{Schedule, Step, tune::check_batch};
use crate::storage::store::{Progress, Result, Transaction};

/// A step comes early after this many new faults, so that few games go to values that crash.
const FAULTS_PER_STEP: u64 = 64;

pub(super) struct TuneSnapshot {
    tune: Tune,
    status: TournamentStatus,
    /// Set if a step is due.
    new_results: Option<NewResults>,
    check: Option<SprtProgress>,
    /// False while results are not being applied, since the check must start from the final values.
    may_step: bool,
}

impl TuneSnapshot {
    pub fn read(
        tx: &Transaction,
        schedule: &Schedule,
        tune: &Tune,
        progress: &Progress,
        may_plan: bool,
    ) -> Result<Self> {
        let (shown, status) = (tx.tune_status(schedule.id)?, of_one_engine(tx, schedule)?);
        let (mut new_results, mut check) = (None, None);
        if let Some(batch) = schedule.batches.get(1) {
            let earlier = |fit: TournamentStatus| fit.tune?.check;
            check = Some(advance_sprt(
                tx,
                schedule,
                &tune.check,
                progress.revision,
                earlier,
                Some(batch.first_index),
            )?);
        } else if may_plan && progress.state == State::Running {
            let faults = status
                .standings
                .iter()
                .flat_map(|it| &it.faults)
                .filter(|(reason, _)| *reason != "resignation");
            let has_new_faults =
                faults.map(|(_, count)| count).sum::<u64>() >= shown.faults + FAULTS_PER_STEP;
            let has_new_voids = tx
                .last_fit(schedule.id)?
                .is_some_and(|(_, fit)| fit.voided_games != status.voided_games);
            if !shown.has_given_up && (progress.games >= shown.next_step_at || has_new_faults)
                || has_new_voids
            {
                new_results = Some(NewResults::read(tx, schedule, tune)?);
            }
        }
        Ok(Self {
            tune: tune.clone(),
            status: TournamentStatus { tune: Some(shown), ..status },
            new_results,
            may_step: check.is_some() || may_plan && progress.state == State::Running,
            check,
        })
    }

    pub fn fit(self, schedule: &Schedule, progress: &Progress) -> Fit {
        let Self { tune, mut status, new_results, check, may_step } = self;
        let tune_update = new_results.map(|results| results.apply(&tune, schedule.tournament.seed));
        let mut shown = tune_update
            .as_ref()
            .map(|it| it.status.clone())
            .or(status.tune.take())
            .unwrap_or_default();
        let is_unchanged = shown.games_applied == shown.budget
            && shown.parameters.iter().all(|it| it.value == it.start);
        status.remark = match &check {
            Some(check) => check.remark(),
            None if shown.has_given_up => Some(
                "the tune gave up, because the engine crashes even with values near its start"
                    .into(),
            ),
            None => {
                is_unchanged.then(|| "no value has changed, so there is nothing to check".into())
            }
        };
        let is_check_due = check.is_none() && status.remark.is_none();
        let batches =
            Vec::from_iter(is_check_due.then(|| check_batch(&schedule.tournament, &tune)));
        let step =
            (may_step && progress.has_all_games()).then(|| Step { batches, ..Step::default() });
        check.iter().for_each(|check| show_check(&mut shown, check));
        let ends_early =
            shown.has_given_up || shown.check.as_ref().is_some_and(|check| check.has_ended);
        Fit {
            status: TournamentStatus { tune: Some(shown), ..status },
            step,
            ends_early,
            tune_update,
        }
    }
}

fn show_check(status: &mut TuneStatus, check: &SprtProgress) {
    status.check = Some(check.status());
    status.gain = check.estimate().map(|estimate| EloDifference {
        engine: "tuned".into(),
        opponent: "start".into(),
        elo: estimate.elo,
        elo_error: estimate.elo_error,
    });
}
