//! The main alpha-beta search, with its pruning and reductions.

use super::Searched;
use std::mem;

use rookery_rules::Move;

use super::picker::Action;
use super::table::{Bound, Entry};
use super::{Search, Technique, Window};
use crate::perspective::teams_in;
use crate::score::{INFINITE, Score, WIN, is_decisive};

/// The greatest depth at which margin-based pruning applies.
const MAX_PRUNING_DEPTH: i32 = 7;
/// Margins in centipawns, which grow with depth: for reverse futility pruning, futility pruning,
/// and SEE pruning of quiet moves and of captures.
const RFP_MARGIN: Score = 80;
const FUTILITY_MARGIN: Score = 90;
const QUIET_SEE_MARGIN: Score = 50;
const CAPTURE_SEE_MARGIN: Score = 100;
/// The history score that cancels one ply of late move reduction.
const HISTORY_PER_PLY: i32 = 10_000;

/// The facts about a node that pruning and reductions depend on.
struct Node {
    ply: usize,
    depth: i32,
    is_non_pv: bool,
    /// The static evaluation for the side to move, or `None` in check.
    eval: Option<Score>,
    /// Whether `eval` is higher than it was two plies ago.
    improving: bool,
}

/// How to treat a move after the first: prune it, or search it reduced by so many plies.
enum Plan {
    Skip,
    SkipAllQuiets,
    Reduce(i32),
}

