//! The search above the leaves, with its pruning and reductions.

use std::mem;

use rookery_rules::Move;

use super::picker::Step;
use super::table::{Bound, Entry};
use super::{Search, Stopped, Technique, Window};
use crate::score::{INFINITE, Score, WIN, is_decisive};
use crate::stakes::teams_in;

/// Pruning by margins stops above this depth.
const SHALLOW: i32 = 7;
/// For each ply left: the lead that is safe, the deficit that no quiet move makes up, and the
/// material that a quiet move and a capture may give away.
const SAFE_LEAD: Score = 80;
const HOPELESS_DEFICIT: Score = 90;
const QUIET_SACRIFICE: Score = 50;
const CAPTURE_SACRIFICE: Score = 100;
/// The merit that spares a move one ply of reduction.
const MERIT_PER_PLY: i32 = 10_000;

/// What is known of a node while its moves are tried.
struct Node {
    ply: usize,
    depth: i32,
    is_scout: bool,
    /// The evaluation for the side to move, unless it is in check.
    standing: Option<Score>,
    /// Whether that is better than two plies ago.
    improving: bool,
}

/// What to do with a move that is not the first.
enum Plan {
    Skip,
    SkipAllQuiets,
    Reduce(i32),
}

impl Search<'_> {
    /// Scores a step. With `scouting` it is expected to be no better than `alpha`, and gets a full
    /// search only if one that is narrower, and reduced by that many plies, says otherwise.
    pub(super) fn try_step(
        &mut self,
        (step, ply): (Step, usize),
        window: Window,
        depth: i32,
        scouting: Option<i32>,
    ) -> Result<Score, Stopped> {
        let depth = depth - i32::from(step != Step::Pass);
        let mut search = |window, depth| {
            self.after((step, ply), window, |next, window| next.search(window, depth, ply + 1))
        };
        if let Some(reduction) = scouting {
            let (scout, reduction) = (Window::above(window.alpha), reduction.min(depth - 1).max(0));
            let mut score = search(scout, depth - reduction)?;
            if score > window.alpha && reduction > 0 {
                score = search(scout, depth)?;
            }
            if score <= window.alpha || window.is_scout() {
                return Ok(score);
            }
        }
        search(window, depth)
    }

    fn search(&mut self, window: Window, mut depth: i32, ply: usize) -> Result<Score, Stopped> {
        let may_extend = ply < 2 * self.depth as usize;
        depth = depth.max(0) + i32::from(may_extend && self.history.position().in_check());
        if depth == 0 {
            return self.quiesce(window, ply, 0);
        }
        if let Some(score) = self.enter(ply)? {
            return Ok(score);
        }
        // No win from here is as quick as one that is already known.
        let soonest = WIN - ply as Score;
        if window.alpha >= soonest || window.beta <= -soonest {
            return Ok(if window.alpha >= soonest { soonest } else { -soonest });
        }
        let in_check = self.frames[ply].in_check;
        let may_reply = !in_check && !self.is_our_turn() && self.seeks_best_reply();
        if may_reply && self.frames[ply].replied {
            self.frames[ply].standing = None;
            return self.try_step((Step::Pass, ply), window, depth, None);
        }
        let known = self.recall(ply);
        if let Some(entry) = known.filter(|entry| window.is_settled_by(entry, depth)) {
            return Ok(entry.score);
        }

        let evaluation = (!in_check)
            .then(|| known.and_then(|entry| entry.evaluation).unwrap_or_else(|| self.evaluate()));
        let standing = evaluation.map(|evaluation| self.standing(evaluation));
        self.frames[ply].standing = standing;
        self.frames[ply + 1].killer = None;
        let earlier = ply.checked_sub(2).and_then(|ply| self.frames[ply].standing);
        let improving = standing.is_some() && standing > earlier;
        let mut node = Node { ply, depth, is_scout: window.is_scout(), standing, improving };
        if let Some(score) = self.prune_node(&node, window, known)? {
            return Ok(score);
        }

        let position = self.history.position();
        let hint = known.and_then(|entry| entry.best).filter(|&mv| position.check(mv) == Ok(mv));
        // A node that no earlier search found a move for is seldom important.
        node.depth -= i32::from(hint.is_none() && depth >= 4 && self.uses(Technique::Reductions));
        let (best, score) =
            self.try_all(&node, window, hint, may_reply && self.has_enemy_waiting())?;
        let bound = window.bound(score);
        self.remember(ply, &Entry { best, score, evaluation, depth: node.depth, bound });
        Ok(score)
    }

    fn seeks_best_reply(&self) -> bool {
        let position = self.history.position();
        position.configuration().seats() > 2
            && self.uses(Technique::BestReply)
            && teams_in(position) > 2
    }

    /// A score that is above the window by so much, or even after a pass, that no move need be tried.
    fn prune_node(
        &mut self,
        node: &Node,
        window: Window,
        known: Option<Entry>,
    ) -> Result<Option<Score>, Stopped> {
        let may_prune = node.is_scout && !is_decisive(window.beta) && self.uses(Technique::Pruning);
        let Some(standing) = node.standing.filter(|_| may_prune) else { return Ok(None) };
        let guess = match known.filter(|entry| !is_decisive(entry.score)) {
            Some(Entry { score, bound: Bound::AtLeast, .. }) => standing.max(score),
            Some(Entry { score, bound: Bound::AtMost, .. }) => standing.min(score),
            Some(Entry { score, bound: Bound::Exact, .. }) => score,
            None => standing,
        };
        let (lead, ply) = (guess - window.beta, node.ply);
        let has_spare_moves = self.has_spare_moves[usize::from(self.is_our_turn())];
        if node.depth <= SHALLOW && lead >= SAFE_LEAD * (node.depth - i32::from(node.improving)) {
            return Ok(Some(guess - lead / 2));
        }
        let after_move = self.frames[ply].last.is_some();
        if lead < 0 || node.depth < 3 || !after_move || !has_spare_moves {
            return Ok(None);
        }
        if self.history.seats_in() > 2 {
            return Ok(None);
        }
        let depth = node.depth - 4 - node.depth / 4 - (lead / 200).min(3);
        let score = self
            .after((Step::Pass, ply), window, |next, window| next.search(window, depth, ply + 1))?;
        Ok((score >= window.beta).then_some(if is_decisive(score) { window.beta } else { score }))
    }

    /// The best move, if one is above `alpha`, and the best score.
    fn try_all(
        &mut self,
        node: &Node,
        mut window: Window,
        hint: Option<Move>,
        may_pass: bool,
    ) -> Result<(Option<Move>, Score), Stopped> {
        let ply = node.ply;
        let mut picker = mem::take(&mut self.frames[ply].picker);
        picker.restart(hint, may_pass);
        self.frames[ply].failures.clear();
        let (mut best, mut highest, mut tried) = (None, -INFINITE, 0);
        while let Some(step) = picker.next(self, ply) {
            let mv = if let Step::Move(mv) = step { Some(mv) } else { None };
            let quiet = mv.filter(|&mv| self.evaluator.gain(self.history.position(), mv) == 0);
            // While every move loses, one that does not must not be missed.
            let may_skip = !is_decisive(highest) && self.uses(Technique::Pruning);
            let plan = mv.filter(|_| tried > 0).map(|mv| match quiet {
                Some(mv) => self.plan_quiet(node, window, (mv, tried), may_skip),
                None => self.plan_capture(node, (mv, tried), may_skip),
            });
            tried += 1;
            let scouting = match plan {
                Some(Plan::Skip) => continue,
                Some(Plan::SkipAllQuiets) => {
                    picker.skip_quiets();
                    continue;
                }
                Some(Plan::Reduce(plies)) if self.uses(Technique::Reductions) => Some(plies),
                _ => (tried > 1).then_some(0),
            };
            let score = self.try_step((step, ply), window, node.depth, scouting)?;
            highest = highest.max(score);
            if score > window.alpha {
                (window.alpha, best) = (score, mv);
                self.extend_line(step, ply);
            }
            if score >= window.beta {
                quiet.into_iter().for_each(|mv| self.credit_cutoff(node, mv));
                break;
            }
            self.frames[ply].failures.extend(quiet);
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
        let merit = self.merits.of(self.context(node.ply), self.mover(mv), mv);
        let reduction = late_reduction(node.depth, tried) + i32::from(!node.improving)
            - i32::from(!node.is_scout)
            - i32::from(checks)
            - merit / MERIT_PER_PLY;
        if let Some(standing) = node.standing.filter(|_| may_skip) {
            let left = (node.depth - reduction).clamp(1, node.depth);
            let enough = (4 + node.depth * node.depth) * (2 + i32::from(node.improving)) / 2;
            let is_futile =
                left <= SHALLOW && standing + HOPELESS_DEFICIT * (left + 1) <= window.alpha;
            if !checks && (tried as i32 >= enough || is_futile) {
                return Plan::SkipAllQuiets;
            }
            if left <= SHALLOW && self.exchange(mv) < -QUIET_SACRIFICE * left * left {
                return Plan::Skip;
            }
        }
        Plan::Reduce(reduction)
    }

    fn plan_capture(&self, node: &Node, (mv, tried): (Move, usize), may_skip: bool) -> Plan {
        // Where one capture can end the game, material proves nothing.
        match if self.has_mate() { self.exchange(mv) } else { 0 } {
            0.. => Plan::Reduce(0),
            loss if may_skip && loss < -CAPTURE_SACRIFICE * node.depth => Plan::Skip,
            _ => Plan::Reduce(late_reduction(node.depth, tried) / 2),
        }
    }

    /// Favours a quiet move that caused a cutoff over those that were tried before it.
    fn credit_cutoff(&mut self, node: &Node, mv: Move) {
        let (context, bonus) = (self.context(node.ply), (200 * node.depth).min(1_600));
        self.frames[node.ply].killer = Some(mv);
        self.merits.reward(context, self.mover(mv), mv, bonus);
        for &failure in &self.frames[node.ply].failures {
            self.merits.reward(context, self.mover(failure), failure, -bonus);
        }
    }
}

/// The plies taken from a move, by the product of the logarithms of its depth and its place.
pub fn late_reduction(depth: i32, tried: usize) -> i32 {
    // In quarters, and in integers so that every machine plays alike.
    let log = |number: u64| number.clamp(1, 255).pow(4).ilog2() as i32;
    (48 + log(depth as u64) * log(tried as u64 + 1)) / 72
}
