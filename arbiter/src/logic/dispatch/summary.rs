//! What each arbiter's dispatcher tells the others about its own workers.
//!
//! Arbiters of two versions run side by side during an upgrade, so fields may be added but never renumbered.

use std::collections::BTreeMap;

use prost::Message;
use rookery_proto::v1;
use rookery_tournament::TournamentId;

use super::obstacle::{Obstacle, ObstacleText};

#[derive(Clone, Message)]
pub struct Summary {
    #[prost(bool, tag = 1)]
    pub has_workers: bool,
    /// By the id of each running tournament.
    #[prost(btree_map = "string, message", tag = 2)]
    pub tournaments: BTreeMap<String, TournamentSummary>,
    /// The other arbiters' jobs that this arbiter's spectators watch.
    #[prost(message, repeated, tag = 3)]
    pub watched: Vec<v1::JobKey>,
    /// This arbiter's games that other arbiters' spectators watch.
    #[prost(message, repeated, tag = 4)]
    pub games: Vec<RelayedGame>,
}

#[derive(Clone, PartialEq, Message)]
pub struct TournamentSummary {
    /// Whether some worker here can run every job, and has not just failed at one.
    #[prost(bool, tag = 1)]
    pub has_able_worker: bool,
    #[prost(message, optional, tag = 2)]
    pub obstacle: Option<ObstacleText>,
    /// The first few jobs that are being played.
    #[prost(message, repeated, tag = 3)]
    pub jobs: Vec<v1::LiveJob>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RelayedGame {
    #[prost(message, required, tag = 1)]
    pub job: v1::JobKey,
    #[prost(message, required, tag = 2)]
    pub live: v1::LiveGame,
    /// The index of the seat whose clock is running.
    #[prost(uint32, optional, tag = 3)]
    pub thinker: Option<u32>,
}

/// The latest summaries of the other arbiters.
#[derive(Default)]
pub struct PeerSummaries(pub Vec<Summary>);

impl PeerSummaries {
    /// Whether another arbiter's worker could play a job that has failed here.
    pub fn have_able_worker(&self, id: TournamentId) -> bool {
        self.with_workers(id).any(|summary| summary.is_none_or(|it| it.has_able_worker))
    }

    /// Returns why no arbiter plays a tournament, given why this arbiter does not.
    pub fn obstacle_for_all(&self, id: TournamentId, own: Obstacle) -> Option<Obstacle> {
        let mut obstacle = own;
        for summary in self.with_workers(id) {
            let TournamentSummary { has_able_worker, obstacle: theirs, .. } = summary?;
            let theirs = theirs.as_ref()?;
            if matches!(obstacle, Obstacle::NoWorker) || *has_able_worker {
                obstacle = Obstacle::Elsewhere(theirs.clone());
            }
        }
        Some(obstacle)
    }

    pub fn live_jobs(&self, id: TournamentId) -> impl Iterator<Item = &v1::LiveJob> {
        self.with_workers(id).flatten().flat_map(|summary| &summary.jobs)
    }

    /// For each arbiter that has workers, what it says of a tournament. That is `None` until it has loaded the tournament.
    fn with_workers(&self, id: TournamentId) -> impl Iterator<Item = Option<&TournamentSummary>> {
        let with_workers = self.0.iter().filter(|summary| summary.has_workers);
        with_workers.map(move |summary| summary.tournaments.get(&id.to_string()))
    }
}
