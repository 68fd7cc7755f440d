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

impl AsRef<Forfeit> for Forfeit {
    fn as_ref(&self) -> &Forfeit {
        self
    }
}

/// One entry in the record of a game. `M` is a [`Move`] or the text of one, and `F` refers to a
/// [`Forfeit`] or to a value that holds one.
///
/// [`Game::replay`] replays a whole record. This loop also sees the game between the events:
///
/// ```
/// # use rookery_rules::{Configuration, Forfeit, Game, GameEvent, Move};
/// let moves: [Move; 2] = ["e2e4".parse()?, "e7e5".parse()?];
/// let forfeits: [Forfeit; 0] = [];
/// let mut game = Game::new(Configuration::builtin("chess").unwrap().start());
/// while let Some(event) = GameEvent::next(&game, &moves, &forfeits) {
///     println!("seat {} is to move", game.turn());
///     event.apply(&mut game)?;
/// }
/// assert_eq!(game.moves(), moves);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameEvent<M, F> {
    /// The seat to move played this move.
    Move(M),
    /// A seat forfeited, whether or not it was to move.
    Forfeit(F),
}

impl<'a, M: Copy, F: AsRef<Forfeit>> GameEvent<M, &'a F> {
    /// Returns the first event of a record that `game` does not have yet. A forfeit comes before the
    /// move of its ply. Forfeits that fit no ply come last, where [`Self::apply`] rejects them.
    #[inline]
    pub fn next(game: &Game, moves: &[M], forfeits: &'a [F]) -> Option<Self> {
        let ply = game.moves.len();
        match (forfeits.get(game.forfeits.len()), moves.get(ply)) {
            (Some(due), _) if due.as_ref().ply == ply => Some(Self::Forfeit(due)),
            (_, Some(&played)) => Some(Self::Move(played)),
            (misplaced, None) => misplaced.map(Self::Forfeit),
        }
    }
}

impl<F: AsRef<Forfeit>> GameEvent<Move, F> {
    /// Plays the move or the forfeit in `game`.
    ///
    /// # Errors
    /// The event cannot happen now. The game is then unchanged.
    #[inline]
    pub fn apply(self, game: &mut Game) -> Result<(), ReplayError> {
        let ply = game.moves.len();
        match self {
            Self::Move(played) => {
                let refused = |reason| ReplayError::Move { ply, played, reason };
                game.play(played).map(drop).map_err(refused)
            }
            Self::Forfeit(forfeit) => match *forfeit.as_ref() {
                forfeit if forfeit.ply != ply => Err(ReplayError::MisplacedForfeit(forfeit)),
                forfeit => game
                    .forfeit(forfeit.seat, forfeit.reason)
                    .map_err(|reason| ReplayError::Forfeit { forfeit, reason }),
            },
        }
    }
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
    /// The keys of the positions since the last irreversible move, for repetitions.
    recent: Vec<u64>,
    /// By seat, how many of its turns in a row have begun in check, if perpetual check loses.
    turns_in_check: [usize; 2],
    outcome: Option<Outcome>,
}

impl Game {
    /// Starts a game. If `start` is already mate or drawn, the game has an outcome at once.
    pub fn new(start: Position) -> Game {
        let (position, moves) = (start.clone(), Vec::with_capacity(EXPECTED_PLIES));
        let recent = Vec::with_capacity(EXPECTED_PLIES);
        let mut game = Game {
            start,
            position,
            moves,
            forfeits: Vec::new(),
            recent,
            turns_in_check: [0; 2],
            outcome: None,
        };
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
        while let Some(event) = GameEvent::next(&game, moves, forfeits) {
            event.apply(&mut game)?;
        }
        Ok(game)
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
        if on_board!(&self.position.board, board => board.tables().is_won_by(others)) {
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
        let (position, configuration) = (&self.position, self.position.configuration());
        let (key, quiet) = (position.key(), position.halfmove_clock());
        if quiet == 0 && !configuration.returns_captured_pieces() {
            self.recent.clear();
        }
        self.recent.push(key);
        if !configuration.definition().rules.perpetual_check {
            let turns = &mut self.turns_in_check[position.turn().index()];
            *turns = if position.in_check() { *turns + 1 } else { 0 };
        }
        self.outcome = position.outcome();
        let (termination, loser) = if self.outcome.is_some() {
            return;
        } else if position.lacks_material() {
            (Termination::Material, None)
        } else if self.times_seen(key) >= configuration.repetitions() {
            let checker = self.perpetual_checker(key);
            let termination = if checker.is_some() {
                Termination::PerpetualCheck
            } else {
                Termination::Repetition
            };
            (termination, configuration.loser_by_repetition(position.turn(), checker))
        } else if quiet >= configuration.quiet_plies() {
            (Termination::QuietLimit, None)
        } else if position.count_has_run_out() {
            (Termination::Counting, None)
        } else {
            return;
        };
        self.end(termination, loser.into_iter().collect());
    }

    /// Returns the seat that has checked with every move since the position with this key first
    /// occurred, if only one has and the rules forbid it.
    fn perpetual_checker(&self, key: u64) -> Option<Seat> {
        let first = self.recent.iter().position(|&earlier| earlier == key)?;
        let rounds = (self.recent.len() - first) / 2;
        match self.turns_in_check.map(|turns| turns >= rounds) {
            [true, false] => Some(Seat::BLACK),
            [false, true] => Some(Seat::WHITE),
            _ => None,
        }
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
