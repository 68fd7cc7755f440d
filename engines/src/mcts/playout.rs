//! Playing a leaf's captures out, and saying what the result is worth to each team.

use rookery_rules::{Activity, MAX_SEATS, Move, Position, Undo};

use crate::eval::Evaluator;
use crate::history::History;
use crate::score::{Score, WIN, is_decisive};
use crate::stakes::Stakes;

/// The gain that is worth three quarters of a win.
const HALF_WAY: f32 = 400.0;
/// The most captures in a playout, beyond one for each seat.
const EXTRA_CAPTURES: usize = 6;

/// By team, from 0 for a loss to 1 for a win.
pub type Values = [f32; MAX_SEATS];

pub struct Judge<'a> {
    evaluator: &'a Evaluator,
    /// By team, what is at stake and its score in the first position.
    teams: Vec<(Stakes, Score)>,
    /// The team to move there.
    own: usize,
    moves: Vec<Move>,
    activity: Vec<Activity>,
    undos: Vec<Undo>,
}

impl<'a> Judge<'a> {
    pub fn new(evaluator: &'a Evaluator, position: &Position) -> Self {
        let (board, mut activity) = (position.configuration(), Vec::new());
        let strengths = evaluator.strengths(position, &mut activity);
        let teams = board.teams().iter().map(|team| {
            let stakes = Stakes::new(position, team[0], &strengths);
            let score = stakes.faded(stakes.score(&strengths), position);
            (stakes, score)
        });
        let (teams, own) = (teams.collect(), board.team_of(position.turn()));
        Self { evaluator, teams, own, moves: Vec::new(), activity, undos: Vec::new() }
    }

    /// Whether the team that searches has won.
    pub fn is_won(&self, history: &History) -> bool {
        self.teams[self.own].0.ending(history, 0) == Some(WIN)
    }

    /// Lets each seat in turn make its best capture, and leaves `history` as it was.
    pub fn play_out(&mut self, history: &mut History, ply: usize) -> Values {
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

    fn values(&mut self, history: &History, ply: usize) -> Values {
        let position = history.position();
        let strengths = self.evaluator.strengths(position, &mut self.activity);
        let mut values = [0.0; MAX_SEATS];
        for (value, (stakes, first)) in values.iter_mut().zip(&self.teams) {
            let score = stakes.ending(history, ply);
            let score = score.unwrap_or_else(|| stakes.faded(stakes.score(&strengths), position));
            let gain = (score - first) as f32;
            *value = match is_decisive(score) {
                true => f32::from(score > 0),
                false => 0.5 + 0.5 * gain / (gain.abs() + HALF_WAY),
            };
        }
        values
    }

    /// The score to report for a value of the team that searches.
    pub fn score(&self, value: f32) -> Score {
        let (stakes, first) = &self.teams[self.own];
        let share = (2.0 * value - 1.0).clamp(-0.99, 0.99);
        stakes.lead(first + (HALF_WAY * share / (1.0 - share.abs())) as Score)
    }
}
