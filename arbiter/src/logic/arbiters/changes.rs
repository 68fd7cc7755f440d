//! Noticing what other arbiters have changed in the store.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use rookery_tournament::TournamentId;

use crate::logic::error::Result;
use crate::logic::play::Plays;
use crate::logic::tokens::Tokens;
use crate::logic::tournaments::Tournaments;
use crate::storage::store::ActiveTournament;

/// A person's move reaches a worker of another arbiter after half of this, on average.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Tokens and barred workers are polled less often. That only closes open streams: new calls check the store.
const POLLS_PER_ACCESS_CHECK: u64 = 5;

pub struct ChangeWatcher {
    pub tournaments: Tournaments,
    pub plays: Arc<Plays>,
    pub tokens: Tokens,
}

type ById = HashMap<TournamentId, ActiveTournament>;

impl ChangeWatcher {
    pub async fn run(self) {
        let mut known = ById::new();
        for poll in 0.. {
            // `Peers` logs an outage of the database.
            let log = |error| tracing::debug!("cannot look for other arbiters' changes: {error}");
            self.follow_tournaments(&mut known).await.unwrap_or_else(log);
            if poll % POLLS_PER_ACCESS_CHECK == 0 {
                self.follow_access().await.unwrap_or_else(log);
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn follow_tournaments(&self, known: &mut ById) -> Result<()> {
        let Tournaments { store, dispatcher, refits, .. } = &self.tournaments;
        let active = store.read(|tx| tx.active_tournaments()).await?;
        for tournament in &active {
            let has_changed = known.get(&tournament.id) != Some(tournament);
            // The fitter claims a tournament that lacks a planner.
            if tournament.is_planned_here && has_changed || tournament.lacks_planner {
                refits.request([tournament.id]);
            }
            if has_changed {
                self.plays.refresh(tournament.id);
            }
        }
        *known = active.iter().map(|tournament| (tournament.id, tournament.clone())).collect();
        dispatcher.compare_with_store(active).await;
        Ok(())
    }

    async fn follow_access(&self) -> Result<()> {
        let Tournaments { store, dispatcher, .. } = &self.tournaments;
        self.tokens.refresh().await?;
        dispatcher.dismiss(store.read(|tx| tx.all_barred()).await?).await;
        Ok(())
    }
}
