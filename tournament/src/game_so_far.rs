//! A game in progress, and whether one record of it continues another.

use crate::{Fault, MoveInfo, Transcript};
use rookery_rules::Move;

/// What has happened so far in a game that need not be over.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GameSoFar {
    /// Every move from the start position, including the opening.
    pub moves: Vec<Move>,
    /// The search behind each move after the opening.
    pub thoughts: Vec<MoveInfo>,
    /// The forfeits, in order.
    pub faults: Vec<Fault>,
}

impl GameSoFar {
    pub fn steps(&self) -> usize {
        self.moves.len() + self.faults.len()
    }

    /// Returns whether this game begins with all the moves and forfeits of `earlier`, in their order.
    pub fn continues(&self, earlier: &Self) -> bool {
        let Some((shared, later)) = self.faults.split_at_checked(earlier.faults.len()) else {
            return false;
        };
        self.moves.starts_with(&earlier.moves)
            && same_forfeits(shared, &earlier.faults)
            && later.iter().all(|fault| fault.forfeit.ply >= earlier.moves.len())
    }

    /// Returns whether a finished game has exactly these moves and forfeits.
    pub fn is_all_of(&self, transcript: &Transcript) -> bool {
        self.moves == transcript.moves && same_forfeits(&self.faults, &transcript.faults)
    }
}

fn same_forfeits(a: &[Fault], b: &[Fault]) -> bool {
    a.iter().map(|fault| fault.forfeit).eq(b.iter().map(|fault| fault.forfeit))
}

#[cfg(test)]
mod tests {
    use rookery_rules::{Forfeit, Seat, Termination};

    use super::*;

    fn so_far(moves: &str, resignations_at: &[usize]) -> GameSoFar {
        let (seat, reason) = (Seat::new(1).unwrap(), Termination::Resignation);
        let fault = |&ply: &usize| Fault::new(Forfeit { seat, ply, reason }, 0, String::new());
        GameSoFar {
            moves: moves.split_whitespace().map(|text| text.parse().unwrap()).collect(),
            thoughts: Vec::new(),
            faults: resignations_at.iter().map(fault).collect(),
        }
    }

    #[test]
    fn a_move_that_crosses_a_resignation_does_not_continue_it() {
        let (before, moved) = (so_far("e2e4", &[]), so_far("e2e4 e7e5", &[]));
        let resigned = so_far("e2e4", &[1]);
        assert!(moved.continues(&before) && resigned.continues(&before));
        assert!(!moved.continues(&resigned) && !resigned.continues(&moved));
        assert!(!so_far("e2e4 e7e5", &[1]).continues(&moved));
        assert!(so_far("e2e4 e7e5", &[2]).continues(&moved));
        assert!(!so_far("d2d4 e7e5", &[]).continues(&before));
    }
}
