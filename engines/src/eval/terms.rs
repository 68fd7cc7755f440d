//! The evaluation's terms and their untrained weights.

use std::ops::{Index, IndexMut};

use rookery_rules::{Kind, Riders, Variant};

use super::{geometry::Geometry, roles::CHESS_VALUES};

/// A weight in thousandths of a pawn: for the opening, then for the endgame.
pub type Tapered = [i32; 2];
/// The greatest number of weights that one term can have.
pub const SLOTS: usize = 8;

/// Something that the evaluation counts. A term has one weight for each kind of chess unless noted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Material,
    /// The centrality of the piece's square, from −5 to 5.
    Centre,
    /// The squares that the piece would attack on the empty board, minus its kind's mean.
    Reach,
    /// 6 minus the distance to an upgrade square, if that is positive.
    NearUpgrade,
    /// One weight: how far a pawn has advanced towards promotion.
    Progress,
    /// A pawn near promotion, with a weight for each distance.
    Promotion,
    /// A passed pawn in the chess family, with a weight for each distance from promotion.
    Passed,
    /// A pawn that no enemy king can catch, with a weight for each distance from promotion.
    Unguarded,
    /// Four times the square root of the piece's mobility, minus the usual value.
    Mobility,
    /// Attacks on and beside an enemy king.
    KingAttack,
    /// One weight: all attacks on king zones, times the number of attackers minus one.
    Siege,
    /// The piece's nearness to an enemy king (king tropism).
    Approach,
    /// 3 minus the distance to the piece's own king, if that is positive.
    Escort,
    /// A piece of the seat to move that hangs, or that a lesser piece attacks.
    Harassed,
    /// As `Harassed`, for a seat that is not to move.
    Exposed,
    Defended,
    /// In Extinction and Kinglet, 12 divided by the number left of a kind that must survive.
    Scarce,
    /// The last piece of a kind that must survive is attacked. Two weights: to move, or not.
    LastAttacked,
    /// One weight: the seat has two or more bishops.
    BishopPair,
    /// One weight: the seat is to move.
    Tempo,
    /// One weight: a piece's estimated value beyond that of the kind of chess which it is like.
    Surplus,
    /// The estimated value of a piece in a pocket.
    Pocket,
    /// One weight: 1, 3, 6 and so on for the checks that a seat has given.
    Checks,
    /// The nearness to the goal of a piece that wins by reaching it.
    Goal,
}

impl Term {
    /// Returns whether only games that a board file defines have this term.
    pub fn is_fairy(self) -> bool {
        self as usize > Term::Tempo as usize
    }
}

