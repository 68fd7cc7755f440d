//! Monte Carlo tree search, in which every team plays for itself.
//!
//! A playout makes the winning captures and then evaluates. Its value to a team is that team's gain
//! since the root position, so that the search still makes progress in a won game.

mod playout;
mod tree;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Move, Position, Undo};

use crate::budget::TimeBudget;
use crate::eval::Evaluator;
use crate::history::History;
use crate::score::WIN;
use crate::task::{SearchResult, SearchTask};
use playout::PlayoutRunner;
use tree::{ROOT, Tree};

/// Below the root, only this many of the most promising moves are ever tried.
const MAX_BRANCHES: usize = 32;
const MAX_PLY: usize = 96;
/// A move that looks this many centipawns worse than the best gets a quarter of its prior.
const PRIOR_SCALE: f32 = 60.0;
const CHECK_BONUS: i32 = 60;
/// The random noise added to a playout's value, so that the seed decides between near equals.
const NOISE: f32 = 0.01;
const REPORT_EVERY: Duration = Duration::from_secs(1);
/// `go depth N` runs N times this many playouts.
const PLAYOUTS_PER_PLY: u64 = 1_000;

struct TreeSearch<'a> {
    history: History,
    evaluator: &'a Evaluator,
    runner: PlayoutRunner<'a>,
    tree: Tree,
    /// The nodes from below the root to the leaf, each with the team that moved there.
    path: Vec<(usize, usize, Undo)>,
    moves: Vec<Move>,
    rng: ChaCha8Rng,
}

/// Searches until a limit or `stop`, in a tree of at most `megabytes`. A playout counts as a node.
pub fn think(
    history: &History,
    task: &SearchTask,
    evaluator: &Evaluator,
    megabytes: usize,
    stop: &AtomicBool,
    mut progress: impl FnMut(&SearchResult),
) -> SearchResult {
    let mut search = TreeSearch {
        history: history.clone(),
        evaluator,
        runner: PlayoutRunner::new(evaluator, history.position()),
        tree: Tree::new(megabytes),
        path: Vec::new(),
        moves: task.moves.clone(),
        rng: history.rng(task.seed),
    };
    search.expand(ROOT, usize::MAX);

    let forced = task.moves.len() == 1 && task.budget != TimeBudget::UNLIMITED;
    let most = task.nodes.min(u64::from(task.depth) * PLAYOUTS_PER_PLY).min(u32::MAX.into());
    // Stopping wastes no work, unlike in iterative deepening, so go past the soft limit.
    let allowed = task.budget.hard.min(task.budget.soft.saturating_mul(3) / 2);
    let (mut playouts, mut next_report) = (0, REPORT_EVERY);
    loop {
        let wins_at_once = search.play_out();
        playouts += 1;
        let time = task.started.elapsed();
        if wins_at_once || forced || playouts >= most || time >= allowed || stop.load(Relaxed) {
            let result = search.result(playouts, time);
            return if wins_at_once { SearchResult { score: WIN - 1, ..result } } else { result };
        }
        if time >= next_report {
            next_report += REPORT_EVERY;
            progress(&search.result(playouts, time));
        }
    }
}

impl TreeSearch<'_> {
    /// Runs one iteration of MCTS. Returns true if it found a move that wins at once.
    fn play_out(&mut self) -> bool {
        let mut node = ROOT;
        while let Some((child, mv)) = self.tree.select(node) {
            let position = self.history.position();
            let team = position.configuration().team_of(position.turn());
            self.path.push((child, team, self.history.make(mv)));
            node = child;
            if self.tree.should_expand(node)
                && self.path.len() < MAX_PLY
                && !self.history.is_drawn()
            {
                self.history.position().legal_moves_into(&mut self.moves);
                self.expand(node, MAX_BRANCHES);
            }
        }
        let wins_at_once = self.path.len() == 1 && self.runner.is_won(&self.history);
        let values = self.runner.play_out(&mut self.history, self.path.len());
        while let Some((node, team, undo)) = self.path.pop() {
            self.history.unmake(undo);
            self.tree.record(node, values[team] + self.rng.random_range(-NOISE..NOISE));
        }
        self.tree.record(ROOT, 0.5);
        if wins_at_once {
            self.tree.force_best(node);
        }
        wins_at_once
    }

    /// Adds the `most` best-looking of `self.moves` as children of `node`, with their priors.
    fn expand(&mut self, node: usize, most: usize) {
        let position = self.history.position();
        let rate = |&mv| (estimate(self.evaluator, position, mv), mv);
        let mut moves: Vec<_> = self.moves.iter().map(rate).collect();
        moves.sort_by_key(|&(estimate, _)| -estimate);
        moves.truncate(most);
        let best = moves.first().map_or(0, |&(estimate, _)| estimate);
        // A power, since `exp` may round differently from one machine to another.
        let share = |estimate| 1.0 / (1.0 + (best - estimate) as f32 / PRIOR_SCALE).powi(2);
        self.tree.add_children(node, moves.iter().map(|&(estimate, mv)| (mv, share(estimate))));
    }

    fn result(&self, nodes: u64, time: Duration) -> SearchResult {
        let (line, value) = self.tree.best_line();
        let score = self.runner.score(value);
        SearchResult { depth: line.len() as u32, score, nodes, time, line }
    }
}

/// Returns a quick estimate of a move's gain, in centipawns.
fn estimate(evaluator: &Evaluator, position: &Position, mv: Move) -> i32 {
    position.exchange(mv, &evaluator.values)
        + position.piece_at(mv.from()).map_or(0, |piece| evaluator.square_gain(piece, mv))
        + evaluator.gain(position, mv) / 4
        + CHECK_BONUS * i32::from(position.attacks_king(mv))
}
