//! The rules that end a game off the board.
//!
//! A worker runs them to stop a game, and the arbiter runs them again to check that it did.

use rookery_rules::{Game, MAX_SEATS, Position, Seat, Variant};
use serde::{Deserialize, Serialize};

use crate::{MAX_PLIES, Rule, Ruling, Score};

/// Which rules apply. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjudication {
    /// A loss by the engines' scores. It applies only to configurations of two teams.
    pub resign: Option<Resign>,
    /// A draw by the engines' scores.
    pub draw: Option<Draw>,
    /// A draw once each seat has made this many moves after the opening.
    pub max_moves: Option<u32>,
    /// The result that endgame tables give. It applies only to chess and Chess960.
    pub syzygy: Option<Syzygy>,
}

/// A seat loses once its engine has long called its position lost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resign {
    /// How many centipawns down counts as lost. Being mated always does.
    pub score: u32,
    /// For how many of its moves in a row.
    pub moves: u32,
    /// Whether the other side's engines must have called their position won for as long.
    pub two_sided: bool,
}

/// A game is drawn once all engines have long called it level. Progress starts the count again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// How many centipawns from zero counts as level.
    pub score: u32,
    /// For how many moves of each seat in a row.
    pub moves: u32,
    /// Not before this many whole moves, counted as the FEN counts them.
    pub after: u32,
}

/// How Syzygy tables are used.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Syzygy {
    /// Only positions of at most this many pieces, kings included.
    pub pieces: u32,
    /// Whether a win counts even if the fifty-move rule would come first.
    pub ignore_fifty: bool,
    /// Whether won positions are adjudicated.
    pub wins: bool,
    /// Whether drawn positions are adjudicated.
    pub draws: bool,
}

impl Default for Syzygy {
    fn default() -> Self {
        Self { pieces: 7, ignore_fifty: false, wins: true, draws: true }
    }
}

impl Syzygy {
    /// Whether the tables may be asked about this position.
    pub fn covers(&self, position: &Position) -> bool {
        matches!(position.configuration().variant(), Variant::Chess | Variant::Chess960)
            && position.pieces().nth(self.pieces as usize).is_none()
    }

    /// Whether this result of theirs ends a game. No winner is a draw.
    pub fn accepts(&self, winner: Option<Seat>) -> bool {
        if winner.is_some() { self.wins } else { self.draws }
    }
}

/// Applies all but the tables to one game. Where rules meet, the first of them here decides.
#[derive(Debug)]
pub struct Adjudicator {
    resign: Option<ResignRule>,
    draw: Option<DrawRule>,
    moves_left: Option<u64>,
}

impl Adjudicator {
    /// For a game whose opening has been played.
    pub fn new(rules: &Adjudication, game: &Game) -> Self {
        let configuration = game.position().configuration();
        let resign = rules.resign.filter(|_| configuration.teams().len() == 2);
        Self {
            resign: resign.map(|rule| ResignRule {
                rule,
                losing: [0; MAX_SEATS],
                winning: [0; MAX_SEATS],
            }),
            draw: rules.draw.map(|rule| DrawRule { rule, level: 0 }),
            moves_left: rules
                .max_moves
                .map(|moves| u64::from(moves) * configuration.seats() as u64),
        }
    }

    /// Takes in a move that `mover` has just made in `game`, with the score that its engine gave.
    pub fn observe(&mut self, game: &Game, mover: Seat, score: Option<Score>) -> Option<Ruling> {
        let position = game.position();
        let winner = self.resign.as_mut().and_then(|rule| rule.observe(position, mover, score));
        let drawn = self.draw.as_mut().is_some_and(|rule| rule.observe(position, score));
        self.moves_left = self.moves_left.map(|left| left.saturating_sub(1));
        let rule = match winner {
            _ if game.outcome().is_some() => return None,
            Some(_) => Rule::Resign,
            None if drawn => Rule::Draw,
            None if self.moves_left == Some(0) => Rule::MaxMoves,
            None if game.moves().len() >= MAX_PLIES => Rule::PlyLimit,
            None => return None,
        };
        Some(Ruling { rule, winner })
    }
}

#[derive(Debug)]
struct ResignRule {
    rule: Resign,
    /// For each seat, its moves in a row that called it lost.
    losing: [u64; MAX_SEATS],
    /// And those that called it won.
    winning: [u64; MAX_SEATS],
}

impl ResignRule {
    /// A winning seat, if the mover resigns.
    fn observe(&mut self, position: &Position, mover: Seat, score: Option<Score>) -> Option<Seat> {
        let (far, behind) = match score {
            Some(Score::Centipawns(score)) => (score.unsigned_abs() >= self.rule.score, score < 0),
            Some(Score::Mate(moves)) => (true, moves <= 0),
            None => (false, false),
        };
        let moves = u64::from(self.rule.moves);
        extend(&mut self.losing[mover.index()], far && behind);
        extend(&mut self.winning[mover.index()], far && !behind);
        let team = |seat| position.configuration().team_of(seat);
        let agrees = |seat: Seat| {
            let streaks = if team(seat) == team(mover) { &self.losing } else { &self.winning };
            streaks[seat.index()] >= moves
        };
        let resigns = agrees(mover) && (!self.rule.two_sided || seats_in(position).all(agrees));
        seats_in(position).find(|&seat| resigns && team(seat) != team(mover))
    }
}

