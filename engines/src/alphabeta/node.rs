//! What the main search and quiescence share: entering a node, evaluating, and making moves.

use super::Searched;
use rookery_rules::{Kind, Move, Piece, PieceActivity};

use super::move_history::{LastMoves, MoveHistory, PieceTo};
use super::picker::{Action, MovePicker};
use super::table::{Bound, Entry};
use super::{FULL_SKILL, MAX_PLY, Relaxed, Search, Shared, Stopped, Technique, Window};
use crate::eval::{Evaluator, is_won_by_mate};
use crate::history::History;
use crate::perspective::Perspective;
use crate::score::{INFINITE, Score};

/// Even on the largest board, this many nodes take far less than a millisecond.
const NODES_BETWEEN_CHECKS: u64 = 32;
/// The evaluation noise, in centipawns, that each level below full skill adds.
const ERROR_PER_LEVEL: Score = 15;
/// The king's value in static exchanges, so that it never captures onto a defended square.
const KING_SEE_VALUE: Score = 20_000;

/// The search stack's entry for one ply.
#[derive(Default)]
pub struct Frame {
    /// The move that led here, or `None` after a pass.
    pub last: Option<Move>,
    piece_to: PieceTo,
    /// In Best-Reply Search, whether an enemy has already moved in this round.
    pub replied: bool,
    /// A capture that the rules force is searched as an evasion is, so it counts too.
    pub in_check: bool,
    /// The static evaluation for the side to move, or `None` in check.
    pub eval: Option<Score>,
    /// The last quiet move to cause a cutoff.
    pub killer: Option<Move>,
    /// The principal variation from this ply.
    pub line: Vec<Move>,
    pub picker: MovePicker,
    /// The quiet moves that were searched here without causing a cutoff.
    pub tried_quiets: Vec<Move>,
}

impl Window {
    pub const FULL: Self = Self { alpha: -INFINITE, beta: INFINITE };

    /// Returns the null window that tests whether a score is above `alpha`.
    pub fn above(alpha: Score) -> Self {
        Self { alpha, beta: alpha + 1 }
    }

    pub fn is_null(self) -> bool {
        self.beta - self.alpha == 1
    }

    /// Returns which kind of bound a score is, if a search with this window returned it.
    pub fn bound(self, score: Score) -> Bound {
        match score {
            _ if score >= self.beta => Bound::Lower,
            _ if score <= self.alpha => Bound::Upper,
            _ => Bound::Exact,
        }
    }

    /// Returns whether a table entry makes a search to `depth` with this window unnecessary.
    pub fn is_cut_off_by(self, entry: &Entry, depth: i32) -> bool {
        let decides = entry.bound == Bound::Exact || entry.bound == self.bound(entry.score);
        self.is_null() && entry.depth >= depth && decides
    }
}

impl<'a> Search<'a> {
    pub(super) fn new(
        shared: &'a Shared<'a>,
        history: &History,
        evaluator: &'a Evaluator,
        move_history: &'a mut MoveHistory,
        is_helper: bool,
    ) -> Self {
        let (position, mut activity) = (history.position(), Vec::new());
        let seat = position.turn();
        let pov = Perspective::new(position, seat, &evaluator.strengths(position, &mut activity));
        let is_zugzwang_safe = [false, true].map(|us| {
            let own = || activity.iter().filter(|one| pov.is_ours(one.piece.seat) == us);
            let like = |one: &PieceActivity| evaluator.geometry().like(one.piece.kind);
            own().count() > 2
                && own().any(|one| !matches!(like(one), Kind::Pawn | Kind::King))
                && !position.configuration().must_capture()
        });
        let mut exchange_values = evaluator.values;
        if let Some(royal) = position.configuration().royal_kind() {
            exchange_values[royal as usize] = KING_SEE_VALUE;
        }
        let team = position.configuration().team_of(seat) as u64;
        Self {
            shared,
            is_helper,
            history: history.clone(),
            evaluator,
            pov,
            move_history,
            team_key: hash(team),
            is_zugzwang_safe,
            exchange_values,
            nodes: 0,
            depth: 0,
            frames: std::iter::repeat_with(Frame::default).take(MAX_PLY + 1).collect(),
            moves: Vec::new(),
            activity,
        }
    }

    #[inline]
    pub(super) fn uses(&self, technique: Technique) -> bool {
        self.shared.settings.without.allows(technique)
    }

    pub(super) fn total_nodes(&self) -> u64 {
        self.nodes + self.shared.helpers_nodes.load(Relaxed)
    }

    /// Counts a node. Returns its score if the game is over or the ply limit is reached.
    pub(super) fn enter(&mut self, ply: usize) -> Searched<Option<Score>> {
        if self.nodes >= self.shared.task.nodes
            || self.nodes.is_multiple_of(NODES_BETWEEN_CHECKS) && self.must_stop()
        {
            return Err(Stopped);
        }
        self.nodes += 1;
        self.frames[ply].line.clear();
        if let Some(score) = self.pov.ending(&self.history, ply) {
            return Ok(Some(self.for_mover(score)));
        }
        self.frames[ply].in_check = self.history.position().in_check() || self.is_capture_forced();
        Ok((ply >= MAX_PLY).then(|| {
            let evaluation = self.evaluate();
            self.relative_eval(evaluation)
        }))
    }

