//! Counting a position's evaluation terms. Play weighs the counts; training stores them.

use rookery_rules::{Kind, MAX_SEATS, Piece, PieceActivity, Position, Seat, Square, Variant};

use super::geometry::{FAR, Geometry};
use super::terms::{SLOTS, Term};

/// The game phase with all pieces on the board. The phase falls to 0 as they are captured.
pub const OPENING: i32 = 64;
/// By kind of chess, its "force": the weight that it has in the game phase.
const FORCE: [i32; 6] = [0, 1, 1, 2, 4, 0];
/// The force of one side in chess. A smaller army never reaches the opening phase.
const FULL_FORCE: i32 = 12;
const MAX_SIEGE: i32 = 40;
/// A piece that is this many moves from the goal earns nothing for it.
const GOAL_HORIZON: u8 = 10;

/// Receives the counts of a position's terms.
pub trait TermSink {
    fn add(&mut self, seat: Seat, term: Term, slot: usize, count: i32);

    /// Reports a piece on `square`, whose index is `at`. This stands for its [`square_terms`].
    fn place(&mut self, piece: Piece, square: Square, at: usize);
}

/// One seat's pieces.
#[derive(Clone, Copy, Default)]
pub struct Army {
    /// By the kind of chess that they are like.
    pub counts: [i16; 6],
    /// The square of the seat's king, or of one of them.
    pub king: Option<Square>,
    /// In the chess family, a bitboard of the seat's pawns.
    pawns: u64,
}

impl Army {
    /// Returns the sum of 1 for each knight or bishop, 2 for each rook and 4 for each queen.
    pub fn force(&self) -> i32 {
        self.counts.iter().zip(FORCE).map(|(&count, force)| i32::from(count) * force).sum()
    }

    pub fn count(&self, kind: Kind) -> i32 {
        self.counts[kind as usize].into()
    }
}

pub type Armies = [Army; MAX_SEATS];

/// By seat and square, the walking distance to that seat's king.
type Kings<'a> = [&'a [u8]; MAX_SEATS];
/// The distances for a seat without a king.
static NOWHERE: [u8; 26 * 26] = [FAR; _];

/// Calls `add` with the term, slot and count of each term that depends only on piece and square.
pub fn square_terms(
    geometry: &Geometry,
    piece: Piece,
    square: Square,
    mut add: impl FnMut(Term, usize, i32),
) {
    let (role, at) = (geometry.roles[piece.kind as usize], geometry.index(square));
    let kind = role.like as usize;
    add(Term::Material, kind, 1);
    add(Term::Surplus, 0, role.surplus);
    if geometry.board.is_goal_piece(piece.kind) {
        let nearness =
            i32::from(GOAL_HORIZON.saturating_sub(geometry.to_goal[piece.seat.index()][at]));
        add(Term::Goal, kind, nearness * nearness / 4);
    }
    add(Term::Centre, kind, geometry.centrality[at] / 10 - 5);
    if role.like != Kind::Pawn {
        let reach =
            geometry.board.reach(piece, square) as f32 - geometry.mean_reach[piece.kind as usize];
        add(Term::Reach, kind, reach.round() as i32);
        add(Term::NearUpgrade, kind, 6u8.saturating_sub(geometry.to_upgrade[at]).into());
        return;
    }
    let steps = geometry.route(piece.seat, at).steps;
    if steps != FAR {
        add(Term::Progress, 0, geometry.longest_route.saturating_sub(steps).min(40).into());
    }
    if usize::from(steps) <= SLOTS {
        add(Term::Promotion, usize::from(steps) - 1, 1);
    }
}

/// Counts the terms of positions on one board.
pub struct TermCounter {
    pub geometry: Geometry,
    /// By seat, a bit mask of the enemy seats.
    enemies: [u16; MAX_SEATS],
    /// The mean force of a seat at the start, but at least [`FULL_FORCE`].
    full_force: i32,
    /// By number of moves, four times its square root.
    roots: [i8; 256],
    /// By piece kind, the entry of `roots` for half its moves on an empty board.
    usual_roots: [i32; Kind::COUNT],
    /// The seats that have no king, in a game where others have one.
    kingless: Vec<Seat>,
}

impl TermCounter {
    pub fn new(geometry: Geometry) -> Self {
        let board = &geometry.board;
        let mut enemies = [0; MAX_SEATS];
        for &seat in board.turn_order() {
            let others = board.turn_order().iter();
            let others = others.filter(|&&other| board.team_of(other) != board.team_of(seat));
            enemies[seat.index()] = others.map(|other| 1 << other.index()).sum();
        }
        let force: i32 = board
            .start()
            .pieces()
            .map(|(_, piece)| FORCE[geometry.like(piece.kind) as usize])
            .sum();
        let lacks =
            |seat, kind| !board.start().pieces().any(|(_, piece)| piece == Piece { seat, kind });
        let is_kingless = |&seat: &Seat| board.royal_kind().is_some_and(|kind| lacks(seat, kind));
        Self {
            enemies,
            kingless: board.turn_order().iter().copied().filter(is_kingless).collect(),
            full_force: (force / board.seats() as i32).max(FULL_FORCE),
            roots: std::array::from_fn(|mobility| (16 * mobility).isqrt() as i8),
            usual_roots: geometry.mean_reach.map(|reach| (8.0 * reach).sqrt() as i32),
            geometry,
        }
    }

    pub fn are_enemies(&self, a: Seat, b: Seat) -> bool {
        self.enemies[a.index()] >> b.index() & 1 != 0
    }