impl Search<'_> {
    /// Returns the score of `action`. With a `probe_reduction`, a null-window search that is
    /// reduced by so many plies comes first, and the full search follows only if that beats alpha.
    pub(super) fn search_action(
        &mut self,
        (action, ply): (Action, usize),
        window: Window,
        depth: i32,
        probe_reduction: Option<i32>,
    ) -> Searched {
        let depth = depth - i32::from(action != Action::Pass);
        let mut search = |window, depth| {
            self.search_child((action, ply), window, |next, window| {
                next.search(window, depth, ply + 1)
            })
        };
        if let Some(reduction) = probe_reduction {
            let (null_window, reduction) =
                (Window::above(window.alpha), reduction.min(depth - 1).max(0));
            let mut score = search(null_window, depth - reduction)?;
            if score > window.alpha && reduction > 0 {
                score = search(null_window, depth)?;
            }
            if score <= window.alpha || window.is_null() {
                return Ok(score);
            }
        }
        search(window, depth)
    }

    fn search(&mut self, window: Window, mut depth: i32, ply: usize) -> Searched {
        let may_extend = ply < 2 * self.depth as usize;
        depth = depth.max(0) + i32::from(may_extend && self.history.position().in_check());
        if depth == 0 {
            return self.quiesce(window, ply, 0);
        }
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        // Mate distance pruning.
        let soonest = WIN - ply as Score;
        if window.alpha >= soonest || window.beta <= -soonest {
            return Ok(if window.alpha >= soonest { soonest } else { -soonest });
        }
        let in_check = self.frames[ply].in_check;
        let may_reply = !in_check && !self.is_our_turn() && self.seeks_best_reply();
        if may_reply && self.frames[ply].replied {
            self.frames[ply].eval = None;
            return self.search_action((Action::Pass, ply), window, depth, None);
        }
        let probed = self.probe(ply);
        if let Some(entry) = probed.filter(|entry| window.is_cut_off_by(entry, depth)) {
            return Ok(entry.score);
        }

        let evaluation = (!in_check)
            .then(|| probed.and_then(|entry| entry.evaluation).unwrap_or_else(|| self.evaluate()));
        let eval = evaluation.map(|evaluation| self.relative_eval(evaluation));
        self.frames[ply].eval = eval;
        self.frames[ply + 1].killer = None;
        let earlier = ply.checked_sub(2).and_then(|ply| self.frames[ply].eval);
        let improving = eval.is_some() && eval > earlier;
        let mut node = Node { ply, depth, is_non_pv: window.is_null(), eval, improving };
        if let Some(score) = self.prune_node(&node, window, probed)? {
            return Ok(score);
        }

        let position = self.history.position();
        let tt_move =
            probed.and_then(|entry| entry.best).filter(|&mv| position.check(mv) == Ok(mv));
        // Internal iterative reduction: a node without a table move is seldom important.
        node.depth -=
            i32::from(tt_move.is_none() && depth >= 4 && self.uses(Technique::Reductions));
        let (best, score) =
            self.search_moves(&node, window, tt_move, may_reply && self.has_enemy_waiting())?;
        let bound = window.bound(score);
        self.store(ply, &Entry { best, score, evaluation, depth: node.depth, bound });
        Ok(score)
    }

    fn seeks_best_reply(&self) -> bool {
        let position = self.history.position();
        position.configuration().seats() > 2
            && self.uses(Technique::BestReply)
            && teams_in(position) > 2
    }

    /// Tries reverse futility pruning, then null move pruning. Returns the score of a cutoff.
    fn prune_node(
        &mut self,
        node: &Node,
        window: Window,
        probed: Option<Entry>,
    ) -> Searched<Option<Score>> {
        let may_prune =
            node.is_non_pv && !is_decisive(window.beta) && self.uses(Technique::Pruning);
        let Some(eval) = node.eval.filter(|_| may_prune) else { return Ok(None) };
        let guess = match probed.filter(|entry| !is_decisive(entry.score)) {
            Some(Entry { score, bound: Bound::Lower, .. }) => eval.max(score),
            Some(Entry { score, bound: Bound::Upper, .. }) => eval.min(score),
            Some(Entry { score, bound: Bound::Exact, .. }) => score,
            None => eval,
        };
        let (lead, ply) = (guess - window.beta, node.ply);
        let is_zugzwang_safe = self.is_zugzwang_safe[usize::from(self.is_our_turn())];
        if node.depth <= MAX_PRUNING_DEPTH
            && lead >= RFP_MARGIN * (node.depth - i32::from(node.improving))
        {
            return Ok(Some(guess - lead / 2));
        }
        let after_move = self.frames[ply].last.is_some();
        if lead < 0 || node.depth < 3 || !after_move || !is_zugzwang_safe {
            return Ok(None);
        }
        if self.history.seats_in() > 2 {
            return Ok(None);
        }
        let depth = node.depth - 4 - node.depth / 4 - (lead / 200).min(3);
        let score = self.search_child((Action::Pass, ply), window, |next, window| {
            next.search(window, depth, ply + 1)
        })?;
        Ok((score >= window.beta).then_some(if is_decisive(score) { window.beta } else { score }))
    }

    /// Searches a node's moves. Returns the best move, if one beat alpha, and the best score.
    fn search_moves(
        &mut self,
        node: &Node,
        mut window: Window,
        tt_move: Option<Move>,
        may_pass: bool,
    ) -> Searched<(Option<Move>, Score)> {
        let ply = node.ply;
        let mut picker = mem::take(&mut self.frames[ply].picker);
        picker.restart(tt_move, may_pass);
        self.frames[ply].tried_quiets.clear();
        let (mut best, mut highest, mut tried) = (None, -INFINITE, 0);
        while let Some(action) = picker.next(self, ply) {
            let mv = if let Action::Move(mv) = action { Some(mv) } else { None };
            let quiet = mv.filter(|&mv| self.evaluator.gain(self.history.position(), mv) == 0);
            // Prune nothing while the best score so far is a mate, or an escape could be missed.
            let may_skip = !is_decisive(highest) && self.uses(Technique::Pruning);
            let plan = mv.filter(|_| tried > 0).map(|mv| match quiet {
                Some(mv) => self.plan_quiet(node, window, (mv, tried), may_skip),
                None => self.plan_capture(node, (mv, tried), may_skip),
            });
            tried += 1;
            let probe_reduction = match plan {
                Some(Plan::Skip) => continue,
                Some(Plan::SkipAllQuiets) => {
                    picker.skip_quiets();
                    continue;
                }
                Some(Plan::Reduce(plies)) if self.uses(Technique::Reductions) => Some(plies),
                _ => (tried > 1).then_some(0),
            };
            let score = self.search_action((action, ply), window, node.depth, probe_reduction)?;
            highest = highest.max(score);
            if score > window.alpha {
                (window.alpha, best) = (score, mv);
                self.extend_line(action, ply);
            }
            if score >= window.beta {
                quiet.into_iter().for_each(|mv| self.record_cutoff(node, mv));
                break;
            }
            self.frames[ply].tried_quiets.extend(quiet);
        }
        self.frames[ply].picker = picker;
        Ok((best, highest))
    }

    fn plan_quiet(
        &self,
        node: &Node,
        window: Window,
        (mv, tried): (Move, usize),
        may_skip: bool,
    ) -> Plan {
        let checks = self.history.position().attacks_king(mv);
        let value = self.move_history.of(self.last_moves(node.ply), self.mover(mv), mv);
        let reduction = late_reduction(node.depth, tried) + i32::from(!node.improving)
            - i32::from(!node.is_non_pv)
            - i32::from(checks)
            - value / HISTORY_PER_PLY;
        if let Some(eval) = node.eval.filter(|_| may_skip) {
            let left = (node.depth - reduction).clamp(1, node.depth);
            let enough = (4 + node.depth * node.depth) * (2 + i32::from(node.improving)) / 2;
            let is_futile =
                left <= MAX_PRUNING_DEPTH && eval + FUTILITY_MARGIN * (left + 1) <= window.alpha;
            if !checks && (tried as i32 >= enough || is_futile) {
                return Plan::SkipAllQuiets;
            }
            if left <= MAX_PRUNING_DEPTH && self.exchange(mv) < -QUIET_SEE_MARGIN * left * left {
                return Plan::Skip;
            }
        }
        Plan::Reduce(reduction)
    }

    fn plan_capture(&self, node: &Node, (mv, tried): (Move, usize), may_skip: bool) -> Plan {
        // In Extinction and Kinglet one capture can end the game, so SEE means nothing.
        match if self.has_mate() { self.exchange(mv) } else { 0 } {
            0.. => Plan::Reduce(0),
            loss if may_skip && loss < -CAPTURE_SEE_MARGIN * node.depth => Plan::Skip,
            _ => Plan::Reduce(late_reduction(node.depth, tried) / 2),
        }
    }

    /// Makes `mv` the killer, raises its history, and lowers that of the quiet moves before it.
    fn record_cutoff(&mut self, node: &Node, mv: Move) {
        let (last_moves, bonus) = (self.last_moves(node.ply), (200 * node.depth).min(1_600));
        self.frames[node.ply].killer = Some(mv);
        self.move_history.update(last_moves, self.mover(mv), mv, bonus);
        for &other in &self.frames[node.ply].tried_quiets {
            self.move_history.update(last_moves, self.mover(other), other, -bonus);
        }
    }
}

/// Returns the late move reduction in plies, which grows as log(depth) × log(move number).
pub fn late_reduction(depth: i32, tried: usize) -> i32 {
    // Four times log₂, in integers so that every machine plays the same moves.
    let log = |number: u64| number.clamp(1, 255).pow(4).ilog2() as i32;
    (48 + log(depth as u64) * log(tried as u64 + 1)) / 72
}
