//! Taking workers' reports in: each is replayed, committed in a group, and only then answered.
//!
//! One group is replayed while the previous group is committed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use rookery_proto::v1::State;
use rookery_rules::Position;
use rookery_tournament::{Format, Report, SearchDetails, Tournament, TournamentId, Transcript};
use tokio::sync::{Notify, mpsc};
use tokio::time::{self, Instant};

use crate::logic::{metrics::Metrics, testing, tournaments::Tournaments};
use crate::model::schedule::{Matchup, Schedule};
use crate::model::verify::{BadReport, verify};
use crate::model::work::WorkKind;
use crate::storage::store::{Activity, PackedGame, PlayedGame, Result, StoreError, Transaction};

pub const MAX_GROUP: usize = 512;
/// Workers play on while they wait for receipts, so this pause costs them nothing and saves many syncs.
const COMMIT_INTERVAL: Duration = Duration::from_millis(20);
/// While the store fails, the intake's channel fills up and workers wait.
const KEEP_TRYING: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_secs(1)).without_max_times();

/// Sends a worker the receipt for its report. It must not block.
type SendReceipt = Box<dyn FnOnce(ReportOutcome) + Send>;

/// A report on its way to the store.
pub struct Delivery {
    pub report: Result<Report, BadReport>,
    pub worker: Arc<str>,
    pub reply: SendReceipt,
}

#[derive(Clone)]
pub enum ReportOutcome {
    Stored,
    Duplicate,
    /// The tournament is unknown or has ended, an engine no longer plays, or the worker is barred or left out.
    Unwanted,
    Refused(BadReport),
}

impl From<BadReport> for ReportOutcome {
    fn from(reason: BadReport) -> Self {
        Self::Refused(reason)
    }
}

/// A report whose replay has confirmed its result.
struct Verified {
    report: Report,
    matchup: Matchup,
    start: Position,
    packed: PackedGame,
}

impl Verified {
    fn as_played<'a>(&'a self, worker: &'a str) -> PlayedGame<'a> {
        let Self { report: Report { index, transcript, .. }, matchup, start, .. } = self;
        PlayedGame { matchup, index: *index, start, transcript, worker }
    }
}

/// A verified report that is about to be stored, with its worker's name and the place for its outcome.
type Pending<'a> = (&'a str, &'a Verified, &'a mut ReportOutcome);

/// What one commit did to one tournament.
struct Committed {
    id: TournamentId,
    revision: u64,
    finished_jobs: Vec<u64>,
    /// The tournaments that have a new revision: this one after a suspension, or a test's stages.
    revised: Vec<TournamentId>,
}

/// A report after its replay, with its worker's name. An error is the report's outcome.
type Replayed = (Arc<str>, Result<Verified, ReportOutcome>);

pub struct Intake {
    pub tournaments: Tournaments,
    pub metrics: Arc<Metrics>,
    /// Notified after each commit.
    pub stored: Arc<Notify>,
}

impl Intake {
    pub async fn run(self, mut deliveries: mpsc::Receiver<Delivery>) {
        let (replayed, mut groups) = mpsc::channel(1);
        let replaying = async {
            let (replayed, mut group) = (replayed, Vec::new());
            while deliveries.recv_many(&mut group, MAX_GROUP).await > 0 {
                let next_commit = Instant::now() + COMMIT_INTERVAL;
                let (reports, replies) =
                    group.drain(..).map(|it| ((it.worker, it.report), it.reply)).unzip();
                let _ = replayed.send((self.replay(reports).await, replies)).await;
                if deliveries.len() < MAX_GROUP / 8 {
                    time::sleep_until(next_commit).await;
                }
            }
        };
        let committing = async {
            while let Some((reports, replies)) = groups.recv().await {
                self.commit(reports, replies).await;
            }
        };
        tokio::join!(replaying, committing);
    }

