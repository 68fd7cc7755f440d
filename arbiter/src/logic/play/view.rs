//! Watching a game with people. One task reads the store for all who watch a game.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{Stream, stream};
use rookery_proto::v1::{self, State};
use rookery_rules::MAX_SEATS;
use rookery_tournament::TournamentId;
use tokio::sync::{Notify, Semaphore, watch};
use tonic::Status;

use super::{Plays, referee::ReplayedGame};
use crate::{
    logic::dispatch::{GameSnapshot, heading},
    storage::store::Tx,
};

/// A step is shown at once. This is for the rest, such as a worker that has gone.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);

/// Each update holds the whole game, so bots that move at once are shown several moves at a time.
const LEAST_INTERVAL: Duration = Duration::from_millis(80);

/// Players are not counted among the spectators, so each link has a limit of its own.
const MAX_STREAMS_FOR_A_LINK: usize = 32;

pub(super) struct Stage {
    latest: watch::Sender<Option<Result<Arc<View>, Status>>>,
    moved: Notify,
    /// The places for each team's streams.
    benches: [Arc<Semaphore>; MAX_SEATS],
}

impl Default for Stage {
    fn default() -> Self {
        let (latest, moved) = Default::default();
        let benches = std::array::from_fn(|_| Arc::new(Semaphore::new(MAX_STREAMS_FOR_A_LINK)));
        Self { latest, moved, benches }
    }
}

struct View {
    snapshot: GameSnapshot,
    /// The numbers of each team's seats.
    teams: Vec<Vec<u32>>,
    waiting: Option<String>,
    is_last: bool,
}

impl Plays {
    /// The game now and after each step, until it is over.
    pub async fn watch(
        self: &Arc<Self>,
        id: TournamentId,
        secret: Option<String>,
    ) -> Result<impl Stream<Item = Result<v1::WatchPlayResponse, Status>> + use<>, Status> {
        let team = match secret {
            Some(secret) => Some(self.team_of(id, secret).await?),
            None => None,
        };
        let (mut latest, bench) = {
            let mut stages = self.stages.lock();
            let stage = stages.entry(id).or_insert_with(|| {
                let stage = Arc::<Stage>::default();
                tokio::spawn(self.clone().present(id, stage.clone()));
                stage
            });
            (stage.latest.subscribe(), team.map(|team| stage.benches[team].clone()))
        };
        let place = bench.map(Semaphore::try_acquire_owned).transpose().map_err(|_| {
            Status::resource_exhausted(format!(
                "this link is open in {MAX_STREAMS_FOR_A_LINK} places; close one, or watch without its secret"
            ))
        })?;
        let first = latest.wait_for(Option::is_some).await.ok().and_then(|first| first.clone());
        first.transpose()?;
        latest.mark_changed();
        Ok(stream::try_unfold(Some((latest, place)), move |open| async move {
            let Some((mut latest, place)) = open else { return Ok(None) };
            let _ = latest.changed().await;
            let view = latest.borrow_and_update().clone();
            let Some(view) = view.transpose()? else { return Ok(None) };
            let response = v1::WatchPlayResponse {
                game: Some(view.snapshot.as_of_now()),
                seats: team.map(|team| view.teams[team].clone()).unwrap_or_default(),
                waiting: view.waiting.clone(),
            };
            Ok(Some((response, (!view.is_last).then_some((latest, place)))))
        }))
    }

    pub(super) fn refresh(&self, id: TournamentId) {
        if let Some(stage) = self.stages.lock().get(&id) {
            stage.moved.notify_one();
        }
    }

    async fn present(self: Arc<Self>, id: TournamentId, stage: Arc<Stage>) {
        loop {
            let obstacle = self.tournaments.obstacles.borrow().get(&id).cloned();
            let view = self.tournaments.store.read(move |tx| view(tx, id, obstacle)).await;
            let is_last = view.as_ref().map_or(true, |view| view.is_last);
            stage.latest.send_if_modified(|latest| {
                let is_same = matches!((&*latest, &view), (Some(Ok(old)), Ok(new))
                    if !is_last && (&old.snapshot.live.game, &old.waiting) == (&new.snapshot.live.game, &new.waiting));
                if !is_same {
                    *latest = Some(view.map(Arc::new));
                }
                !is_same
            });
            if !is_last {
                tokio::time::sleep(LEAST_INTERVAL).await;
                let _ = tokio::time::timeout(LOOK_INTERVAL, stage.moved.notified()).await;
            }
            // Under the lock, so that nobody joins a stage that is closing.
            let mut stages = self.stages.lock();
            if is_last || stage.latest.is_closed() {
                return drop(stages.remove(&id));
            }
        }
    }
}

fn view(tx: &Tx<'_>, id: TournamentId, obstacle: Option<String>) -> Result<View, Status> {
    let ReplayedGame { progress, schedule, job, play, game, mut clocks } =
        ReplayedGame::read(tx, id)?;
    let stored = tx.games(&schedule, 0, 1)?.pop();
    let is_over = stored.is_some() || game.outcome().is_some();
    let waiting = match progress.state {
        _ if is_over => None,
        State::Running => obstacle.filter(|_| !play.awaits_person),
        State::Failed => Some(progress.error.unwrap_or_else(|| "the game has failed".into())),
        state => Some(format!("the game is {}", state.word())),
    };
    let thinker = (!is_over && waiting.is_none()).then(|| game.turn().index());
    if let Some(clock) = thinker.and_then(|seat| clocks[seat].as_mut()) {
        *clock = clock.saturating_sub(Duration::from_millis(play.idle_ms()));
    }
    let so_far = || {
        let mut transcript = v1::Transcript::from(&play.story);
        game.outcome().iter().for_each(|outcome| transcript.end(outcome));
        v1::Game { transcript: Some(transcript), ..heading(&schedule, 0, &job, &job.games[0]) }
    };
    let live = v1::LiveGame {
        game: Some(stored.as_ref().map_or_else(so_far, Into::into)),
        clocks_ms: v1::LiveGame::clocks(clocks.into_iter()),
    };
    let teams = game.start().configuration().teams().iter();
    Ok(View {
        snapshot: GameSnapshot { live, thinker: thinker.map(|seat| (seat, Instant::now())) },
        teams: teams.map(|seats| seats.iter().map(|seat| seat.number() as u32).collect()).collect(),
        waiting,
        is_last: is_over || progress.state == State::Cancelled,
    })
}
