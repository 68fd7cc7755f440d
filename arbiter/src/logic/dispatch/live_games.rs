//! The jobs that spectators watch, and the updates that workers send of them.
//!
//! The updates of another arbiter's job come through that arbiter's summaries.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

use rookery_proto::v1;
use rookery_tournament::{JobKey, TournamentId};
use tokio::sync::{OnceCell, watch};

use super::decisions::Dispatcher;
use super::messages::Command;
use super::running::RunningTournament;
use super::subscription::{GameSnapshot, Subscription, WatchAnswer, game_header};
use super::summary::{PeerSummaries, RelayedGame, Summary};
use super::workers::ConnectedWorkers;
use crate::model::schedule::Matchup;
use crate::storage::queue::WorkerId;

const MAX_WATCHED: usize = 128;
const MAX_LISTED: usize = 24;

/// A game so far, as its worker sends it. The arbiter passes the transcript on without replaying it.
pub struct GameUpdate {
    pub job: JobKey,
    pub index: u64,
    /// The start position, if the engine chose it.
    pub fen: Option<String>,
    pub transcript: v1::Transcript,
    /// By seat. Empty if no seat has a clock.
    pub clocks_ms: Vec<i64>,
    /// The index of the seat whose clock is running.
    pub thinker: Option<usize>,
}

#[derive(Default)]
pub struct LiveGames(BTreeMap<JobKey, WatchedJob>);

struct WatchedJob {
    matchup: Matchup,
    latest: watch::Sender<Option<Arc<GameSnapshot>>>,
    last_game: Arc<OnceCell<Option<v1::Game>>>,
    asked: Option<WorkerId>,
    /// The players and start position of the last game that was sent to spectators.
    header: Option<v1::Game>,
    /// Whether another arbiter's spectators watch this job, which a worker of this arbiter plays.
    is_watched_elsewhere: bool,
}

impl WatchedJob {
    fn new(matchup: Matchup) -> Self {
        let (latest, last_game, asked, header) = Default::default();
        Self { matchup, latest, last_game, asked, header, is_watched_elsewhere: false }
    }
}

impl LiveGames {
    /// Subscribes to the wanted job, or else to a job that others watch, or else to any job.
    pub fn subscribe(
        &mut self,
        dispatcher: &Dispatcher,
        id: TournamentId,
        wanted: Option<u64>,
    ) -> WatchAnswer {
        let Some(running) = dispatcher.running.get(&id) else {
            let is_loading = dispatcher.is_loading(id);
            return if is_loading { WatchAnswer::Later } else { WatchAnswer::NotRunning };
        };
        let has_room = self.0.len() < MAX_WATCHED;
        let can_watch = |&job: &u64| {
            let is_played = running.held.contains(job)
                || is_played_elsewhere(&dispatcher.peers, running.key(job));
            is_played && (has_room || self.0.contains_key(&running.key(job)))
        };
        let watched =
            self.0.range(running.key(0)..=running.key(u64::MAX)).map(|(key, _)| key.first_index);
        let here = being_played(running, &dispatcher.workers).map(|(job, _)| job);
        let elsewhere = dispatcher.peers.live_jobs(id).map(|job| job.first_index);
        let others = here.chain(elsewhere).filter(|_| has_room);
        let job = wanted.filter(can_watch).or_else(|| watched.chain(others).next());
        let Some(matchup) = job.and_then(|job| running.schedule.matchup(job)) else {
            return WatchAnswer::Later;
        };
        let new = || WatchedJob::new(matchup.clone());
        let watched = self.0.entry(running.key(matchup.first_index)).or_insert_with(new);
        let mut latest = watched.latest.subscribe();
        latest.mark_changed();
        let last_game = watched.last_game.clone();
        WatchAnswer::Subscribed(Subscription { matchup, latest, last_game })
    }

    /// Returns the commands that start updates of watched jobs, and stop updates that nobody watches.
    /// Jobs that have ended are dropped only at a tick, so that spectators of fast games are not rushed.
    pub fn commands(
        &mut self,
        dispatcher: &Dispatcher,
        drop_ended: bool,
    ) -> Vec<(WorkerId, Command)> {
        let mut commands = Vec::new();
        self.0.retain(|&job, watched| {
            let Some(holder) = connected_holder(dispatcher, job) else {
                watched.asked = None;
                return !drop_ended
                    || !watched.latest.is_closed() && is_played_elsewhere(&dispatcher.peers, job);
            };
            let is_watched = !watched.latest.is_closed() || watched.is_watched_elsewhere;
            if watched.asked.replace(holder) != Some(holder) || !is_watched {
                commands.push((holder, Command::SendUpdates(job, is_watched)));
            }
            is_watched
        });
        commands
    }

    /// Forgets the requests for updates that have lapsed, so that they are sent again. A request lasts for one
    /// lease and one stream. `has_lapsed` is called with each watched job and its worker.
    pub fn ask_again(&mut self, has_lapsed: impl Fn(JobKey, WorkerId) -> bool) {
        for (&job, watched) in &mut self.0 {
            watched.asked.take_if(|worker| has_lapsed(job, *worker));
        }
    }

