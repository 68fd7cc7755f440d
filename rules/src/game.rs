//! The referee.

use crate::board::on_board;
use crate::seat::Seats;
use crate::{Move, Outcome, Position, Refusal, Seat, Termination};

/// Room for a long game, so that playing a move rarely allocates.
const EXPECTED_PLIES: usize = 256;

/// A seat put out for something that happened off the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Forfeit {
    /// Who forfeited.
    pub seat: Seat,
    /// How many moves had been played.
    pub ply: usize,
    /// Why.
    pub reason: Termination,
}

/// Why a record is not a game. Plies count the moves played before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// A move is refused.
    #[error("the move {played} at ply {ply} is refused: {reason}")]
    Move {
        /// Its index among the moves.
        ply: usize,
        /// The move.
        played: Move,
        /// Why it is refused.
        reason: Refusal,
    },
    /// A forfeit is refused.
    #[error(
        "the forfeit of seat {} by {} at ply {} is refused: {reason}",
        forfeit.seat, forfeit.reason, forfeit.ply
    )]
    Forfeit {
        /// The forfeit.
        forfeit: Forfeit,
        /// Why it is refused.
        reason: Refusal,
    },
    /// A forfeit is listed after a later one, or lies beyond the last move.
    #[error("the forfeit of seat {} at ply {} is out of order or after the last move", .0.seat, .0.ply)]
    MisplacedForfeit(Forfeit),
}

/// A game in which every move has been checked, and every ending looked for.
#[derive(Clone, Debug)]
pub struct Game {
    start: Position,
    position: Position,
    moves: Vec<Move>,
    forfeits: Vec<Forfeit>,
    /// The keys of the positions since the last progress, which alone can come again.
    recent: Vec<u64>,
    outcome: Option<Outcome>,
}

impl Game {
    /// Starts a game. If the position is already over, it has an outcome at once.
    pub fn new(start: Position) -> Game {
        let mut game = Game {
            position: start.clone(),
            start,
            moves: Vec::with_capacity(EXPECTED_PLIES),
            forfeits: Vec::new(),
            recent: Vec::with_capacity(EXPECTED_PLIES),
            outcome: None,
        };
        game.look_for_ending();
        game
    }

    /// Plays a record through. The game that it gives need not be over.
    ///
    /// # Errors
    /// The first move or forfeit that cannot have happened.
    pub fn replay(
        start: Position,
        moves: &[Move],
        forfeits: &[Forfeit],
    ) -> Result<Game, ReplayError> {
        let mut game = Game::new(start);
        let mut pending = forfeits;
        for (ply, &played) in moves.iter().enumerate() {
            game.apply_due(&mut pending)?;
            game.play(played).map_err(|reason| ReplayError::Move { ply, played, reason })?;
        }
        game.apply_due(&mut pending)?;
        pending.first().map_or(Ok(game), |&forfeit| Err(ReplayError::MisplacedForfeit(forfeit)))
    }

    /// Applies the forfeits at the head of `pending` that belong to this ply.
    pub(crate) fn apply_due(&mut self, pending: &mut &[Forfeit]) -> Result<(), ReplayError> {
        while let Some(&forfeit) = pending.first().filter(|next| next.ply == self.moves.len()) {
            self.forfeit(forfeit.seat, forfeit.reason)
                .map_err(|reason| ReplayError::Forfeit { forfeit, reason })?;
            *pending = &pending[1..];
        }
        Ok(())
    }

    /// The position before the first move.
    pub fn start(&self) -> &Position {
        &self.start
    }

    /// The position now.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The seat to move.
    pub fn turn(&self) -> Seat {
        self.position.turn()
    }

    /// The moves played, in their canonical spelling.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The forfeits, in order.
    pub fn forfeits(&self) -> &[Forfeit] {
        &self.forfeits
    }

    /// How often the position with this [key](Position::key) has stood since the last move that
    /// cannot be undone.
    pub fn times_seen(&self, key: u64) -> usize {
        self.recent.iter().filter(|&&earlier| earlier == key).count()
    }

    /// The result, once the game is over.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// Plays a move, and returns its canonical spelling: an upgrade gains its `q`.
    ///
    /// # Errors
    /// Why the move is refused. The game is then unchanged.
    pub fn play(&mut self, mv: Move) -> Result<Move, Refusal> {
        self.ensure_going()?;
        let mv = self.position.check(mv)?;
        self.position.make(mv);
        self.moves.push(mv);
        self.look_for_ending();
        Ok(mv)
    }

    /// Puts a seat out, whether or not it is its turn. The others play on, if enough are left.
    /// Of two seats, one whose flag falls draws if the other has too little to win.
    ///
    /// # Errors
    /// `GameOver` after the end, `NotYourPiece` for a seat that is out or absent, and `Malformed`
    /// for a reason that is no [forfeit](Termination::is_forfeit).
    pub fn forfeit(&mut self, seat: Seat, reason: Termination) -> Result<(), Refusal> {
        self.ensure_going()?;
        if !self.position.is_in(seat) {
            return Err(Refusal::NotYourPiece);
        }
        if !reason.is_forfeit() {
            return Err(Refusal::Malformed);
        }
        self.forfeits.push(Forfeit { seat, ply: self.moves.len(), reason });
        let mut others = self.position.state().standing.without(seat);
        if on_board!(&self.position.board, board => board.is_won_by(others)) {
            let drawn = reason == Termination::Time
                && self.position.configuration().seats() == 2
                && on_board!(&self.position.board, b => others.all(|s| b.cannot_win_on_time(s)));
            self.end(reason, (!drawn).then_some(seat).into_iter().collect());
            self.position.withdraw(seat);
        } else {
            self.position.withdraw(seat);
            self.look_for_ending();
        }
        Ok(())
    }

    /// Ends the game from outside. With no winner, all who are still in share first place. With
    /// one, its team is first, and the other teams that are still in share the next place.
    ///
    /// # Errors
    /// `GameOver` after the end, and `NotYourPiece` for a winner whose whole team is out or absent.
    pub fn adjudicate(&mut self, winner: Option<Seat>) -> Result<(), Refusal> {
        self.ensure_going()?;
        let configuration = self.position.configuration();
        let standing = self.position.state().standing;
        let loses = |&seat: &Seat| {
            winner
                .is_some_and(|winner| configuration.team_of(winner) != configuration.team_of(seat))
        };
        let losers: Seats = standing.filter(loses).collect();
        if losers == standing {
            return Err(Refusal::NotYourPiece);
        }
        self.end(Termination::Adjudication, losers);
        Ok(())
    }

    fn ensure_going(&self) -> Result<(), Refusal> {
        if self.outcome.is_some() { Err(Refusal::GameOver) } else { Ok(()) }
    }

    fn end(&mut self, termination: Termination, losers: Seats) {
        let places = on_board!(&self.position.board, board => board.places(losers));
        self.outcome = Some(Outcome { termination, places });
    }

    fn look_for_ending(&mut self) {
        let (key, quiet) = (self.position.key(), self.position.quiet_count());
        if quiet == 0 {
            self.recent.clear();
        }
        self.recent.push(key);
        self.outcome = self.position.outcome();
        let draw = if self.outcome.is_some() {
            return;
        } else if self.position.lacks_material() {
            Termination::Material
        } else if self.times_seen(key) >= 3 {
            Termination::Repetition
        } else if quiet >= self.position.configuration().quiet_plies() {
            Termination::QuietLimit
        } else {
            return;
        };
        self.end(draw, Seats::default());
    }
}