    /// Returns the game phase, from [`OPENING`] down to 0, by the force of the remaining seats.
    pub fn phase(&self, position: &Position, armies: &Armies) -> i32 {
        let seats = self.geometry.board.turn_order().iter().filter(|&&seat| position.is_in(seat));
        let (force, full) = seats.fold((0, 0), |(force, full), seat| {
            (force + armies[seat.index()].force(), full + self.full_force)
        });
        (OPENING * force / full.max(1)).min(OPENING)
    }

    /// Sends every term of a position to `sink`, and returns each seat's material.
    #[inline]
    pub fn count(
        &self,
        position: &Position,
        pieces: &[PieceActivity],
        sink: &mut impl TermSink,
    ) -> Armies {
        let (turn, mut armies) = (position.turn(), Armies::default());
        for &PieceActivity { piece, square, .. } in pieces {
            let army = &mut armies[piece.seat.index()];
            let like = self.geometry.like(piece.kind);
            army.counts[like as usize] += 1;
            match like {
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
        // By seat: how many pieces attack an enemy king zone, and how many attacks they make.
        let mut sieges = [(0, 0); MAX_SEATS];
        for run in pieces.chunk_by(|a, b| a.piece == b.piece) {
            self.count_kind(turn, run, (&armies, &kings), sink);
            let (besiegers, attacks) = &mut sieges[run[0].piece.seat.index()];
            for activity in run {
                *besiegers += i32::from(activity.king_attacks > 0);
                *attacks += i32::from(activity.king_attacks);
            }
        }
        for &seat in self.geometry.board.turn_order() {
            let (army, (besiegers, attacks)) = (&armies[seat.index()], sieges[seat.index()]);
            sink.add(seat, Term::Siege, 0, ((besiegers - 1) * attacks).min(MAX_SIEGE));
            sink.add(seat, Term::BishopPair, 0, (army.count(Kind::Bishop) > 1).into());
        }
        if self.geometry.board.variant() == Variant::Fairy {
            self.count_off_the_board(position, sink);
        }
        sink.add(turn, Term::Tempo, 0, 1);
        armies
    }

    /// Counts the pockets and the checks given.
    fn count_off_the_board(&self, position: &Position, sink: &mut impl TermSink) {
        for &seat in self.geometry.board.turn_order() {
            for (kind, count) in position.pocket(seat) {
                let role = self.geometry.roles[kind as usize];
                sink.add(seat, Term::Pocket, role.like as usize, role.value * count as i32);
            }
            let checks = i32::from(position.checks_given(seat));
            sink.add(seat, Term::Checks, 0, checks * (checks + 1) / 2);
        }
        // A seat without a king, such as the horde, gets a king's value while it is in the game.
        for &seat in self.kingless.iter().filter(|&&seat| position.is_in(seat)) {
            sink.add(seat, Term::Material, Kind::King as usize, 1);
        }
    }

    /// Counts the terms of `run`, whose pieces all have the same seat and kind.
    #[inline]
    fn count_kind(
        &self,
        turn: Seat,
        run: &[PieceActivity],
        (armies, kings): (&Armies, &Kings<'_>),
        sink: &mut impl TermSink,
    ) {
        let (geometry, piece) = (&self.geometry, run[0].piece);
        let (seat, like, board) = (piece.seat, geometry.like(piece.kind), &geometry.board);
        let kind = like as usize;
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
            sink.place(piece, activity.square, at);
            approach += span / 2 - i32::from(to_enemy_king(at)).clamp(2, 2 * span);
            escort += i32::from(3u8.saturating_sub(own_king[at]));
            loose +=
                i32::from(activity.attacked_by_lesser | activity.attacked & !activity.defended);
            defended += i32::from(activity.defended);
            roots += i32::from(self.roots[usize::from(activity.mobility)])
                - self.usual_roots[piece.kind as usize];
            attacks += i32::from(activity.king_attacks);
            if like == Kind::Pawn && board.variant() != Variant::Fairy {
                let route = geometry.route(seat, at);
                let slot = usize::from(route.steps) - 1;
                if slot >= SLOTS || is_chess && !is_passed(seat, activity.square, armies) {
                    continue;
                }
                sink.add(seat, Term::Passed, slot, is_chess.into());
                let head_start = u8::from(seat != turn);
                let escapes = to_enemy_king(route.goal) > route.steps + head_start;
                sink.add(seat, Term::Unguarded, slot, escapes.into());
            }
        }
        sink.add(seat, Term::Approach, kind, approach);
        sink.add(seat, if seat == turn { Term::Harassed } else { Term::Exposed }, kind, loose);
        if like != Kind::King {
            sink.add(seat, Term::Escort, kind, escort);
            sink.add(seat, Term::Defended, kind, defended);
        }
        if like != Kind::Pawn {
            sink.add(seat, Term::Mobility, kind, roots);
            sink.add(seat, Term::KingAttack, kind, attacks);
        }
        if board.vital_kinds().any(|vital| vital == piece.kind) {
            sink.add(seat, Term::Scarce, kind, 12 / run.len() as i32);
            let is_last_attacked = matches!(run, [last] if last.attacked);
            sink.add(seat, Term::LastAttacked, (seat != turn).into(), is_last_attacked.into());
        }
    }
}

/// Returns whether the pawn on `square` is a passed pawn. Only for the chess family.
fn is_passed(seat: Seat, square: Square, armies: &Armies) -> bool {
    let files = 0x0101_0101_0101_0101 * (0b111 << square.file() >> 1 & 0xff);
    let ahead = match seat.index() {
        0 => u64::MAX << 8 << (8 * square.rank()),
        _ => !(u64::MAX << (8 * square.rank())),
    };
    armies[1 - seat.index() % 2].pawns & files & ahead == 0
}
