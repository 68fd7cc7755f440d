//! Searching the first position ever deeper, for as long as that is worth the time.

use rand::seq::SliceRandom;
use rookery_rules::Move;

use super::picker::Step;
use super::search::late_reduction;
use super::{FULL_SKILL, Search, Stopped, Technique, Window};
use crate::budget::Budget;
use crate::score::{INFINITE, Score, is_decisive, plies_to_end};
use crate::task::Finding;

const MAX_DEPTH: u32 = 64;
/// From this depth on, a search expects the last one's score, give or take the margin.
const ASPIRING_DEPTH: i32 = 4;
const ASPIRATION_MARGIN: Score = 25;
/// The share of the usual time to take, in tenths, by the depths that the best move has lasted.
const PATIENCE: [u32; 5] = [16, 13, 11, 9, 8];

impl Search<'_> {
    /// `thread` numbers the threads from 0, so that they do not all search alike.
    pub(super) fn deepen(&mut self, thread: u32, mut progress: impl FnMut(&Finding)) -> Finding {
        let (task, skill) = (self.shared.task, self.shared.settings.skill);
        let skilled = if skill < FULL_SKILL { 1 + skill / 2 } else { MAX_DEPTH };
        let deepest = task.depth.clamp(1, skilled);
        let mut moves = self.root_moves(task.seed.wrapping_add(thread.into()));
        self.frames[0].in_check = self.history.position().in_check();
        let score = self.evaluate();
        let time = task.started.elapsed();
        let mut best = Finding { depth: 0, score, nodes: 0, time, line: vec![moves[0]] };
        let mut lasted = 0;
        for depth in 1..=deepest {
            let before = moves[0];
            self.depth = (depth + thread % 2) as i32;
            let completed = self.aspire(&mut moves, &mut best).is_ok();
            (best.nodes, best.time) = (self.total_nodes(), task.started.elapsed());
            lasted = if moves[0] == before { (lasted + 1).min(PATIENCE.len() - 1) } else { 0 };
            let is_late = task.budget.soft < task.budget.hard
                && best.time >= (task.budget.soft / 10).saturating_mul(PATIENCE[lasted]);
            let forced = moves.len() == 1 && task.budget != Budget::UNLIMITED;
            let proven = plies_to_end(best.score).is_some_and(|plies| 2 * plies <= self.depth);
            if !completed || forced || proven || depth == deepest || is_late && !self.is_helper {
                break;
            }
            progress(&Finding { score: self.stakes.lead(best.score), ..best.clone() });
        }
        Finding { score: self.stakes.lead(best.score), ..best }
    }

    /// The task's moves, best-looking first and equals in the seed's order.
    fn root_moves(&self, seed: u64) -> Vec<Move> {
        let mut moves = self.shared.task.moves.clone();
        moves.shuffle(&mut self.history.rng(seed));
        let hint = self.recall(0).and_then(|entry| entry.best);
        let promise = |mv| self.exchange(mv) + self.evaluator.step_gain(self.mover(mv), mv);
        moves.sort_by_cached_key(|&mv| (Some(mv) != hint, -promise(mv)));
        moves
    }

    /// Searches in a narrow window, and widens it until the score falls inside.
    fn aspire(&mut self, moves: &mut [Move], best: &mut Finding) -> Result<(), Stopped> {
        let mut margin = ASPIRATION_MARGIN;
        let mut window = match self.depth < ASPIRING_DEPTH || is_decisive(best.score) {
            true => Window::FULL,
            false => Window { alpha: best.score - margin, beta: best.score + margin },
        };
        loop {
            let score = self.search_root(moves, window, best)?;
            margin = margin.saturating_mul(2).min(INFINITE);
            if score <= window.alpha {
                window.alpha = (score - margin).max(-INFINITE);
            } else if score >= window.beta {
                window.beta = (score + margin).min(INFINITE);
            } else {
                return Ok(());
            }
        }
    }

    /// Keeps the best move first in `moves`, so that even a search cut short improves `best`.
    fn search_root(
        &mut self,
        moves: &mut [Move],
        mut window: Window,
        best: &mut Finding,
    ) -> Result<Score, Stopped> {
        let mut highest = -INFINITE;
        for index in 0..moves.len() {
            let (mv, position) = (moves[index], self.history.position());
            let is_dull = self.evaluator.gain(position, mv) == 0 && !position.attacks_king(mv);
            let reduces = is_dull && self.uses(Technique::Reductions);
            let reduction = if reduces { late_reduction(self.depth, index) - 1 } else { 0 };
            let scouting = (index > 0).then_some(reduction);
            let score = self.try_step((Step::Move(mv), 0), window, self.depth, scouting)?;
            highest = highest.max(score);
            if score > window.alpha {
                window.alpha = score;
                self.extend_line(Step::Move(mv), 0);
                moves[..=index].rotate_right(1);
                (best.depth, best.score) = (self.depth as u32, score);
                best.line.clone_from(&self.frames[0].line);
            }
            if score >= window.beta {
                break;
            }
        }
        Ok(highest)
    }
}
