//! What the dispatcher is told, and what it does about each.

use std::collections::BTreeMap;

use rookery_proto::v1;
use rookery_tournament::{JobKey, TournamentId};
use tokio::sync::{mpsc, oneshot};
use tonic::Status;

use super::{
    ConnectedWorker, Dispatcher, JobFailure, Session, WatchAnswer, WorkerInfo,
    connected::ConnectedWorkers, grouped, live_games, running::RunningTournament,
};
use crate::{error::shutting_down, storage::queue::Queue};

pub enum Event {
    Joined(Session, ConnectedWorker),
    Left(Session),
    /// It has left for good, so its jobs are free at once.
    Dismissed(Session),
    Demand(Session, u32),
    Heartbeat(Session, Vec<JobKey>),
    Release(Session, Vec<JobKey>),
    Failure(Session, JobFailure),
    /// Games that are on disk, each with its job.
    Stored(Vec<(JobKey, u64)>),
    /// A tournament is new, or its state or schedule has changed in the store.
    Changed(TournamentId),
    /// Asks how each running tournament stands.
    RunningTournaments(oneshot::Sender<Vec<v1::QueuedTournament>>),
    /// Asks who is connected.
    Census(oneshot::Sender<Vec<WorkerInfo>>),
    /// Cuts off the workers of this name, and frees their jobs.
    Bar(String),
    /// A game with people has a new step in the store.
    Moved(TournamentId),
    /// Asks whether a worker holds a job.
    Holds(Session, JobKey, oneshot::Sender<bool>),
    Glimpse(Session, JobKey, Box<v1::Glimpse>),
    /// Asks for a job to watch, and for that of this first index if it can be had.
    Watch(TournamentId, Option<u64>, oneshot::Sender<WatchAnswer>),
    LiveJobs(TournamentId, oneshot::Sender<Vec<v1::LiveJob>>),
}

/// Puts a question to the dispatcher.
pub async fn ask<T>(
    dispatcher: &mpsc::Sender<Event>,
    question: impl FnOnce(oneshot::Sender<T>) -> Event,
) -> Result<T, Status> {
    let (reply, answer) = oneshot::channel();
    let _ = dispatcher.send(question(reply)).await;
    answer.await.map_err(|_| shutting_down())
}

impl<Q: Queue> Dispatcher<Q> {
    pub(super) async fn handle(&mut self, event: Event) {
        match event {
            Event::Joined(session, member) => self.connected.join(session, member),
            Event::Left(session) => self.connected.leave(session),
            Event::Dismissed(session) => {
                let holder = self.connected.heard(session).map(|member| member.holder);
                self.connected.leave(session);
                self.free_jobs_of(holder).await;
            }
            Event::Demand(session, jobs) => self.connected.demand(session, jobs),
            Event::Heartbeat(session, jobs) => {
                let Some(member) = self.connected.heard(session) else { return };
                for job in jobs {
                    self.renewals
                        .entry(job.tournament)
                        .or_default()
                        .push((job.first_index, member.holder));
                }
            }
            Event::Release(session, jobs) => self.release(session, jobs).await,
            Event::Failure(session, failure) => self.note_failure(session, failure).await,
            Event::Stored(games) => {
                for (id, games) in grouped(
                    games
                        .into_iter()
                        .map(|(job, index)| (job.tournament, (job.first_index, index))),
                ) {
                    if let Some(running) = self.running_tournaments.get_mut(&id) {
                        let in_vain = running.note_stored(&mut self.queue, &games).await;
                        self.revoke(id, in_vain);
                    }
                }
            }
            Event::RunningTournaments(reply) => {
                let describe =
                    |(id, running): (&TournamentId, &RunningTournament)| v1::QueuedTournament {
                        id: id.to_string(),
                        name: running.schedule.tournament.name.clone(),
                        priority: running.schedule.tournament.priority,
                        leased: running.leased() as u64,
                        waiting: running.waiting() as u64,
                        obstacle: self.obstacles.borrow().get(id).cloned(),
                    };
                let _ = reply.send(self.running_tournaments.iter().map(describe).collect());
            }
            Event::Census(reply) => {
                let _ = reply
                    .send(self.connected.members().map(|member| member.info.clone()).collect());
            }
            Event::Bar(name) => {
                let holders = self.connected.expel(&name);
                self.free_jobs_of(holders).await;
            }
            Event::Moved(id) => self.note_move(id).await,
            Event::Holds(session, job, reply) => {
                // A stream's first heartbeat may be all that says so.
                self.renew().await;
                let _ = reply.send(
                    holding(&mut self.connected, &self.running_tournaments, session, job).is_some(),
                );
            }
            Event::Glimpse(session, job, glimpse) => {
                if let Some((member, running)) =
                    holding(&mut self.connected, &self.running_tournaments, session, job)
                {
                    self.live_games.show(running, job, &member.info.name, *glimpse);
                }
            }
            Event::Watch(id, wish, reply) => {
                let admit = |running| self.live_games.admit(running, &self.connected, wish);
                let _ = reply
                    .send(self.running_tournaments.get(&id).map_or(WatchAnswer::NotRunning, admit));
            }
            Event::LiveJobs(id, reply) => {
                let jobs = self
                    .running_tournaments
                    .get(&id)
                    .map(|running| live_games::list(running, &self.connected));
                let _ = reply.send(jobs.unwrap_or_default());
            }
            Event::Changed(id) => {
                self.changed.insert(id);
                self.tick().await;
            }
        }
    }
}

/// The worker of a stream and the running tournament of a job, if the one holds the other.
fn holding<'a>(
    connected: &'a mut ConnectedWorkers,
    running_tournaments: &'a BTreeMap<TournamentId, RunningTournament>,
    session: Session,
    job: JobKey,
) -> Option<(&'a ConnectedWorker, &'a RunningTournament)> {
    let (member, running) = (connected.heard(session)?, running_tournaments.get(&job.tournament)?);
    (running.holder(job.first_index) == Some(member.holder)).then_some((member, running))
}
