//! The bots that do not search.

use rand::RngExt;
use rand::seq::SliceRandom;
use rookery_rules::Move;

use crate::eval::Evaluator;
use crate::history::History;
use crate::score::{INFINITE, Score};
use crate::stakes::{Stakes, teams_in};
use crate::task::{Finding, Task};

pub fn random(history: &History, task: &Task) -> Finding {
    let choice = history.rng(task.seed).random_range(0..task.moves.len());
    finding(task, task.moves[choice], 0, 1)
}

/// The move that wins or is evaluated best, with ties broken at random.
///
/// Among many teams it also minds the recapture. Otherwise greedy bots only strip each other bare.
pub fn greedy(history: &mut History, task: &Task, evaluator: &Evaluator) -> Finding {
    let mut scratch = Vec::new();
    let mut strengths = |history: &History| evaluator.strengths(history.position(), &mut scratch);
    let stakes = Stakes::new(history.position(), history.position().turn(), &strengths(history));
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
        let score = stakes.ending(history, 1);
        let score = score.unwrap_or_else(|| stakes.score(&strengths(history)) - lost);
        history.unmake(undo);
        if score > best.1 {
            best = (mv, score);
        }
    }
    finding(task, best.0, stakes.lead(best.1), moves.len() as u64)
}

fn finding(task: &Task, mv: Move, score: Score, nodes: u64) -> Finding {
    Finding { depth: 1, score, nodes, time: task.started.elapsed(), line: vec![mv] }
}
