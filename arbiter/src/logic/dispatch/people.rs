//! Games with people: keeping their workers in step with the store, and their slots from idling.

use std::time::{Duration, Instant};

use rookery_proto::v1::{self, work_response::Message};
use rookery_tournament::{JobKey, TournamentId};

use super::{Dispatcher, Session, connected::ConnectedWorkers, running::RunningTournament};
use crate::storage::{queue::Queue, store::Play};

/// How long a job keeps its slot while a person thinks, and how long while another game needs one.
const PATIENCE: Duration = Duration::from_secs(60);
const HASTE: Duration = Duration::from_secs(1);

/// What a running tournament knows of its game with people.
pub(super) struct PlayState {
    transcript: v1::Transcript,
    /// If so, no worker has anything to do for it.
    pub awaits_person: bool,
    since: Instant,
    /// The stream that has been sent the transcript.
    pub told: Option<Session>,
}

impl From<Play> for PlayState {
    fn from(Play { story, awaits_person, .. }: Play) -> Self {
        Self { transcript: (&story).into(), awaits_person, since: Instant::now(), told: None }
    }
}

impl RunningTournament {
    /// Whether it is a game with people that has needed a slot for some time.
    pub(super) fn is_kept_waiting(&self) -> bool {
        self.play_state.as_ref().is_some_and(|play_state| play_state.since.elapsed() > HASTE)
            && self.waiting() > 0
    }

    /// Sends the stored game to its worker, unless that has it.
    pub(super) fn prompt(&mut self, connected: &ConnectedWorkers) {
        let job = JobKey { tournament: self.schedule.id, first_index: 0 };
        let (Some(holder), Some(play_state)) = (self.holder(0), &mut self.play_state) else {
            return;
        };
        let session = connected.session_of(holder);
        if std::mem::replace(&mut play_state.told, session) != session {
            let transcript = Some(play_state.transcript.clone());
            connected.send(holder, Message::Steps(v1::Steps { job: Some(job.into()), transcript }));
        }
    }
}

impl<Q: Queue> Dispatcher<Q> {
    pub(super) async fn note_move(&mut self, id: TournamentId) {
        if self.reload(id).await.is_err() {
            self.changed.insert(id);
        }
        let Some(running) = self.running_tournaments.get_mut(&id) else { return };
        running.prompt(&self.connected);
        if running.has_work() {
            self.connected.wake();
        }
    }

    /// Takes back the jobs whose people think for long. Each is offered again when a bot is to move.
    pub(super) async fn mind_people(&mut self) {
        let patience = if self.running_tournaments.values().any(RunningTournament::is_kept_waiting)
        {
            HASTE
        } else {
            PATIENCE
        };
        for (&id, running) in &mut self.running_tournaments {
            let is_idle = running.play_state.as_ref().is_some_and(|play_state| {
                play_state.awaits_person && play_state.since.elapsed() > patience
            });
            if let Some(holder) = running.holder(0).filter(|_| is_idle) {
                running.release(&mut self.queue, holder, &[0]).await;
                self.connected.send(holder, super::revocation(id, vec![0]));
            }
            running.prompt(&self.connected);
        }
    }
}
