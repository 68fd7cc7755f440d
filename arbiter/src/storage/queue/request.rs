//! What can be asked of a queue, and what it answers.

use std::time::Duration;

/// Identifies a worker process. It stays the same when the worker reconnects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkerId(pub u64);

/// A worker's right to play a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lease {
    pub job: u64,
    pub worker: WorkerId,
}

/// Asks for a waiting job for a worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeaseRequest {
    pub worker: WorkerId,
    /// The one job that will do. `None` takes the first job that waits.
    pub job: Option<u64>,
}

/// Changes to one tournament's jobs. They are applied in the order of the fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueRequest {
    /// Forgets all jobs.
    pub clear: bool,
    /// Adds each job that the queue lacks: as leased to the worker, or else as waiting.
    pub offer: Vec<(u64, Option<WorkerId>)>,
    /// Starts or restarts each lease, unless another worker has the job.
    pub renew: Vec<Lease>,
    /// Lets each job wait again, if the named worker has it.
    pub release: Vec<Lease>,
    /// Forgets these jobs, whoever has them.
    pub finish: Vec<u64>,
    /// Releases every lease that has not been renewed for this long.
    pub expire_after: Option<Duration>,
    pub lease: Vec<LeaseRequest>,
    pub list_waiting: bool,
}

/// What became of a [`QueueRequest`], and how the tournament's jobs stand after it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueReply {
    pub refused: Vec<Lease>,
    /// How many leases expired.
    pub expired: u64,
    /// For each lease request, the job that it got.
    pub granted: Vec<Option<u64>>,
    pub waiting: usize,
    pub leased: usize,
    /// Empty unless the request set `list_waiting`.
    pub waiting_jobs: Vec<u64>,
}
