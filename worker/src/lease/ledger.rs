//! A worker's leases and unconfirmed reports, and the messages to send about them. No I/O.

use std::collections::{BTreeMap, VecDeque};

use rookery_proto::v1::{self, work_request::Message};
use rookery_tournament::{Host, JobKey, Report, Resources, TournamentId};
use tokio_util::sync::CancellationToken;

use super::prefetch::Prefetch;
use crate::JobError;
use crate::slot::{JobEnding, LeaseId};

/// With this many reports awaiting a receipt, beyond one for each slot, no more jobs are asked for.
const MAX_UNCONFIRMED: usize = 1_024;

type GameKey = (TournamentId, u64);

#[derive(Default)]
pub(super) struct Ledger {
    leases: BTreeMap<JobKey, Lease>,
    serial: u64,
    /// The sum of the widths of the leases that have not ended.
    busy_slots: usize,
    /// The reports for which the arbiter has sent no receipt.
    reports: BTreeMap<GameKey, (LeaseId, Report)>,
    max_reports: usize,
    /// The keys of the `reports` that have not been sent on the current stream.
    unsent: VecDeque<GameKey>,
    failures: VecDeque<v1::Failure>,
    releases: Vec<v1::JobKey>,
    heartbeat_due: bool,
    prefetch: Prefetch,
    /// The number of jobs that were asked for on this stream and have not come.
    demanded: usize,
    wants_jobs: bool,
}

struct Lease {
    serial: u64,
    /// How many slots' share of the machine's cores or memory the job takes.
    width: usize,
    stop: CancellationToken,
    unconfirmed: usize,
    /// Why the job ended. Sent only after the last receipt, so that the arbiter never leases a game
    /// again while its report is on the way.
    ending: Option<JobEnding>,
}

impl Ledger {
    pub fn new(slots: usize) -> Self {
        let max_reports = MAX_UNCONFIRMED + slots;
        Self { max_reports, prefetch: Prefetch::new(slots), wants_jobs: true, ..Self::default() }
    }

    pub fn stream_opened(&mut self) {
        self.unsent = self.reports.keys().copied().collect();
        self.demanded = 0;
        self.heartbeat_due = true;
    }

    pub fn renew(&mut self) {
        self.heartbeat_due = true;
    }

    pub fn stop_demanding(&mut self) {
        self.wants_jobs = false;
    }

    /// Records the lease of a job that has arrived. Returns `None` if the job is held already.
    pub fn lease(&mut self, job: JobKey, stop: CancellationToken) -> Option<LeaseId> {
        self.demanded = self.demanded.saturating_sub(1);
        if self.leases.contains_key(&job) {
            return None;
        }
        self.serial += 1;
        self.busy_slots += 1;
        let lease = Lease { serial: self.serial, width: 1, stop, unconfirmed: 0, ending: None };
        self.leases.insert(job, lease);
        Some(LeaseId { job, serial: self.serial })
    }

    /// Sets the width of a new lease from the cores and memory that its job needs.
    pub fn set_width(&mut self, lease_id: LeaseId, resources: Resources, host: &Host) {
        let width = self.prefetch.set_width(resources, host);
        if let Some(lease) = self.lease_of(lease_id) {
            lease.width = width;
            self.busy_slots += width - 1;
        }
    }

    /// Keeps a report until its receipt, even if its job is revoked: the game may still be missing.
    pub fn played(&mut self, lease_id: LeaseId, report: Report) {
        let key = (report.tournament, report.index);
        if self.reports.contains_key(&key) {
            return;
        }
        if let Some(lease) = self.lease_of(lease_id) {
            lease.unconfirmed += 1;
        }
        self.reports.insert(key, (lease_id, report));
        self.unsent.push_back(key);
    }

    pub fn ended(&mut self, lease_id: LeaseId, ending: JobEnding) {
        if let JobEnding::Finished(time) = ending {
            self.prefetch.observe(time);
        }
        let Some(lease) = self.lease_of(lease_id) else { return };
        let (was_active, width) = (lease.ending.is_none(), lease.width);
        if was_active || matches!(ending, JobEnding::Failed(_)) {
            lease.stop.cancel();
            lease.ending = Some(ending);
        }
        self.busy_slots -= usize::from(was_active) * width;
        self.settle(lease_id.job);
    }

