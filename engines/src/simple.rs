//! The bots that do not search.

use rand::{RngExt, seq::SliceRandom};
use rookery_rules::Move;

use crate::eval::Evaluator;
use crate::history::History;
use crate::perspective::{Perspective, teams_in};
use crate::score::{INFINITE, Score};
use crate::task::{SearchResult, SearchTask};

pub fn random(history: &History, task: &SearchTask) -> SearchResult {
    let choice = history.rng(task.seed).random_range(0..task.moves.len());
    result(task, task.moves[choice], 0, 1)
}

/// Picks the move with the best evaluation after one ply, with ties broken at random.
///
/// With three or more teams it also counts recaptures, or greedy bots would trade everything.
pub fn greedy(history: &mut History, task: &SearchTask, evaluator: &Evaluator) -> SearchResult {
    let mut scratch = Vec::new();
    let mut strengths = |history: &History| evaluator.strengths(history.position(), &mut scratch);
    let pov = Perspective::new(history.position(), history.position().turn(), &strengths(history));
    let mut moves = task.moves.clone();
    moves.shuffle(&mut history.rng(task.seed));
    let mut best = (moves[0], -INFINITE);
    for &mv in &moves {
        let position = history.position();
        let lost = match teams_in(position) {
            ..=2 => 0,
            _ => evaluator.gain(position, mv) - position.exchange(mv, &evaluator.values),
        };
        let undo = history.make(mv);
        let score = pov.ending(history, 1);
        let score = score.unwrap_or_else(|| pov.score(&strengths(history)) - lost);
        history.unmake(undo);
        if score > best.1 {
            best = (mv, score);
        }
    }
    result(task, best.0, pov.lead(best.1), moves.len() as u64)
}

fn result(task: &SearchTask, mv: Move, score: Score, nodes: u64) -> SearchResult {
    SearchResult { depth: 1, score, nodes, time: task.started.elapsed(), line: vec![mv] }
}
