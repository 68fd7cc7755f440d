//! Counting the terms in a position. Play weighs the counts, and training keeps them.

use rookery_rules::{Activity, Kind, MAX_SEATS, Piece, Position, Seat, Square, Variant};

use super::geometry::{FAR, Geometry};
use super::terms::{SLOTS, Term};

/// The phase of a game with all its officers.
pub const OPENING: i32 = 64;
/// By kind, what a piece adds to its seat's force.
const FORCE: [i32; 6] = [0, 1, 1, 2, 4, 0];
/// The force of an army of chess. A smaller army never is in the opening.
const FULL_FORCE: i32 = 12;
const MAX_SIEGE: i32 = 40;

/// Where the counts go.
pub trait Tally {
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32);

    /// A piece stands on the square with this index, and has its [`standing_terms`].
    fn place(&mut self, piece: Piece, square: Square, at: usize);
}

/// One seat's pieces.
#[derive(Clone, Copy, Default)]
pub struct Army {
    pub counts: [i16; 6],
    /// One of its kings.
    pub king: Option<Square>,
    /// In the chess family, its pawns as a bit for each square.
    pawns: u64,
}

impl Army {
    /// Its officers, with 1 for a knight or bishop, 2 for a rook and 4 for a queen.
    pub fn force(&self) -> i32 {
        self.counts.iter().zip(FORCE).map(|(&count, force)| i32::from(count) * force).sum()
    }

    pub fn count(&self, kind: Kind) -> i32 {
        self.counts[kind as usize].into()
    }
}

/// By seat.
pub type Armies = [Army; MAX_SEATS];

/// By seat and square, the steps to that seat's king.
type Kings<'a> = [&'a [u8]; MAX_SEATS];
/// Those to a king that is gone.
static NOWHERE: [u8; 26 * 26] = [FAR; _];

/// The terms that follow from a piece and its square alone.
pub fn standing_terms(
    geometry: &Geometry,
    piece: Piece,
    square: Square,
    mut add: impl FnMut(Term, usize, i32),
) {
    let (kind, at) = (piece.kind as usize, geometry.index(square));
    add(Term::Material, kind, 1);
    add(Term::Centre, kind, geometry.centrality[at] / 10 - 5);
    if piece.kind != Kind::Pawn {
        let reach = geometry.board.reach(piece, square) as f32 - geometry.mean_reach[kind];
        add(Term::Reach, kind, reach.round() as i32);
        add(Term::NearUpgrade, kind, 6u8.saturating_sub(geometry.to_upgrade[at]).into());
        return;
    }
    let steps = geometry.way(piece.seat, at).steps;
    if steps != FAR {
        add(Term::Progress, 0, geometry.longest_way.saturating_sub(steps).min(40).into());
    }
    if usize::from(steps) <= SLOTS {
        add(Term::Promotion, usize::from(steps) - 1, 1);
    }
}

/// Counts the terms of positions on one board.
pub struct Counter {
    pub geometry: Geometry,
    /// By seat, a bit for each of its enemies.
    enemies: [u16; MAX_SEATS],
    /// The force of the mean seat at the start.
    full_force: i32,
    /// By mobility, four times its root.
    roots: [i8; 256],
    /// By kind, that root for a piece with half the moves that it has on an empty board.
    usual_roots: [i32; 6],
}

impl Counter {
    pub fn new(geometry: Geometry) -> Self {
        let board = &geometry.board;
        let mut enemies = [0; MAX_SEATS];
        for &seat in board.turn_order() {
            let others = board.turn_order().iter();
            let others = others.filter(|&&other| board.team_of(other) != board.team_of(seat));
            enemies[seat.index()] = others.map(|other| 1 << other.index()).sum();
        }
        let force: i32 = board.start().pieces().map(|(_, piece)| FORCE[piece.kind as usize]).sum();
        Self {
            enemies,
            full_force: (force / board.seats() as i32).max(FULL_FORCE),
            roots: std::array::from_fn(|mobility| (16 * mobility).isqrt() as i8),
            usual_roots: geometry.mean_reach.map(|reach| (8.0 * reach).sqrt() as i32),
            geometry,
        }
    }

    pub fn are_enemies(&self, a: Seat, b: Seat) -> bool {
        self.enemies[a.index()] >> b.index() & 1 != 0
    }

    /// From [`OPENING`] down to 0, by the force of the seats that are left.
    pub fn phase(&self, position: &Position, armies: &Armies) -> i32 {
        let seats = self.geometry.board.turn_order().iter().filter(|&&seat| position.is_in(seat));
        let (force, full) = seats.fold((0, 0), |(force, full), seat| {
            (force + armies[seat.index()].force(), full + self.full_force)
        });
        (OPENING * force / full.max(1)).min(OPENING)
    }