    /// Replays a group of reports. An index names one game for ever, so any revision of a schedule will do.
    async fn replay(&self, reports: Vec<(Arc<str>, Result<Report, BadReport>)>) -> Arc<[Replayed]> {
        let readable = reports.iter().flat_map(|(_, report)| report);
        let ids = BTreeSet::from_iter(readable.map(|report| report.tournament));
        let schedules = until_success("read the store", || {
            let ids = ids.clone();
            self.tournaments.store.read(|tx| {
                let known = ids.into_iter().filter_map(|id| tx.progress(id).transpose());
                known.map(|progress| tx.schedule(&progress?)).collect::<Result<Vec<_>, _>>()
            })
        });
        let schedules = schedules.await;
        // A report whose book cannot be had would be dropped, so the replay waits for the book.
        for schedule in schedules.iter().filter(|schedule| !schedule.openings_are_prepared()) {
            let Some(files) = &self.tournaments.uploads else { break };
            for book in schedule.books() {
                until_success("fetch a book", || files.fetch(book)).await;
            }
        }
        let replay_one = move |(worker, report): (Arc<str>, Result<Report, _>)| {
            let verified = report.map_err(ReportOutcome::from).and_then(|report| {
                let schedule = schedules.iter().find(|schedule| schedule.id == report.tournament);
                replay(schedule.ok_or(ReportOutcome::Unwanted)?, report, &worker)
            });
            (worker, verified)
        };
        let work =
            tokio::task::spawn_blocking(move || reports.into_iter().map(replay_one).collect());
        // With no receipts these jobs would be held for ever, so a panic stops the arbiter.
        work.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error)))
    }

    async fn commit(&self, reports: Arc<[Replayed]>, replies: Vec<SendReceipt>) {
        let write = || {
            let reports = reports.clone();
            self.tournaments.store.write(move |tx| store_group(tx, &reports))
        };
        let (outcomes, tournaments) = until_success("store games", write).await;
        // The dispatcher hears first, so that it knows of a finished job before its worker asks for another.
        for Committed { id, revision, finished_jobs, revised } in tournaments {
            self.tournaments.refits.request([id]);
            self.tournaments.dispatcher.jobs_finished(id, revision, finished_jobs).await;
            self.tournaments.announce_revisions(revised).await;
        }
        for (((_, verified), outcome), reply) in reports.iter().zip(outcomes).zip(replies) {
            match (&outcome, verified) {
                (ReportOutcome::Stored, Ok(verified)) => {
                    self.metrics.observe_overhead(&verified.report)
                }
                (ReportOutcome::Duplicate, _) => self.metrics.duplicates.inc(),
                (ReportOutcome::Refused(reason), _) => self.metrics.count_refusal(reason),
                _ => {}
            }
            reply(outcome);
        }
        self.stored.notify_waiters();
    }
}

async fn until_success<T, F: Future<Output = Result<T>>>(what: &str, work: impl FnMut() -> F) -> T {
    let log = |error: &StoreError, _| tracing::error!("cannot {what}, and will try again: {error}");
    let result = work.retry(KEEP_TRYING).notify(log).await;
    result.unwrap_or_else(|_| unreachable!("the retries never end"))
}

fn replay(
    schedule: &Schedule,
    mut report: Report,
    worker: &str,
) -> Result<Verified, ReportOutcome> {
    let index = report.index;
    let matchup = schedule.matchup(index).ok_or(BadReport::UnknownIndex)?;
    let mut job = schedule.job(&matchup, &[index]).map_err(|cause| {
        // The worker is not to blame. The job's lease expires, and the game is played again.
        tracing::error!("cannot check game {} of tournament {}: {cause}", index + 1, schedule.id);
        ReportOutcome::Unwanted
    })?;
    if job.opening.genfens.is_some() {
        let fen = report.fen.as_ref().ok_or(BadReport::WrongOpening)?;
        job.opening.start =
            job.opening.start.configuration().position(fen).map_err(BadReport::malformed)?;
    }
    if report.transcript.tune_step.is_some()
        != matches!(schedule.tournament.format, Format::Tune(_))
    {
        return Err(BadReport::TuneStep.into());
    }
    let game = verify(&job, &job.games[0], &report.transcript)?;
    // The moves are stored as the rules crate writes them, whatever notation the worker used.
    game.moves().clone_into(&mut report.transcript.moves);
    report.transcript.labels.opening_tags.clone_from(&job.opening.tags);
    drop_broadcast_details(&schedule.tournament, &mut report.transcript);
    let (start, transcript) = (game.start(), &report.transcript);
    let played = PlayedGame { matchup: &matchup, index, start, transcript, worker };
    let packed = played.pack().map_err(BadReport::malformed)?;
    Ok(Verified { report, matchup, start: job.opening.start, packed })
}

/// Of what was recorded only for spectators, keeps the nodes and the speed, which the means need.
fn drop_broadcast_details(tournament: &Tournament, transcript: &mut Transcript) {
    let wanted = &tournament.conditions.recording;
    for thought in transcript.thoughts.iter_mut().filter(|_| tournament.event.broadcast) {
        let Some(details) = &mut thought.details else { continue };
        let SearchDetails { pv, seldepth, hashfull, tbhits, time_ms, .. } = &mut **details;
        if !wanted.pv {
            pv.clear();
        }
        if !wanted.counters {
            (*seldepth, *hashfull, *tbhits, *time_ms) = Default::default();
        }
        thought.details.take_if(|details| **details == SearchDetails::default());
    }
}

