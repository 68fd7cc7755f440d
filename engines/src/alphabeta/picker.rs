//! Handing out a position's moves, the most promising first and none generated before its time.

use rookery_rules::Move;

use super::Search;
use super::techniques::Technique;

const KILLER_BONUS: i32 = 40_000;
const CHECK_BONUS: i32 = 6_000;
/// What a hundredth of a pawn gained by a new square adds to a move's merit.
const STEP_MERIT: i32 = 40;
/// Most cutoffs come so early that sorting does not pay until this many moves have been tried.
const PICKS_BEFORE_SORTING: usize = 4;

/// What a seat does with its turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Move(Move),
    /// Leaves the reply to a later enemy.
    Pass,
}

/// Moves with priorities. No two compare equal, so play does not depend on how they are sorted.
#[derive(Default)]
pub struct Queue {
    moves: Vec<(i32, Move)>,
    picks: usize,
}

impl Queue {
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
    Hint,
    ListCaptures,
    Captures,
    ListQuiets,
    Quiets,
    LosingCaptures,
}

#[derive(Default)]
pub struct Picker {
    stage: Stage,
    hint: Option<Move>,
    may_pass: bool,
    pub queue: Queue,
    /// The worst first.
    losing: Vec<Move>,
}

impl Picker {
    /// `hint` must be legal.
    pub fn restart(&mut self, hint: Option<Move>, may_pass: bool) {
        (self.stage, self.hint, self.may_pass) = (Stage::Hint, hint, may_pass);
        self.losing.clear();
    }

    pub fn skip_quiets(&mut self) {
        if self.stage == Stage::Quiets {
            self.stage = Stage::LosingCaptures;
        }
    }

    pub fn next(&mut self, search: &mut Search<'_>, ply: usize) -> Option<Step> {
        loop {
            let mv = match self.stage {
                Stage::Hint => {
                    self.stage = Stage::ListCaptures;
                    match self.hint {
                        Some(hint) => return Some(Step::Move(hint)),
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
                            return Some(Step::Pass);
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
            if Some(mv) != self.hint {
                return Some(Step::Move(mv));
            }
        }
    }
}

impl Search<'_> {
    /// The greatest gain first, and for that the least piece.
    pub(super) fn list_captures(&mut self, queue: &mut Queue) {
        let position = self.history.position();
        position.captures_into(&mut self.moves);
        queue.refill(
            self.moves.iter().map(|&mv| {
                (8 * self.evaluator.gain(position, mv) - self.mover(mv).kind as i32, mv)
            }),
        );
    }

    fn list_quiets(&mut self, queue: &mut Queue, ply: usize) {
        let position = self.history.position();
        position.legal_moves_into(&mut self.moves);
        let (context, killer) = (self.context(ply), self.frames[ply].killer);
        let ordered = self.uses(Technique::Ordering);
        let priority = |mv| {
            let piece = self.mover(mv);
            self.merits.of(context, piece, mv)
                + STEP_MERIT * self.evaluator.step_gain(piece, mv)
                + CHECK_BONUS * i32::from(position.attacks_king(mv))
                + KILLER_BONUS * i32::from(Some(mv) == killer)
        };
        let quiets = self.moves.iter().filter(|&&mv| self.evaluator.gain(position, mv) == 0);
        queue.refill(quiets.map(|&mv| (if ordered { priority(mv) } else { 0 }, mv)));
    }
}
