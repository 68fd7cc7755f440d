//! What engines and pages need to know of a configuration's pieces and goals.

use super::Configuration;
use crate::ruleset::{Captured, Consequence, Repetition, Stalemate, setting::Kinds};
use crate::{Kind, Seat, Square, Variant, piece::KindSet};

impl Configuration {
    /// Returns the kinds that can occur in a game, in order.
    pub fn kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        self.0.kinds
    }

    pub(crate) fn kind_set(&self) -> KindSet {
        self.0.kinds
    }

    /// Returns a kind's name in this game, such as `archbishop`.
    pub fn piece_name(&self, kind: Kind) -> String {
        let pieces = &self.definition().rules.pieces;
        let Some(piece) = pieces.0.get(&kind) else { return format!("piece {kind}") };
        match (&piece.name, piece.usual_name()) {
            (Some(name), _) => name.clone(),
            _ if self.variant() != Variant::Fairy || pieces.is_orthodox(kind) => kind.name().into(),
            _ if self.royal_kind() == Some(kind) => Kind::King.name().into(),
            _ if self.is_pawn(kind) => Kind::Pawn.name().into(),
            (_, Some("gold") | None) if kind.is_promoted() => {
                format!("promoted {}", self.piece_name(kind.unpromoted()))
            }
            (_, Some(name)) => name.into(),
            _ if Kind::ORTHODOX.contains(&kind) => kind.name().into(),
            _ => format!("piece {kind}"),
        }
    }

    /// Returns how a kind moves, in Betza's notation.
    pub fn piece_moves(&self, kind: Kind) -> Option<&str> {
        Some(&self.definition().rules.pieces.0.get(&kind)?.moves.text)
    }

    /// Returns a kind's mean number of moves on a board that is 30% full. This is Betza's measure
    /// of a piece's strength: 5.25 for a knight in chess, and 14.03 for a queen.
    pub fn mobility(&self, kind: Kind) -> f32 {
        let piece = self.definition().rules.pieces.0.get(&kind);
        piece.map_or(0.0, |piece| piece.mobility(self.width(), self.height()))
    }

    /// Returns the kind that must not be left in check, if the game has check.
    #[inline]
    pub fn royal_kind(&self) -> Option<Kind> {
        self.definition().rules.royal_kind()
    }

    /// Returns whether the rules for pawns apply to a kind.
    #[inline]
    pub fn is_pawn(&self, kind: Kind) -> bool {
        self.definition().rules.pawns.contains(kind)
    }

    /// Returns whether some pieces promote as in shogi, to a kind with a `+`.
    pub fn has_promoted_kinds(&self) -> bool {
        self.kinds().any(Kind::is_promoted)
    }

    /// Returns whether pieces can be dropped.
    #[inline]
    pub fn has_pockets(&self) -> bool {
        self.definition().rules.has_pockets()
    }

    /// Returns whether a captured piece can come back, so that no move is irreversible.
    #[inline]
    pub fn returns_captured_pieces(&self) -> bool {
        self.definition().rules.captured != Captured::Removed
    }

    /// Returns whether the back ranks are shuffled, and the king castles by moving onto its rook.
    pub fn is_chess960(&self) -> bool {
        self.definition().rules.chess960
    }

    /// Returns whether a seat that can capture must do so.
    #[inline]
    pub fn must_capture(&self) -> bool {
        self.definition().rules.must_capture
    }

    /// Returns whether captures explode.
    #[inline]
    pub fn has_explosions(&self) -> bool {
        self.definition().rules.explosions
    }

    /// Returns the kinds of which a seat loses by running out.
    #[inline]
    pub fn vital_kinds(&self) -> impl Iterator<Item = Kind> + use<> {
        let rules = &self.definition().rules;
        if rules.extinction_result == Consequence::Loss {
            rules.extinction.named()
        } else {
            KindSet::default()
        }
    }

    /// Returns whether a seat wins by losing its pieces, as in antichess.
    pub fn is_won_by_losing(&self) -> bool {
        let rules = &self.definition().rules;
        rules.extinction_result == Consequence::Win
            || rules.must_capture && rules.stalemate == Stalemate::Win
    }

    /// Returns the squares on which a seat's pieces promote.
    pub fn promotion_squares(&self, seat: Seat) -> Vec<Square> {
        self.definition().squares_in(&self.definition().rules.promotion_zone, seat)
    }

    /// Returns the squares that a seat wins by reaching with a [goal piece](Self::is_goal_piece).
    pub fn goal_squares(&self, seat: Seat) -> Vec<Square> {
        self.definition().squares_in(&self.definition().rules.goal, seat)
    }

    /// Returns the squares that are some seat's goal, in order.
    pub fn all_goal_squares(&self) -> Vec<Square> {
        let all = self.turn_order().iter().flat_map(|&seat| self.goal_squares(seat));
        all.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Returns whether a piece of this kind wins by reaching a goal square.
    pub fn is_goal_piece(&self, kind: Kind) -> bool {
        let rules = &self.definition().rules;
        rules.has_goal()
            && (rules.goal_pieces == Kinds::All || rules.goal_pieces.named().contains(kind))
    }

    /// Returns how often a position must occur to end the game.
    pub fn repetitions(&self) -> usize {
        match self.definition().rules.repetitions {
            0 => usize::MAX,
            times => times.into(),
        }
    }

    /// Returns who loses when a position in which `turn` is to move has occurred too often, or
    /// `None` for a draw. `checker` is a seat that gave check with every move of the repetition.
    pub fn loser_by_repetition(&self, turn: Seat, checker: Option<Seat>) -> Option<Seat> {
        let (rules, order) = (&self.definition().rules, self.turn_order());
        if checker.is_some() && !rules.perpetual_check {
            return checker;
        }
        match rules.repetition {
            Repetition::Draw => None,
            Repetition::Loss => order.iter().copied().find(|&seat| seat != turn),
            Repetition::Win => Some(turn),
            Repetition::FirstSeatLoses => Some(order[0]),
            Repetition::FirstSeatWins => Some(order[1]),
        }
    }
}