    /// Releases a job that waited too long for a slot.
    pub fn recalled(&mut self, lease_id: LeaseId) {
        self.prefetch.forget();
        self.ended(lease_id, JobEnding::Unfinished);
    }

    pub fn receipt(&mut self, game: GameKey, refusal: Option<String>) {
        let Some((lease_id, _)) = self.reports.remove(&game) else { return };
        let Some(lease) = self.lease_of(lease_id) else { return };
        lease.unconfirmed -= 1;
        let Some(reason) = refusal else { return self.settle(lease_id.job) };
        self.ended(lease_id, JobEnding::Failed(JobError::Refused { index: game.1, reason }));
    }

    /// Drops a tournament's jobs with these first indexes, or all of its jobs if none is listed.
    pub fn revoke(&mut self, tournament: TournamentId, first_indexes: &[u64]) {
        self.leases.retain(|job, lease| {
            let revoked = job.tournament == tournament
                && (first_indexes.is_empty() || first_indexes.contains(&job.first_index));
            if revoked {
                lease.stop.cancel();
                self.busy_slots -= usize::from(lease.ending.is_none()) * lease.width;
            }
            !revoked
        });
    }

    /// Stops waiting for receipts, and releases every job. Returns the number of dropped reports.
    pub fn abandon(&mut self) -> usize {
        self.releases.extend(std::mem::take(&mut self.leases).into_keys().map(v1::JobKey::from));
        self.busy_slots = 0;
        self.unsent.clear();
        std::mem::take(&mut self.reports).len()
    }

    /// Returns true if any job is being played or waits to be played.
    pub fn is_playing(&self) -> bool {
        self.busy_slots > 0
    }

    pub fn awaits_receipts(&self) -> bool {
        !self.reports.is_empty()
    }

    /// Returns true if a release or a failure has yet to be sent.
    pub fn has_jobs_to_return(&self) -> bool {
        !self.releases.is_empty() || !self.failures.is_empty()
    }

    /// Returns the most urgent message to send, if there is any.
    pub fn next_message(&mut self) -> Option<Message> {
        if std::mem::take(&mut self.heartbeat_due) {
            let jobs = self.leases.keys().map(|&job| job.into()).collect();
            return Some(Message::Heartbeat(v1::Heartbeat { jobs }));
        }
        while let Some(key) = self.unsent.pop_front() {
            if let Some((_, report)) = self.reports.get(&key) {
                return Some(Message::Report(report.into()));
            }
        }
        if let Some(failure) = self.failures.pop_front() {
            return Some(Message::Failure(failure));
        }
        if !self.releases.is_empty() {
            let jobs = std::mem::take(&mut self.releases);
            return Some(Message::Release(v1::Release { jobs }));
        }
        let jobs = self.prefetch.demand(self.busy_slots, self.demanded);
        if jobs == 0 || !self.wants_jobs || self.reports.len() >= self.max_reports {
            return None;
        }
        self.demanded += jobs;
        Some(Message::Demand(v1::Demand { jobs: jobs as u32 }))
    }

    fn lease_of(&mut self, lease_id: LeaseId) -> Option<&mut Lease> {
        self.leases.get_mut(&lease_id.job).filter(|lease| lease.serial == lease_id.serial)
    }

    /// Removes a lease once its job has ended and all its reports have receipts.
    fn settle(&mut self, job: JobKey) {
        let is_open = |lease: &Lease| lease.unconfirmed > 0 || lease.ending.is_none();
        if self.leases.get(&job).is_none_or(is_open) {
            return;
        }
        match self.leases.remove(&job).and_then(|lease| lease.ending) {
            Some(JobEnding::Unfinished) => self.releases.push(job.into()),
            Some(JobEnding::Failed(error)) => {
                let failure = error.to_failure(job);
                tracing::warn!("giving up a job of tournament {}: {failure}", job.tournament);
                self.failures.push_back(failure.into());
            }
            Some(JobEnding::Finished(_)) | None => {}
        }
    }
}
