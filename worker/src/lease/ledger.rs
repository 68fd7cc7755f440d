//! What a worker holds and owes. It is told what happens and asked what to send; it does no I/O.

use std::collections::{BTreeMap, VecDeque};

use rookery_proto::v1::{self, work_request::Message};
use rookery_tournament::{Host, JobKey, Report, Resources, TournamentId};
use tokio_util::sync::CancellationToken;

use super::prefetch::Prefetch;
use crate::{
    JobError,
    slot::{JobEnding, LeaseId},
};

/// With this many reports awaiting a receipt, beyond one for each slot, no more jobs are asked for.
const MAX_UNRECEIPTED: usize = 1_024;

type GameKey = (TournamentId, u64);

pub(super) struct Ledger {
    leases: BTreeMap<JobKey, Lease>,
    serial: u64,
    /// The widths of the leases that have no ending yet, summed.
    in_hand: usize,
    /// Every report that has had no receipt.
    reports: BTreeMap<GameKey, (LeaseId, Report)>,
    max_reports: usize,
    /// Those of them that this stream has not carried.
    unsent: VecDeque<GameKey>,
    failures: VecDeque<v1::Failure>,
    releases: Vec<v1::JobKey>,
    heartbeat_due: bool,
    prefetch: Prefetch,
    /// Jobs asked for on this stream that have not come.
    demanded: usize,
    wants_jobs: bool,
}

struct Lease {
    serial: u64,
    /// How many slots it takes the place of.
    width: usize,
    stop: CancellationToken,
    unreceipted: usize,
    /// Told to the arbiter only after the last receipt, so that it never hands out a game that is
    /// on its way to the store.
    ending: Option<JobEnding>,
}

impl Ledger {
    pub fn new(slots: usize) -> Self {
        Self {
            leases: BTreeMap::new(),
            serial: 0,
            in_hand: 0,
            reports: BTreeMap::new(),
            max_reports: MAX_UNRECEIPTED + slots,
            unsent: VecDeque::new(),
            failures: VecDeque::new(),
            releases: Vec::new(),
            heartbeat_due: false,
            prefetch: Prefetch::new(slots),
            demanded: 0,
            wants_jobs: true,
        }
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

    /// Takes a job that has come, unless it is held already.
    pub fn lease(&mut self, job: JobKey, stop: CancellationToken) -> Option<LeaseId> {
        self.demanded = self.demanded.saturating_sub(1);
        if self.leases.contains_key(&job) {
            return None;
        }
        self.serial += 1;
        self.in_hand += 1;
        self.leases.insert(
            job,
            Lease { serial: self.serial, width: 1, stop, unreceipted: 0, ending: None },
        );
        Some(LeaseId { job, serial: self.serial })
    }

    /// Counts a job that has just come as the slots that it takes the place of.
    pub fn weigh(&mut self, lease_id: LeaseId, resources: Resources, host: &Host) {
        let width = self.prefetch.weigh(resources, host);
        if let Some(lease) = self.lease_of(lease_id) {
            lease.width = width;
            self.in_hand += width - 1;
        }
    }

    /// Keeps a report until its receipt, even if its job is revoked: the game may still be missing.
    pub fn played(&mut self, lease_id: LeaseId, report: Report) {
        let key = (report.tournament, report.index);
        if self.reports.contains_key(&key) {
            return;
        }
        if let Some(lease) = self.lease_of(lease_id) {
            lease.unreceipted += 1;
        }
        self.reports.insert(key, (lease_id, report));
        self.unsent.push_back(key);
    }

    pub fn ended(&mut self, lease_id: LeaseId, ending: JobEnding) {
        if let JobEnding::Finished(time) = ending {
            self.prefetch.observe(time);
        }
        let Some(lease) = self.lease_of(lease_id) else { return };
        let (was_in_hand, width) = (lease.ending.is_none(), lease.width);
        if was_in_hand || matches!(ending, JobEnding::Failed(_)) {
            lease.stop.cancel();
            lease.ending = Some(ending);
        }
        self.in_hand -= usize::from(was_in_hand) * width;
        self.settle(lease_id.job);
    }

    /// Gives back a job that waited too long for a slot.
    pub fn recalled(&mut self, lease_id: LeaseId) {
        self.prefetch.forget();
        self.ended(lease_id, JobEnding::Unfinished);
    }

    pub fn receipt(&mut self, game: GameKey, refusal: Option<String>) {
        let Some((lease_id, _)) = self.reports.remove(&game) else { return };
        let Some(lease) = self.lease_of(lease_id) else { return };
        lease.unreceipted -= 1;
        match refusal {
            Some(reason) => {
                self.ended(
                    lease_id,
                    JobEnding::Failed(JobError::Refused { index: game.1, reason }),
                );
            }
            None => self.settle(lease_id.job),
        }
    }

    /// Drops the jobs with these first indexes, or with none given all of the tournament's.
    pub fn revoke(&mut self, tournament: TournamentId, first_indexes: &[u64]) {
        self.leases.retain(|job, lease| {
            let revoked = job.tournament == tournament
                && (first_indexes.is_empty() || first_indexes.contains(&job.first_index));
            if revoked {
                lease.stop.cancel();
                self.in_hand -= usize::from(lease.ending.is_none()) * lease.width;
            }
            !revoked
        });
    }

    /// Stops waiting for receipts, and gives every job back. Gives the number of reports dropped.
    pub fn abandon(&mut self) -> usize {
        self.releases.extend(std::mem::take(&mut self.leases).into_keys().map(v1::JobKey::from));
        self.in_hand = 0;
        self.unsent.clear();
        std::mem::take(&mut self.reports).len()
    }

    /// Whether any job is being played, or is yet to be.
    pub fn is_playing(&self) -> bool {
        self.in_hand > 0
    }

    pub fn awaits_receipts(&self) -> bool {
        !self.reports.is_empty()
    }

    /// Whether any job is yet to be given back.
    pub fn owes_jobs(&self) -> bool {
        !self.releases.is_empty() || !self.failures.is_empty()
    }

    /// The most urgent thing to send.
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
            return Some(Message::Release(v1::Release {
                jobs: std::mem::take(&mut self.releases),
            }));
        }
        let jobs = self.prefetch.demand(self.in_hand, self.demanded);
        if jobs == 0 || !self.wants_jobs || self.reports.len() >= self.max_reports {
            return None;
        }
        self.demanded += jobs;
        Some(Message::Demand(v1::Demand { jobs: jobs as u32 }))
    }

    fn lease_of(&mut self, lease_id: LeaseId) -> Option<&mut Lease> {
        self.leases.get_mut(&lease_id.job).filter(|lease| lease.serial == lease_id.serial)
    }

    /// Lets a lease go, if nothing more can come of it.
    fn settle(&mut self, job: JobKey) {
        if self.leases.get(&job).is_none_or(|lease| lease.unreceipted > 0 || lease.ending.is_none())
        {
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
