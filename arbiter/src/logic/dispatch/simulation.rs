//! Seeded property tests. The dispatcher runs against a simulated store, queue and workers, with no runtime.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_tournament::{Builtin, Host, JobKey};

use super::abilities::Abilities;
use super::decisions::{Dispatcher, TICK};
use super::messages::{Action, Command, Event, Loaded, WorkerEvent, WorkerInfo};
use super::obstacle::Obstacle;
use crate::model::schedule::{Schedule, examples};
use crate::storage::queue::{MemoryQueue, QueueRequest, WorkerId};

const LEASE: Duration = Duration::from_secs(15);
const SLOTS: usize = 3;
/// Each job has two games. That makes more jobs than one scan of the schedule finds.
const GAMES: usize = 720;

#[derive(Clone, Copy, PartialEq)]
enum Faults {
    /// Actions and their results are only delayed and reordered.
    Delays,
    /// Calls to the queue and the store also fail, before or after taking effect. The queue loses its
    /// contents, and reports are repeated.
    Outages,
    /// Workers and the arbiter also crash, the queue goes back to an old state, and games are voided.
    Crashes,
}

struct SimulatedWorker {
    id: WorkerId,
    /// Each job in hand, with its games that are still to be played.
    jobs: BTreeMap<u64, Vec<u64>>,
    demanded: usize,
}

struct Simulation {
    rng: ChaCha8Rng,
    faults: Faults,
    now: Instant,
    dispatcher: Dispatcher,
    schedule: Arc<Schedule>,
    revision: u64,
    stored: BTreeSet<u64>,
    queue: MemoryQueue,
    old_queue: MemoryQueue,
    workers: Vec<SimulatedWorker>,
    /// Actions that have not been performed, and results that have not been delivered.
    actions: Vec<Action>,
    results: Vec<Event>,
    /// How often each job has been sent to a worker.
    sent: BTreeMap<u64, usize>,
    revocations: usize,
}

impl Simulation {
    fn run(seed: u64, faults: Faults) -> Self {
        let mut tournament = examples::tournament(&["chess"], 4, 60);
        // Only the first worker has the cores for this engine.
        tournament.engines[0].settings.threads = Some(2);
        let now = Instant::now();
        let (stored, queue, old_queue, actions, results, sent) = Default::default();
        let mut simulation = Self {
            rng: ChaCha8Rng::seed_from_u64(seed),
            faults,
            now,
            dispatcher: Dispatcher::new(LEASE, now),
            schedule: examples::schedule(tournament, vec![]).into(),
            revision: 0,
            workers: (0..4)
                .map(|id| SimulatedWorker { id: WorkerId(id), jobs: [].into(), demanded: 0 })
                .collect(),
            revocations: 0,
            stored,
            queue,
            old_queue,
            actions,
            results,
            sent,
        };
        simulation.start_arbiter();
        while simulation.stored.len() < GAMES {
            let elapsed = simulation.now - now;
            assert!(elapsed < Duration::from_secs(3_600), "seed {seed}: a job was lost");
            simulation.step();
        }
        simulation.faults = Faults::Delays;
        let settled = simulation.now + 3 * LEASE;
        while simulation.now < settled {
            simulation.step();
        }
        let left =
            simulation.queue.apply(simulation.schedule.id, &QueueRequest::default(), settled);
        assert_eq!((left.waiting, left.leased), (0, 0), "seed {seed}: the queue must end empty");
        simulation
    }

    fn start_arbiter(&mut self) {
        self.dispatcher = Dispatcher::new(LEASE, self.now);
        (self.actions, self.results) = (Vec::new(), Vec::new());
        self.tell(Event::Changed(self.schedule.id));
        (0..self.workers.len()).for_each(|number| self.connect(number));
    }

    fn connect(&mut self, number: usize) {
        let host = Host { cores: if number == 0 { 2 } else { 1 }, ..Host::default() };
        let builtins = vec![Builtin { name: "random".into(), version: 1 }];
        let abilities = Abilities { host, builtins, ..Abilities::default() }.into();
        let info = WorkerInfo { name: number.to_string(), slots: SLOTS as u32, abilities };
        self.workers[number].demanded = 0;
        self.tell(Event::Worker(self.workers[number].id, WorkerEvent::Joined(info)));
        self.heartbeat(number);
    }

