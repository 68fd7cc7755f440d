//! The events that the dispatcher is told of, and the actions that it asks for.

use std::sync::Arc;

use rookery_tournament::{GameSoFar, Job, JobFailure, JobKey, TournamentId};

use super::abilities::Abilities;
use super::lookup::{Lookup, LookupResult};
use super::obstacle::Obstacle;
use crate::model::schedule::Schedule;
use crate::storage::queue::{QueueReply, QueueRequest, WorkerId};
use crate::storage::store::{ActiveTournament, Play};

pub enum Event {
    /// Sent several times a second. While the store is slow, heartbeats wait behind reports, so no lease expires.
    Tick {
        store_is_slow: bool,
    },
    Worker(WorkerId, WorkerEvent),
    /// A tournament is new, or its state, its schedule or its people's moves have changed in the store.
    Changed(TournamentId),
    /// These tournaments are active in the store, which other arbiters may have changed.
    Polled(Vec<ActiveTournament>),
    /// These jobs have all their games in the store, which had the tournament at this revision.
    JobsFinished {
        id: TournamentId,
        revision: u64,
        jobs: Vec<u64>,
    },
    /// The result of [`Action::Load`]. It is `None` for a tournament that is not running.
    Loaded(TournamentId, Result<Option<Loaded>, Obstacle>),
    /// The result of [`Action::PrepareOpenings`].
    OpeningsPrepared(TournamentId),
    /// The result of [`Action::CallQueue`].
    QueueAnswered(TournamentId, QueueRequest, Result<QueueReply, Obstacle>),
    /// The result of [`Action::LookUp`].
    LookedUp(Lookup, Result<LookupResult, Obstacle>),
}

pub enum WorkerEvent {
    /// The worker has opened a stream. Its earlier stream, if any, has ended, and its demand starts again at 0.
    Joined(WorkerInfo),
    /// The stream has ended. The worker keeps its leases, since it plays on while it reconnects.
    Left,
    /// The worker is barred or its token is revoked, so its jobs are released at once.
    Dismissed,
    /// Asks for this many more jobs.
    Demand(u32),
    /// Renews the leases of these jobs.
    Heartbeat(Vec<JobKey>),
    Release(Vec<JobKey>),
    Failure(JobFailure),
}

pub enum Action {
    Send(WorkerId, Command),
    Load(TournamentId),
    /// Indexes the books, and makes the random openings up to the game with this index.
    PrepareOpenings(Arc<Schedule>, u64),
    CallQueue(TournamentId, QueueRequest),
    LookUp(Lookup),
    /// A job has failed too often. `engine` is the engine at fault, if one is.
    GiveUp {
        failure: JobFailure,
        engine: Option<usize>,
        worker: String,
    },
}

#[derive(Debug)]
pub enum Command {
    Play(Box<Job>),
    /// Drop these jobs of a tournament or, if none is listed, all its jobs.
    Revoke(TournamentId, Vec<u64>),
    /// These are the stored moves of a game with people.
    FollowMoves(JobKey, GameSoFar),
    /// Start or stop sending updates of a job's game for spectators.
    SendUpdates(JobKey, bool),
}

/// A running tournament, as it was read from the store.
pub struct Loaded {
    pub schedule: Arc<Schedule>,
    /// The account that submitted it.
    pub owner: String,
    pub revision: u64,
    pub games_stored: u64,
    pub openings_are_prepared: bool,
    /// Set for a game with people.
    pub play: Option<Play>,
}

/// What a worker says about itself when it connects.
#[derive(Clone, Debug)]
pub struct WorkerInfo {
    pub name: String,
    pub slots: u32,
    pub abilities: Arc<Abilities>,
}
