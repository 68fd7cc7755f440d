//! The jobs that are watched, and asking their workers to show them.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Instant,
};

use rookery_proto::v1::{self, work_response::Message};
use rookery_tournament::{JobKey, TournamentId};
use tokio::sync::{OnceCell, watch};

use super::{
    GameSnapshot, Session, Subscription, WatchAnswer, connected::ConnectedWorkers, heading,
    running::RunningTournament,
};
use crate::model::schedule::Matchup;

const MAX_WATCHED: usize = 128;
const MAX_LISTED: usize = 24;

#[derive(Default)]
pub(super) struct LiveGames(BTreeMap<JobKey, Watched>);

struct Watched {
    matchup: Matchup,
    latest: watch::Sender<Option<Arc<GameSnapshot>>>,
    last_game: Arc<OnceCell<Option<v1::Game>>>,
    /// The stream over which it was last asked for.
    asked: Option<Session>,
    /// That of the game last shown.
    heading: Option<v1::Game>,
}

impl LiveGames {
    /// Finds a spectator the job that they wish for, or else one that others watch, or else any.
    pub fn admit(
        &mut self,
        running: &RunningTournament,
        connected: &ConnectedWorkers,
        wish: Option<u64>,
    ) -> WatchAnswer {
        let tournament = running.schedule.id;
        let key = |first_index| JobKey { tournament, first_index };
        let has_room = self.0.len() < MAX_WATCHED;
        let job = wish
            .filter(|&job| {
                running.holder(job).is_some() && (has_room || self.0.contains_key(&key(job)))
            })
            .or_else(|| self.0.range(key(0)..=key(u64::MAX)).next().map(|(key, _)| key.first_index))
            .or_else(|| {
                being_played(running, connected).next().filter(|_| has_room).map(|(job, _)| job)
            });
        let Some(matchup) = job.and_then(|job| running.schedule.matchup(job)) else {
            return WatchAnswer::Later;
        };
        let job = key(matchup.first_index);
        let watched = self.0.entry(job).or_insert_with(|| Watched {
            matchup: matchup.clone(),
            latest: Default::default(),
            last_game: Default::default(),
            asked: None,
            heading: None,
        });
        watched.ask(job, running, connected);
        let mut latest = watched.latest.subscribe();
        latest.mark_changed();
        WatchAnswer::To(Subscription { matchup, latest, last_game: watched.last_game.clone() })
    }

    /// Lets go of the jobs that nobody watches or plays, and asks again for those on a new stream.
    /// A job that has ended stays until now, so that fast games are changed only once a tick.
    pub fn tidy(
        &mut self,
        running_tournaments: &BTreeMap<TournamentId, RunningTournament>,
        connected: &ConnectedWorkers,
    ) {
        self.0.retain(|&job, watched| {
            let running = running_tournaments.get(&job.tournament);
            let Some((running, holder)) =
                running.and_then(|it| Some((it, it.holder(job.first_index)?)))
            else {
                return false;
            };
            if watched.latest.is_closed() {
                connected.send(holder, attention(job, false));
                return false;
            }
            watched.ask(job, running, connected);
            true
        });
    }

    /// A new lease of a job begins unwatched, even on the same stream.
    pub fn note_lease(&mut self, job: JobKey) {
        if let Some(watched) = self.0.get_mut(&job) {
            watched.asked = None;
        }
    }

    /// Takes a snapshot from the worker that holds its job.
    pub fn show(
        &mut self,
        running: &RunningTournament,
        job: JobKey,
        worker: &str,
        glimpse: v1::Glimpse,
    ) {
        let v1::Glimpse { index, transcript, clocks_ms, thinker, .. } = glimpse;
        let Some(watched) = self.0.get_mut(&job).filter(|it| it.matchup.indexes().contains(&index))
        else {
            return;
        };
        if watched.heading.as_ref().is_none_or(|heading| heading.index != index) {
            let (schedule, matchup) = (&running.schedule, &watched.matchup);
            let job = schedule.job(matchup, &[index]).ok();
            watched.heading = job.map(|job| heading(schedule, matchup.round, &job, &job.games[0]));
        }
        let fits = |game: &v1::Game| [0, game.engines.len()].contains(&clocks_ms.len());
        let Some(heading) = watched.heading.clone().filter(fits) else { return };
        let transcript = Some(transcript.unwrap_or_default());
        let game = Some(v1::Game { transcript, worker: worker.to_owned(), ..heading });
        let seat = thinker.and_then(|number| (number as usize).checked_sub(1));
        let thinker = seat.map(|seat| (seat, Instant::now()));
        let snapshot = GameSnapshot { live: v1::LiveGame { game, clocks_ms }, thinker };
        watched.latest.send_replace(Some(Arc::new(snapshot)));
    }
}

impl Watched {
    fn ask(&mut self, job: JobKey, running: &RunningTournament, connected: &ConnectedWorkers) {
        let Some(holder) = running.holder(job.first_index) else { return };
        let session = connected.session_of(holder);
        if std::mem::replace(&mut self.asked, session) != session {
            connected.send(holder, attention(job, true));
        }
    }
}

pub(super) fn list(running: &RunningTournament, connected: &ConnectedWorkers) -> Vec<v1::LiveJob> {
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
    being_played(running, connected).filter_map(item).take(MAX_LISTED).collect()
}

/// Jobs with their workers' names. A worker plays in order, so all beyond its slots are in reserve.
fn being_played<'a>(
    running: &'a RunningTournament,
    connected: &'a ConnectedWorkers,
) -> impl Iterator<Item = (u64, &'a str)> {
    let mut earlier = HashMap::new();
    running.held().filter_map(move |(job, holder)| {
        let info = &connected.member(holder)?.info;
        let count = earlier.entry(holder).or_insert(0);
        *count += 1;
        (*count <= info.slots).then_some((job, info.name.as_str()))
    })
}

fn attention(job: JobKey, watched: bool) -> Message {
    Message::Attention(v1::Attention { job: Some(job.into()), watched })
}
