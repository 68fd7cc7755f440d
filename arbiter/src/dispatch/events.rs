//! What the dispatcher is told, and what it does about each.

use std::collections::BTreeMap;

use rookery_proto::v1;
use rookery_tournament::{JobKey, TournamentId};
use tokio::sync::{mpsc, oneshot};
use tonic::Status;

use super::{
    Admission, Dispatcher, JobFailure, Member, Presence, Session, gallery, grouped, lane::Lane,
    roster::Roster,
};
use crate::{error::shutting_down, queue::Queue};

pub enum Event {
    Joined(Session, Member),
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
    Lanes(oneshot::Sender<Vec<v1::QueuedTournament>>),
    /// Asks who is connected.
    Census(oneshot::Sender<Vec<Presence>>),
    /// Cuts off the workers of this name, and frees their jobs.
    Bar(String),
    /// A game with people has a new step in the store.
    Moved(TournamentId),
    /// Asks whether a worker holds a job.
    Holds(Session, JobKey, oneshot::Sender<bool>),
    Glimpse(Session, JobKey, Box<v1::Glimpse>),
    /// Asks for a job to watch, and for that of this first index if it can be had.
    Watch(TournamentId, Option<u64>, oneshot::Sender<Admission>),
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
            Event::Joined(session, member) => self.roster.join(session, member),
            Event::Left(session) => self.roster.leave(session),
            Event::Dismissed(session) => {
                let holder = self.roster.heard(session).map(|member| member.holder);
                self.roster.leave(session);
                self.free_jobs_of(holder).await;
            }
            Event::Demand(session, jobs) => self.roster.demand(session, jobs),
            Event::Heartbeat(session, jobs) => {
                let Some(member) = self.roster.heard(session) else { return };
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
                    if let Some(lane) = self.lanes.get_mut(&id) {
                        let in_vain = lane.note_stored(&mut self.queue, &games).await;
                        self.revoke(id, in_vain);
                    }
                }
            }
            Event::Lanes(reply) => {
                let describe = |(id, lane): (&TournamentId, &Lane)| v1::QueuedTournament {
                    id: id.to_string(),
                    name: lane.schedule.tournament.name.clone(),
                    priority: lane.schedule.tournament.priority,
                    leased: lane.leased() as u64,
                    waiting: lane.waiting() as u64,
                    obstacle: self.obstacles.borrow().get(id).cloned(),
                };
                let _ = reply.send(self.lanes.iter().map(describe).collect());
            }
            Event::Census(reply) => {
                let _ = reply
                    .send(self.roster.members().map(|member| member.presence.clone()).collect());
            }
            Event::Bar(name) => {
                let holders = self.roster.expel(&name);
                self.free_jobs_of(holders).await;
            }
            Event::Moved(id) => self.note_move(id).await,
            Event::Holds(session, job, reply) => {
                // A stream's first heartbeat may be all that says so.
                self.renew().await;
                let _ = reply.send(holding(&mut self.roster, &self.lanes, session, job).is_some());
            }
            Event::Glimpse(session, job, glimpse) => {
                if let Some((member, lane)) = holding(&mut self.roster, &self.lanes, session, job) {
                    self.gallery.show(lane, job, &member.presence.name, *glimpse);
                }
            }
            Event::Watch(id, wish, reply) => {
                let admit = |lane| self.gallery.admit(lane, &self.roster, wish);
                let _ = reply.send(self.lanes.get(&id).map_or(Admission::NotRunning, admit));
            }
            Event::LiveJobs(id, reply) => {
                let jobs = self.lanes.get(&id).map(|lane| gallery::list(lane, &self.roster));
                let _ = reply.send(jobs.unwrap_or_default());
            }
            Event::Changed(id) => {
                self.changed.insert(id);
                self.tick().await;
            }
        }
    }
}

/// The worker of a stream and the lane of a job, if the one holds the other.
fn holding<'a>(
    roster: &'a mut Roster,
    lanes: &'a BTreeMap<TournamentId, Lane>,
    session: Session,
    job: JobKey,
) -> Option<(&'a Member, &'a Lane)> {
    let (member, lane) = (roster.heard(session)?, lanes.get(&job.tournament)?);
    (lane.holder(job.first_index) == Some(member.holder)).then_some((member, lane))
}
