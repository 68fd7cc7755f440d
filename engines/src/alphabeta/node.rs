//! What every node of the search does: entering, evaluating and stepping on.

use rookery_rules::{Kind, Move, Piece};

use super::merits::{Arrival, Context, Merits};
use super::picker::{Picker, Step};
use super::table::{Bound, Entry};
use super::{FULL_SKILL, MAX_PLY, Relaxed, Search, Shared, Stopped, Technique, Window};
use crate::eval::Evaluator;
use crate::history::History;
use crate::score::{INFINITE, Score};
use crate::stakes::Stakes;

/// Even on the largest board, this many nodes take far less than a millisecond.
const NODES_BETWEEN_CHECKS: u64 = 32;
/// How far each level below full skill may misjudge a position.
const ERROR_PER_LEVEL: Score = 15;
/// Keeps a king from counting on a capture that it could not survive.
const ROYAL_VALUE: Score = 20_000;

/// What the search keeps for one ply.
#[derive(Default)]
pub struct Frame {
    /// The move that led here, or `None` after a pass.
    pub last: Option<Move>,
    arrival: Arrival,
    /// Whether an enemy has used this round's reply.
    pub replied: bool,
    pub in_check: bool,
    /// The evaluation for the side to move, unless it is in check.
    pub standing: Option<Score>,
    /// The last quiet move to cause a cutoff.
    pub killer: Option<Move>,
    /// The best line from here.
    pub line: Vec<Move>,
    pub picker: Picker,
    /// The quiet moves that did not cause one.
    pub failures: Vec<Move>,
}

impl Window {
    pub const FULL: Self = Self { alpha: -INFINITE, beta: INFINITE };

    /// Asks only whether a score is above `alpha`.
    pub fn above(alpha: Score) -> Self {
        Self { alpha, beta: alpha + 1 }
    }

    pub fn is_scout(self) -> bool {
        self.beta - self.alpha == 1
    }

    /// What a score that was found with this window says about the true one.
    pub fn bound(self, score: Score) -> Bound {
        match score {
            _ if score >= self.beta => Bound::AtLeast,
            _ if score <= self.alpha => Bound::AtMost,
            _ => Bound::Exact,
        }
    }

