//! Pairing a Swiss's next round between two fits.
//!
//! A fit reads every repeated game, and a Swiss of quick games may end hundreds of rounds a second.
//! Pairing needs only the tallies, which do not grow with the rounds.

use std::sync::Arc;

use rookery_proto::v1::State;
use rookery_stats::JobTally;
use rookery_tournament::Format;

use super::plan::apply_step;
use crate::model::schedule::{History, Schedule, Step, SwissPairer};
use crate::storage::store::{Progress, Result, Term, Transaction};

pub(super) struct SwissRound {
    term: Term,
    progress: Progress,
    schedule: Arc<Schedule>,
    tallies: Vec<JobTally>,
}

impl SwissRound {
    /// Returns `None` unless the tournament is a running Swiss. Call this only when every scheduled game has a result.
    pub fn read(tx: &Transaction, progress: Progress, term: Term) -> Result<Option<Self>> {
        let schedule = tx.schedule(&progress)?;
        if schedule.tournament.format != Format::Swiss || progress.state != State::Running {
            return Ok(None);
        }
        Ok(Some(Self { tallies: tx.tallies(progress.id)?, term, progress, schedule }))
    }

    /// Returns the next round, unless the last has been played. This blocks.
    pub fn pair(&self, pairer: &mut SwissPairer) -> Option<Step> {
        let (tournament, batches) =
            (&self.schedule.with_suspended_withdrawn(), &self.schedule.batches);
        let step = pairer.next_step(History { tournament, batches, tallies: &self.tallies });
        (!step.batches.is_empty()).then_some(step)
    }

    /// Schedules the round, unless the tournament or its planner has changed since it was read.
    pub fn commit(self, tx: &Transaction, step: &Step) -> Result<()> {
        let id = self.progress.id;
        if tx.own_term(id)? == Some(self.term) && tx.progress(id)? == Some(self.progress) {
            apply_step(tx, &self.schedule, step)?;
        }
        Ok(())
    }
}
