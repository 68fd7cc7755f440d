//! Showing a game to spectators, and playing it with people.
//!
//! A game with people follows the arbiter's store. A person's move comes from the store, and a
//! bot's move counts only once it is stored, so a resignation can never be lost or overtaken.

use std::time::{Duration, Instant};

use rookery_rules::Seat;
use rookery_tournament::{Fault, GameSoFar, MoveInfo, SearchDetails};

use super::{GameLoop, failure, score_sheet::ScoreSheet};
use crate::engine::waiter::{Interruption, PlayResult};
use crate::feed::{GameFeed, GameSnapshot};

const MAX_PV_BYTES: usize = 200;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The job is given back if the arbiter has not stored a step in this time.
const STORE_TIMEOUT: Duration = Duration::from_secs(60);

impl GameLoop<'_, '_> {
    pub(super) fn is_person(&self, seat: Seat) -> bool {
        self.assignment.job.player(self.planned, seat).engine.is_person()
    }

    /// With people, waits until the arbiter has stored the sheet's steps, and plays newer ones.
    pub(super) fn sync_with_arbiter(&self, sheet: &mut ScoreSheet) -> PlayResult {
        if !sheet.has_people {
            return Ok(());
        }
        if sheet.steps() > sheet.stored_steps {
            self.assignment.feed.offer(sheet.so_far());
        }
        let steps = sheet.steps();
        self.follow(sheet, steps, STORE_TIMEOUT)
    }

    /// Waits for a person to move or resign. The arbiter revokes the job if that takes long.
    pub(super) fn await_person(&self, sheet: &mut ScoreSheet) -> PlayResult {
        let steps = sheet.steps() + 1;
        self.follow(sheet, steps, Duration::MAX)
    }

    fn follow(&self, sheet: &mut ScoreSheet, steps: usize, time_limit: Duration) -> PlayResult {
        let (feed, began) = (&self.assignment.feed, Instant::now());
        loop {
            // A person could hold up a drain for ever, and another worker goes on from this move.
            if self.waiter.stop.is_cancelled()
                || self.shared.drain.is_cancelled()
                || began.elapsed() > time_limit
            {
                return Err(Interruption::Stopped);
            }
            match feed.stored(steps, POLL_INTERVAL) {
                Some(stored) if stored.continues(&sheet.so_far()) => {
                    return sheet.catch_up(stored).map_err(failure);
                }
                // A resignation has crossed a move. The job's next lease starts from the store.
                Some(_) => return Err(Interruption::Stopped),
                None => show(feed, sheet, None),
            }
        }
    }
}

/// Returns true if a person has resigned while a bot thinks.
pub(super) fn has_resignation(feed: &GameFeed, sheet: &ScoreSheet) -> bool {
    sheet.has_people && feed.stored(sheet.steps() + 1, Duration::ZERO).is_some()
}

/// Publishes a snapshot if one is wanted. `asked_at` is when the seat to move began to think.
pub(super) fn show(feed: &GameFeed, sheet: &ScoreSheet, asked_at: Option<Instant>) {
    if feed.is_wanted() {
        feed.show(sheet.planned.index, sheet.steps(), || snapshot(sheet, asked_at));
    }
}

/// Publishes a watched game's last snapshot even if none is due, since there is no later chance.
pub(super) fn show_ending(feed: &GameFeed, sheet: &ScoreSheet) {
    if feed.is_watched() {
        feed.show(sheet.planned.index, sheet.steps() + 1, || snapshot(sheet, None));
    }
}

/// Returns a snapshot without the engines' output, which can be large, but with each seat's last nodes, speed and PV.
fn snapshot(sheet: &ScoreSheet, asked_at: Option<Instant>) -> GameSnapshot {
    let shown = |all: &SearchDetails| {
        let pv = all.pv[..all.pv.floor_char_boundary(MAX_PV_BYTES)].to_owned();
        Box::new(SearchDetails { nodes: all.nodes, nps: all.nps, pv, ..SearchDetails::default() })
    };
    let first_shown = sheet.thoughts.len().saturating_sub(sheet.clocks.len());
    let thought = |(at, thought): (usize, &MoveInfo)| MoveInfo {
        details: thought
            .details
            .as_deref()
            .filter(|_| at >= first_shown && sheet.job.conditions.recording.counters)
            .map(shown),
        ..*thought
    };
    let fault = |fault: &Fault| Fault {
        exchange: Vec::new(),
        stderr: String::new(),
        dialogue: String::new(),
        ..fault.clone()
    };
    GameSnapshot {
        index: sheet.planned.index,
        fen: sheet.job.opening.generated_fen(),
        so_far: GameSoFar {
            moves: sheet.game.moves().to_vec(),
            thoughts: sheet.thoughts.iter().enumerate().map(thought).collect(),
            faults: sheet.faults.iter().map(fault).collect(),
        },
        outcome: sheet.game.outcome().cloned(),
        clocks: sheet.clocks.iter().map(|clock| clock.left()).collect(),
        thinker: asked_at.map(|at| (sheet.game.turn(), at)),
    }
}