    /// Whether an earlier search makes one to this depth needless.
    pub fn is_settled_by(self, entry: &Entry, depth: i32) -> bool {
        let decides = entry.bound == Bound::Exact || entry.bound == self.bound(entry.score);
        self.is_scout() && entry.depth >= depth && decides
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(
        shared: &'a Shared<'a>,
        history: &History,
        evaluator: &'a Evaluator,
        merits: &'a mut Merits,
        is_helper: bool,
    ) -> Self {
        let (position, mut activity) = (history.position(), Vec::new());
        let seat = position.turn();
        let stakes = Stakes::new(position, seat, &evaluator.strengths(position, &mut activity));
        let has_spare_moves = [false, true].map(|us| {
            let own = || activity.iter().filter(|one| stakes.is_ours(one.piece.seat) == us);
            own().count() > 2 && own().any(|one| !matches!(one.piece.kind, Kind::Pawn | Kind::King))
        });
        let team = position.configuration().team_of(seat) as u64;
        Self {
            shared,
            is_helper,
            history: history.clone(),
            evaluator,
            stakes,
            merits,
            salt: scramble(team),
            has_spare_moves,
            nodes: 0,
            depth: 0,
            frames: std::iter::repeat_with(Frame::default).take(MAX_PLY + 1).collect(),
            moves: Vec::new(),
            activity,
        }
    }

    #[inline]
    pub(super) fn uses(&self, technique: Technique) -> bool {
        self.shared.settings.without.spares(technique)
    }

    pub(super) fn total_nodes(&self) -> u64 {
        self.nodes + self.shared.helpers_nodes.load(Relaxed)
    }

    /// Counts a node, and gives its score if the game or the search can go no further.
    pub(super) fn enter(&mut self, ply: usize) -> Result<Option<Score>, Stopped> {
        if self.nodes >= self.shared.task.nodes
            || self.nodes.is_multiple_of(NODES_BETWEEN_CHECKS) && self.must_stop()
        {
            return Err(Stopped);
        }
        self.nodes += 1;
        self.frames[ply].line.clear();
        if let Some(score) = self.stakes.ending(&self.history, ply) {
            return Ok(Some(self.for_mover(score)));
        }
        self.frames[ply].in_check = self.history.position().in_check();
        Ok((ply >= MAX_PLY).then(|| {
            let evaluation = self.evaluate();
            self.standing(evaluation)
        }))
    }

    fn must_stop(&self) -> bool {
        let Shared { task, stop, done, helpers_nodes, .. } = self.shared;
        if self.is_helper {
            helpers_nodes.fetch_add(NODES_BETWEEN_CHECKS, Relaxed);
            return done.load(Relaxed);
        }
        stop.load(Relaxed)
            || self.total_nodes() >= task.nodes
            || task.started.elapsed() >= task.budget.hard
    }

    /// The position's score for us.
    pub(super) fn evaluate(&mut self) -> Score {
        let strengths = self.evaluator.strengths(self.history.position(), &mut self.activity);
        let score = self.stakes.score(&strengths);
        // Even at full skill there is a trace, so that the seed decides between near equals.
        let error = 1 + ERROR_PER_LEVEL * (FULL_SKILL - self.shared.settings.skill) as Score;
        let chance = scramble(self.history.key() ^ self.shared.task.seed) >> 48;
        score + ((chance as Score * (2 * error + 1)) >> 16) - error
    }

    /// An evaluation as the side to move sees it.
    pub(super) fn standing(&self, evaluation: Score) -> Score {
        self.for_mover(self.stakes.faded(evaluation, self.history.position()))
    }

    fn for_mover(&self, score: Score) -> Score {
        if self.is_our_turn() { score } else { -score }
    }

    #[inline]
    pub(super) fn is_our_turn(&self) -> bool {
        self.stakes.is_ours(self.history.position().turn())
    }

    /// Whether it is an enemy's turn, and another's before ours comes.
    pub(super) fn has_enemy_waiting(&self) -> bool {
        let position = self.history.position();
        let round = position.configuration().turn_order().iter().copied().cycle();
        let mut later = round.skip_while(|&seat| seat != position.turn()).skip(1);
        !self.is_our_turn()
            && later.find(|&seat| position.is_in(seat)).is_some_and(|s| !self.stakes.is_ours(s))
    }

    /// The piece that a legal move moves.
    #[inline]
    pub(super) fn mover(&self, mv: Move) -> Piece {
        let position = self.history.position();
        position.piece_at(mv.from()).unwrap_or(Piece { seat: position.turn(), kind: Kind::Pawn })
    }

    /// Whether the loss of a king, and of nothing else, puts a seat out.
    pub(super) fn has_mate(&self) -> bool {
        self.history.position().configuration().variant().vital_kinds().is_empty()
    }

    /// The material that a move wins once the captures on its square are over.
    pub(super) fn exchange(&self, mv: Move) -> Score {
        let mut values = self.evaluator.values;
        if self.has_mate() {
            values[Kind::King as usize] = ROYAL_VALUE;
        }
        self.history.position().exchange(mv, &values)
    }

    pub(super) fn context(&self, ply: usize) -> Context {
        [ply, ply.saturating_sub(1)].map(|ply| self.frames[ply].arrival)
    }

    fn key(&self, ply: usize) -> u64 {
        let replied = self.frames[ply].replied && !self.is_our_turn();
        self.history.key() ^ self.salt.rotate_left(replied.into())
    }

    pub(super) fn recall(&self, ply: usize) -> Option<Entry> {
        self.shared.table.get(self.key(ply), ply)
    }

    pub(super) fn remember(&self, ply: usize, entry: &Entry) {
        if self.uses(Technique::Table) {
            self.shared.table.put(self.key(ply), ply, entry);
        }
    }

    /// The score that `search` gives the position after a step, for the side that takes it.
    #[inline]
    pub(super) fn after(
        &mut self,
        (step, ply): (Step, usize),
        window: Window,
        search: impl FnOnce(&mut Self, Window) -> Result<Score, Stopped>,
    ) -> Result<Score, Stopped> {
        let was_ours = self.is_our_turn();
        let Frame { replied, in_check, .. } = self.frames[ply];
        let (last, arrival, undo) = match step {
            Step::Move(mv) => {
                (Some(mv), Arrival::new(self.mover(mv), mv.to()), self.history.make(mv))
            }
            Step::Pass => (None, self.frames[ply].arrival, self.history.pass()),
        };
        let next = &mut self.frames[ply + 1];
        (next.last, next.arrival) = (last, arrival);
        next.replied = !was_ours && (replied || last.is_some() && !in_check);
        let score = if self.is_our_turn() == was_ours {
            search(self, window)
        } else {
            search(self, Window { alpha: -window.beta, beta: -window.alpha }).map(|score| -score)
        };
        self.history.unmake(undo);
        score
    }

    /// Makes a step and the line after it the best. A line ends at a pass, which is no move.
    pub(super) fn extend_line(&mut self, step: Step, ply: usize) {
        let (here, later) = self.frames.split_at_mut(ply + 1);
        let line = &mut here[ply].line;
        line.clear();
        if let Step::Move(mv) = step {
            line.push(mv);
            line.extend(&later[0].line);
        }
    }
}

fn scramble(number: u64) -> u64 {
    let number = (number ^ number >> 32).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (number ^ number >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
