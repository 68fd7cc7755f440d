//! Games with people. Each is an unlisted tournament of one game, whose steps are stored one by one.
//!
//! A step is a move or a forfeit, and the stored steps are authoritative. The arbiter checks and stores
//! people's steps. A worker follows the stored steps, offers its bots' steps, and reports the game once it is
//! over.

mod people;
mod referee;
mod setup;
mod view;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rookery_proto::v1::{Standing, State};
use rookery_tournament::{GameSoFar, TournamentId};

pub use self::referee::Action;
use self::referee::ReplayedGame;
pub use self::setup::{NewGame, Side};
use crate::logic::cached::Cached;
use crate::logic::error::{Invalid, NotFound, Result};
use crate::logic::fit::RatingsCache;
use crate::logic::registry::Registry;
use crate::logic::tournaments::Tournaments;
use crate::storage::store::{Store, StoreVersion, Transaction};

/// A person who has not moved for this long resigns.
const ABANDONED_AFTER_MS: u64 = 3 * 24 * 60 * 60 * 1_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

/// Starts games with people, and takes their moves.
pub struct Plays {
    store: Store,
    tournaments: Tournaments,
    registry: Arc<Registry>,
    overall: Arc<RatingsCache>,
    watched: Mutex<HashMap<TournamentId, Arc<view::WatchedGame>>>,
    /// People's standings, by the version of the store and the version behind the engines' ratings.
    people: Cached<[StoreVersion; 2], Vec<Standing>>,
}

impl Plays {
    pub fn new(
        tournaments: Tournaments,
        registry: Arc<Registry>,
        overall: Arc<RatingsCache>,
    ) -> Arc<Self> {
        let (store, (watched, people)) = (tournaments.store.clone(), Default::default());
        Arc::new(Self { store, tournaments, registry, overall, watched, people })
    }

    /// Applies a person's move or resignation, which is on disk when this returns.
    pub async fn act(
        self: &Arc<Self>,
        id: TournamentId,
        secret: String,
        action: Action,
    ) -> Result<()> {
        // Anyone may call this, so the secret is checked before the store's only writer is occupied.
        let team = self.team_of(id, secret).await?;
        self.change(id, move |tx| {
            let stored = ReplayedGame::read(tx, id)?;
            stored.save(tx, &stored.after(team, &action)?)
        })
        .await
    }

    /// Stores the bots' steps from the worker that holds the job, if they continue the stored game.
    pub async fn advance(self: &Arc<Self>, id: TournamentId, story: GameSoFar) -> Result<()> {
        self.change(id, move |tx| {
            let stored = ReplayedGame::read(tx, id)?;
            stored.continued_by_bots(story)?.map_or(Ok(()), |story| stored.save(tx, &story))
        })
        .await
    }

    /// Periodically ends the games that people have abandoned.
    pub async fn run(self: Arc<Self>) {
        let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
        loop {
            sweeps.tick().await;
            let Ok(open) = self.store.read(|tx| tx.open_plays()).await else {
                continue;
            };
            for (id, _) in open {
                if let Err(error) =
                    self.change(id, move |tx| end_if_abandoned(tx, id, ABANDONED_AFTER_MS)).await
                {
                    tracing::error!("cannot see whether game {id} was left: {error}");
                }
            }
        }
    }

    async fn team_of(&self, id: TournamentId, secret: String) -> Result<usize> {
        let read = self.store.read(move |tx| match tx.invited_team(id, &secret)? {
            Some(team) => Ok(team),
            None if tx.play(id)?.is_some() => Err(Invalid::WrongSecret.into()),
            None => Err(NotFound::GameWithPeople(id).into()),
        });
        read.await
    }

    /// Commits a change and tells the dispatcher and the spectators, even if the caller hangs up.
    async fn change(
        self: &Arc<Self>,
        id: TournamentId,
        change: impl FnOnce(&Transaction) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            this.store.write(change).await?;
            this.refresh(id);
            this.tournaments.dispatcher.reload(id).await;
            Ok(())
        });
        task.await?
    }
}

/// Ends a game that has been idle for `after_ms`: the person to move resigns. A paused or failed game is
/// cancelled, with no result.
fn end_if_abandoned(tx: &Transaction, id: TournamentId, after_ms: u64) -> Result<()> {
    let stored = ReplayedGame::read(tx, id)?;
    match stored.progress.state {
        _ if stored.play.idle_ms() < after_ms => Ok(()),
        State::Running if stored.play.awaits_person => {
            stored.save(tx, &stored.after(stored.team_to_move(), &Action::Abandon)?)
        }
        State::Paused | State::Failed => Ok(tx.set_state(id, State::Cancelled, None)?),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests;
