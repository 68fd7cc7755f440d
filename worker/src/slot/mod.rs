//! The slots: blocking threads that each play one game at a time, off the async runtime.

mod core_allocator;
mod cores;
mod file_changes;
mod game_loop;
mod idle_engines;
mod job_queue;
mod opening_choice;
mod placement;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use rookery_files::EngineBooks;
use rookery_rules::Move;
use rookery_tournament::{
    BuildReport, CheckReport, CheckVerdict, Job, JobKey, PlannedGame, Program, Report, Resources,
    TimeScale,
};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use self::core_allocator::{CoreAllocator, PinnedCores};
use self::cores::CoreClaims;
use self::file_changes::WrittenFiles;
use self::game_loop::GameLoop;
use self::idle_engines::IdleEngines;
pub use self::idle_engines::MAX_PROCESSES_PER_SLOT;
use self::job_queue::{JobQueue, NextJob};
use self::placement::Placement;
use crate::check::check_until;
use crate::engine::ProcessSpec;
use crate::engine::waiter::{Interruption, PlayResult, Waiter};
use crate::feed::GameFeed;
use crate::pauses::PauseDetector;
use crate::{JobError, WorkerSettings};

/// A slot that has had no job for this long tells its engines to quit.
const IDLE_LIMIT: Duration = Duration::from_secs(30);
/// A job is given back once pauses of the worker have aborted one of its games this often.
const MAX_ATTEMPTS: usize = 3;
const MAX_EVENTS: usize = 1_024;

/// Identifies one lease of a job, which may be revoked and then leased again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LeaseId {
    pub job: JobKey,
    pub serial: u64,
}

/// A job whose programs are on this machine.
pub(crate) struct Assignment {
    pub lease_id: LeaseId,
    pub job: Job,
    /// One for each of the job's players, and none for a person.
    pub specs: Vec<Option<ProcessSpec>>,
    /// One for each player that has a bench check.
    pub builds: Vec<BuildReport>,
    /// The cores and memory that the job takes while it is played.
    pub resources: Resources,
    /// The factor by which the job's time controls have been scaled.
    pub time_scale: Option<TimeScale>,
    /// Stops the job, even in the middle of a game.
    pub stop: CancellationToken,
    pub feed: Arc<GameFeed>,
}

/// What a slot tells the lease loop.
pub(crate) enum SlotEvent {
    Played(LeaseId, Report),
    Ended(LeaseId, JobEnding),
}

/// Why no more of a job will be played here.
#[derive(Debug)]
pub(crate) enum JobEnding {
    /// All the job's games were played, in this time.
    Finished(Duration),
    /// The job was stopped through no fault of its own, and goes back to the arbiter.
    Unfinished,
    Failed(JobError),
}

/// The lease loop's handle on the slots. After it is dropped, each slot ends once it is idle.
pub(crate) struct Slots(Arc<Shared>);

struct Shared {
    settings: WorkerSettings,
    job_queue: JobQueue,
    cores: CoreClaims,
    /// Set if the user asked for `--pin`.
    core_allocator: Option<CoreAllocator>,
    written_files: WrittenFiles,
    engine_books: EngineBooks,
    pause_detector: PauseDetector,
    drain: CancellationToken,
}

impl Slots {
    /// Starts the slots. The returned channel closes when all of them have ended.
    pub fn start(
        count: usize,
        settings: WorkerSettings,
        drain: CancellationToken,
    ) -> io::Result<(Self, mpsc::Receiver<SlotEvent>)> {
        let cores = CoreClaims::allowed();
        let core_allocator = settings
            .pin
            .as_ref()
            .map(|listed| CoreAllocator::new(if listed.is_empty() { &cores.all } else { listed }));
        let slots = Self(Arc::new(Shared {
            job_queue: JobQueue::new(&settings.host),
            settings,
            cores,
            core_allocator,
            written_files: WrittenFiles::default(),
            engine_books: EngineBooks::default(),
            pause_detector: PauseDetector::start()?,
            drain,
        }));
        let (sender, events) = mpsc::channel(MAX_EVENTS);
        for number in 1..=count {
            let (shared, events) = (Arc::clone(&slots.0), sender.clone());
            thread::Builder::new().name(format!("slot {number}")).spawn(move || {
                let (idle_engines, placement) =
                    (IdleEngines::default(), Placement::new(&shared.cores));
                Slot { shared: &shared, events: &events, idle_engines, placement }.run();
            })?;
        }
        Ok((slots, events))
    }

    pub fn assign(&self, assignment: Assignment) {
        self.0.job_queue.put(assignment);
    }

    /// Takes back the jobs that no slot has begun in this time.
    pub fn recall(&self, age: Duration) -> Vec<LeaseId> {
        self.0.job_queue.recall(age).iter().map(|assignment| assignment.lease_id).collect()
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        self.0.job_queue.close();
    }
}

struct Slot<'a> {
    shared: &'a Shared,
    events: &'a mpsc::Sender<SlotEvent>,
    idle_engines: IdleEngines,
    placement: Placement<'a>,
}

