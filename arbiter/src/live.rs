//! What spectators are sent. All who watch one job share one latest value.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{Stream, stream};
use rookery_proto::v1;
use rookery_tournament::{Job, PlannedGame, TournamentId};
use tokio::sync::{OnceCell, watch};
use tonic::Status;

use crate::{
    dispatch::{Event, ask},
    schedule::{Fixture, Schedule},
    store::StoreError,
    tournaments::Tournaments,
};

/// The least time between two messages to one spectator, and between two looks for a job.
const PACE: Duration = Duration::from_millis(200);

/// A game at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Sight {
    pub live: v1::LiveGame,
    /// The index of the seat whose clock is running, and when the clocks were read.
    pub thinker: Option<(usize, Instant)>,
}

impl Sight {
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

/// A game with no transcript.
pub fn heading(schedule: &Schedule, round: u32, job: &Job, planned: &PlannedGame) -> v1::Game {
    let players = || planned.seating.iter().map(|&player| &job.players[player]);
    v1::Game {
        index: planned.index,
        event: schedule.tournament.name.clone(),
        round: round + 1,
        board: job.opening.start.configuration().to_json(),
        fen: job.opening.start.fen(),
        engines: players().map(|player| player.engine.name.clone()).collect(),
        time_controls: players().map(|player| player.time_control.to_string()).collect(),
        ..Default::default()
    }
}

/// A spectator's view of one job. It is watched for as long as any of these lives.
#[derive(Clone)]
pub struct Screen {
    pub fixture: Fixture,
    /// Closed once the job is no longer being played.
    pub latest: watch::Receiver<Option<Arc<Sight>>>,
    /// The job's last stored game, read once for all. Fast games end before any glimpse of them.
    pub finale: Arc<OnceCell<Option<v1::Game>>>,
}

/// The answer to someone who would watch a tournament.
pub enum Admission {
    To(Screen),
    /// Nothing is being played, or too much is watched.
    Later,
    NotRunning,
}

struct Spectator {
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
    screen: Option<Screen>,
    /// The last game that was sent with its ending.
    seen_to_end: Option<u64>,
    next_turn: tokio::time::Instant,
}

/// One job after another, until the tournament stops running.
pub fn follow(
    tournaments: Tournaments,
    id: TournamentId,
    first_index: Option<u64>,
) -> impl Stream<Item = Result<v1::LiveGame, Status>> {
    let next_turn = tokio::time::Instant::now();
    let spectator =
        Spectator { tournaments, id, first_index, screen: None, seen_to_end: None, next_turn };
    stream::try_unfold(spectator, async |mut spectator| {
        Ok(spectator.next().await?.map(|live| (live, spectator)))
    })
}

impl Spectator {
    async fn next(&mut self) -> Result<Option<v1::LiveGame>, Status> {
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
    async fn look(&mut self) -> Result<Option<v1::LiveGame>, Status> {
        let mut screen = match self.screen.take() {
            Some(screen) => screen,
            None => {
                let (id, wish) = (self.id, self.first_index.take());
                match ask(&self.tournaments.dispatcher, |to| Event::Watch(id, wish, to)).await? {
                    Admission::To(screen) => screen,
                    Admission::Later => return Ok(Some(Default::default())),
                    Admission::NotRunning => return Ok(None),
                }
            }
        };
        while screen.latest.changed().await.is_ok() {
            let sight = screen.latest.borrow_and_update().clone();
            if let Some(sight) = sight {
                self.screen = Some(screen);
                return Ok(Some(sight.as_of_now()));
            }
        }
        let (id, indexes) = (self.id, screen.fixture.indexes());
        let read = || {
            self.tournaments.store.read(move |tx| {
                let Some(&last) = tx.played(id, indexes)?.last() else { return Ok(None) };
                Ok::<_, StoreError>(
                    tx.games(&*tx.schedule_of(id)?, last, 1)?.first().map(Into::into),
                )
            })
        };
        let game = screen.finale.get_or_try_init(read).await?.clone();
        Ok(Some(v1::LiveGame { game, clocks_ms: Vec::new() }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_thinkers_clock_runs_and_never_below_zero() {
        let earlier = Instant::now() - Duration::from_secs(7);
        let clocks = |seat| {
            let live = v1::LiveGame { game: None, clocks_ms: vec![5_000, 6_000, -1] };
            Sight { live, thinker: Some((seat, earlier)) }.as_of_now().clocks_ms
        };
        assert_eq!([1, 2, 9].map(clocks), [[5_000, 0, -1], [5_000, 6_000, -1], [5_000, 6_000, -1]]);
    }
}
