//! Games with people. Each is an unlisted tournament of one game, whose steps are stored one by one.
//!
//! The stored steps are the truth. A person's is checked here, and a worker follows them, offers
//! its bots' steps, and reports the game once it is over.

mod people;
mod referee;
mod setup;
mod view;

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use rookery_proto::v1::State;
use rookery_tournament::{GameSoFar, TournamentId};

use self::referee::ReplayedGame;
pub use self::{
    referee::Action,
    setup::{NewGame, Side},
};
use crate::logic::error::{Error, Invalid, NotFound};
use crate::{
    logic::{fit::Overall, quotas::Quotas, registry::Registry, tournaments::Tournaments},
    storage::store::Transaction,
};

/// Someone who has not moved for so long resigns.
const ABANDONED_AFTER_MS: u64 = 3 * 24 * 60 * 60 * 1_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

pub struct Plays {
    tournaments: Tournaments,
    registry: Arc<Registry>,
    overall: Arc<Overall>,
    quotas: Quotas,
    /// The games that are being watched.
    watched: Mutex<HashMap<TournamentId, Arc<view::WatchedGame>>>,
    last_ranking: tokio::sync::Mutex<Option<people::Ranking>>,
}

impl Plays {
    pub fn new(
        tournaments: Tournaments,
        registry: Arc<Registry>,
        overall: Arc<Overall>,
        quotas: Quotas,
    ) -> Arc<Self> {
        let (watched, last_ranking) = Default::default();
        Arc::new(Self { tournaments, registry, overall, quotas, watched, last_ranking })
    }

    /// A person's move or resignation. It is on disk when this returns.
    pub async fn act(
        self: &Arc<Self>,
        id: TournamentId,
        secret: String,
        action: Action,
    ) -> Result<(), Error> {
        // Anyone may call, so a wrong secret must not take the writer's turn.
        let team = self.team_of(id, secret).await?;
        self.change(id, move |tx| {
            let stored = ReplayedGame::read(tx, id)?;
            stored.save(tx, &stored.after(team, &action)?)
        })
        .await
    }

    /// Stores the bots' steps from the worker that holds the job, if they continue the stored game.
    pub async fn advance(
        self: &Arc<Self>,
        id: TournamentId,
        story: GameSoFar,
    ) -> Result<(), Error> {
        self.change(id, move |tx| {
            let stored = ReplayedGame::read(tx, id)?;
            stored.continued_by_bots(story)?.map_or(Ok(()), |story| stored.save(tx, &story))
        })
        .await
    }

    /// Ends the games that were left.
    pub async fn run(self: Arc<Self>) {
        let mut sweeps = tokio::time::interval(SWEEP_INTERVAL);
        loop {
            sweeps.tick().await;
            let Ok(open) = self.tournaments.store.read(|tx| tx.open_plays()).await else {
                continue;
            };
            for (id, _) in open {
                if let Err(error) =
                    self.change(id, move |tx| end_if_left(tx, id, ABANDONED_AFTER_MS)).await
                {
                    tracing::error!("cannot see whether game {id} was left: {error}");
                }
            }
        }
    }

    async fn team_of(&self, id: TournamentId, secret: String) -> Result<usize, Error> {
        let read = self.tournaments.store.read(move |tx| match tx.invited_team(id, &secret)? {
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
        change: impl FnOnce(&Transaction<'_>) -> Result<(), Error> + Send + 'static,
    ) -> Result<(), Error> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            this.tournaments.store.write(change).await?;
            this.refresh(id);
            this.tournaments.dispatcher.reload(id).await;
            Ok(())
        });
        task.await?
    }
}

/// The person to move resigns. A game that is paused or has failed is cancelled, with no result.
fn end_if_left(tx: &Transaction<'_>, id: TournamentId, after_ms: u64) -> Result<(), Error> {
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
