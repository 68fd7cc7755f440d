//! Iterative deepening with aspiration windows, and the decision when to stop.

use super::Searched;
use rand::seq::SliceRandom;
use rookery_rules::Move;

use super::picker::Action;
use super::search::late_reduction;
use super::{FULL_SKILL, Search, Technique, Window};
use crate::budget::TimeBudget;
use crate::score::{INFINITE, Score, is_decisive, plies_to_end};
use crate::task::SearchResult;

const MAX_DEPTH: u32 = 64;
/// From this depth on, an iteration starts in a window around the previous score.
const ASPIRATION_DEPTH: i32 = 4;
const ASPIRATION_MARGIN: Score = 25;
/// Tenths of the soft time limit to use, by the number of iterations the best move has survived.
const TIME_TENTHS: [u32; 5] = [16, 13, 11, 9, 8];

impl Search<'_> {
    /// Runs iterative deepening. `thread`, from 0, varies the move order and depth between threads.
    pub(super) fn deepen(
        &mut self,
        thread: u32,
        mut progress: impl FnMut(&SearchResult),
    ) -> SearchResult {
        let (task, skill) = (self.shared.task, self.shared.settings.skill);
        let skilled = if skill < FULL_SKILL { 1 + skill / 2 } else { MAX_DEPTH };
        let deepest = task.depth.clamp(1, skilled);
        let mut moves = self.root_moves(task.seed.wrapping_add(thread.into()));
        self.frames[0].in_check = self.history.position().in_check();
        let score = self.evaluate();
        let time = task.started.elapsed();
        let mut best = SearchResult { depth: 0, score, nodes: 0, time, line: vec![moves[0]] };
        let mut stability = 0;
        for depth in 1..=deepest {
            let before = moves[0];
            self.depth = (depth + thread % 2) as i32;
            let completed = self.search_aspiration(&mut moves, &mut best).is_ok();
            (best.nodes, best.time) = (self.total_nodes(), task.started.elapsed());
            stability =
                if moves[0] == before { (stability + 1).min(TIME_TENTHS.len() - 1) } else { 0 };
            let is_late = task.budget.soft < task.budget.hard
                && best.time >= (task.budget.soft / 10).saturating_mul(TIME_TENTHS[stability]);
            let forced = moves.len() == 1 && task.budget != TimeBudget::UNLIMITED;
            let proven = plies_to_end(best.score).is_some_and(|plies| 2 * plies <= self.depth);
            if !completed || forced || proven || depth == deepest || is_late && !self.is_helper {
                break;
            }
            progress(&SearchResult { score: self.pov.lead(best.score), ..best.clone() });
        }
        SearchResult { score: self.pov.lead(best.score), ..best }
    }

    /// Returns the root moves, most promising first. The seed breaks ties.
    fn root_moves(&self, seed: u64) -> Vec<Move> {
        let mut moves = self.shared.task.moves.clone();
        moves.shuffle(&mut self.history.rng(seed));
        let tt_move = self.probe(0).and_then(|entry| entry.best);
        let priority = |mv| self.exchange(mv) + self.evaluator.square_gain(self.mover(mv), mv);
        moves.sort_by_cached_key(|&mv| (Some(mv) != tt_move, -priority(mv)));
        moves
    }

    /// Searches in a narrow window, and widens it until the score falls inside.
    fn search_aspiration(&mut self, moves: &mut [Move], best: &mut SearchResult) -> Searched<()> {
        let mut margin = ASPIRATION_MARGIN;
        let mut window = match self.depth < ASPIRATION_DEPTH || is_decisive(best.score) {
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

    /// Searches every root move, keeping the best first so that an interrupted iteration counts.
    fn search_root(
        &mut self,
        moves: &mut [Move],
        mut window: Window,
        best: &mut SearchResult,
    ) -> Searched {
        let mut highest = -INFINITE;
        for index in 0..moves.len() {
            let (mv, position) = (moves[index], self.history.position());
            let is_quiet = self.evaluator.gain(position, mv) == 0 && !position.attacks_king(mv);
            let reduces = is_quiet && self.uses(Technique::Reductions);
            let reduction = if reduces { late_reduction(self.depth, index) - 1 } else { 0 };
            let probe_reduction = (index > 0).then_some(reduction);
            let score =
                self.search_action((Action::Move(mv), 0), window, self.depth, probe_reduction)?;
            highest = highest.max(score);
            if score > window.alpha {
                window.alpha = score;
                self.extend_line(Action::Move(mv), 0);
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