impl<'a> Slot<'a> {
    fn run(mut self) {
        loop {
            match self.shared.job_queue.take(IDLE_LIMIT) {
                NextJob::Job(assignment) => {
                    // Without this, a job whose slot panics would have its lease renewed for ever.
                    let ending = catch_unwind(AssertUnwindSafe(|| self.play_job(&assignment)))
                        .unwrap_or(JobEnding::Failed(JobError::Panic));
                    self.free_memory();
                    self.shared.job_queue.give_back(assignment.resources);
                    self.send_event(SlotEvent::Ended(assignment.lease_id, ending));
                }
                NextJob::Nothing => {
                    self.idle_engines.clear();
                    self.placement.release();
                }
                NextJob::Closed => return,
            }
        }
    }

    fn play_job(&mut self, assignment: &Assignment) -> JobEnding {
        let began = Instant::now();
        let _share = match self.pin(&assignment.job) {
            Ok(share) => share,
            Err(error) => return JobEnding::Failed(error),
        };
        match self.play_games(assignment) {
            Ok(()) => JobEnding::Finished(began.elapsed()),
            Err(Interruption::Pause | Interruption::Stopped) => JobEnding::Unfinished,
            Err(Interruption::Failure(failure)) => JobEnding::Failed(failure),
        }
    }

    fn play_games(&mut self, assignment: &Assignment) -> PlayResult {
        let opening = self.choose_opening(assignment)?;
        for planned in &assignment.job.games {
            let check = self.check_engine(assignment, planned)?;
            let report = Report { check, ..self.play_game(assignment, planned, &opening)? };
            self.send_event(SlotEvent::Played(assignment.lease_id, report));
            self.rest(&assignment.stop);
        }
        Ok(())
    }

    /// Checks a submitted bot before its admission's first game. Returns `None` for any other game,
    /// and for a program that cannot be executed, whose game then fails and says why.
    fn check_engine(
        &mut self,
        Assignment { job, specs, stop, .. }: &Assignment,
        planned: &PlannedGame,
    ) -> PlayResult<Option<Box<CheckReport>>> {
        let is_wanted = job.conditions.check_engine && planned.index == 0;
        let is_upload = |spec: &&ProcessSpec| matches!(spec.engine.program, Program::Bundle(_));
        let checked = specs.iter().flatten().find(is_upload).filter(|_| is_wanted);
        let Some(ProcessSpec { engine, launch, .. }) = checked else { return Ok(None) };
        // A new process would inherit this thread's one core.
        self.placement.release();
        let waiter = Waiter { pause_detector: &self.shared.pause_detector, stop };
        for _ in 0..MAX_ATTEMPTS {
            let began = Instant::now();
            let timeout = job.conditions.start_timeout;
            let report =
                check_until(stop, engine, launch, Some(engine.settings.protocol), timeout).ok();
            if stop.is_cancelled() {
                return Err(Interruption::Stopped);
            }
            let has_failed = report.as_ref().is_some_and(|it| it.verdict() == CheckVerdict::Fail);
            if !(has_failed && waiter.froze_since(began)) {
                return Ok(report.map(Box::new));
            }
            tracing::warn!(
                "this worker was suspended or overloaded, so {:?} is checked again",
                engine.name
            );
        }
        Err(Interruption::Pause)
    }

    /// With `--pin`, pins this thread to the job's share of the cores, so that engines start there.
    fn pin(&mut self, job: &Job) -> Result<Option<PinnedCores<'a>>, JobError> {
        let Some(core_allocator) = &self.shared.core_allocator else { return Ok(None) };
        let share =
            core_allocator.take(job.resources().cores.max(1) as usize, self.placement.pinned());
        if self.placement.pin(&share.cores)? {
            self.idle_engines.clear();
        }
        Ok(Some(share))
    }

    fn play_game(
        &mut self,
        assignment: &Assignment,
        planned: &PlannedGame,
        opening: &[Move],
    ) -> PlayResult<Report> {
        let shared @ Shared { pause_detector, drain, settings, .. } = self.shared;
        let waiter = Waiter { pause_detector, stop: &assignment.stop };
        for attempt in 0..MAX_ATTEMPTS {
            if waiter.stop.is_cancelled() || drain.is_cancelled() {
                return Err(Interruption::Stopped);
            }
            if let Some(on_start) = settings.on_start.as_ref().filter(|_| attempt == 0) {
                on_start(&assignment.job, planned);
            }
            let specs = planned.seating.iter().map(|&player| assignment.specs[player].as_ref());
            let mut seats = self.idle_engines.seat(specs);
            self.free_memory();
            let placement = &mut self.placement;
            let played = GameLoop {
                shared,
                assignment,
                planned,
                opening,
                seats: &mut seats,
                placement,
                waiter,
            }
            .play();
            self.idle_engines.take_back(seats);
            match played {
                Err(Interruption::Pause) => tracing::warn!(
                    "this worker was suspended or overloaded, so game {} is played again",
                    planned.index + 1
                ),
                played => return played,
            }
        }
        Err(Interruption::Pause)
    }

    /// Quits idle engines that declare `memory_mb`, since only games in progress are counted.
    fn free_memory(&mut self) {
        if self.shared.settings.host.memory_mb > 0 {
            self.idle_engines.quit_large();
        }
    }

    fn rest(&self, stop: &CancellationToken) {
        let began = Instant::now();
        let rest = self.shared.settings.rest;
        while let Some(left) = rest.checked_sub(began.elapsed()).filter(|_| !stop.is_cancelled()) {
            thread::sleep(left.min(Duration::from_millis(50)));
        }
    }

    fn send_event(&self, event: SlotEvent) {
        // This fails only once the lease loop has gone, and the job queue is closed with it.
        let _ = self.events.blocking_send(event);
    }
}
