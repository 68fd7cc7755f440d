//! Jobs that workers cannot play.

use std::cmp::Reverse;

use rookery_proto::v1::State;
use rookery_tournament::{JobKey, TournamentId};

use super::{Dispatcher, Session};
use crate::{
    queue::Queue,
    store::{Kind, StoreError, Tx},
};

const FAILURES_THAT_STOP_A_TOURNAMENT: usize = 3;

impl<Q: Queue> Dispatcher<Q> {
    pub(super) async fn note_failure(&mut self, session: Session, job: JobKey, reason: &str) {
        let id = job.tournament;
        let (Some(member), Some(lane)) = (self.roster.heard(session), self.lanes.get_mut(&id))
        else {
            return;
        };
        let (name, holder) = (member.presence.name.clone(), member.holder);
        let others = self.roster.members().any(|other| {
            other.holder != holder
                && !lane.shuns(other.holder)
                && lane.suits(job.first_index, &other.abilities)
        });
        self.metrics.job_failures.inc();
        tracing::warn!(
            "worker {name:?} could not play game {} of tournament {id}: {reason}",
            job.first_index
        );
        if lane.note_failure(job.first_index, holder, others) >= FAILURES_THAT_STOP_A_TOURNAMENT {
            let error = format!(
                "game {} could not be played in three tries, the last on worker {name:?}: {reason}",
                job.first_index
            );
            let engines = lane
                .schedule
                .fixture(job.first_index)
                .map(|fixture| fixture.group)
                .unwrap_or_default();
            let stop = self.store.write(move |tx| give_up(tx, id, &engines, error));
            if let Err(error) = stop.await {
                tracing::error!("cannot mark tournament {id} as failed: {error}");
            }
            self.refits.request([id]);
            self.changed.insert(id);
            self.tick().await;
        }
        self.release(session, vec![job]).await;
    }
}

/// Stops a tournament for a job that cannot be played. A ladder goes on without the engine that
/// `error` names first, or else the newest of the job's.
fn give_up(
    tx: &Tx<'_>,
    id: TournamentId,
    engines: &[usize],
    mut error: String,
) -> Result<(), StoreError> {
    let Some(progress) = tx.progress(id)?.filter(|progress| progress.state == State::Running)
    else {
        return Ok(());
    };
    let tournament = &tx.schedule(&progress)?.tournament;
    // Later lines quote an engine. Anyone may read this, but for an admission's.
    if engines.iter().any(|&engine| tournament.engines[engine].owner.is_some())
        && tx.kind(id)? != Kind::Admission
    {
        error.truncate(error.find('\n').unwrap_or(error.len()));
    }
    let mention =
        |engine: usize| error.find(&format!("engine {:?}", tournament.engines[engine].name));
    let blamed = engines
        .iter()
        .copied()
        .min_by_key(|&engine| (mention(engine).unwrap_or(usize::MAX), Reverse(engine)));
    match blamed.filter(|_| tournament.format.is_ladder()) {
        Some(engine) => tx.suspend(id, &[(engine, error)].into()),
        None => tx.set_state(id, State::Failed, Some(&error)),
    }
}
