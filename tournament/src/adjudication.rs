//! Adjudication: the rules that end a game early.
//!
//! A worker runs them to stop a game, and the arbiter runs them again to check that it did.

use rookery_rules::{Game, MAX_SEATS, Position, Seat, Variant};
use serde::{Deserialize, Serialize};

use crate::{MAX_PLIES, Rule, Ruling, Score};

/// The adjudication rules that apply. The default is none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adjudication {
    /// A loss by the engines' scores. It applies only to configurations of two teams.
    pub resign: Option<Resign>,
    pub draw: Option<Draw>,
    /// A draw once each seat has made this many moves after the opening.
    pub max_moves: Option<u32>,
    /// The result that endgame tables give. It applies only to chess and Chess960.
    pub syzygy: Option<Syzygy>,
    /// In a datagen, a game ends at once if its first score is further from zero than this, in centipawns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_first_score: Option<u32>,
}

impl Adjudication {
    /// Returns whether the score of a game's first search shows that its opening is lopsided.
    pub fn is_lopsided(&self, first_score: Option<Score>) -> bool {
        exceeds(first_score, self.max_first_score)
    }
}

fn exceeds(score: Option<Score>, limit: Option<u32>) -> bool {
    score.zip(limit).is_some_and(|(score, limit)| score.as_number().unsigned_abs() > limit)
}

/// A seat loses once its engine has scored its position as lost for several moves.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resign {
    /// How many centipawns down counts as lost. Being mated always does.
    pub score: u32,
    /// The number of consecutive moves for which the engine must report such a score.
    pub moves: u32,
    /// Whether the opponents must also have scored their position as won for as many moves.
    pub two_sided: bool,
}

/// A draw once all engines score the game as equal for several moves. A reset of the halfmove clock
/// restarts the count.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    /// The largest distance from zero, in centipawns, that counts as equal.
    pub score: u32,
    /// The number of consecutive moves for which each seat must report such a score.
    pub moves: u32,
    /// The rule applies only after this move number, counted as in a FEN.
    pub after: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Syzygy {
    /// The most pieces, kings included, for which the tables are probed.
    pub pieces: u32,
    /// Whether a win counts even if the fifty-move rule would come first.
    pub ignore_fifty: bool,
    pub wins: bool,
    pub draws: bool,
}

impl Default for Syzygy {
    fn default() -> Self {
        Self { pieces: 7, ignore_fifty: false, wins: true, draws: true }
    }
}

impl Syzygy {
    /// Returns whether the tables may be asked about this position.
    pub fn covers(&self, position: &Position) -> bool {
        matches!(position.configuration().variant(), Variant::Chess | Variant::Chess960)
            && position.pieces().nth(self.pieces as usize).is_none()
    }

    /// Returns whether a tablebase result ends the game. A `winner` of `None` is a draw.
    pub fn accepts(&self, winner: Option<Seat>) -> bool {
        if winner.is_some() { self.wins } else { self.draws }
    }
}

/// Applies every rule but Syzygy to one game. Resigning takes precedence over any draw.
#[derive(Debug)]
pub struct Adjudicator {
    resign: Option<ResignRule>,
    draw: Option<DrawRule>,
    moves_left: Option<u64>,
    /// `None` after the first move.
    max_first_score: Option<u32>,
}

impl Adjudicator {
    /// Starts adjudicating a game whose opening has been played.
    pub fn new(rules: &Adjudication, game: &Game) -> Self {
        let configuration = game.position().configuration();
        let resign = rules.resign.filter(|_| configuration.teams().len() == 2);
        let (zeros, seats) = ([0; MAX_SEATS], configuration.seats() as u64);
        Self {
            resign: resign.map(|rule| ResignRule { rule, losing: zeros, winning: zeros }),
            draw: rules.draw.map(|rule| DrawRule { rule, level: 0 }),
            moves_left: rules.max_moves.map(|moves| u64::from(moves) * seats),
            max_first_score: rules.max_first_score,
        }
    }

