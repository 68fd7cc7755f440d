//! Staged move ordering: the table's move, good captures, quiet moves, then losing captures.

use rookery_rules::Move;

use super::{Search, techniques::Technique};

const KILLER_BONUS: i32 = 40_000;
const CHECK_BONUS: i32 = 6_000;
/// The ordering bonus for each centipawn that a piece gains by its new square.
const SQUARE_GAIN_WEIGHT: i32 = 40;
/// Most cutoffs come so early that sorting does not pay until this many moves have been tried.
const PICKS_BEFORE_SORTING: usize = 4;

/// What a seat does with its turn in the search.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Move(Move),
    /// A null move or, in Best-Reply Search, leaving the move to a later enemy.
    Pass,
}

/// Moves with priorities. No two compare equal, so play does not depend on how they are sorted.
#[derive(Default)]
pub struct MoveQueue {
    moves: Vec<(i32, Move)>,
    picks: usize,
}

impl MoveQueue {
    fn refill(&mut self, moves: impl Iterator<Item = (i32, Move)>) {
        self.moves.clear();
        self.moves.extend(moves);
        self.picks = 0;
    }

    pub fn pop(&mut self) -> Option<Move> {
        if self.picks < PICKS_BEFORE_SORTING {
            let (best, _) = self.moves.iter().enumerate().max_by_key(|&(_, entry)| entry)?;
            let last = self.moves.len() - 1;
            self.moves.swap(best, last);
        } else if self.picks == PICKS_BEFORE_SORTING {
            self.moves.sort_unstable();
        }
        self.picks += 1;
        self.moves.pop().map(|(_, mv)| mv)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    TtMove,
    ListCaptures,
    Captures,
    ListQuiets,
    Quiets,
    LosingCaptures,
}

#[derive(Default)]
pub struct MovePicker {
    stage: Stage,
    tt_move: Option<Move>,
    may_pass: bool,
    pub queue: MoveQueue,
    /// The captures that lose material, with the next to try last.
    losing: Vec<Move>,
}

impl MovePicker {
    /// Prepares for a new node. `tt_move` must be legal.
    pub fn restart(&mut self, tt_move: Option<Move>, may_pass: bool) {
        (self.stage, self.tt_move, self.may_pass) = (Stage::TtMove, tt_move, may_pass);
        self.losing.clear();
    }

    pub fn skip_quiets(&mut self) {
        if self.stage == Stage::Quiets {
            self.stage = Stage::LosingCaptures;
        }
    }

    pub fn next(&mut self, search: &mut Search<'_>, ply: usize) -> Option<Action> {
        loop {
            let mv = match self.stage {
                Stage::TtMove => {
                    self.stage = Stage::ListCaptures;
                    match self.tt_move {
                        Some(tt_move) => return Some(Action::Move(tt_move)),
                        None => continue,
                    }
                }
                Stage::ListCaptures => {
                    search.list_captures(&mut self.queue);
                    self.stage = Stage::Captures;
                    continue;
                }
                Stage::Captures => match self.queue.pop() {
                    Some(mv) if search.uses(Technique::Ordering) && search.exchange(mv) < 0 => {
                        self.losing.insert(0, mv);
                        continue;
                    }
                    Some(mv) => mv,
                    None => {
                        self.stage = Stage::ListQuiets;
                        if self.may_pass {
                            return Some(Action::Pass);
                        }
                        continue;
                    }
                },
                Stage::ListQuiets => {
                    search.list_quiets(&mut self.queue, ply);
                    self.stage = Stage::Quiets;
                    continue;
                }
                Stage::Quiets => match self.queue.pop() {
                    Some(mv) => mv,
                    None => {
                        self.stage = Stage::LosingCaptures;
                        continue;
                    }
                },
                Stage::LosingCaptures => self.losing.pop()?,
            };
            if Some(mv) != self.tt_move {
                return Some(Action::Move(mv));
            }
        }
    }
}

impl Search<'_> {
    /// Fills `queue` with captures and promotions, ordered by MVV-LVA.
    pub(super) fn list_captures(&mut self, queue: &mut MoveQueue) {
        let position = self.history.position();
        position.captures_into(&mut self.moves);
        queue.refill(self.moves.iter().map(|&mv| {
            (
                8 * self.evaluator.gain(position, mv)
                    - self.evaluator.geometry().like(self.mover(mv).kind) as i32,
                mv,
            )
        }));
    }

    fn list_quiets(&mut self, queue: &mut MoveQueue, ply: usize) {
        let position = self.history.position();
        position.legal_moves_into(&mut self.moves);
        let (last_moves, killer) = (self.last_moves(ply), self.frames[ply].killer);
        let ordered = self.uses(Technique::Ordering);
        let priority = |mv| {
            let piece = self.mover(mv);
            self.move_history.of(last_moves, piece, mv)
                + SQUARE_GAIN_WEIGHT * self.evaluator.square_gain(piece, mv)
                + CHECK_BONUS * i32::from(position.attacks_king(mv))
                + KILLER_BONUS * i32::from(Some(mv) == killer)
        };
        let quiets = self.moves.iter().filter(|&&mv| self.evaluator.gain(position, mv) == 0);
        queue.refill(quiets.map(|&mv| (if ordered { priority(mv) } else { 0 }, mv)));
    }
}
