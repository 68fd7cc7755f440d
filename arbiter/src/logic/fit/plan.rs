//! Storing a fit, and scheduling the games that follow from it.

use std::sync::Arc;

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::TournamentId;

use crate::logic::testing::start_next_stage;
use crate::logic::tournaments::stages;
use crate::model::schedule::{Schedule, Step};
use crate::model::work::WorkKind;
use crate::storage::store::{Progress, Result, StoreError, Term, Transaction, TuneUpdate};

/// A fit, and the step that follows from it, on their way to the store.
pub struct Plan {
    pub term: Term,
    pub schedule: Arc<Schedule>,
    /// The tournament as it was when its results were read.
    pub fitted: Progress,
    pub fit: Fit,
}

pub struct Fit {
    /// Only the fitted fields are set.
    pub status: TournamentStatus,
    /// `None` if the planner has to wait for more results.
    pub step: Option<Step>,
    /// Whether the games that are not stored yet are no longer wanted, as after an SPRT's verdict.
    pub ends_early: bool,
    pub tune_update: Option<TuneUpdate>,
}

#[derive(Default)]
pub struct Committed {
    /// The tournament's state, if a step was applied.
    pub state_after_step: Option<State>,
    pub needs_another_fit: bool,
    /// The later stages of a test or an event that were started or cancelled.
    pub stages: Vec<TournamentId>,
}

impl Plan {
    /// Stores nothing if this arbiter's term has ended. Resigns once a stopped tournament has its last fit.
    pub fn commit(self, tx: &Transaction) -> Result<Committed> {
        let Self {
            term,
            schedule,
            fitted,
            fit: Fit { status: fit, step, ends_early, tune_update },
        } = self;
        let id = schedule.id;
        if tx.own_term(id)? != Some(term) {
            return Ok(Committed::default());
        }
        let now = tx.progress(id)?.ok_or_else(|| StoreError::damaged("a fit of no tournament"))?;
        let (is_unrevised, is_running) =
            (now.revision == fitted.revision, now.state == State::Running);
        let is_current = now == fitted;
        // If the tournament has been revised or stopped since the snapshot, the step is dropped.
        let step = step.filter(|_| is_unrevised && is_running);
        let remark = match &step {
            _ if fit.sprt.is_some() || fit.tune.is_some() => fit.remark.clone(),
            Some(step) => step.remark.clone(),
            None if now.state == State::Finished => tx.status(now)?.remark,
            None => None,
        };
        let is_ladder = schedule.tournament.format.is_ladder();
        if step.as_ref().is_some_and(|step| step.batches.is_empty() || is_ladder) {
            tx.add_rating_history(&schedule, &fit.standings)?;
        }
        let is_cut_short = ends_early && !fitted.has_all_games();
        tune_update.iter().try_for_each(|update| tx.save_tune(id, update))?;
        let fit = TournamentStatus { remark, ..fit };
        tx.save_fit(id, fitted.revision, &fit)?;
        if is_cut_short && is_unrevised {
            tx.drop_unplayed_games(id)?;
        }
        let may_plan_further =
            schedule.plans_ahead() && step.as_ref().is_some_and(|it| !it.batches.is_empty());
        let state_after_step = step.map(|step| apply_step(tx, &schedule, &step)).transpose()?;
        // After an SPRT's end, the last fit must include the games that came in since the snapshot.
        let needs_another_fit = !is_current || is_cut_short || may_plan_further;
        if !needs_another_fit && (!is_running || state_after_step == Some(State::Finished)) {
            tx.resign(id)?;
        }
        let stages = match (schedule.kind, state_after_step) {
            (WorkKind::TestStage, Some(State::Finished)) => {
                Vec::from_iter(start_next_stage(tx, id, schedule.tournament.priority)?)
            }
            (_, Some(State::Finished)) => stages::advance(tx, &schedule, &fit.standings)?,
            _ => Vec::new(),
        };
        Ok(Committed { state_after_step, needs_another_fit, stages })
    }
}

/// Schedules a step's games, or finishes the tournament if it has none.
pub(super) fn apply_step(tx: &Transaction, schedule: &Schedule, step: &Step) -> Result<State> {
    if !step.batches.is_empty() {
        tx.extend(schedule, &step.batches)?;
        tx.forecast(schedule.id, step.games_to_come)?;
    } else if !schedule.tournament.is_open_ladder() {
        tx.forecast(schedule.id, 0)?;
        tx.set_state(schedule.id, State::Finished, None)?;
        return Ok(State::Finished);
    }
    Ok(State::Running)
}