    /// Counts every term. `pieces` is the position's activity.
    #[inline]
    pub fn count(&self, turn: Seat, pieces: &[Activity], tally: &mut impl Tally) -> Armies {
        let mut armies = Armies::default();
        for &Activity { piece, square, .. } in pieces {
            let army = &mut armies[piece.seat.index()];
            army.counts[piece.kind as usize] += 1;
            match piece.kind {
                Kind::King => army.king = Some(square),
                Kind::Pawn => army.pawns |= 1 << (self.geometry.index(square) % 64),
                _ => {}
            }
        }
        let mut kings: Kings<'_> = [&NOWHERE; _];
        for (walks, army) in kings.iter_mut().zip(&armies).take(self.geometry.board.seats()) {
            if let Some(king) = army.king {
                *walks = self.geometry.walks_from(self.geometry.index(king));
            }
        }
        // By seat, the pieces that attack near a king, and their attacks.
        let mut sieges = [(0, 0); MAX_SEATS];
        for run in pieces.chunk_by(|a, b| a.piece == b.piece) {
            self.count_alike(turn, run, (&armies, &kings), tally);
            let (besiegers, attacks) = &mut sieges[run[0].piece.seat.index()];
            for activity in run {
                *besiegers += i32::from(activity.king_attacks > 0);
                *attacks += i32::from(activity.king_attacks);
            }
        }
        for &seat in self.geometry.board.turn_order() {
            let (army, (besiegers, attacks)) = (&armies[seat.index()], sieges[seat.index()]);
            tally.add(seat, Term::Siege, 0, ((besiegers - 1) * attacks).min(MAX_SIEGE));
            tally.add(seat, Term::BishopPair, 0, (army.count(Kind::Bishop) > 1).into());
            for &kind in self.geometry.board.variant().vital_kinds() {
                tally.add(seat, Term::Scarce, kind as usize, 12 / army.count(kind).max(1));
            }
        }
        tally.add(turn, Term::Tempo, 0, 1);
        armies
    }

    /// The terms of some pieces of one seat and kind.
    #[inline]
    fn count_alike(
        &self,
        turn: Seat,
        run: &[Activity],
        (armies, kings): (&Armies, &Kings<'_>),
        tally: &mut impl Tally,
    ) {
        let (geometry, piece) = (&self.geometry, run[0].piece);
        let (seat, kind, board) = (piece.seat, piece.kind as usize, &geometry.board);
        let (own_king, enemies) = (kings[seat.index()], self.enemies[seat.index()]);
        let first_enemy = kings[enemies.trailing_zeros() as usize % MAX_SEATS];
        let to_enemy_king = |at: usize| {
            let (mut nearest, mut rest) = (first_enemy[at], enemies & (enemies - 1));
            while rest != 0 {
                nearest = nearest.min(kings[rest.trailing_zeros() as usize % MAX_SEATS][at]);
                rest &= rest - 1;
            }
            nearest
        };
        let is_chess = board.variant() != Variant::OtherChess;
        let span = board.width().max(board.height()) as i32;

        let [mut approach, mut escort, mut loose, mut defended, mut roots, mut attacks] = [0; 6];
        for activity in run {
            let at = geometry.index(activity.square);
            tally.place(piece, activity.square, at);
            approach += span / 2 - i32::from(to_enemy_king(at)).clamp(2, 2 * span);
            escort += i32::from(3u8.saturating_sub(own_king[at]));
            loose += i32::from(activity.outranked | activity.attacked & !activity.defended);
            defended += i32::from(activity.defended);
            roots += i32::from(self.roots[usize::from(activity.mobility)]) - self.usual_roots[kind];
            attacks += i32::from(activity.king_attacks);
            if piece.kind == Kind::Pawn {
                let way = geometry.way(seat, at);
                let slot = usize::from(way.steps) - 1;
                if slot >= SLOTS || is_chess && !is_passed(seat, activity.square, armies) {
                    continue;
                }
                tally.add(seat, Term::Passed, slot, is_chess.into());
                let head_start = u8::from(seat != turn);
                let escapes = to_enemy_king(way.goal) > way.steps + head_start;
                tally.add(seat, Term::Unguarded, slot, escapes.into());
            }
        }
        tally.add(seat, Term::Approach, kind, approach);
        tally.add(seat, if seat == turn { Term::Harassed } else { Term::Exposed }, kind, loose);
        if piece.kind != Kind::King {
            tally.add(seat, Term::Escort, kind, escort);
            tally.add(seat, Term::Defended, kind, defended);
        }
        if piece.kind != Kind::Pawn {
            tally.add(seat, Term::Mobility, kind, roots);
            tally.add(seat, Term::KingAttack, kind, attacks);
        }
        if let [last] = run
            && last.attacked
            && board.variant().vital_kinds().contains(&piece.kind)
        {
            tally.add(seat, Term::LastAttacked, (seat != turn).into(), 1);
        }
    }
}

/// Whether no enemy pawn is ahead of this pawn of the chess family, on its file or beside it.
fn is_passed(seat: Seat, square: Square, armies: &Armies) -> bool {
    let files = 0x0101_0101_0101_0101 * (0b111 << square.file() >> 1 & 0xff);
    let ahead = match seat.index() {
        0 => u64::MAX << 8 << (8 * square.rank()),
        _ => !(u64::MAX << (8 * square.rank())),
    };
    armies[1 - seat.index() % 2].pawns & files & ahead == 0
}
