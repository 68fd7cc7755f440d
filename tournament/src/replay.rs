//! Playing a recorded game again, one move or forfeit at a time.

use rookery_rules::{Game, Move, Position, ReplayError, Seat};

use crate::{Fault, Transcript};

/// One thing that happened in a game.
///
/// The caller owns the [`Game`], and so can look at it before and after each step:
///
/// ```
/// # use rookery_rules::{Configuration, Game};
/// # use rookery_tournament::Step;
/// let (moves, faults) = (["e2e4".parse()?, "e7e5".parse()?], []);
/// let mut game = Game::new(Configuration::builtin("chess").unwrap().start());
/// while let Some(step) = Step::next(&game, &moves, &faults) {
///     println!("seat {} is to move", game.turn());
///     step.apply(&mut game)?;
/// }
/// assert_eq!(game.moves(), moves);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// The seat to move made this move.
    Move(Move),
    /// A seat was put out, whether or not it was to move.
    Forfeit(&'a Fault),
}

impl<'a> Step<'a> {
    /// Returns the first step of a record that `game` does not have yet. A forfeit comes before the
    /// move of its ply. One that is out of order comes last, and [`Self::apply`] refuses it.
    #[inline]
    pub fn next(game: &Game, moves: &[Move], faults: &'a [Fault]) -> Option<Self> {
        let ply = game.moves().len();
        match (faults.get(game.forfeits().len()), moves.get(ply)) {
            (Some(fault), _) if fault.forfeit.ply == ply => Some(Self::Forfeit(fault)),
            (_, Some(&played)) => Some(Self::Move(played)),
            (misplaced, None) => misplaced.map(Self::Forfeit),
        }
    }

    /// Makes the step in `game`. If the rules refuse it, the game is unchanged.
    #[inline]
    pub fn apply(self, game: &mut Game) -> Result<(), ReplayError> {
        let ply = game.moves().len();
        match self {
            Self::Move(played) => game.play(played).map(drop).map_err(|reason| ReplayError::Move {
                ply,
                played,
                reason,
            }),
            Self::Forfeit(&Fault { forfeit, .. }) if forfeit.ply == ply => game
                .forfeit(forfeit.seat, forfeit.reason)
                .map_err(|reason| ReplayError::Forfeit { forfeit, reason }),
            Self::Forfeit(fault) => Err(ReplayError::MisplacedForfeit(fault.forfeit)),
        }
    }
}

impl Transcript {
    /// Plays the game again from `start`, through its forfeits and its ruling.
    pub fn replay(&self, start: Position) -> Result<Game, ReplayError> {
        self.replay_with(start, |_, _| {})
    }

    /// As [`Self::replay`], and shows `visit` each move's ply, from 0, and the position before it.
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
    use rookery_rules::{Configuration, Forfeit, Termination};

    let start = Configuration::builtin("cross-4p").unwrap().start();
    let (mut played, seat) = (Game::new(start.clone()), start.configuration().turn_order()[1]);
    played.play(played.position().legal_moves()[0]).unwrap();
    played.forfeit(seat, Termination::Crash).unwrap();
    played.play(played.position().legal_moves()[0]).unwrap();
    let replay = |ply| {
        let (time_ms, detail, exchange, stderr) = Default::default();
        let forfeit = Forfeit { seat, ply, reason: Termination::Crash };
        let faults = [Fault { forfeit, time_ms, detail, exchange, stderr }];
        let mut game = Game::new(start.clone());
        while let Some(step) = Step::next(&game, played.moves(), &faults) {
            step.apply(&mut game)?;
        }
        Ok(game.position().fen())
    };
    assert_eq!(replay(1), Ok(played.position().fen()));
    assert!(matches!(replay(2), Err(ReplayError::Move { ply: 1, .. })));
}