    /// Passes an update on, if it comes from the worker that was asked for it.
    pub fn show(&mut self, dispatcher: &Dispatcher, from: WorkerId, update: GameUpdate) {
        let GameUpdate { job, index, fen, transcript, clocks_ms, thinker } = update;
        let watched = self.0.get_mut(&job).filter(|it| it.asked == Some(from));
        let watched = watched.filter(|it| it.matchup.indexes().contains(&index));
        let (Some(watched), Some(running), Some(worker)) =
            (watched, dispatcher.running.get(&job.tournament), dispatcher.workers.get(from))
        else {
            return;
        };
        // Reading an opening would block this task until its book is indexed.
        if !running.openings_are_prepared
            || watched.header.is_none() && !running.schedule.openings_are_prepared()
        {
            return;
        }
        if watched.header.as_ref().is_none_or(|header| header.index != index) {
            let (schedule, matchup) = (&running.schedule, &watched.matchup);
            let job = schedule.job(matchup, &[index]).ok();
            watched.header =
                job.map(|job| game_header(schedule, matchup.round, &job, &job.games[0]));
        }
        let fits = |game: &v1::Game| [0, game.engines.len()].contains(&clocks_ms.len());
        let Some(header) = watched.header.clone().filter(fits) else { return };
        let worker = worker.info.name.clone();
        let fen = fen.unwrap_or_else(|| header.fen.clone());
        let opening_tags =
            header.transcript.as_ref().map(|it| it.opening_tags.clone()).unwrap_or_default();
        let game = Some(v1::Game {
            transcript: Some(v1::Transcript { opening_tags, ..transcript }),
            worker,
            fen,
            ..header
        });
        let thinker = thinker.map(|seat| (seat, Instant::now()));
        let snapshot = GameSnapshot { live: v1::LiveGame { game, clocks_ms }, thinker };
        watched.latest.send_replace(Some(Arc::new(snapshot)));
    }

    /// Adds to this arbiter's summary the jobs that it wants from the others, and the games that they want from it.
    pub fn summarise(&self, summary: &mut Summary) {
        for (&job, watched) in &self.0 {
            if watched.asked.is_none() {
                summary.watched.push(job.into());
            }
            if let Some(snapshot) =
                watched.latest.borrow().as_ref().filter(|_| watched.is_watched_elsewhere)
            {
                let thinker = snapshot.thinker.map(|(seat, _)| seat as u32);
                summary.games.push(RelayedGame {
                    job: job.into(),
                    live: snapshot.as_of_now(),
                    thinker,
                });
            }
        }
    }

    /// Watches the jobs here that other arbiters want, and passes the games that they relay on to spectators.
    pub fn hear_from_peers(&mut self, dispatcher: &Dispatcher) {
        let key = |job: &v1::JobKey| JobKey::try_from(job.clone()).ok();
        self.0.values_mut().for_each(|watched| watched.is_watched_elsewhere = false);
        for job in dispatcher.peers.0.iter().flat_map(|peer| &peer.watched).filter_map(key) {
            let running =
                connected_holder(dispatcher, job).and(dispatcher.running.get(&job.tournament));
            if let Some(matchup) = running.and_then(|it| it.schedule.matchup(job.first_index)) {
                self.0
                    .entry(job)
                    .or_insert_with(|| WatchedJob::new(matchup))
                    .is_watched_elsewhere = true;
            }
        }
        for RelayedGame { job, live, thinker } in
            dispatcher.peers.0.iter().flat_map(|peer| &peer.games)
        {
            let Some(watched) = key(job).and_then(|job| self.0.get(&job)) else { continue };
            if watched.latest.borrow().as_ref().is_none_or(|shown| shown.live.game != live.game) {
                let thinker = thinker.map(|seat| (seat as usize, Instant::now()));
                watched
                    .latest
                    .send_replace(Some(Arc::new(GameSnapshot { live: live.clone(), thinker })));
            }
        }
    }
}

/// A worker that has left this arbiter may be playing the job through another.
fn connected_holder(dispatcher: &Dispatcher, job: JobKey) -> Option<WorkerId> {
    let mut holders = dispatcher.running.get(&job.tournament)?.held.holders(job.first_index);
    holders.find(|&worker| dispatcher.workers.get(worker).is_some())
}

fn is_played_elsewhere(peers: &PeerSummaries, job: JobKey) -> bool {
    peers.live_jobs(job.tournament).any(|listed| listed.first_index == job.first_index)
}

/// The first few jobs of a tournament that are being played, through any arbiter.
pub fn list(dispatcher: &Dispatcher, id: TournamentId) -> Vec<v1::LiveJob> {
    let mut jobs = list_own(dispatcher, id);
    jobs.extend(dispatcher.peers.live_jobs(id).cloned());
    jobs.sort_by_key(|job| job.first_index);
    jobs.dedup_by_key(|job| job.first_index);
    jobs.truncate(MAX_LISTED);
    jobs
}

/// The first few jobs of a tournament that this arbiter's workers are playing.
pub fn list_own(dispatcher: &Dispatcher, id: TournamentId) -> Vec<v1::LiveJob> {
    let Some(running) = dispatcher.running.get(&id) else { return Vec::new() };
    let tournament = &running.schedule.tournament;
    let item = |(first_index, worker): (u64, &str)| {
        let Matchup { board, group, .. } = running.schedule.matchup(first_index)?;
        Some(v1::LiveJob {
            first_index,
            configuration: tournament.boards[board].configuration.name().to_owned(),
            engines: group.iter().map(|&engine| tournament.engines[engine].name.clone()).collect(),
            worker: worker.to_owned(),
        })
    };
    being_played(running, &dispatcher.workers).filter_map(item).take(MAX_LISTED).collect()
}

/// Returns the jobs being played, with their workers' names. A worker plays its jobs in order, so jobs beyond
/// its number of slots have not started.
fn being_played<'a>(
    running: &'a RunningTournament,
    workers: &'a ConnectedWorkers,
) -> impl Iterator<Item = (u64, &'a str)> {
    let mut counts = HashMap::new();
    running.held.leases().filter_map(move |lease| {
        let info = &workers.get(lease.worker)?.info;
        let count = counts.entry(lease.worker).and_modify(|count| *count += 1).or_insert(1);
        (*count <= info.slots).then_some((lease.job, info.name.as_str()))
    })
}