    fn heartbeat(&mut self, number: usize) {
        let (worker, tournament) = (&self.workers[number], self.schedule.id);
        let jobs =
            worker.jobs.keys().map(|&first_index| JobKey { tournament, first_index }).collect();
        self.tell(Event::Worker(worker.id, WorkerEvent::Heartbeat(jobs)));
    }

    fn tell(&mut self, event: Event) {
        self.dispatcher.handle(event, self.now);
        for action in self.dispatcher.take_actions(self.now) {
            match action {
                Action::Send(worker, command) => self.obey(worker, command),
                action => self.actions.push(action),
            }
        }
    }

    fn obey(&mut self, id: WorkerId, command: Command) {
        let Some(worker) = self.workers.iter_mut().find(|worker| worker.id == id) else { return };
        match command {
            Command::Play(job) => {
                let fits =
                    id == self.workers[0].id || job.players.iter().all(|it| it.engine.cores() == 1);
                assert!(fits, "a worker was sent a job that it cannot run");
                *self.sent.entry(job.key.first_index).or_default() += 1;
                let worker = self.workers.iter_mut().find(|worker| worker.id == id).unwrap();
                worker.demanded = worker.demanded.saturating_sub(1);
                let games = job.games.iter().map(|it| it.index).collect();
                worker.jobs.insert(job.key.first_index, games);
            }
            Command::Revoke(_, jobs) => {
                let revoked = worker.jobs.extract_if(.., |job, _| jobs.contains(job));
                self.revocations += revoked.count();
            }
            other => panic!("unexpected {other:?}"),
        }
    }

    fn happens(&mut self, from: Faults, one_in: u32) -> bool {
        self.faults as u8 >= from as u8 && self.rng.random_ratio(1, one_in)
    }

    fn step(&mut self) {
        let worker = self.rng.random_range(0..self.workers.len());
        match self.rng.random_range(0..100) {
            0 => {
                self.now += TICK;
                (0..self.workers.len()).for_each(|number| self.heartbeat(number));
                self.tell(Event::Tick { store_is_slow: false });
                self.break_something(worker);
            }
            1..20 => self.play(worker),
            20..60 if !self.actions.is_empty() => {
                let action = self.actions.swap_remove(self.rng.random_range(0..self.actions.len()));
                self.perform(action);
            }
            60.. if !self.results.is_empty() => {
                let event = self.results.swap_remove(self.rng.random_range(0..self.results.len()));
                self.tell(event);
            }
            _ => {}
        }
    }

    /// A worker reports its next game, and asks for as many jobs as it has free slots.
    fn play(&mut self, number: usize) {
        if let Some(mut entry) = self.workers[number].jobs.first_entry() {
            let (job, game) = (*entry.key(), entry.get_mut().remove(0));
            if entry.get().is_empty() {
                entry.remove();
            }
            self.stored.insert(game);
            let is_finished = self.stored.contains(&job) && self.stored.contains(&(job + 1));
            let reports = 1 + usize::from(self.happens(Faults::Outages, 10));
            for _ in (0..reports).filter(|_| is_finished) {
                let (id, revision) = (self.schedule.id, self.revision);
                self.results.push(Event::JobsFinished { id, revision, jobs: vec![job] });
            }
        }
        let worker = &mut self.workers[number];
        let free = SLOTS.saturating_sub(worker.jobs.len() + worker.demanded);
        worker.demanded += free;
        self.tell(Event::Worker(self.workers[number].id, WorkerEvent::Demand(free as u32)));
    }

    fn perform(&mut self, action: Action) {
        let succeeds =
            if self.happens(Faults::Outages, 50) { Err(Obstacle::NoWorker) } else { Ok(()) };
        let event = match action {
            Action::Load(id) => {
                let (schedule, revision) = (self.schedule.clone(), self.revision);
                let (games_stored, openings_are_prepared, play) = (0, true, None);
                let loaded = Loaded {
                    schedule,
                    owner: String::new(),
                    revision,
                    games_stored,
                    openings_are_prepared,
                    play,
                };
                Event::Loaded(id, succeeds.map(|()| Some(loaded)))
            }
            Action::CallQueue(id, request) => {
                let takes_effect = succeeds.is_ok() || self.rng.random();
                let reply = takes_effect.then(|| self.queue.apply(id, &request, self.now));
                Event::QueueAnswered(id, request, succeeds.map(|()| reply.unwrap()))
            }
            Action::LookUp(lookup) => {
                let answer = succeeds.and_then(|()| lookup.answer(|_| Ok(self.stored.clone())));
                Event::LookedUp(lookup, answer)
            }
            _ => panic!("a round-robin whose jobs never fail needs no other action"),
        };
        self.results.push(event);
    }

