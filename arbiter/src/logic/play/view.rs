//! Watching a game with people. One task reads the store for all who watch a game.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::{Stream, stream};
use rookery_proto::v1::{self, State};
use rookery_rules::MAX_SEATS;
use rookery_tournament::TournamentId;
use tokio::sync::{Notify, Semaphore, watch};

use super::{Plays, referee::ReplayedGame};
use crate::logic::dispatch::{GameSnapshot, game_header};
use crate::logic::error::{Busy, NotFound, Result};
use crate::storage::store::Transaction;

/// How often a game is read for changes other than steps, such as a lost worker. A step is shown at once.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Each update holds the whole game, so bots that move at once are shown several moves at a time.
const MIN_INTERVAL: Duration = Duration::from_millis(80);

/// Players are not counted among the spectators, so each link has a limit of its own.
const MAX_STREAMS_FOR_A_LINK: usize = 32;

pub(super) struct WatchedGame {
    latest: watch::Sender<Option<Arc<View>>>,
    moved: Notify,
    /// For each team, the permits that limit the streams of its link.
    stream_permits: [Arc<Semaphore>; MAX_SEATS],
}

impl Default for WatchedGame {
    fn default() -> Self {
        let (latest, moved) = Default::default();
        let stream_permits =
            std::array::from_fn(|_| Arc::new(Semaphore::new(MAX_STREAMS_FOR_A_LINK)));
        Self { latest, moved, stream_permits }
    }
}

/// What the watchers of a game are shown.
struct View {
    snapshot: GameSnapshot,
    /// The numbers of each team's seats.
    teams: Vec<Vec<u32>>,
    /// Why the game cannot go on, such as that no worker is free.
    waiting: Option<String>,
    /// Whether the game is over or cancelled, so that no view follows.
    is_last: bool,
}

impl Plays {
    /// Streams the game as it is now and after each step, until it is over.
    pub async fn watch(
        self: &Arc<Self>,
        id: TournamentId,
        secret: Option<String>,
    ) -> Result<impl Stream<Item = v1::WatchPlayResponse> + use<>> {
        let team = match secret {
            Some(secret) => Some(self.team_of(id, secret).await?),
            None if self.store.read(move |tx| tx.play(id)).await?.is_some() => None,
            None => return Err(NotFound::GameWithPeople(id).into()),
        };
        let (mut latest, permits) = {
            let mut watched = self.watched.lock();
            let game = watched.entry(id).or_insert_with(|| {
                let game = Arc::<WatchedGame>::default();
                tokio::spawn(self.clone().publish_views(id, game.clone()));
                game
            });
            (game.latest.subscribe(), team.map(|team| game.stream_permits[team].clone()))
        };
        let permit = permits.map(Semaphore::try_acquire_owned).transpose();
        let permit = permit.map_err(|_| Busy::LinkInUse(MAX_STREAMS_FOR_A_LINK))?;
        latest.mark_changed();
        Ok(stream::unfold(Some((latest, permit)), move |open| async move {
            let (mut latest, permit) = open?;
            let _ = latest.changed().await;
            let view = latest.wait_for(Option::is_some).await.ok()?.clone()?;
            let response = v1::WatchPlayResponse {
                game: Some(view.snapshot.as_of_now()),
                seats: team.map(|team| view.teams[team].clone()).unwrap_or_default(),
                waiting: view.waiting.clone(),
            };
            Some((response, (!view.is_last).then_some((latest, permit))))
        }))
    }

    /// Shows a step to those who watch the game here.
    pub fn refresh(&self, id: TournamentId) {
        if let Some(game) = self.watched.lock().get(&id) {
            game.moved.notify_one();
        }
    }

    async fn publish_views(self: Arc<Self>, id: TournamentId, game: Arc<WatchedGame>) {
        loop {
            let obstacle = self.tournaments.dispatcher.obstacle(id).map(|it| it.with_hint());
            let view = self.store.read(move |tx| view(tx, id, obstacle)).await;
            let view =
                view.inspect_err(|error| tracing::error!("cannot show game {id}: {error}")).ok();
            let is_last = view.as_ref().is_some_and(|view| view.is_last);
            let has_changed = |new: &View| {
                let shown = |view: &View| (view.snapshot.live.game.clone(), view.waiting.clone());
                is_last || game.latest.borrow().as_deref().map(shown) != Some(shown(new))
            };
            if let Some(view) = view.filter(has_changed) {
                game.latest.send_replace(Some(Arc::new(view)));
            }
            if !is_last {
                tokio::time::sleep(MIN_INTERVAL).await;
                let _ = tokio::time::timeout(POLL_INTERVAL, game.moved.notified()).await;
            }
            // Checked under the lock, so that nobody subscribes to a game whose task is ending.
            let mut watched = self.watched.lock();
            if is_last || game.latest.is_closed() {
                return drop(watched.remove(&id));
            }
        }
    }
}

fn view(tx: &Transaction, id: TournamentId, obstacle: Option<String>) -> Result<View> {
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
        v1::Game { transcript: Some(transcript), ..game_header(&schedule, 0, &job, &job.games[0]) }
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
