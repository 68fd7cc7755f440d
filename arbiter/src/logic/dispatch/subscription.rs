//! What the dispatcher gives to spectators. All who watch one job share one latest value.

use std::{sync::Arc, time::Instant};

use rookery_proto::v1;
use rookery_tournament::{Job, PlannedGame};
use tokio::sync::{OnceCell, watch};

use crate::model::schedule::{Matchup, Schedule};

#[derive(Clone, Debug, PartialEq)]
pub struct GameSnapshot {
    pub live: v1::LiveGame,
    /// The index of the seat whose clock is running, and when the clocks were read.
    pub thinker: Option<(usize, Instant)>,
}

impl GameSnapshot {
    pub fn as_of_now(&self) -> v1::LiveGame {
        let mut live = self.live.clone();
        if let Some((seat, since)) = self.thinker
            && let Some(clock) = live.clocks_ms.get_mut(seat).filter(|clock| **clock > 0)
        {
            *clock = (*clock - since.elapsed().as_millis() as i64).max(0);
        }
        live
    }
}

/// A game's players and start position, with no moves.
pub fn game_header(schedule: &Schedule, round: u32, job: &Job, planned: &PlannedGame) -> v1::Game {
    let players = || planned.seating.iter().map(|&player| &job.players[player]);
    v1::Game {
        index: planned.index,
        event: schedule.tournament.name.clone(),
        round: round + 1,
        board: job.opening.start.configuration().to_json(),
        fen: job.opening.start.fen(),
        engines: players().map(|player| player.engine.name.clone()).collect(),
        time_controls: players().map(|player| player.time_control.to_string()).collect(),
        transcript: Some(v1::Transcript {
            opening_tags: job
                .opening
                .tags
                .iter()
                .cloned()
                .map(|(name, value)| v1::PgnTag { name, value })
                .collect(),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// A spectator's subscription to one job. The worker sends updates while any subscription exists.
#[derive(Clone)]
pub struct Subscription {
    pub matchup: Matchup,
    /// Closed once the job is no longer being played.
    pub latest: watch::Receiver<Option<Arc<GameSnapshot>>>,
    /// The job's last stored game, read once for all spectators. A fast game may end before its first snapshot.
    pub last_game: Arc<OnceCell<Option<v1::Game>>>,
}

pub enum WatchAnswer {
    Subscribed(Subscription),
    /// No job is being played, or too many jobs are being watched.
    Later,
    NotRunning,
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn only_the_thinkers_clock_runs_and_never_below_zero() {
        let earlier = Instant::now() - Duration::from_secs(7);
        let clocks = |seat| {
            let live = v1::LiveGame { game: None, clocks_ms: vec![5_000, 6_000, -1] };
            GameSnapshot { live, thinker: Some((seat, earlier)) }.as_of_now().clocks_ms
        };
        assert_eq!([1, 2, 9].map(clocks), [[5_000, 0, -1], [5_000, 6_000, -1], [5_000, 6_000, -1]]);
    }
}
