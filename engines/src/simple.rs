//! The bots that do not search.

use rand::RngExt;
use rand::seq::SliceRandom;
use rookery_rules::Move;

use crate::eval::Evaluator;
use crate::history::History;
use crate::score::{INFINITE, Score};
use crate::stakes::Stakes;
use crate::task::{Finding, Task};

pub fn random(history: &History, task: &Task) -> Finding {
    let choice = history.rng(task.seed).random_range(0..task.moves.len());
    finding(task, task.moves[choice], 0, 1)
}

/// The move that wins or is evaluated best, with ties broken at random.
pub fn greedy(history: &mut History, task: &Task, evaluator: &Evaluator) -> Finding {
    let mut scratch = Vec::new();
    let mut strengths = |history: &History| evaluator.strengths(history.position(), &mut scratch);
    let stakes = Stakes::new(history.position(), history.position().turn(), &strengths(history));
    let mut moves = task.moves.clone();
    moves.shuffle(&mut history.rng(task.seed));
    let mut best = (moves[0], -INFINITE);
    for &mv in &moves {
        let undo = history.make(mv);
        let score = stakes.ending(history, 1).unwrap_or_else(|| stakes.score(&strengths(history)));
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