    /// Records the move that `mover` has just made, and its score. Returns a ruling if the game ends.
    pub fn observe(&mut self, game: &Game, mover: Seat, score: Option<Score>) -> Option<Ruling> {
        let position = game.position();
        let winner = self.resign.as_mut().and_then(|rule| rule.observe(position, mover, score));
        let drawn = self.draw.as_mut().is_some_and(|rule| rule.observe(position, score));
        self.moves_left = self.moves_left.map(|left| left.saturating_sub(1));
        let is_lopsided = exceeds(score, self.max_first_score.take());
        let rule = match winner {
            _ if game.outcome().is_some() => return None,
            _ if is_lopsided => return Some(Ruling { rule: Rule::Lopsided, winner: None }),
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
    /// For each seat, the number of consecutive moves with a losing score.
    losing: [u64; MAX_SEATS],
    /// For each seat, the number of consecutive moves with a winning score.
    winning: [u64; MAX_SEATS],
}

impl ResignRule {
    /// Returns a seat of the winning team, if the mover resigns.
    fn observe(&mut self, position: &Position, mover: Seat, score: Option<Score>) -> Option<Seat> {
        let (is_decisive, is_behind) = match score {
            Some(Score::Centipawns(score)) => (score.unsigned_abs() >= self.rule.score, score < 0),
            Some(Score::Mate(moves)) => (true, moves <= 0),
            None => (false, false),
        };
        let moves = u64::from(self.rule.moves);
        update_streak(&mut self.losing[mover.index()], is_decisive && is_behind);
        update_streak(&mut self.winning[mover.index()], is_decisive && !is_behind);
        let team = |seat| position.configuration().team_of(seat);
        let agrees = |seat: Seat| {
            let streaks = if team(seat) == team(mover) { &self.losing } else { &self.winning };
            streaks[seat.index()] >= moves
        };
        let resigns =
            agrees(mover) && (!self.rule.two_sided || remaining_seats(position).all(agrees));
        remaining_seats(position).find(|&seat| resigns && team(seat) != team(mover))
    }
}

#[derive(Debug)]
struct DrawRule {
    rule: Draw,
    /// The number of consecutive plies with a score near zero.
    level: u64,
}

impl DrawRule {
    fn observe(&mut self, position: &Position, score: Option<Score>) -> bool {
        if position.halfmove_clock() == 0 {
            self.level = 0;
        }
        let level = matches!(score, Some(Score::Centipawns(score)) if score.unsigned_abs() <= self.rule.score);
        update_streak(&mut self.level, level)
            >= u64::from(self.rule.moves) * remaining_seats(position).count() as u64
            && position.move_number() > self.rule.after
    }
}

fn update_streak(streak: &mut u64, continues: bool) -> u64 {
    *streak = if continues { *streak + 1 } else { 0 };
    *streak
}

fn remaining_seats(position: &Position) -> impl Iterator<Item = Seat> {
    position.configuration().turn_order().iter().copied().filter(|&seat| position.is_in(seat))
}

#[cfg(test)]
mod tests {
    use rookery_rules::Configuration;

    use super::*;

    /// Only the fifth move is progress.
    const MOVES: &str = "g1f3 g8f6 b1c3 b8c6 e2e4 a8b8 a1b1 h8g8 h1g1 c6b4";

    /// Returns the number of moves after which a ruling comes, its rule, and the winner's seat.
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
        let resign = Some(Resign { score: 500, moves: 2, two_sided });
        Adjudication { resign, ..Default::default() }
    }

    fn draw(after: u32) -> Adjudication {
        Adjudication { draw: Some(Draw { score: 10, moves: 2, after }), ..Default::default() }
    }

    #[test]
    fn an_engine_resigns_on_its_own_scores_in_a_row() {
        assert_eq!(ruling(&resign(false), "0 -500 0 M-3"), Some((4, Rule::Resign, Some(1))));
        assert_eq!(ruling(&resign(false), "0 -500 0 M0"), Some((4, Rule::Resign, Some(1))));
        let restarted = ruling(&resign(false), "-500 0 -499 0 -500 0 -900");
        assert_eq!(restarted, Some((7, Rule::Resign, Some(2))));
        assert_eq!(ruling(&resign(false), "900 -500 900 ? 900 -500"), None);
    }

    #[test]
    fn a_two_sided_resignation_needs_the_opponents_scores_too() {
        let agreed = ruling(&resign(true), "0 -500 0 -500 500 -500 M2 -500");
        assert_eq!(agreed, Some((8, Rule::Resign, Some(1))));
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
        let drawn = ruling(&limit(Adjudication::default()), "? ? ? ? ?");
        assert_eq!(drawn, Some((4, Rule::MaxMoves, None)));
        let resigned = ruling(&limit(resign(false)), "0 -500 0 -500");
        assert_eq!(resigned, Some((4, Rule::Resign, Some(1))));
    }
}