    fn break_something(&mut self, worker: usize) {
        if self.happens(Faults::Outages, 30) {
            self.queue = MemoryQueue::default();
        } else if self.happens(Faults::Crashes, 30) {
            std::mem::swap(&mut self.queue, &mut self.old_queue);
        } else if self.happens(Faults::Crashes, 30) {
            self.start_arbiter();
        } else if self.happens(Faults::Crashes, 20) {
            self.tell(Event::Worker(self.workers[worker].id, WorkerEvent::Left));
            self.workers[worker] =
                SimulatedWorker { id: WorkerId(self.rng.random()), jobs: [].into(), demanded: 0 };
            self.connect(worker);
        } else if self.happens(Faults::Crashes, 20) {
            self.stored.retain(|_| !self.rng.random_ratio(1, 200));
            self.revision += 1;
            self.results.push(Event::Changed(self.schedule.id));
        }
    }
}

fn assert_each_job_is_sent_once(faults: Faults) {
    for seed in 0..10 {
        let Simulation { sent, revocations, .. } = Simulation::run(seed, faults);
        let repeated: Vec<_> = sent.iter().filter(|(_, times)| **times > 1).collect();
        assert_eq!((sent.len(), repeated, revocations), (GAMES / 2, vec![], 0), "seed {seed}");
    }
}

#[test]
fn under_random_delays_every_job_is_leased_exactly_once() {
    assert_each_job_is_sent_once(Faults::Delays);
}

#[test]
fn outages_and_repeated_reports_lose_no_job_and_have_none_played_twice() {
    assert_each_job_is_sent_once(Faults::Outages);
}

#[test]
fn crashes_stale_queues_and_voids_lose_no_job() {
    for seed in 0..20 {
        assert_eq!(Simulation::run(seed, Faults::Crashes).stored.len(), GAMES, "seed {seed}");
    }
}

#[test]
fn after_a_restart_the_queue_decides_between_two_workers_that_claim_a_job() {
    let mut simulation = Simulation::run(0, Faults::Delays);
    simulation.stored.remove(&0);
    let (id, offer) = (simulation.schedule.id, vec![(0, Some(simulation.workers[1].id))]);
    simulation.queue.apply(id, &QueueRequest { offer, ..Default::default() }, simulation.now);
    simulation.start_arbiter();
    let load = simulation.actions.remove(0);
    simulation.perform(load);
    let loaded = simulation.results.remove(0);
    simulation.tell(loaded);
    for number in [0, 1] {
        simulation.workers[number].jobs.insert(0, vec![0]);
        simulation.heartbeat(number);
    }
    while let Some(action) = simulation.actions.pop() {
        simulation.perform(action);
        let result = simulation.results.remove(0);
        simulation.tell(result);
    }
    assert_eq!([0, 1].map(|number| simulation.workers[number].jobs.len()), [0, 1]);
}

#[test]
fn a_job_of_a_tournament_that_another_arbiter_has_just_started_is_not_revoked() {
    let mut simulation = Simulation::run(0, Faults::Delays);
    simulation.stored.remove(&0);
    simulation.dispatcher = Dispatcher::new(LEASE, simulation.now);
    (simulation.actions, simulation.results) = (Vec::new(), Vec::new());
    let past_the_schedule = GAMES as u64;
    simulation.workers[0].jobs = [(0, vec![0]), (past_the_schedule, vec![])].into();
    simulation.connect(0);
    assert_eq!(simulation.workers[0].jobs.len(), 2, "the store has not been read yet");
    while let Some(action) = simulation.actions.pop() {
        simulation.perform(action);
        let result = simulation.results.remove(0);
        simulation.tell(result);
    }
    assert_eq!(Vec::from_iter(simulation.workers[0].jobs.keys()), [&0]);
}
