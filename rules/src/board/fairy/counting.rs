//! The counting rules of makruk and ASEAN chess, which limit the moves of an ending without pawns.

use super::FairyBoard;
use crate::ruleset::Counting;
use crate::{Kind, Piece, Seat};

/// A count, in plies, as Fairy-Stockfish keeps it and writes it in a FEN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// The game is drawn when `plies` passes this. 0 if no count has begun.
    pub limit: u16,
    pub plies: u16,
}

impl<const N: usize> FairyBoard<N> {
    pub fn count_has_run_out(&self) -> bool {
        let Count { limit, plies } = self.counters.count;
        limit > 0 && plies > limit
    }

    /// Advances or begins the count after a move.
    pub(super) fn update_count(&mut self, captured: Option<Piece>, promoted: bool) {
        let (next, mover) = (self.state.turn, self.opponent(self.state.turn));
        let is_makruk = self.rules().counting == Counting::Makruk;
        let is_alone = |seat| self.seat(seat).len() == 1;
        let pieces = self.occupied.len() as u16;
        let mut count = self.counters.count;
        count.plies = count.plies.saturating_add((count.limit > 0).into());

        let took_pawn = captured.is_some_and(|piece| self.rules().pawns.contains(piece.kind));
        if is_makruk
            && took_pawn
            && is_alone(mover)
            && let Some(moves) = self.move_limit(mover)
        {
            count = Count { limit: 2 * moves, plies: 2 * pieces - 1 };
        }
        let begins = count.limit == 0 || (captured.is_some() || promoted) && is_alone(next);
        if begins && let Some(moves) = self.move_limit(next) {
            // A lone king's count starts from the number of pieces on the board.
            count = Count {
                limit: 2 * moves,
                plies: if is_makruk && is_alone(next) { 2 * pieces } else { 0 },
            };
        }
        self.counters.count = count;
    }

    /// Returns the moves within which `defender` must be mated, if it may count.
    fn move_limit(&self, defender: Seat) -> Option<u16> {
        let attacker = self.seat(self.opponent(defender));
        let orthodox = |kind| {
            if self.tables.orthodox.contains(kind) { (attacker & self.kind(kind)).len() } else { 0 }
        };
        let (rooks, knights) = (orthodox(Kind::Rook), orthodox(Kind::Knight));
        let khons = (attacker & self.kinds(self.tables.khons)).len();
        let is_alone = self.seat(defender).len() == 1;
        if self.kinds(self.rules().pawns).any() {
            return None;
        }
        let limits: &[(bool, u16)] = match self.rules().counting {
            Counting::Makruk if attacker.len() > 1 => &[
                (!is_alone, 64),
                (rooks > 1, 8),
                (rooks > 0, 16),
                (khons > 1, 22),
                (knights > 1, 32),
                (khons > 0, 44),
                (true, 64),
            ],
            Counting::Asean if is_alone => &[(rooks > 0, 16), (khons > 0, 44), (knights > 0, 64)],
            _ => &[],
        };
        limits.iter().find(|(applies, _)| *applies).map(|&(_, moves)| moves)
    }
}
