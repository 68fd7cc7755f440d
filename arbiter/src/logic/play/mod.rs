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
use rookery_tournament::{Story, TournamentId};
use tonic::Status;

pub use self::referee::Action;
use self::referee::ReplayedGame;
use crate::{
    logic::{
        dispatch::Event, fit::Overall, quotas::Quotas, registry::Registry, tournaments::Tournaments,
    },
    storage::store::{StoreError, Tx},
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
    stages: Mutex<HashMap<TournamentId, Arc<view::Stage>>>,
    last_ranking: tokio::sync::Mutex<Option<people::Ranking>>,
}

impl Plays {
    pub fn new(
        tournaments: Tournaments,
        registry: Arc<Registry>,
        overall: Arc<Overall>,
        quotas: Quotas,
    ) -> Arc<Self> {
        let (stages, last_ranking) = Default::default();
        Arc::new(Self { tournaments, registry, overall, quotas, stages, last_ranking })
    }

    /// A person's move or resignation. It is on disk when this returns.
    pub async fn act(
        self: &Arc<Self>,
        id: TournamentId,
        secret: String,
        action: Action,
    ) -> Result<(), Status> {
        // Anyone may call, so a wrong secret must not take the writer's turn.
        let team = self.team_of(id, secret).await?;
        self.change(id, move |tx| {
            let table = ReplayedGame::read(tx, id)?;
            table.save(tx, &table.after(team, &action)?)
        })
        .await
    }

    /// Stores the bots' steps from the worker that holds the job, if they continue the stored game.
    pub async fn advance(self: &Arc<Self>, id: TournamentId, story: Story) -> Result<(), Status> {
        self.change(id, move |tx| {
            let table = ReplayedGame::read(tx, id)?;
            table.continued_by_bots(story)?.map_or(Ok(()), |story| table.save(tx, &story))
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
                    tracing::error!("cannot see whether game {id} was left: {}", error.message());
                }
            }
        }
    }

    async fn team_of(&self, id: TournamentId, secret: String) -> Result<usize, Status> {
        let read = self.tournaments.store.read(move |tx| {
            tx.invited(id, &secret)?.ok_or_else(|| match tx.play(id) {
                Ok(Some(_)) => Status::invalid_argument(
                    "wrong-secret: no seat of this game has that secret; use your whole link",
                ),
                Ok(None) => referee::unknown(id),
                Err(error) => error.into(),
            })
        });
        read.await
    }

    /// Commits a change and tells the dispatcher and the spectators, even if the caller hangs up.
    async fn change(
        self: &Arc<Self>,
        id: TournamentId,
        change: impl FnOnce(&Tx<'_>) -> Result<(), Status> + Send + 'static,
    ) -> Result<(), Status> {
        let this = self.clone();
        let task = tokio::spawn(async move {
            this.tournaments.store.write(change).await?;
            this.refresh(id);
            let _ = this.tournaments.dispatcher.send(Event::Moved(id)).await;
            Ok(())
        });
        task.await.map_err(StoreError::from)?
    }
}

/// The person to move resigns. A game that is paused or has failed is cancelled, with no result.
fn end_if_left(tx: &Tx<'_>, id: TournamentId, after_ms: u64) -> Result<(), Status> {
    let table = ReplayedGame::read(tx, id)?;
    match table.progress.state {
        _ if table.play.idle_ms() < after_ms => Ok(()),
        State::Running if table.play.awaits_person => {
            table.save(tx, &table.after(table.team_to_move(), &Action::Abandon)?)
        }
        State::Paused | State::Failed => Ok(tx.set_state(id, State::Cancelled, None)?),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests;
