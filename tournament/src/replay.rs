//! Replaying the transcript of a game.

use rookery_rules::{Forfeit, Game, GameEvent, Move, Position, ReplayError, Seat};

use crate::{Fault, Transcript};

/// A move or a forfeit of a [`Transcript`]. [`GameEvent`] shows how to replay steps one by one.
pub type Step<'a> = GameEvent<Move, &'a Fault>;

impl AsRef<Forfeit> for Fault {
    fn as_ref(&self) -> &Forfeit {
        &self.forfeit
    }
}

impl Transcript {
    /// Replays the game from `start`, with its forfeits and any adjudication.
    pub fn replay(&self, start: Position) -> Result<Game, ReplayError> {
        self.replay_with(start, |_, _| {})
    }

    /// Like [`Self::replay`], and calls `visit` with the ply, from 0, and the position before each move.
    pub fn replay_with(
        &self,
        start: Position,
        mut visit: impl FnMut(usize, &Position),
    ) -> Result<Game, ReplayError> {
        let mut game = Game::new(start);
        while let Some(step) = Step::next(&game, &self.moves, &self.faults) {
            if let Step::Move(_) = step {
                visit(game.moves().len(), game.position());
            }
            step.apply(&mut game)?;
        }
        if let Some(ruling) = self.ruling {
            // A stored game with a ruling was checked to be unfinished, so this is not refused.
            let _ = game.adjudicate(ruling.winner);
        }
        Ok(game)
    }

    /// Returns the seat that made each move, as far as the game replays.
    pub fn movers(&self, start: Position) -> Vec<Seat> {
        let mut movers = Vec::new();
        let _ = self.replay_with(start, |_, position| movers.push(position.turn()));
        movers
    }
}

#[test]
fn a_forfeit_comes_before_the_move_of_its_ply() {
    use rookery_rules::{Configuration, Termination};

    let start = Configuration::builtin("cross-4p").unwrap().start();
    let (mut played, seat) = (Game::new(start.clone()), start.configuration().turn_order()[1]);
    played.play(played.position().legal_moves()[0]).unwrap();
    played.forfeit(seat, Termination::Crash).unwrap();
    played.play(played.position().legal_moves()[0]).unwrap();
    let replay = |ply| {
        let forfeit = Forfeit { seat, ply, reason: Termination::Crash };
        let faults = [Fault::new(forfeit, 0, String::new())];
        let mut game = Game::new(start.clone());
        while let Some(step) = Step::next(&game, played.moves(), &faults) {
            step.apply(&mut game)?;
        }
        Ok(game.position().fen())
    };
    assert_eq!(replay(1), Ok(played.position().fen()));
    assert!(matches!(replay(2), Err(ReplayError::Move { ply: 1, .. })));
}
