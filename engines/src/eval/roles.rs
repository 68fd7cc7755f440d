//! Fitting any game's pieces to the six kinds for which the evaluation has weights.

use rookery_rules::{Configuration, Kind, Variant};

/// The usual values of the kinds of chess, in thousandths of a pawn. The king's is that of a piece
/// which moves as one, and is not royal.
pub const CHESS_VALUES: [i32; 6] = [1000, 3200, 3300, 5100, 9800, 3000];

/// How the evaluation treats one kind of piece.
#[derive(Clone, Copy)]
pub struct Role {
    /// The kind of chess whose weights and piece-square tables apply.
    pub like: Kind,
    /// The piece's estimated value, in tenths of a pawn.
    pub value: i32,
    /// What the piece is worth beyond the kind that it is like, in tenths of a pawn.
    pub surplus: i32,
}

impl Role {
    pub fn of(kind: Kind, board: &Configuration) -> Role {
        let usual = |like: Kind| CHESS_VALUES[like as usize] / 100;
        let plain = |like| Role { like, value: usual(like), surplus: 0 };
        if board.variant() != Variant::Fairy {
            return plain(if kind > Kind::King { Kind::Pawn } else { kind });
        } else if board.is_pawn(kind) {
            return plain(Kind::Pawn);
        } else if board.royal_kind().unwrap_or(Kind::King) == kind {
            return plain(Kind::King);
        }
        // This curve passes near the values of the knight, the rook and the queen.
        let mobility = board.mobility(kind);
        let value = ((5.3 * mobility + 0.12 * mobility * mobility) as i32).max(5);
        let like = match value {
            _ if kind == Kind::Bishop && board.piece_moves(kind) == Some("B") => {
                return plain(kind);
            }
            ..42 => Kind::Knight,
            42..72 => Kind::Rook,
            _ => Kind::Queen,
        };
        Role { like, value, surplus: value - usual(like) }
    }
}
