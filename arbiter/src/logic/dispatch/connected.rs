//! The connected workers, and who is next in line for jobs.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Instant,
};

use rookery_proto::v1::{self, work_response::Message};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::abilities::Abilities;
use crate::storage::queue::Holder;

/// One stream of one worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Session(pub u64);

pub struct ConnectedWorker {
    pub(super) info: WorkerInfo,
    pub(super) holder: Holder,
    pub(super) abilities: Arc<Abilities>,
    pub(super) demand: usize,
    pub(super) last_heard: Instant,
    /// Whether it is in the connected workers's line or among its idle.
    is_listed: bool,
    outbox: mpsc::Sender<Message>,
    hang_up: CancellationToken,
}

/// What a connected worker has said of itself.
#[derive(Clone, Debug)]
pub struct WorkerInfo {
    pub name: String,
    pub slots: u32,
}

impl ConnectedWorker {
    /// The most jobs that a worker may have asked for and not been sent.
    pub const MAX_DEMAND: usize = 4_096;

    pub fn new(
        hello: v1::Hello,
        outbox: mpsc::Sender<Message>,
        hang_up: CancellationToken,
    ) -> Self {
        Self {
            info: WorkerInfo { name: hello.name.clone(), slots: hello.slots },
            holder: Holder(hello.instance),
            abilities: Arc::new(Abilities::new(hello)),
            demand: 0,
            last_heard: Instant::now(),
            is_listed: false,
            outbox,
            hang_up,
        }
    }

    /// The dispatcher waits for no worker. One that has stopped reading is cut off, and its leases expire.
    pub(super) fn send(&self, message: Message) {
        if self.outbox.try_send(message).is_err() {
            self.hang_up.cancel();
        }
    }
}

#[derive(Default)]
pub(super) struct ConnectedWorkers {
    members: HashMap<Session, ConnectedWorker>,
    /// Each holder's latest.
    sessions: HashMap<Holder, Session>,
    /// How many members there are of each kind.
    kinds: HashMap<Arc<Abilities>, usize>,
    /// Members with a demand, to be served next.
    line: VecDeque<Session>,
    /// Members with a demand, for whom there was nothing.
    idle: VecDeque<Session>,
}

impl ConnectedWorkers {
    pub fn members(&self) -> impl ExactSizeIterator<Item = &ConnectedWorker> {
        self.members.values()
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Arc<Abilities>> + Clone {
        self.kinds.keys()
    }

    pub fn join(&mut self, session: Session, mut member: ConnectedWorker) {
        tracing::info!("worker {:?} joined", member.info.name);
        // A stream that was cut without a word would go on taking jobs.
        if let Some(earlier) = self.sessions.get(&member.holder) {
            self.leave(*earlier);
        }
        let kind = self.kinds.entry(member.abilities);
        member.abilities = kind.key().clone();
        *kind.or_default() += 1;
        self.sessions.insert(member.holder, session);
        self.members.insert(session, member);
    }

    /// Its leases stand, since it may be playing on while it reconnects.
    pub fn leave(&mut self, session: Session) {
        let Some(member) = self.members.remove(&session) else { return };
        tracing::info!("worker {:?} left", member.info.name);
        member.hang_up.cancel();
        self.sessions.remove(&member.holder);
        if self.kinds.get_mut(&member.abilities).is_some_and(|count| {
            *count -= 1;
            *count == 0
        }) {
            self.kinds.remove(&member.abilities);
        }
        if self.idle.len() > 2 * self.members.len() {
            self.idle.retain(|session| self.members.contains_key(session));
        }
    }

    /// Cuts off every worker of this name, and tells who they were.
    pub fn expel(&mut self, name: &str) -> Vec<Holder> {
        let named = self.members.iter().filter(|(_, member)| member.info.name == name);
        let (sessions, holders): (Vec<_>, _) =
            named.map(|(&session, member)| (session, member.holder)).unzip();
        sessions.into_iter().for_each(|session| self.leave(session));
        holders
    }

    pub fn heard(&mut self, session: Session) -> Option<&mut ConnectedWorker> {
        let member = self.members.get_mut(&session)?;
        member.last_heard = Instant::now();
        Some(member)
    }

    pub fn session_of(&self, holder: Holder) -> Option<Session> {
        self.sessions.get(&holder).copied()
    }

    pub fn member(&self, holder: Holder) -> Option<&ConnectedWorker> {
        self.members.get(self.sessions.get(&holder)?)
    }

    pub fn send(&self, holder: Holder, message: Message) {
        if let Some(member) = self.member(holder) {
            member.send(message);
        }
    }

    pub fn demand(&mut self, session: Session, jobs: u32) {
        let Some(member) = self.heard(session) else { return };
        member.demand = (member.demand + jobs as usize).min(ConnectedWorker::MAX_DEMAND);
        if !std::mem::replace(&mut member.is_listed, true) {
            self.line.push_back(session);
        }
    }

    /// Takes the first worker out of the line; [`Self::set_aside`] keeps what it still demands.
    pub fn next_in_line(&mut self) -> Option<&mut ConnectedWorker> {
        let session = std::iter::from_fn(|| self.line.pop_front())
            .find(|session| self.members.contains_key(session))?;
        let member = self.members.get_mut(&session)?;
        member.is_listed = false;
        Some(member)
    }

    /// Has a worker wait for work, with `owed` more jobs than it now demands.
    pub fn set_aside(&mut self, holder: Holder, owed: usize) {
        let Some(&session) = self.sessions.get(&holder) else { return };
        let Some(member) = self.members.get_mut(&session) else { return };
        member.demand += owed;
        if member.demand > 0 && !std::mem::replace(&mut member.is_listed, true) {
            self.idle.push_back(session);
        }
    }

    /// There may be work for the idle, who have waited longest.
    pub fn wake(&mut self) {
        self.idle.append(&mut self.line);
        std::mem::swap(&mut self.idle, &mut self.line);
    }
}
