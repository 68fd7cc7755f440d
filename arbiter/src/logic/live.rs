//! The stream that a spectator is sent: one of a tournament's jobs after another.

use std::time::Duration;

use futures_util::{Stream, stream};
use rookery_proto::v1;
use rookery_tournament::TournamentId;

use crate::logic::error::Error;
use crate::{
    logic::{
        dispatch::{Subscription, WatchAnswer},
        tournaments::Tournaments,
    },
    storage::store::StoreError,
};

/// The least time between two messages to one spectator, and between two looks for a job.
const PACE: Duration = Duration::from_millis(200);

struct Spectator {
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
    subscription: Option<Subscription>,
    /// The last game that was sent with its ending.
    seen_to_end: Option<u64>,
    next_turn: tokio::time::Instant,
}

/// One job after another, until the tournament stops running.
pub fn follow(
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
) -> impl Stream<Item = Result<v1::LiveGame, Error>> {
    let next_turn = tokio::time::Instant::now();
    let spectator = Spectator {
        tournaments,
        id,
        first_index,
        subscription: None,
        seen_to_end: None,
        next_turn,
    };
    stream::try_unfold(spectator, async |mut spectator| {
        Ok(spectator.next().await?.map(|live| (live, spectator)))
    })
}

impl Spectator {
    async fn next(&mut self) -> Result<Option<v1::LiveGame>, Error> {
        loop {
            tokio::time::sleep_until(self.next_turn).await;
            let live = self.look().await?;
            self.next_turn = tokio::time::Instant::now() + PACE;
            let Some(live) = live else { return Ok(None) };
            let Some(game) = &live.game else { continue };
            let is_over = game.transcript.as_ref().is_some_and(|it| !it.termination.is_empty());
            if !is_over || self.seen_to_end.replace(game.index) != Some(game.index) {
                return Ok(Some(live));
            }
        }
    }

    /// `None` at the end, and no game if there is nothing to show yet.
    async fn look(&mut self) -> Result<Option<v1::LiveGame>, Error> {
        let mut subscription = match self.subscription.take() {
            Some(subscription) => subscription,
            None => {
                match self.tournaments.dispatcher.watch(self.id, self.first_index.take()).await? {
                    WatchAnswer::Subscribed(subscription) => subscription,
                    WatchAnswer::Later => return Ok(Some(Default::default())),
                    WatchAnswer::NotRunning => return Ok(None),
                }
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
                let Some(&last) = tx.played(id, [indexes])?.last() else { return Ok(None) };
                Ok::<_, StoreError>(
                    tx.games(&*tx.schedule_of(id)?, last, 1)?.first().map(Into::into),
                )
            })
        };
        let game = subscription.last_game.get_or_try_init(read).await?.clone();
        Ok(Some(v1::LiveGame { game, clocks_ms: Vec::new() }))
    }
}