/// A term's untrained weights for the opening and for the ending. Slots that are left out are 0.
type Defaults = [&'static [i32]; 2];

/// Every term in order, with its name in a values file and its untrained weights.
pub const TERMS: [(Term, &str, Defaults); 24] = [
    (Term::Material, "material", [&[], &[]]),
    (Term::Centre, "centre", [&[10, 50, 25, 5, 5, -60], &[0, 40, 20, 5, 20, 50]]),
    (Term::Reach, "reach", [&[0, 20, 10, 8, 3], &[0, 20, 10, 8, 5, 10]]),
    (Term::NearUpgrade, "near_upgrade", [&[0, 15, 10, 10, 5], &[0, 15, 10, 10, 5, 40]]),
    (Term::Progress, "progress", [&[15], &[30]]),
    (Term::Promotion, "promotion", [&[600, 250, 80, 20], &[900, 400, 150, 50]]),
    (Term::Passed, "passed", [&[500, 350, 180, 50], &[900, 650, 400, 180, 80, 50]]),
    (Term::Unguarded, "unguarded", [&[], &[1000, 800, 550, 350, 200, 120, 80, 40]]),
    (Term::Mobility, "mobility", [&[0, 60, 45, 25, 15], &[0, 50, 50, 45, 35, 10]]),
    (Term::KingAttack, "king_attack", [&[0, 70, 50, 60, 50], &[0, 10, 10, 20, 30]]),
    (Term::Siege, "siege", [&[40], &[10]]),
    (Term::Approach, "approach", [&[0, 30, 8, 10, 25], &[5, 20, 8, 10, 35, 10]]),
    (Term::Escort, "escort", [&[50, 25, 20], &[20, 10, 10]]),
    (Term::Harassed, "harassed", [&[-30, -200, -200, -250, -250]; 2]),
    (Term::Exposed, "exposed", [&[-150, -400, -400, -500, -600]; 2]),
    (Term::Defended, "defended", [&[40, 40, 30, 20]; 2]),
    (Term::Scarce, "scarce", [&[-450; 6]; 2]),
    (Term::LastAttacked, "last_attacked", [&[-600, -5000]; 2]),
    (Term::BishopPair, "bishop_pair", [&[250], &[450]]),
    (Term::Tempo, "tempo", [&[120], &[100]]),
    (Term::Surplus, "surplus", [&[100]; 2]),
    (Term::Pocket, "pocket", [&[130, 110, 105, 100, 100, 100]; 2]),
    (Term::Checks, "checks", [&[1500]; 2]),
    (Term::Goal, "goal", [&[60, 150, 150, 150, 150, 150]; 2]),
];

/// Pawns that move four ways have other untrained weights for two terms.
const OTHERCHESS_PROGRESS: Defaults = [&[110], &[70]];
const OTHERCHESS_PROMOTION: Defaults =
    [&[2200, 1100, 550, 270, 120, 40], &[3000, 1600, 850, 450, 200, 80]];

/// The evaluation's weights, by term and by slot within the term.
#[derive(Clone, PartialEq, Eq)]
pub struct Weights(pub [[Tapered; SLOTS]; TERMS.len()]);

impl Weights {
    /// Returns weights that suit chess, with piece values scaled to their mobility on this board.
    pub fn untrained(geometry: &Geometry) -> Self {
        let otherchess = geometry.board.variant() == Variant::OtherChess;
        let mut weights = Self(TERMS.map(|(term, _, defaults)| {
            let defaults = match term {
                Term::Progress if otherchess => OTHERCHESS_PROGRESS,
                Term::Promotion if otherchess => OTHERCHESS_PROMOTION,
                _ => defaults,
            };
            std::array::from_fn(|slot| defaults.map(|phase| phase.get(slot).copied().unwrap_or(0)))
        }));
        for kind in Kind::ORTHODOX {
            weights[Term::Material][kind as usize] = material(geometry, kind);
        }
        if geometry.board.is_won_by_losing() {
            // Every piece is a burden, and a choice of moves keeps a seat from being led.
            weights = Self([[[0; 2]; SLOTS]; _]);
            weights[Term::Material][..6].fill([-1000; 2]);
            weights[Term::Mobility][..6].fill([20; 2]);
        }
        weights
    }

    /// Sets every weight to 0 except those for material and pawn progress.
    pub fn material(mut self) -> Self {
        for (term, ..) in TERMS {
            if !matches!(term, Term::Material | Term::Progress | Term::Promotion | Term::Scarce)
                && !term.is_fairy()
            {
                self[term] = Default::default();
            }
        }
        self
    }
}

fn material(geometry: &Geometry, kind: Kind) -> Tapered {
    let board = &geometry.board;
    // The mean number of squares that the piece attacks in chess.
    let reach = match kind {
        Kind::Pawn if board.vital_kinds().eq([Kind::Pawn]) => return [2000, 2400],
        Kind::Pawn => return [900, 1100],
        // The king's value is the cost of being eliminated, beyond the pieces lost.
        Kind::King if board.royal_kind().is_some() => return [15_000; 2],
        // The term `Surplus` holds the rest of such a piece's value.
        _ if kind == Kind::King || board.variant() == Variant::Fairy => {
            return [CHESS_VALUES[kind as usize]; 2];
        }
        Kind::Knight => 5.25,
        Kind::Bishop => 8.75,
        Kind::Rook => 14.0,
        _ => 22.75,
    };
    let value = CHESS_VALUES[kind as usize] as f32;
    let rides_blindly = kind != Kind::Knight && board.riders() == Riders::AllTheWay;
    let freedom = if rides_blindly { 0.75 } else { 1.0 };
    let value = value * freedom * (geometry.mean_reach[kind as usize] / reach).sqrt();
    [(value as i32).max(500); 2]
}

impl Index<Term> for Weights {
    type Output = [Tapered; SLOTS];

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
