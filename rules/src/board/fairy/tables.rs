//! Where each kind of piece can go from each square, computed once for each configuration.

use super::walk::Paths;
use crate::board::{Cpu, bitboard::Bitboard, tables::Tables};
use crate::ruleset::betza::{Blocking, Step};
use crate::ruleset::{Counting, Ruleset, setting::Kinds, zone::Facing};
use crate::{
    Kind, MAX_SEATS, Piece, Seat, Square, definition::Definition, piece::KindSet, seat::SeatSet,
};

/// The squares that a piece reaches from one square of an empty board.
#[derive(Clone, Copy)]
pub struct Reach<const N: usize> {
    pub quiet_leaps: Bitboard<N>,
    pub capture_leaps: Bitboard<N>,
    /// Only the rides along ranks, files and diagonals are here.
    pub quiet_rides: Bitboard<N>,
    pub capture_rides: Bitboard<N>,
    /// The initial moves of two squares that a piece between blocks.
    pub double_steps: Bitboard<N>,
}

/// How one kind moves when it faces one way.
#[derive(Clone)]
pub struct KindMoves<const N: usize> {
    pub kind: Kind,
    /// Where its squares begin in [`FairyTables::reach`].
    pub reach_start: usize,
    /// A bit for each of the four lines through a square along which it rides.
    pub lines: u8,
    pub has_double_steps: bool,
    /// The moves that [`Reach`] cannot hold, with offsets in files and ranks.
    pub walks: Vec<Step>,
    /// The squares from which it could never move, if the rules forbid going there.
    pub dead_ends: Bitboard<N>,
    pub can_retreat: bool,
}

/// One seat's zones.
#[derive(Clone)]
pub struct Zones<const N: usize> {
    pub double_step: Bitboard<N>,
    pub en_passant: Bitboard<N>,
    pub promotion: Bitboard<N>,
    pub drops: Bitboard<N>,
    pub pawn_drops: Bitboard<N>,
    pub goal: Bitboard<N>,
}

#[derive(Clone)]
pub struct FairyTables<const N: usize> {
    /// The board's lines and seats.
    pub shared: Tables<N>,
    pub rules: Ruleset,
    pub paths: Paths,
    pub facing: [Facing; MAX_SEATS],
    /// By facing, a mover for each kind of the game. Empty if no seat faces that way.
    movers: [Vec<KindMoves<N>>; 4],
    /// By kind, its index among the movers.
    slots: [u8; Kind::COUNT],
    pub reach: Vec<Reach<N>>,
    /// By square, the squares from which some piece captures there with a leap.
    pub leap_origins: Vec<Bitboard<N>>,
    /// By seat.
    pub zones: Vec<Zones<N>>,
    /// By square, its file and its rank.
    pub files_and_ranks: Vec<[Bitboard<N>; 2]>,
    pub kinds: KindSet,
    /// The kinds that move as they do in chess, where only pawns promote.
    pub orthodox: KindSet,
    /// The kinds that capture by riding, and those that capture by one of their `walks`.
    pub riders: KindSet,
    pub walkers: KindSet,
    /// The kinds that may move differently after a promotion.
    pub promotable: KindSet,
    /// The kinds that move as makruk's khon.
    pub khons: KindSet,
    pub royal: Option<Kind>,
    /// The seats that start with a royal piece.
    pub has_royal: SeatSet,
    /// Whether a move can end the game, or eliminate a seat, other than by leaving it no move.
    pub needs_end_check: bool,
    pub has_counting: bool,
}

