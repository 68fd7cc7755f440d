//! What an evaluation counts, and what each count is worth before any training.

use std::ops::{Index, IndexMut};

use rookery_rules::{Kind, Riders, Variant};

use super::geometry::Geometry;

/// A worth in thousandths of a pawn: with all the officers on the board, and with none.
pub type Pair = [i32; 2];
/// How many weights a term has room for.
pub const SLOTS: usize = 8;

/// Each has a weight for each kind of piece, unless it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Material,
    /// Tenths of centrality, from −5 to 5.
    Centre,
    /// Squares attacked on the empty board, above the mean.
    Reach,
    /// Steps nearer than 6 to an upgrade square.
    NearUpgrade,
    /// One weight: steps that a pawn has made on the longest way to promotion.
    Progress,
    /// By a pawn's steps from promotion.
    Promotion,
    /// The same, for a pawn of the chess family that no pawn can stop.
    Passed,
    /// The same, for a pawn that no king can catch.
    Unguarded,
    /// Quarters of the root of a piece's mobility, above what is usual.
    Mobility,
    /// Attacks on and beside an enemy king.
    KingAttack,
    /// One weight: those attacks, times the pieces that join the first.
    Siege,
    /// Steps nearer to an enemy king.
    Approach,
    /// Steps nearer than 3 to its own king.
    Escort,
    /// A piece of the seat to move that could be won.
    Harassed,
    /// Such a piece of another seat.
    Exposed,
    Defended,
    /// Twelve over the number left, of a kind that the seat must keep.
    Scarce,
    /// Two weights: the last of such a kind is attacked, and its seat is to move, or is not.
    LastAttacked,
    /// One weight.
    BishopPair,
    /// One weight: the turn.
    Tempo,
}

impl Term {
    /// Every term in order, with its name in a file.
    pub const ALL: [(Self, &str); 20] = [
        (Self::Material, "material"),
        (Self::Centre, "centre"),
        (Self::Reach, "reach"),
        (Self::NearUpgrade, "near_upgrade"),
        (Self::Progress, "progress"),
        (Self::Promotion, "promotion"),
        (Self::Passed, "passed"),
        (Self::Unguarded, "unguarded"),
        (Self::Mobility, "mobility"),
        (Self::KingAttack, "king_attack"),
        (Self::Siege, "siege"),
        (Self::Approach, "approach"),
        (Self::Escort, "escort"),
        (Self::Harassed, "harassed"),
        (Self::Exposed, "exposed"),
        (Self::Defended, "defended"),
        (Self::Scarce, "scarce"),
        (Self::LastAttacked, "last_attacked"),
        (Self::BishopPair, "bishop_pair"),
        (Self::Tempo, "tempo"),
    ];

    /// Its weights in the opening and in the ending, where the board does not decide them.
    fn guess(self, otherchess: bool) -> [&'static [i32]; 2] {
        match self {
            Self::Material => [&[], &[]],
            Self::Centre => [&[10, 50, 25, 5, 5, -60], &[0, 40, 20, 5, 20, 50]],
            Self::Reach => [&[0, 20, 10, 8, 3], &[0, 20, 10, 8, 5, 10]],
            Self::NearUpgrade => [&[0, 15, 10, 10, 5], &[0, 15, 10, 10, 5, 40]],
            Self::Progress if otherchess => [&[110], &[70]],
            Self::Progress => [&[15], &[30]],
            Self::Promotion if otherchess => {
                [&[2200, 1100, 550, 270, 120, 40], &[3000, 1600, 850, 450, 200, 80]]
            }
            Self::Promotion => [&[600, 250, 80, 20], &[900, 400, 150, 50]],
            Self::Passed => [&[500, 350, 180, 50], &[900, 650, 400, 180, 80, 50]],
            Self::Unguarded => [&[], &[1000, 800, 550, 350, 200, 120, 80, 40]],
            Self::Mobility => [&[0, 60, 45, 25, 15], &[0, 50, 50, 45, 35, 10]],
            Self::KingAttack => [&[0, 70, 50, 60, 50], &[0, 10, 10, 20, 30]],
            Self::Siege => [&[40], &[10]],
            Self::Approach => [&[0, 30, 8, 10, 25], &[5, 20, 8, 10, 35, 10]],
            Self::Escort => [&[50, 25, 20], &[20, 10, 10]],
            Self::Harassed => [&[-30, -200, -200, -250, -250]; 2],
            Self::Exposed => [&[-150, -400, -400, -500, -600]; 2],
            Self::Defended => [&[40, 40, 30, 20]; 2],
            Self::Scarce => [&[-450; 6]; 2],
            Self::LastAttacked => [&[-600, -5000]; 2],
            Self::BishopPair => [&[250], &[450]],
            Self::Tempo => [&[120], &[100]],
        }
    }
}

/// By term, and by slot within it.
#[derive(Clone, PartialEq, Eq)]
pub struct Weights(pub [[Pair; SLOTS]; Term::ALL.len()]);

impl Weights {
    /// From chess, with each piece's value scaled to what it reaches on this board.
    pub fn untrained(geometry: &Geometry) -> Self {
        let otherchess = geometry.board.variant() == Variant::OtherChess;
        let mut weights = Self(Term::ALL.map(|(term, _)| {
            let guess = term.guess(otherchess);
            std::array::from_fn(|slot| guess.map(|phase| phase.get(slot).copied().unwrap_or(0)))
        }));
        for kind in Kind::ALL {
            weights[Term::Material][kind as usize] = material(geometry, kind);
        }
        weights
    }

    /// Only those for material and for pawns' progress.
    pub fn material(mut self) -> Self {
        for (term, _) in Term::ALL {
            if !matches!(term, Term::Material | Term::Progress | Term::Promotion | Term::Scarce) {
                self[term] = Default::default();
            }
        }
        self
    }
}

fn material(geometry: &Geometry, kind: Kind) -> Pair {
    let board = &geometry.board;
    // A piece's value in chess, and the squares that it reaches there.
    let (value, reach) = match (kind, board.variant().vital_kinds()) {
        (Kind::Pawn, [Kind::Pawn]) => return [2000, 2400],
        (Kind::Pawn, _) => return [900, 1100],
        // Staying in the game: what putting a seat out takes from it beside its pieces.
        (Kind::King, []) => return [15_000; 2],
        (Kind::King, _) => return [3000; 2],
        (Kind::Knight, _) => (3200.0, 5.25),
        (Kind::Bishop, _) => (3300.0, 8.75),
        (Kind::Rook, _) => (5100.0, 14.0),
        (Kind::Queen, _) => (9800.0, 22.75),
    };
    let rides_blindly = kind != Kind::Knight && board.riders() == Riders::AllTheWay;
    let freedom = if rides_blindly { 0.75 } else { 1.0 };
    let value = value * freedom * (geometry.mean_reach[kind as usize] / reach).sqrt();
    [(value as i32).max(500); 2]
}

impl Index<Term> for Weights {
    type Output = [Pair; SLOTS];

    #[inline]
    fn index(&self, term: Term) -> &Self::Output {
        &self.0[term as usize]
    }
}

impl IndexMut<Term> for Weights {
    fn index_mut(&mut self, term: Term) -> &mut Self::Output {
        &mut self.0[term as usize]
    }
}
