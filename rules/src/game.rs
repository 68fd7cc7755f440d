//! A whole game: its moves and forfeits, the drawing rules, and its outcome.

use crate::board::on_board;
use crate::seat::SeatSet;
use crate::{Configuration, Move, MoveError, Outcome, Position, Seat, Termination};

/// Room for a long game, so that playing a move rarely allocates.
const EXPECTED_PLIES: usize = 256;

/// The elimination of a seat for a reason off the board, such as time or a crash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Forfeit {
    /// The seat that forfeited.
    pub seat: Seat,
    /// The number of moves played before the forfeit.
    pub ply: usize,
    /// The reason, for which [`Termination::is_forfeit`] holds.
    pub reason: Termination,
}

/// One entry in the record of a game. `M` is a [`Move`], or the text of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameEvent<M = Move> {
    /// The seat to move played this move.
    Move(M),
    /// A seat forfeited.
    Forfeit(Forfeit),
}

/// Merges a record's moves and forfeits into the order in which they happened. Forfeits that fit
/// no ply come last, where [`Game::apply`] rejects them.
pub fn game_events<M>(
    moves: impl IntoIterator<Item = M>,
    forfeits: impl IntoIterator<Item = Forfeit>,
) -> impl Iterator<Item = GameEvent<M>> {
    let mut moves = moves.into_iter().fuse();
    let (mut forfeits, mut ply) = (forfeits.into_iter().peekable(), 0);
    std::iter::from_fn(move || {
        let is_forfeit_due = forfeits.peek().is_some_and(|forfeit| forfeit.ply == ply);
        if !is_forfeit_due && let Some(mv) = moves.next() {
            ply += 1;
            return Some(GameEvent::Move(mv));
        }
        forfeits.next().map(GameEvent::Forfeit)
    })
}

/// Why a record of moves and forfeits cannot be replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// A move is illegal, or comes after the end of the game.
    #[error("the move {played} at ply {ply} is refused: {reason}")]
    Move {
        /// The number of moves played before this one.
        ply: usize,
        /// The rejected move.
        played: Move,
        /// Why the move was rejected.
        reason: MoveError,
    },
    /// A forfeit is impossible, as [`Game::forfeit`] describes.
    #[error(
        "the forfeit of seat {} by {} at ply {} is refused: {reason}",
        forfeit.seat, forfeit.reason, forfeit.ply
    )]
    Forfeit {
        /// The rejected forfeit.
        forfeit: Forfeit,
        /// Why the forfeit was rejected.
        reason: MoveError,
    },
    /// A forfeit is listed after a later one, or lies beyond the last move.
    #[error("the forfeit of seat {} at ply {} is out of order or after the last move", .0.seat, .0.ply)]
    MisplacedForfeit(Forfeit),
}

/// A game that checks every move, and detects every way in which a game can end.
#[derive(Clone, Debug)]
pub struct Game {
    start: Position,
    position: Position,
    moves: Vec<Move>,
    forfeits: Vec<Forfeit>,
    /// The keys of the positions since the halfmove clock was last reset, for repetitions.
    recent: Vec<u64>,
    outcome: Option<Outcome>,
}

impl Game {
    /// Starts a game. If `start` is already mate or drawn, the game has an outcome at once.
    pub fn new(start: Position) -> Game {
        let (position, moves) = (start.clone(), Vec::with_capacity(EXPECTED_PLIES));
        let recent = Vec::with_capacity(EXPECTED_PLIES);
        let mut game = Game { start, position, moves, forfeits: Vec::new(), recent, outcome: None };
        game.update_outcome();
        game
    }

    /// Replays a record of moves and forfeits. The returned game may be unfinished.
    ///
    /// # Errors
    /// The first move or forfeit that cannot have happened.
    pub fn replay(
        start: Position,
        moves: &[Move],
        forfeits: &[Forfeit],
    ) -> Result<Game, ReplayError> {
        let mut game = Game::new(start);
        game_events(moves.iter().copied(), forfeits.iter().copied())
            .try_for_each(|event| game.apply(event))?;
        Ok(game)
    }

    /// Replays the next of a record's [`game_events`], for callers that inspect every position.
    ///
    /// # Errors
    /// The move or forfeit cannot happen now. The game is then unchanged.
    pub fn apply(&mut self, event: GameEvent) -> Result<(), ReplayError> {
        let ply = self.moves.len();
        match event {
            GameEvent::Move(played) => self
                .play(played)
                .map(drop)
                .map_err(|reason| ReplayError::Move { ply, played, reason }),
            GameEvent::Forfeit(forfeit) if forfeit.ply == ply => self
                .forfeit(forfeit.seat, forfeit.reason)
                .map_err(|reason| ReplayError::Forfeit { forfeit, reason }),
            GameEvent::Forfeit(forfeit) => Err(ReplayError::MisplacedForfeit(forfeit)),
        }
    }