/// Returns each report's outcome, and what happened to each tournament.
fn store_group(
    tx: &Transaction,
    group: &[Replayed],
) -> Result<(Vec<ReportOutcome>, Vec<Committed>)> {
    let barred = tx.barred(group.iter().map(|(worker, _)| &**worker))?;
    let mut outcomes = vec![ReportOutcome::Unwanted; group.len()];
    let mut by_tournament = BTreeMap::<_, Vec<_>>::new();
    for ((worker, replayed), outcome) in group.iter().zip(&mut outcomes) {
        match replayed {
            _ if barred.contains(&**worker) => {}
            Ok(verified) => {
                let own = by_tournament.entry(verified.report.tournament).or_default();
                own.push((&**worker, verified, outcome));
            }
            Err(known) => *outcome = known.clone(),
        }
    }
    let mut committed = Vec::new();
    for (id, group) in by_tournament {
        committed.extend(store_games(tx, id, group)?);
    }

    let mut refusals = BTreeMap::<_, Activity>::new();
    for ((worker, _), outcome) in group.iter().zip(&outcomes) {
        if let ReportOutcome::Refused(_) = outcome {
            refusals.entry(&**worker).or_default().refusals += 1;
        }
    }
    tx.add_activities(refusals.iter().map(|(worker, activity)| (*worker, activity)))?;
    Ok((outcomes, committed))
}

fn refuse_unknown_steps(
    tx: &Transaction,
    id: TournamentId,
    reports: &mut Vec<Pending>,
) -> Result<()> {
    let latest = Some(tx.latest_tune_step(id)?);
    for (.., outcome) in
        reports.extract_if(.., |(_, verified, _)| verified.report.transcript.tune_step > latest)
    {
        *outcome = BadReport::TuneStep.into();
    }
    Ok(())
}

/// Leaves only the reports whose games a datagen keeps. Returns the indexes of the others.
fn drop_unfit_openings(
    tx: &Transaction,
    schedule: &Schedule,
    reports: &mut Vec<Pending>,
) -> Result<Vec<u64>> {
    let mut played =
        tx.played(schedule, reports.iter().map(|(_, verified, _)| verified.matchup.indexes()))?;
    let mut others = Vec::new();
    for (worker, verified, outcome) in std::mem::take(reports) {
        let is_new = played.insert(verified.report.index);
        if is_new && !tx.drop_if_lopsided_or_repeated(schedule, &verified.as_played(worker))? {
            reports.push((worker, verified, outcome));
        } else {
            *outcome = if is_new { ReportOutcome::Stored } else { ReportOutcome::Duplicate };
            others.push(verified.report.index);
        }
    }
    Ok(others)
}

/// Stores the reports of one tournament, and sets the outcome of each report that is not unwanted.
fn store_games(
    tx: &Transaction,
    id: TournamentId,
    mut reports: Vec<Pending>,
) -> Result<Option<Committed>> {
    let Some(progress) = tx.progress(id)?.filter(|it| it.state != State::Cancelled) else {
        return Ok(None);
    };
    let schedule = tx.schedule(&progress)?;
    reports.retain(|(worker, verified, _)| {
        schedule.is_live(&verified.matchup.group) && !schedule.left_out.contains(*worker)
    });
    // Once no game is missing, as after an SPRT has ended, only duplicates are accepted.
    if progress.has_all_games() {
        let played = tx
            .played(&schedule, reports.iter().map(|(_, verified, _)| verified.matchup.indexes()))?;
        reports.retain(|(_, verified, _)| played.contains(&verified.report.index));
    }
    if progress.kind == WorkKind::GameWithPeople {
        let play = tx.play(id)?;
        let is_as_stored = |report: &Report| {
            play.as_ref().is_some_and(|it| it.story.is_all_of(&report.transcript))
        };
        for (.., outcome) in
            reports.extract_if(.., |(_, verified, _)| !is_as_stored(&verified.report))
        {
            *outcome = ReportOutcome::Refused(BadReport::NotTheStoredMoves);
        }
    }
    let dropped = match schedule.tournament.format {
        Format::Tune(_) => refuse_unknown_steps(tx, id, &mut reports).map(|()| Vec::new())?,
        Format::Datagen(_) => drop_unfit_openings(tx, &schedule, &mut reports)?,
        _ => Vec::new(),
    };
    let games =
        reports.iter().map(|&(worker, verified, _)| (verified.as_played(worker), &verified.packed));
    let inserted = tx.insert_games(&schedule, &Vec::from_iter(games))?;
    let mut revised = Vec::from_iter(inserted.has_suspended_an_engine.then_some(id));
    if progress.kind == WorkKind::TestStage {
        // This voids any of the new games that a worker with a wrong bench has played.
        let builds = BTreeMap::from_iter(
            reports.iter().map(|&(worker, verified, _)| (worker, &verified.report.builds[..])),
        );
        revised.extend(testing::note_builds(tx, id, builds)?);
    }
    for ((_, verified, outcome), is_new) in reports.into_iter().zip(inserted.is_new) {
        *outcome = if is_new { ReportOutcome::Stored } else { ReportOutcome::Duplicate };
        if let Some(check) = verified.report.check.as_ref().filter(|_| is_new) {
            tx.save_check_report(id, check)?;
        }
    }
    Ok(Some(Committed {
        id,
        revision: progress.revision,
        finished_jobs: [inserted.finished_jobs, dropped].concat(),
        revised,
    }))
}
