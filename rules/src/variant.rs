//! The games, and the options of a board file.

use crate::{Kind, named_enum::named_enum};

named_enum! {
    /// A game with fixed rules, or a game that a board file describes.
    pub enum Variant {
        /// FIDE chess.
        Chess = "chess",
        /// Fischer Random.
        Chess960 = "chess960",
        /// All the Way Chess: rooks, bishops and queens must go as far as they can.
        AllTheWay = "alltheway",
        /// Extinction Chess: a seat loses once it has none of some kind of piece.
        Extinction = "extinction",
        /// Kinglet: a seat loses once it has no pawn.
        Kinglet = "kinglet",
        /// Extinction Chess with All the Way movement.
        AllTheWayExtinction = "alltheway-extinction",
        /// Kinglet with All the Way movement.
        AllTheWayKinglet = "alltheway-kinglet",
        /// Halfling Chess: rooks, bishops and queens go at most half way to the edge.
        Halfling = "halfling",
        /// Halfling Chess whose knights are Crabs, which have only four of a knight's leaps.
        HalfChess = "halfchess",
        /// OtherChess, on the board that a board file describes.
        OtherChess = "otherchess",
        /// A game whose pieces and rules a board file describes, such as crazyhouse or shogi.
        Fairy = "fairy",
    }
}

impl Variant {
    /// Every variant but the two that need a board file, which are declared last.
    pub(crate) const CHESS_FAMILY: &[Variant] = Self::ALL.split_at(Self::ALL.len() - 2).0;

    /// Returns the piece kinds of which a seat must keep at least one. Empty for variants with
    /// mate.
    pub(crate) const fn vital_kinds(self) -> &'static [Kind] {
        match self {
            Self::Extinction | Self::AllTheWayExtinction => &Kind::ORTHODOX,
            Self::Kinglet | Self::AllTheWayKinglet => &[Kind::Pawn],
            _ => &[],
        }
    }

    pub(crate) const fn has_check(self) -> bool {
        self.vital_kinds().is_empty()
    }

    pub(crate) const fn promotions(self) -> &'static [Kind] {
        use Kind::{Bishop, King, Knight, Queen, Rook};
        match self {
            Self::Extinction | Self::AllTheWayExtinction => &[Queen, Rook, Bishop, Knight, King],
            Self::Kinglet | Self::AllTheWayKinglet => &[King],
            Self::OtherChess => &[Queen],
            _ => &[Queen, Rook, Bishop, Knight],
        }
    }

    /// Returns how far rooks, bishops and queens go, unless a board file says otherwise.
    pub(crate) const fn riders(self) -> Riders {
        match self {
            Self::AllTheWay | Self::AllTheWayExtinction | Self::AllTheWayKinglet => {
                Riders::AllTheWay
            }
            Self::Halfling | Self::HalfChess => Riders::Halfling,
            _ => Riders::Free,
        }
    }
}

named_enum! {
    /// How far rooks, bishops and queens go.
    pub enum Riders {
        /// Any distance, as in chess.
        Free = "free",
        /// To the last reachable square in the chosen direction.
        AllTheWay = "all-the-way",
        /// At most half the distance to the edge, rounded up.
        Halfling = "halfling",
    }
}

named_enum! {
    /// Whether walls block knights.
    pub enum Knights {
        /// A leap needs one of its two L-shaped paths to be free of walls.
        Around = "around",
        /// Knights jump walls.
        Jump = "jump",
    }
}

named_enum! {
    /// When a game of three or more seats ends. This is the key `ending` of a board file.
    pub enum EndCondition {
        /// The game ends when one team is left.
        LastStanding = "last-standing",
        /// The game ends when any seat is eliminated, and that seat's team comes last.
        FirstOut = "first-out",
    }
}