    /// Returns the position before the first move.
    pub fn start(&self) -> &Position {
        &self.start
    }

    /// Returns the current position.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// Returns the seat to move.
    pub fn turn(&self) -> Seat {
        self.position.turn()
    }

    /// Returns the moves played, in canonical form.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// Returns the forfeits, in order.
    pub fn forfeits(&self) -> &[Forfeit] {
        &self.forfeits
    }

    /// Returns how often the position with this [key](Position::key) has occurred since the last
    /// irreversible move.
    pub fn times_seen(&self, key: u64) -> usize {
        self.recent.iter().filter(|&&earlier| earlier == key).count()
    }

    /// Returns the outcome, or `None` while the game goes on.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    /// Plays a move. Returns its canonical form, in which an OtherChess upgrade ends in `q`.
    ///
    /// # Errors
    /// Why the move is refused. The game is then unchanged.
    pub fn play(&mut self, mv: Move) -> Result<Move, MoveError> {
        self.ensure_unfinished()?;
        let mv = self.position.check(mv)?;
        self.position.make(mv);
        self.moves.push(mv);
        self.update_outcome();
        Ok(mv)
    }

    /// Eliminates a seat, even out of turn. The others play on if enough are left. With two seats,
    /// running out of time is a draw if the opponent has too little material to mate.
    ///
    /// # Errors
    /// `GameOver` after the end, `NotYourPiece` for a seat that is out or absent, and `Malformed`
    /// for a reason that is not a [forfeit](Termination::is_forfeit).
    pub fn forfeit(&mut self, seat: Seat, reason: Termination) -> Result<(), MoveError> {
        self.ensure_unfinished()?;
        if !self.position.is_in(seat) {
            return Err(MoveError::NotYourPiece);
        }
        if !reason.is_forfeit() {
            return Err(MoveError::Malformed);
        }
        self.forfeits.push(Forfeit { seat, ply: self.moves.len(), reason });
        let mut others = self.position.state().remaining.without(seat);
        if on_board!(&self.position.board, board => board.is_won_by(others)) {
            let drawn = reason == Termination::Time
                && self.position.configuration().seats() == 2
                && on_board!(&self.position.board, b => others.all(|s| b.cannot_mate(s)));
            self.end(reason, (!drawn).then_some(seat).into_iter().collect());
            self.position.withdraw(seat);
        } else {
            self.position.withdraw(seat);
            self.update_outcome();
        }
        Ok(())
    }

    /// Ends the game by adjudication. Without a winner, all remaining teams share first place.
    /// Otherwise the winner's team is first, and the other remaining teams share second.
    ///
    /// # Errors
    /// `GameOver` after the end, and `NotYourPiece` for a winner whose whole team is out or absent.
    pub fn adjudicate(&mut self, winner: Option<Seat>) -> Result<(), MoveError> {
        self.ensure_unfinished()?;
        let configuration = self.position.configuration();
        let remaining = self.position.state().remaining;
        let loses = |&seat: &Seat| {
            winner
                .is_some_and(|winner| configuration.team_of(winner) != configuration.team_of(seat))
        };
        let losers: SeatSet = remaining.filter(loses).collect();
        if losers == remaining {
            return Err(MoveError::NotYourPiece);
        }
        self.end(Termination::Adjudication, losers);
        Ok(())
    }

    fn ensure_unfinished(&self) -> Result<(), MoveError> {
        if self.outcome.is_some() { Err(MoveError::GameOver) } else { Ok(()) }
    }

    fn end(&mut self, termination: Termination, losers: SeatSet) {
        let places = on_board!(&self.position.board, board => board.places(losers));
        self.outcome = Some(Outcome { termination, places });
    }

    fn update_outcome(&mut self) {
        let (key, quiet) = (self.position.key(), self.position.halfmove_clock());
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
        self.end(draw, SeatSet::default());
    }
}

impl Outcome {
    /// Returns a seat's score: the mean over its enemy seats of 1 for a better place, ½ for the
    /// same and 0 for a worse one. A seat that is not in the game scores 0.
    pub fn score(&self, configuration: &Configuration, seat: Seat) -> f64 {
        let Some(own) = self.places.get(seat.index()) else { return 0.0 };
        let (mut half_points, mut enemies) = (0, 0);
        for (other, place) in Seat::first(configuration.seats()).zip(&self.places) {
            if configuration.team_of(other) != configuration.team_of(seat) {
                half_points += u32::from(own < place) + u32::from(own <= place);
                enemies += 1;
            }
        }
        f64::from(half_points) / f64::from(2 * enemies.max(1))
    }
}
