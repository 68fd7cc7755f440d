//! Promotion: a pawn's to a piece of its choice, and a shogi piece's to its own promoted kind.

use super::{FairyBoard, generate::KingSafety, sink::Sink};
use crate::board::bitboard::Bitboard;
use crate::{Kind, Move, Piece};

impl<const N: usize> FairyBoard<N> {
    /// Generates the promotions among a piece's moves to `targets`. Returns the squares to which it
    /// may go without promoting.
    #[inline(always)]
    pub(super) fn add_promotions(
        &self,
        piece: Piece,
        from: usize,
        targets: Bitboard<N>,
        safety: &KingSafety<N>,
        sink: &mut impl Sink<N>,
    ) -> Bitboard<N> {
        let (rules, square) = (self.rules(), self.tables().squares[from]);
        let zone = self.tables.zones[piece.seat.index()].promotion;
        let mut promoting = Bitboard::EMPTY;
        if rules.pawns.contains(piece.kind) && (targets & zone).any() {
            for kind in *rules.promotions.of(piece.seat) {
                promoting = zone;
                if self.is_below_limit(Piece { kind, ..piece }) {
                    self.add_if_safe(
                        Move::new(square, square, Some(kind)),
                        targets & zone,
                        safety,
                        sink,
                    );
                }
            }
        }
        let kind = piece.kind.promoted();
        if !piece.kind.is_promoted()
            && self.tables.kinds.contains(kind)
            && self.is_below_limit(Piece { kind, ..piece })
        {
            // Leaving the zone promotes too.
            promoting = if zone.contains(from) { Bitboard::FULL } else { zone };
            self.add_if_safe(
                Move::new(square, square, Some(Kind::PromotedPawn)),
                targets & promoting,
                safety,
                sink,
            );
        }
        if rules.optional_promotion { Bitboard::FULL } else { !promoting }
    }

    #[inline(always)]
    fn is_below_limit(&self, piece: Piece) -> bool {
        let limit = self.rules().promotion_limits.0.get(&piece.kind);
        limit.is_none_or(|&limit| {
            (self.kind(piece.kind) & self.seat(piece.seat)).len() < limit.into()
        })
    }
}
