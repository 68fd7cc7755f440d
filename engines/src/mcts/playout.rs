//! Playouts: resolving a leaf's captures, and valuing the result for each team.

use rookery_rules::{MAX_SEATS, Move, PieceActivity, Position, Undo};

use crate::eval::Evaluator;
use crate::history::History;
use crate::perspective::Perspective;
use crate::score::{Score, WIN, is_decisive};

/// The gain, in centipawns, that has a value of 0.75.
const VALUE_SCALE: f32 = 400.0;
/// A playout makes at most one capture for each seat, plus this many.
const EXTRA_CAPTURES: usize = 6;

/// A playout's value for each team, from 0 for a loss to 1 for a win.
pub type TeamValues = [f32; MAX_SEATS];

pub struct PlayoutRunner<'a> {
    evaluator: &'a Evaluator,
    /// By team: its perspective, and its score at the root.
    teams: Vec<(Perspective, Score)>,
    /// The index of the searching team.
    own: usize,
    moves: Vec<Move>,
    activity: Vec<PieceActivity>,
    undos: Vec<Undo>,
}

impl<'a> PlayoutRunner<'a> {
    pub fn new(evaluator: &'a Evaluator, position: &Position) -> Self {
        let (board, mut activity) = (position.configuration(), Vec::new());
        let strengths = evaluator.strengths(position, &mut activity);
        let teams = board.teams().iter().map(|team| {
            let pov = Perspective::new(position, team[0], &strengths);
            let score = pov.damped(pov.score(&strengths), position);
            (pov, score)
        });
        let (teams, own) = (teams.collect(), board.team_of(position.turn()));
        Self { evaluator, teams, own, moves: Vec::new(), activity, undos: Vec::new() }
    }

    /// Returns whether the searching team has won.
    pub fn is_won(&self, history: &History) -> bool {
        self.teams[self.own].0.ending(history, 0) == Some(WIN)
    }

    /// Lets the seats make their best captures in turn, and evaluates. Restores `history` after.
    pub fn play_out(&mut self, history: &mut History, ply: usize) -> TeamValues {
        let seats = history.seats_in();
        let (mut captures, mut passes) = (0, 0);
        while captures < seats + EXTRA_CAPTURES && !history.is_drawn() {
            let position = history.position();
            let undo = if let Some(mv) = self.best_capture(position) {
                (captures, passes) = (captures + 1, 0);
                history.make(mv)
            } else if passes + 2 < seats && !position.in_check() && position.outcome().is_none() {
                passes += 1;
                history.pass()
            } else {
                break;
            };
            self.undos.push(undo);
        }
        let values = self.values(history, ply + captures);
        self.undos.drain(..).rev().for_each(|undo| history.unmake(undo));
        values
    }

    fn best_capture(&mut self, position: &Position) -> Option<Move> {
        position.captures_into(&mut self.moves);
        let gains =
            self.moves.iter().map(|&mv| (position.exchange(mv, &self.evaluator.values), mv));
        gains.max().filter(|&(gain, _)| gain > 0).map(|(_, mv)| mv)
    }

    fn values(&mut self, history: &History, ply: usize) -> TeamValues {
        let position = history.position();
        let strengths = self.evaluator.strengths(position, &mut self.activity);
        let mut values = [0.0; MAX_SEATS];
        for (value, (pov, first)) in values.iter_mut().zip(&self.teams) {
            let score = pov.ending(history, ply);
            let score = score.unwrap_or_else(|| pov.damped(pov.score(&strengths), position));
            let gain = (score - first) as f32;
            *value = match is_decisive(score) {
                true => f32::from(score > 0),
                false => 0.5 + 0.5 * gain / (gain.abs() + VALUE_SCALE),
            };
        }
        values
    }

    /// Converts a value for the searching team to the centipawn score to report.
    pub fn score(&self, value: f32) -> Score {
        let (pov, first) = &self.teams[self.own];
        let share = (2.0 * value - 1.0).clamp(-0.99, 0.99);
        pov.lead(first + (VALUE_SCALE * share / (1.0 - share.abs())) as Score)
    }
}
