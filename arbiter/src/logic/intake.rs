//! Replaying reports and committing them in groups, and only then answering.
//!
//! One group is replayed while the last is committed.

use std::{
    collections::{BTreeSet, HashMap, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use rookery_proto::v1::{self, Disposition, State, work_response::Message};
use rookery_rules::Position;
use rookery_tournament::{JobKey, Report, TournamentId};
use tokio::{
    sync::{
        Notify,
        mpsc::{self, OwnedPermit},
    },
    time::{self, Instant},
};

use crate::{
    logic::{dispatch::Event, metrics::Metrics, refit_requests::Refits},
    model::{
        schedule::{Matchup, Schedule},
        verify::{Flaw, Refusal, verify},
    },
    storage::store::{Packed, Played, Progress, Store, StoreError, Tx},
};

pub const MAX_GROUP: usize = 512;
/// Workers play on while they wait, so a pause costs them nothing and saves many syncs.
const COMMIT_INTERVAL: Duration = Duration::from_millis(20);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A report on its way to the store.
pub struct Delivery {
    claim: Claim,
    receipt: v1::Receipt,
    /// Reserved on arrival, so that a worker that does not read its receipts holds up only itself.
    reply: OwnedPermit<Message>,
}

struct Claim {
    report: Result<Report, Refusal>,
    worker: Arc<str>,
    /// Unset until it is replayed, and if its tournament is unknown.
    replayed: Option<Result<Replayed, Refusal>>,
}

/// What is stored of a report that its replay bears out.
struct Replayed {
    matchup: Matchup,
    start: Position,
    packed: Packed,
}

enum ReplayOutcome {
    Stored(JobKey),
    Duplicate,
    Unwanted,
    Refused(Refusal),
}

impl Delivery {
    pub fn new(report: v1::Report, worker: Arc<str>, reply: OwnedPermit<Message>) -> Self {
        let receipt = v1::Receipt {
            tournament: report.tournament.chars().take(64).collect(),
            index: report.index,
            ..Default::default()
        };
        let report = report.try_into().map_err(|cause| Flaw::Malformed.because(cause));
        Self { claim: Claim { report, worker, replayed: None }, receipt, reply }
    }
}

pub struct Intake {
    pub store: Store,
    pub metrics: Arc<Metrics>,
    pub dispatcher: mpsc::Sender<Event>,
    pub refits: Arc<Refits>,
    /// Told after each commit.
    pub stored: Arc<Notify>,
}

impl Intake {
    pub async fn run(self, mut deliveries: mpsc::Receiver<Delivery>) {
        let (replayed, mut groups) = mpsc::channel(1);
        let replaying = async {
            let (replayed, mut group) = (replayed, Vec::new());
            while deliveries.recv_many(&mut group, MAX_GROUP).await > 0 {
                let next_commit = Instant::now() + COMMIT_INTERVAL;
                let _ = replayed.send(self.replay(std::mem::take(&mut group)).await).await;
                if deliveries.len() < MAX_GROUP / 8 {
                    time::sleep_until(next_commit).await;
                }
            }
        };
        let committing = async {
            while let Some(group) = groups.recv().await {
                self.take_in(group).await;
            }
        };
        tokio::join!(replaying, committing);
    }

    /// An index names one game for ever, so any revision of its schedule will do for this.
    async fn replay(&self, mut group: Vec<Delivery>) -> Vec<Delivery> {
        let reports = group.iter().flat_map(|sent| &sent.claim.report);
        let ids: BTreeSet<_> = reports.map(|report| report.tournament).collect();
        let schedules = loop {
            let ids = ids.clone();
            let read = self.store.read(|tx| {
                let known = ids.into_iter().filter_map(|id| tx.progress(id).transpose());
                known
                    .map(|progress| tx.schedule(&progress?))
                    .collect::<Result<Vec<_>, StoreError>>()
            });
            match read.await {
                Ok(schedules) => break schedules,
                Err(error) => tracing::error!("cannot read the store, and will try again: {error}"),
            }
            time::sleep(RETRY_AFTER).await;
        };
        let work = tokio::task::spawn_blocking(move || {
            for Claim { report, worker, replayed } in group.iter_mut().map(|sent| &mut sent.claim) {
                let Ok(report) = report else { continue };
                let schedule = schedules.iter().find(|schedule| schedule.id == report.tournament);
                *replayed = schedule.map(|schedule| replay(schedule, report, worker));
            }
            group
        });
        // With no receipts, their jobs would be held for ever; so a panic stops the arbiter.
        work.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
    }

    async fn take_in(&self, group: Vec<Delivery>) {
        let (claims, replies): (Vec<_>, Vec<_>) =
            group.into_iter().map(|sent| (sent.claim, (sent.receipt, sent.reply))).unzip();
        let claims = Arc::new(claims);
        let (verdicts, revised) = self.commit(&claims).await;

        let mut stored = Vec::new();
        for ((claim, verdict), (mut receipt, reply)) in claims.iter().zip(verdicts).zip(replies) {
            let disposition = match verdict {
                ReplayOutcome::Stored(job) => {
                    stored.push((job, receipt.index));
                    claim.report.iter().for_each(|report| self.metrics.observe_overhead(report));
                    Disposition::Stored
                }
                ReplayOutcome::Duplicate => {
                    self.metrics.duplicates.inc();
                    Disposition::Duplicate
                }
                ReplayOutcome::Unwanted => Disposition::Unwanted,
                ReplayOutcome::Refused(refusal) => {
                    tracing::warn!(
                        "refused game {} of tournament {:?} from worker {:?}: {refusal}",
                        receipt.index.saturating_add(1),
                        receipt.tournament,
                        claim.worker
                    );
                    self.metrics.count_refusal(refusal.flaw);
                    receipt.reason = refusal.to_string();
                    Disposition::Refused
                }
            };
            receipt.set_disposition(disposition);
            reply.send(Message::Receipt(receipt));
        }
        self.stored.notify_waiters();
        self.refits.request(stored.iter().map(|(job, _)| job.tournament));
        // It is gone only at shutdown, and the next start reads the store.
        let _ = self.dispatcher.send(Event::Stored(stored)).await;
        for id in revised {
            let _ = self.dispatcher.send(Event::Changed(id)).await;
        }
    }

    /// Tries until the store takes the group. Meanwhile the channel fills, and workers wait.
    /// Also returns the tournaments in which it suspended an engine.
    async fn commit(&self, claims: &Arc<Vec<Claim>>) -> (Vec<ReplayOutcome>, Vec<TournamentId>) {
        loop {
            let claims = claims.clone();
            let judged = self.store.write(move |tx| {
                let mut schedules = HashMap::new();
                let mut verdicts = Vec::with_capacity(claims.len());
                for claim in claims.iter() {
                    let verdict = judge(tx, &mut schedules, claim)?;
                    if let ReplayOutcome::Refused(_) = verdict {
                        tx.count_refusal(&claim.worker);
                    }
                    verdicts.push(verdict);
                }
                Ok::<_, StoreError>((verdicts, tx.settle()?))
            });
            match judged.await {
                Ok(judged) => return judged,
                Err(error) => tracing::error!("cannot store games, and will try again: {error}"),
            }
            time::sleep(RETRY_AFTER).await;
        }
    }
}

fn replay(schedule: &Schedule, report: &mut Report, worker: &str) -> Result<Replayed, Refusal> {
    let matchup = schedule
        .matchup(report.index)
        .ok_or_else(|| Flaw::Malformed.because("no game has this index"))?;
    let job =
        schedule.job(&matchup, &[report.index]).map_err(|cause| Flaw::Malformed.because(cause))?;
    let game = verify(&job, &job.games[0], &report.transcript)?;
    // The referee's spelling of the moves is the one kept.
    game.moves().clone_into(&mut report.transcript.moves);
    report.transcript.labels.opening_tags.clone_from(&job.opening.tags);
    let played = Played {
        matchup: &matchup,
        index: report.index,
        start: game.start(),
        transcript: &report.transcript,
        worker,
    };
    let packed = Packed::new(&played).map_err(|cause| Flaw::Malformed.because(cause))?;
    Ok(Replayed { matchup, start: job.opening.start, packed })
}

fn judge(
    tx: &Tx<'_>,
    schedules: &mut HashMap<TournamentId, Option<(Arc<Schedule>, Progress)>>,
    claim: &Claim,
) -> Result<ReplayOutcome, StoreError> {
    if tx.is_barred(&claim.worker)? {
        return Ok(ReplayOutcome::Unwanted);
    }
    let report = match &claim.report {
        Ok(report) => report,
        Err(refusal) => return Ok(ReplayOutcome::Refused(refusal.clone())),
    };
    let schedule = match schedules.entry(report.tournament) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(unknown) => {
            let wanted = tx
                .progress(report.tournament)?
                .filter(|progress| progress.state != State::Cancelled);
            unknown.insert(
                wanted
                    .map(|progress| tx.schedule(&progress).map(|schedule| (schedule, progress)))
                    .transpose()?,
            )
        }
    };
    let (Some((schedule, progress)), Some(replayed)) = (schedule, &claim.replayed) else {
        return Ok(ReplayOutcome::Unwanted);
    };
    let Replayed { matchup, start, packed } = match replayed {
        Ok(replayed) => replayed,
        Err(refusal) => return Ok(ReplayOutcome::Refused(refusal.clone())),
    };
    // A sequential test that has ended leaves indexes that will never be played.
    let too_late = progress.is_played_out()
        && tx.played(schedule.id, report.index..report.index + 1)?.is_empty();
    if too_late || !schedule.is_live(&matchup.group) {
        return Ok(ReplayOutcome::Unwanted);
    }

    if schedule.tournament.has_people()
        && !tx.play(schedule.id)?.is_some_and(|play| play.story.is_all_of(&report.transcript))
    {
        return Ok(ReplayOutcome::Refused(
            Flaw::Result.because("it departs from the stored moves"),
        ));
    }
    let played = Played {
        matchup,
        index: report.index,
        start,
        transcript: &report.transcript,
        worker: &claim.worker,
    };
    Ok(if tx.insert_game(schedule, &played, packed)? {
        if let Some(findings) = &report.check {
            tx.note_findings(schedule.id, findings)?;
        }
        ReplayOutcome::Stored(JobKey { tournament: schedule.id, first_index: matchup.first_index })
    } else {
        ReplayOutcome::Duplicate
    })
}