#[derive(Debug)]
struct DrawRule {
    rule: Draw,
    /// Anyone's moves in a row that called the game level.
    level: u64,
}

impl DrawRule {
    fn observe(&mut self, position: &Position, score: Option<Score>) -> bool {
        if position.halfmove_clock() == 0 {
            self.level = 0;
        }
        let level = matches!(score, Some(Score::Centipawns(score)) if score.unsigned_abs() <= self.rule.score);
        extend(&mut self.level, level)
            >= u64::from(self.rule.moves) * seats_in(position).count() as u64
            && position.move_number() > self.rule.after
    }
}

fn extend(streak: &mut u64, goes_on: bool) -> u64 {
    *streak = if goes_on { *streak + 1 } else { 0 };
    *streak
}

fn seats_in(position: &Position) -> impl Iterator<Item = Seat> {
    position.configuration().turn_order().iter().copied().filter(|&seat| position.is_in(seat))
}

#[cfg(test)]
mod tests {
    use rookery_rules::Configuration;

    use super::*;

    /// Only the fifth move is progress.
    const MOVES: &str = "g1f3 g8f6 b1c3 b8c6 e2e4 a8b8 a1b1 h8g8 h1g1 c6b4";

    /// The number of moves after which a ruling comes, its rule, and the winner's seat.
    fn ruling(rules: &Adjudication, scores: &str) -> Option<(usize, Rule, Option<usize>)> {
        let mut game = Game::new(Configuration::builtin("chess").unwrap().start());
        let mut adjudicator = Adjudicator::new(rules, &game);
        MOVES.split(' ').zip(scores.split(' ')).find_map(|(played, score)| {
            let mover = game.turn();
            game.play(played.parse().unwrap()).unwrap();
            let score = match score.strip_prefix('M') {
                Some(moves) => moves.parse().ok().map(Score::Mate),
                None => score.parse().ok().map(Score::Centipawns),
            };
            let Ruling { rule, winner } = adjudicator.observe(&game, mover, score)?;
            Some((game.moves().len(), rule, winner.map(|seat| seat.number())))
        })
    }

    fn resign(two_sided: bool) -> Adjudication {
        Adjudication {
            resign: Some(Resign { score: 500, moves: 2, two_sided }),
            ..Default::default()
        }
    }

    fn draw(after: u32) -> Adjudication {
        Adjudication { draw: Some(Draw { score: 10, moves: 2, after }), ..Default::default() }
    }

    #[test]
    fn an_engine_resigns_on_its_own_scores_in_a_row() {
        assert_eq!(ruling(&resign(false), "0 -500 0 M-3"), Some((4, Rule::Resign, Some(1))));
        assert_eq!(ruling(&resign(false), "0 -500 0 M0"), Some((4, Rule::Resign, Some(1))));
        assert_eq!(
            ruling(&resign(false), "-500 0 -499 0 -500 0 -900"),
            Some((7, Rule::Resign, Some(2)))
        );
        assert_eq!(ruling(&resign(false), "900 -500 900 ? 900 -500"), None);
    }

    #[test]
    fn a_two_sided_resignation_needs_the_opponents_scores_too() {
        assert_eq!(
            ruling(&resign(true), "0 -500 0 -500 500 -500 M2 -500"),
            Some((8, Rule::Resign, Some(1)))
        );
        assert_eq!(ruling(&resign(true), "900 900 900 900 900 900"), None);
        assert_eq!(ruling(&resign(true), "-900 -900 -900 -900 -900 -900"), None);
        assert_eq!(ruling(&resign(true), "-900 900 900 -900 -900 900 900 -900"), None);
    }

    #[test]
    fn a_draw_needs_level_scores_from_both_and_starts_again_at_progress() {
        assert_eq!(ruling(&draw(0), "10 -10 0 0"), Some((4, Rule::Draw, None)));
        assert_eq!(ruling(&draw(0), "11 0 0 0 0 0 0 0"), Some((8, Rule::Draw, None)));
        assert_eq!(ruling(&draw(0), "0 ? 0 M1 0 0 0 ?"), None);
        assert_eq!(ruling(&draw(5), "0 0 0 0 0 0 0 0 0 0"), Some((10, Rule::Draw, None)));
    }

    #[test]
    fn the_move_limit_counts_each_seats_moves_and_yields_to_a_resignation() {
        let limit = |rules| Adjudication { max_moves: Some(2), ..rules };
        assert_eq!(
            ruling(&limit(Adjudication::default()), "? ? ? ? ?"),
            Some((4, Rule::MaxMoves, None))
        );
        assert_eq!(
            ruling(&limit(resign(false)), "0 -500 0 -500"),
            Some((4, Rule::Resign, Some(1)))
        );
    }
}