    fn is_capture_forced(&mut self) -> bool {
        let position = self.history.position();
        position.configuration().must_capture() && {
            position.captures_into(&mut self.moves);
            self.moves.iter().any(|&mv| position.captured(mv).is_some())
        }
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

    /// Returns the static evaluation for our team, with the noise that the skill level adds.
    pub(super) fn evaluate(&mut self) -> Score {
        let strengths = self.evaluator.strengths(self.history.position(), &mut self.activity);
        let score = self.pov.score(&strengths);
        // Even full skill has ±1 centipawn of noise, so that the seed decides between near equals.
        let error = 1 + ERROR_PER_LEVEL * (FULL_SKILL - self.shared.settings.skill) as Score;
        let chance = hash(self.history.key() ^ self.shared.task.seed) >> 48;
        score + ((chance as Score * (2 * error + 1)) >> 16) - error
    }

    /// Converts our team's evaluation to the side to move's, damped by the halfmove clock.
    pub(super) fn relative_eval(&self, evaluation: Score) -> Score {
        self.for_mover(self.pov.damped(evaluation, self.history.position()))
    }

    fn for_mover(&self, score: Score) -> Score {
        if self.is_our_turn() { score } else { -score }
    }

    #[inline]
    pub(super) fn is_our_turn(&self) -> bool {
        self.pov.is_ours(self.history.position().turn())
    }

    /// Returns whether an enemy is to move, and the seat after it is an enemy too.
    pub(super) fn has_enemy_waiting(&self) -> bool {
        let position = self.history.position();
        let round = position.configuration().turn_order().iter().copied().cycle();
        let mut later = round.skip_while(|&seat| seat != position.turn()).skip(1);
        !self.is_our_turn()
            && later.find(|&seat| position.is_in(seat)).is_some_and(|s| !self.pov.is_ours(s))
    }

    /// Returns the piece that makes a legal move.
    #[inline]
    pub(super) fn mover(&self, mv: Move) -> Piece {
        self.history.position().mover(mv)
    }

    /// Returns whether the variant is won by checkmate, unlike Extinction and Kinglet.
    pub(super) fn has_mate(&self) -> bool {
        is_won_by_mate(self.history.position().configuration())
    }

    /// Returns a move's static exchange evaluation (SEE).
    pub(super) fn exchange(&self, mv: Move) -> Score {
        self.history.position().exchange(mv, &self.exchange_values)
    }

    pub(super) fn last_moves(&self, ply: usize) -> LastMoves {
        [ply, ply.saturating_sub(1)].map(|ply| self.frames[ply].piece_to)
    }

    fn key(&self, ply: usize) -> u64 {
        let replied = self.frames[ply].replied && !self.is_our_turn();
        self.history.key() ^ self.team_key.rotate_left(replied.into())
    }

    pub(super) fn probe(&self, ply: usize) -> Option<Entry> {
        self.shared.table.get(self.key(ply), ply)
    }

    pub(super) fn store(&self, ply: usize, entry: &Entry) {
        if self.uses(Technique::Table) {
            self.shared.table.put(self.key(ply), ply, entry);
        }
    }

    /// Makes `action`, runs `search`, and unmakes it. Returns the score for the side that acted.
    #[inline]
    pub(super) fn search_child(
        &mut self,
        (action, ply): (Action, usize),
        window: Window,
        search: impl FnOnce(&mut Self, Window) -> Searched,
    ) -> Searched {
        let was_ours = self.is_our_turn();
        let Frame { replied, in_check, .. } = self.frames[ply];
        let (last, piece_to, undo) = match action {
            Action::Move(mv) => {
                (Some(mv), PieceTo::new(self.mover(mv), mv.to()), self.history.make(mv))
            }
            Action::Pass => (None, self.frames[ply].piece_to, self.history.pass()),
        };
        let next = &mut self.frames[ply + 1];
        (next.last, next.piece_to) = (last, piece_to);
        next.replied = !was_ours && (replied || last.is_some() && !in_check);
        let score = if self.is_our_turn() == was_ours {
            search(self, window)
        } else {
            search(self, Window { alpha: -window.beta, beta: -window.alpha }).map(|score| -score)
        };
        self.history.unmake(undo);
        score
    }

    /// Sets this ply's principal variation to `action` and the child's. A pass ends the line.
    pub(super) fn extend_line(&mut self, action: Action, ply: usize) {
        let (here, later) = self.frames.split_at_mut(ply + 1);
        let line = &mut here[ply].line;
        line.clear();
        if let Action::Move(mv) = action {
            line.push(mv);
            line.extend(&later[0].line);
        }
    }
}

fn hash(number: u64) -> u64 {
    let number = (number ^ number >> 32).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (number ^ number >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
}
