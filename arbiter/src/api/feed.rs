//! The streams of one tournament's statuses and games.

use std::{pin::pin, sync::Arc, time::Duration};

use futures_util::{Stream, StreamExt, TryStreamExt, future::select, stream};
use prost::Message;
use rookery_proto::v1;
use rookery_tournament::{GameRecord, TournamentId};
use tokio::{sync::Notify, time::timeout};

use super::Service;
use super::redaction::{shown_to, status_shown_to};
use crate::logic::error::{Error, Result};
use crate::logic::tokens::Caller;
use crate::logic::tournaments::Tournaments;

const GAMES_PER_READ: usize = 64;
/// Well under the 4 MiB that gRPC clients accept by default.
const GAME_BYTES_PER_MESSAGE: usize = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Reads one tournament for one caller, and redacts what that caller may not see.
pub struct Feed {
    id: TournamentId,
    caller: Caller,
    tournaments: Tournaments,
    stored: Arc<Notify>,
    finished: Arc<Notify>,
}

impl Service {
    pub(super) fn feed(&self, id: TournamentId, caller: &Caller) -> Feed {
        let (stored, finished) = (self.stored.clone(), self.finished.clone());
        Feed { id, caller: caller.clone(), tournaments: self.tournaments.clone(), stored, finished }
    }
}

impl Feed {
    /// Streams the status now and after each change, until the tournament ends.
    pub fn statuses(self) -> impl Stream<Item = Result<v1::WatchTournamentResponse>> {
        stream::try_unfold((self, None::<v1::TournamentStatus>), |(feed, sent)| async move {
            if sent.as_ref().is_some_and(|status| status.state().has_ended()) {
                return Ok(None);
            }
            let mut pause = if sent.is_some() { POLL_INTERVAL } else { Duration::ZERO };
            loop {
                let _ = timeout(pause, feed.finished.notified()).await;
                let status = feed.tournaments.status(feed.id).await?;
                let status = Some(status_shown_to(&feed.caller, status));
                if status != sent {
                    let response = v1::WatchTournamentResponse { status: status.clone() };
                    return Ok(Some((response, (feed, status))));
                }
                pause = POLL_INTERVAL;
            }
        })
    }

    /// Streams the stored games in index order, starting at the index `from`.
    pub fn games_by_index(self, from: u64) -> impl Stream<Item = Result<v1::ListGamesResponse>> {
        let pages = stream::try_unfold((self, from), |(feed, from)| async move {
            let games = feed.tournaments.games(feed.id, from, GAMES_PER_READ).await?;
            let next = games.last().map(|last| last.index + 1);
            let page = stream::iter(feed.split(games));
            let page = page.map(|games| Ok(v1::ListGamesResponse { games }));
            Ok::<_, Error>(next.map(|next| (page, (feed, next))))
        });
        pages.try_flatten()
    }

    /// Streams games in the order of their storing, from a cursor on, until the tournament stops running.
    pub fn games_as_stored(
        self,
        after: Option<u64>,
    ) -> impl Stream<Item = Result<v1::WatchGamesResponse>> {
        stream::try_unfold((self, after), |(feed, mut after)| async move {
            let (mut limit, stored, finished) =
                (GAMES_PER_READ, feed.stored.clone(), feed.finished.clone());
            loop {
                // Subscribing before the read means that no notification is missed between the two.
                let (stored, finished) = (pin!(stored.notified()), pin!(finished.notified()));
                let (games, cursor, is_running) =
                    feed.tournaments.games_since(feed.id, after, limit).await?;
                match &mut feed.split(games)[..] {
                    [] if !is_running => return Ok(None),
                    [] => {
                        after = Some(cursor);
                        let _ = timeout(POLL_INTERVAL, select(stored, finished)).await;
                    }
                    [games] => {
                        let response =
                            v1::WatchGamesResponse { games: std::mem::take(games), cursor };
                        return Ok(Some((response, (feed, Some(cursor)))));
                    }
                    // Each message needs its own cursor, so read again only as many games as fit in one.
                    [first, ..] => limit = first.len(),
                }
            }
        })
    }

    /// Redacts games, and splits them into as few messages as will hold them.
    fn split(&self, records: Vec<GameRecord>) -> Vec<Vec<v1::Game>> {
        let (mut messages, mut room) = (Vec::<Vec<_>>::new(), 0);
        for game in records.into_iter().map(|record| shown_to(&self.caller, record)) {
            let size = game.encoded_len();
            match messages.last_mut().filter(|_| size <= room) {
                Some(message) => message.push(game),
                None => {
                    messages.push(vec![game]);
                    room = GAME_BYTES_PER_MESSAGE;
                }
            }
            room = room.saturating_sub(size);
        }
        messages
    }
}
