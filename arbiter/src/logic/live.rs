//! The stream that a spectator is sent: one of a tournament's jobs after another.

use std::time::Duration;

use futures_util::{Stream, stream};
use rookery_proto::v1;
use rookery_tournament::TournamentId;
use tokio::time::Instant;

use crate::logic::dispatch::{Subscription, WatchAnswer};
use crate::logic::error::Result;
use crate::logic::tournaments::{Tournaments, require_tournament};
use crate::storage::store::StoreError;

/// The minimum time between two messages to one spectator, and between two searches for a job to watch.
const MIN_INTERVAL: Duration = Duration::from_millis(200);

struct Spectator {
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
    subscription: Option<Subscription>,
    /// The index of the last game whose result was sent.
    last_ended: Option<u64>,
    next_send: Instant,
}

/// Streams the games of one job after another, until the tournament stops running.
pub fn follow(
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
) -> impl Stream<Item = Result<v1::LiveGame>> {
    let (subscription, last_ended, next_send) = (None, None, Instant::now());
    let spectator = Spectator { tournaments, id, first_index, subscription, last_ended, next_send };
    stream::try_unfold(spectator, async |mut spectator| {
        Ok(spectator.next().await?.map(|live| (live, spectator)))
    })
}

impl Spectator {
    async fn next(&mut self) -> Result<Option<v1::LiveGame>> {
        loop {
            tokio::time::sleep_until(self.next_send).await;
            let live = self.poll().await?;
            self.next_send = Instant::now() + MIN_INTERVAL;
            let Some(live) = live else { return Ok(None) };
            let Some(game) = &live.game else { continue };
            let is_over = game.transcript.as_ref().is_some_and(|it| !it.termination.is_empty());
            if !is_over || self.last_ended.replace(game.index) != Some(game.index) {
                return Ok(Some(live));
            }
        }
    }

    /// Whether another arbiter has started the tournament, and this arbiter's dispatcher has yet to notice.
    async fn is_just_started(&self) -> Result<bool> {
        let (store, id) = (&self.tournaments.store, self.id);
        let is_running = || {
            store
                .read(move |tx| require_tournament(tx, id).map(|it| it.state == v1::State::Running))
        };
        Ok(store.is_shared() && is_running().await?)
    }

    /// Waits for the next update. Returns `None` once the tournament has stopped running, and an update with no
    /// game if there is nothing to show yet.
    async fn poll(&mut self) -> Result<Option<v1::LiveGame>> {
        let answer = match self.subscription.take() {
            Some(subscription) => WatchAnswer::Subscribed(subscription),
            None => self.tournaments.dispatcher.watch(self.id, self.first_index.take()).await?,
        };
        let mut subscription = match answer {
            WatchAnswer::Subscribed(subscription) => subscription,
            WatchAnswer::Later => return Ok(Some(Default::default())),
            WatchAnswer::NotRunning => {
                return Ok(self.is_just_started().await?.then(Default::default));
            }
        };
        while subscription.latest.changed().await.is_ok() {
            let snapshot = subscription.latest.borrow_and_update().clone();
            if let Some(snapshot) = snapshot {
                self.subscription = Some(subscription);
                return Ok(Some(snapshot.as_of_now()));
            }
        }
        let (id, indexes) = (self.id, subscription.matchup.indexes());
        let read = || {
            self.tournaments.store.read(move |tx| {
                let schedule = tx.schedule_of(id)?;
                let Some(&last) = tx.played(&schedule, [indexes])?.last() else { return Ok(None) };
                let games = tx.games(&schedule, last, 1)?;
                Ok::<_, StoreError>(games.first().filter(|game| game.index == last).map(Into::into))
            })
        };
        let game = subscription.last_game.get_or_try_init(read).await?.clone();
        Ok(Some(v1::LiveGame { game, clocks_ms: Vec::new() }))
    }
}
