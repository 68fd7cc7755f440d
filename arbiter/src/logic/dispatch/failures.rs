//! Jobs that workers cannot play.

use rookery_proto::v1::State;
use rookery_tournament::{JobKey, TournamentId};

use super::{Dispatcher, Session};
use crate::storage::{
    queue::Queue,
    store::{Kind, StoreError, Tx},
};

const FAILURES_THAT_STOP_A_TOURNAMENT: usize = 3;

/// What a worker says of a job that it gives back unplayed.
pub struct JobFailure {
    pub job: JobKey,
    /// Lines after the first may quote an engine or its options.
    pub reason: String,
    /// The name of the engine that is at fault, unless the worker is.
    pub engine: Option<String>,
}

impl<Q: Queue> Dispatcher<Q> {
    pub(super) async fn note_failure(&mut self, session: Session, failure: JobFailure) {
        let JobFailure { job, reason, engine } = failure;
        let (id, index) = (job.tournament, job.first_index);
        let (Some(member), Some(running)) =
            (self.connected.heard(session), self.running_tournaments.get_mut(&id))
        else {
            return;
        };
        let (name, holder) = (member.info.name.clone(), member.holder);
        self.metrics.job_failures.inc();
        tracing::warn!("worker {name:?} could not play game {index} of tournament {id}: {reason}");

        let tournament = &running.schedule.tournament;
        let players =
            running.schedule.matchup(index).map(|matchup| matchup.group).unwrap_or_default();
        let at_fault = players
            .iter()
            .copied()
            .find(|&player| Some(&tournament.engines[player].name) == engine.as_ref());
        // In a ladder or an admission, giving up would cost an author's bot its place.
        let judges_bots = tournament.format.is_ladder() || tournament.conditions.check_engine;
        let others = self.connected.members().any(|other| {
            other.holder != holder
                && !running.avoids(other.holder)
                && running.suits(index, &other.abilities)
        });
        if judges_bots && at_fault.is_none() {
            let words = format!(
                "worker {name:?} could not play game {}: {}",
                index + 1,
                first_line(&reason)
            );
            running.wait_for_another_worker(holder, words);
        } else if running.note_failure(index, holder, others) >= FAILURES_THAT_STOP_A_TOURNAMENT {
            let error = format!(
                "game {} could not be played in three tries, the last on worker {name:?}: {reason}",
                index + 1
            );
            let stop = self.store.write(move |tx| give_up(tx, id, &players, at_fault, &error));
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

/// Stops a tournament for a job that cannot be played. A ladder goes on without the engine at fault.
fn give_up(
    tx: &Tx<'_>,
    id: TournamentId,
    players: &[usize],
    at_fault: Option<usize>,
    error: &str,
) -> Result<(), StoreError> {
    let Some(progress) = tx.progress(id)?.filter(|progress| progress.state == State::Running)
    else {
        return Ok(());
    };
    let tournament = &tx.schedule(&progress)?.tournament;
    // Others read this error, so it loses the lines that quote a bot. An admission's error reaches
    // only the bot's owner, and keeps them.
    let has_an_owner = players.iter().any(|&player| tournament.engines[player].owner.is_some());
    let error =
        if has_an_owner && tx.kind(id)? != Kind::Admission { first_line(error) } else { error };
    match at_fault.filter(|_| tournament.format.is_ladder()) {
        Some(engine) => tx.suspend(id, &[(engine, error.to_owned())].into()),
        None => tx.set_state(id, State::Failed, Some(error)),
    }
}

pub fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
