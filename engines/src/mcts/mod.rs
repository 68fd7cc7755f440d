//! Monte Carlo tree search, in which every team plays for itself.
//!
//! A playout is short: it takes what is there to take, and then evaluates. Its value to a team is
//! what that team has gained since the first position, so even a won game keeps its sense of
//! direction.

mod playout;
mod tree;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Move, Position, Undo};

use crate::budget::Budget;
use crate::eval::Evaluator;
use crate::history::History;
use crate::score::WIN;
use crate::task::{Finding, Task};
use playout::Judge;
use tree::{ROOT, Tree};

/// Below the root, only this many of the most promising moves are ever tried.
const MAX_BRANCHES: usize = 32;
const MAX_PLY: usize = 96;
/// A move that looks this much better, in hundredths of a pawn, gets a much greater share of trials.
const PROMISE_SCALE: f32 = 60.0;
const CHECK_PROMISE: i32 = 60;
/// A playout's value is off by up to this much, so that the seed decides between near equals.
const LUCK: f32 = 0.01;
const REPORT_EVERY: Duration = Duration::from_secs(1);
/// The playouts that `go depth` asks for with each ply.
const PLAYOUTS_PER_PLY: u64 = 1_000;

struct Search<'a> {
    history: History,
    evaluator: &'a Evaluator,
    judge: Judge<'a>,
    tree: Tree,
    /// The nodes below the root that the playout passes, each with the team that chose it.
    path: Vec<(usize, usize, Undo)>,
    moves: Vec<Move>,
    rng: ChaCha8Rng,
}

/// Searches until a limit or `stop`, in a tree of at most `megabytes`. A playout counts as a node.
pub fn think(
    (history, task): (&History, &Task),
    (evaluator, megabytes): (&Evaluator, usize),
    stop: &AtomicBool,
    mut progress: impl FnMut(&Finding),
) -> Finding {
    let mut search = Search {
        history: history.clone(),
        evaluator,
        judge: Judge::new(evaluator, history.position()),
        tree: Tree::new(megabytes),
        path: Vec::new(),
        moves: task.moves.clone(),
        rng: history.rng(task.seed),
    };
    search.expand(ROOT, usize::MAX);

    let forced = task.moves.len() == 1 && task.budget != Budget::UNLIMITED;
    let most = task.nodes.min(u64::from(task.depth) * PLAYOUTS_PER_PLY).min(u32::MAX.into());
    // No playout is wasted by stopping, so all of a move's share of the clock is used.
    let allowed = task.budget.hard.min(task.budget.soft.saturating_mul(3) / 2);
    let (mut playouts, mut next_report) = (0, REPORT_EVERY);
    loop {
        let wins_at_once = search.play_out();
        playouts += 1;
        let time = task.started.elapsed();
        if wins_at_once || forced || playouts >= most || time >= allowed || stop.load(Relaxed) {
            let finding = search.finding(playouts, time);
            return if wins_at_once { Finding { score: WIN - 1, ..finding } } else { finding };
        }
        if time >= next_report {
            next_report += REPORT_EVERY;
            progress(&search.finding(playouts, time));
        }
    }
}

impl Search<'_> {
    /// Walks down to a leaf and back, and says whether the first move on the way wins at once.
    fn play_out(&mut self) -> bool {
        let mut node = ROOT;
        while let Some((child, mv)) = self.tree.select(node) {
            let position = self.history.position();
            let team = position.configuration().team_of(position.turn());
            self.path.push((child, team, self.history.make(mv)));
            node = child;
            if self.tree.is_due(node) && self.path.len() < MAX_PLY && !self.history.is_drawn() {
                self.history.position().legal_moves_into(&mut self.moves);
                self.expand(node, MAX_BRANCHES);
            }
        }
        let wins_at_once = self.path.len() == 1 && self.judge.is_won(&self.history);
        let values = self.judge.play_out(&mut self.history, self.path.len());
        while let Some((node, team, undo)) = self.path.pop() {
            self.history.unmake(undo);
            self.tree.record(node, values[team] + self.rng.random_range(-LUCK..LUCK));
        }
        self.tree.record(ROOT, 0.5);
        if wins_at_once {
            self.tree.prefer(node);
        }
        wins_at_once
    }

    /// Gives a node the most promising of `self.moves`, each with its share of the trials.
    fn expand(&mut self, node: usize, most: usize) {
        let position = self.history.position();
        let rate = |&mv| (promise(self.evaluator, position, mv), mv);
        let mut moves: Vec<_> = self.moves.iter().map(rate).collect();
        moves.sort_by_key(|&(promise, _)| -promise);
        moves.truncate(most);
        let best = moves.first().map_or(0, |&(promise, _)| promise);
        // A power rather than an exponential, so that every machine plays alike.
        let share = |promise| 1.0 / (1.0 + (best - promise) as f32 / PROMISE_SCALE).powi(2);
        self.tree.branch(node, moves.iter().map(|&(promise, mv)| (mv, share(promise))));
    }

    fn finding(&self, nodes: u64, time: Duration) -> Finding {
        let (line, value) = self.tree.best_line();
        Finding { depth: line.len() as u32, score: self.judge.score(value), nodes, time, line }
    }
}

/// What a move looks to gain, before it is tried.
fn promise(evaluator: &Evaluator, position: &Position, mv: Move) -> i32 {
    position.exchange(mv, &evaluator.values)
        + position.piece_at(mv.from()).map_or(0, |piece| evaluator.step_gain(piece, mv))
        + evaluator.gain(position, mv) / 4
        + CHECK_PROMISE * i32::from(position.attacks_king(mv))
}