impl<const N: usize> FairyTables<N> {
    pub fn new(definition: &Definition, cpu: Cpu) -> Self {
        let (rules, grid, kinds) = (&definition.rules, &definition.grid, definition.kinds());
        let seats = || Seat::first(definition.turn_order.len());
        let set = |squares: Vec<Square>| squares.into_iter().map(|at| grid.index(at)).collect();
        let zones = |seat| {
            let zone = |zone| set(definition.squares_in(zone, seat));
            Zones {
                double_step: zone(&rules.double_step),
                en_passant: zone(&rules.en_passant),
                promotion: zone(&rules.promotion_zone),
                drops: zone(&rules.drop_zone),
                pawn_drops: set(definition.pawn_drop_squares(seat)),
                goal: zone(&rules.goal),
            }
        };
        let lines_through = |at: Square| {
            let file = grid.squares().filter(|other| other.file() == at.file()).collect();
            [set(file), set(grid.squares().filter(|other| other.rank() == at.rank()).collect())]
        };
        let kinds_where = |test: &dyn Fn(Kind) -> bool| kinds.filter(|&kind| test(kind)).collect();
        let captures_as = |class| {
            kinds_where(&|kind| {
                rules.steps(kind).iter().any(|step| step.captures && Class::of(step) == class)
            })
        };
        let is_royal = |(_, piece): &(Square, Piece)| rules.royal.contains(piece.kind);
        let mut tables = FairyTables {
            shared: Tables::new(definition, cpu),
            paths: Paths::new(definition),
            facing: [Facing::Up; _],
            movers: Default::default(),
            slots: [0; _],
            reach: Vec::new(),
            leap_origins: vec![Bitboard::EMPTY; grid.cells.len()],
            zones: seats().map(zones).collect(),
            files_and_ranks: grid.squares().map(lines_through).collect(),
            kinds,
            orthodox: kinds_where(&|kind| {
                let promotes = rules.pawns.contains(kind) || kinds.contains(kind.promoted());
                rules.pieces.is_orthodox(kind) && (kind == Kind::Pawn || !promotes)
            }),
            riders: captures_as(Class::Ride),
            walkers: captures_as(Class::Walk),
            promotable: kinds_where(&|kind| {
                rules.pawns.contains(kind) || !kind.is_promoted() && kinds.contains(kind.promoted())
            }),
            khons: kinds_where(&|kind| rules.pieces.0[&kind].moves.is("FfW")),
            royal: rules.royal_kind(),
            has_royal: grid.pieces().filter(is_royal).map(|(_, piece)| piece.seat).collect(),
            needs_end_check: rules.explosions
                || rules.checks > 0
                || rules.extinction != Kinds::none()
                || rules.bare_king
                || rules.has_goal()
                || definition.turn_order.len() > 2,
            has_counting: rules.counting != Counting::None,
            rules: rules.clone(),
        };
        for (slot, kind) in kinds.enumerate() {
            tables.slots[kind as usize] = slot as u8;
        }
        for seat in seats() {
            let facing = definition.facing(seat);
            tables.facing[seat.index()] = facing;
            if tables.movers[facing as usize].is_empty() {
                tables.movers[facing as usize] =
                    kinds.map(|kind| tables.add_mover(kind, facing)).collect();
            }
        }
        tables
    }

    pub fn bytes(&self) -> usize {
        self.shared.bytes() + size_of_val(&*self.reach) + 3 * size_of_val(&*self.leap_origins)
    }

    #[inline(always)]
    pub fn movers(&self, seat: Seat) -> &[KindMoves<N>] {
        &self.movers[self.facing[seat.index()] as usize]
    }

    #[inline(always)]
    pub fn mover(&self, piece: Piece) -> &KindMoves<N> {
        &self.movers(piece.seat)[usize::from(self.slots[piece.kind as usize])]
    }

    #[inline(always)]
    pub fn reach_of(&self, piece: Piece, from: usize) -> &Reach<N> {
        &self.reach[self.mover(piece).reach_start + from]
    }

    fn add_mover(&mut self, kind: Kind, facing: Facing) -> KindMoves<N> {
        let own = self.rules.steps(kind);
        let steps = Vec::from_iter(
            own.iter().map(|&step| Step { offset: facing.turn(step.offset), ..step }),
        );
        let of_class = |class| steps.iter().copied().filter(move |step| Class::of(step) == class);
        let line = |step: Step| match step.offset {
            (_, 0) => 0,
            (0, _) => 1,
            (x, y) => 2 + u8::from(x != y),
        };
        let mut mover = KindMoves {
            kind,
            reach_start: self.reach.len(),
            lines: of_class(Class::Ride).fold(0, |lines, step| lines | 1 << line(step)),
            has_double_steps: of_class(Class::DoubleStep).next().is_some(),
            walks: of_class(Class::Walk).collect(),
            dead_ends: Bitboard::EMPTY,
            can_retreat: own.iter().any(|step| step.retreats()),
        };
        for from in 0..self.shared.squares.len() {
            let targets = |class, captures| -> Bitboard<N> {
                let steps = of_class(class).filter(|step| step.captures == captures);
                steps.flat_map(|step| self.paths.landings(from, step)).collect()
            };
            let reach = Reach {
                quiet_leaps: targets(Class::Leap, false),
                capture_leaps: targets(Class::Leap, true),
                quiet_rides: targets(Class::Ride, false),
                capture_rides: targets(Class::Ride, true),
                double_steps: targets(Class::DoubleStep, false),
            };
            let can_move = steps
                .iter()
                .any(|&step| !step.is_initial && self.paths.landings(from, step).next().is_some());
            if self.rules.must_stay_mobile && !can_move {
                mover.dead_ends.toggle(from);
            }
            for to in reach.capture_leaps {
                self.leap_origins[to] |= Bitboard::single(from);
            }
            self.reach.push(reach);
        }
        mover
    }
}

/// Which part of the move generator handles a step.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Leap,
    Ride,
    DoubleStep,
    Walk,
}

impl Class {
    fn of(step: &Step) -> Class {
        match (step.blocking, step.is_initial, step.range, step.atom()) {
            (Blocking::Plain, false, 1, _) => Class::Leap,
            (Blocking::Plain, false, _, (1, _)) => Class::Ride,
            (Blocking::Lame, true, 1, (2, 0 | 2)) => Class::DoubleStep,
            _ => Class::Walk,
        }
    }
}
