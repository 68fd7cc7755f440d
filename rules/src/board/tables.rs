//! Attack tables, computed once for each configuration with its walls taken into account.

use super::{bitboard::Bitboard, cpu::Cpu};
use crate::definition::Definition;
use crate::seat::SeatSet;
use crate::{EndCondition, Kind, Knights, MAX_SEATS, Riders, Seat, Square, Variant};

/// An offset in files and ranks.
type Step = (isize, isize);

/// One step up each line through a square: rank, file, diagonal, antidiagonal.
const LINES: [Step; 4] = [(1, 0), (0, 1), (1, 1), (-1, 1)];
const KNIGHT: [Step; 8] = [(1, 2), (-1, 2), (2, -1), (-2, -1), (1, -2), (-1, -2), (2, 1), (-2, 1)];
/// The two forward diagonals, the two backward ones, and the four straight steps.
const KING: [Step; 8] = [(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)];

/// The two rays along one line from a square, each ending before a wall.
#[derive(Clone, Copy)]
pub struct Line<const N: usize> {
    pub down: Bitboard<N>,
    pub up: Bitboard<N>,
    /// The indexes of the line's lowest square, of the square itself, and of the highest.
    extent: [u16; 3],
}

/// The attack patterns of one square.
///
/// Leap patterns are given for White and for Black, whose pawns and Crabs (HalfChess knights) face
/// opposite ways. So a seat's own pattern also finds the enemies that attack the square.
#[derive(Clone)]
pub struct Reach<const N: usize> {
    /// For each line, the squares that a rider on this square can reach.
    pub outward: [Line<N>; 4],
    /// The squares from which a rider reaches this one. Differs from `outward` only for halflings.
    pub inward: [Line<N>; 4],
    /// The inward rank and file together.
    pub straight: Bitboard<N>,
    /// The inward diagonals together.
    pub diagonal: Bitboard<N>,
    pub knight: [Bitboard<N>; 2],
    pub pawn_captures: [Bitboard<N>; 2],
    pub king: Bitboard<N>,
}

/// A configuration in the form that the move generator reads.
#[derive(Clone)]
pub struct Tables<const N: usize> {
    pub cpu: Cpu,
    pub variant: Variant,
    pub has_check: bool,
    pub promotions: &'static [Kind],
    pub riders: Riders,
    pub ending: EndCondition,
    pub width: usize,
    pub height: usize,
    pub seats: usize,
    pub reach: Box<[Reach<N>]>,
    pub squares: Box<[Square]>,
    /// Entry `i` is the set of all indexes below `i`.
    below: Box<[Bitboard<N>]>,
    /// Every square but the walls.
    pub floor: Bitboard<N>,
    /// Where a pawn is promoted or upgraded.
    pub promoting: Bitboard<N>,
    pub west_edge: Bitboard<N>,
    pub east_edge: Bitboard<N>,
    /// By seat, all seats of its team.
    pub team: [SeatSet; MAX_SEATS],
    /// By seat, the lowest seat of its team, which serves as the team's index.
    pub team_leader: [Seat; MAX_SEATS],
    /// By seat, the next seat in the turn order.
    pub next: [Seat; MAX_SEATS],
    /// The seat that opens each round.
    pub first_seat: Seat,
}

impl<const N: usize> Tables<N> {
    pub fn new(definition: &Definition, cpu: Cpu) -> Self {
        let Definition { variant, riders, ending, ref grid, ref turn_order, .. } = *definition;
        let squares_where = |test: &dyn Fn(Square) -> bool| {
            grid.squares().filter(|&square| test(square)).map(|square| grid.index(square)).collect()
        };
        let mut team = [SeatSet::default(); MAX_SEATS];
        let mut next = [Seat::WHITE; MAX_SEATS];
        for (&seat, &follower) in turn_order.iter().zip(turn_order.iter().cycle().skip(1)) {
            team[seat.index()] =
                definition.teams[definition.team_of(seat)].iter().copied().collect();
            next[seat.index()] = follower;
        }
        Tables {
            cpu,
            variant,
            has_check: variant.has_check(),
            promotions: variant.promotions(),
            riders,
            ending,
            width: grid.width,
            height: grid.height,
            seats: turn_order.len(),
            reach: grid.squares().map(|from| ReachBuilder { definition, from }.reach()).collect(),
            squares: grid.squares().collect(),
            below: (0..=grid.cells.len()).map(|end| (0..end).collect()).collect(),
            floor: squares_where(&|square| !grid.is_wall(square)),
            promoting: squares_where(&|square| match variant {
                Variant::OtherChess => grid.is_upgrade(square),
                _ => matches!(square.rank(), 0 | 7),
            }),
            west_edge: squares_where(&|square| square.file() == 0),
            east_edge: squares_where(&|square| square.file() + 1 == grid.width),
            team,
            team_leader: team.map(|team| team.min().unwrap_or(Seat::WHITE)),
            next,
            first_seat: turn_order[0],
        }
    }

    /// Returns the approximate memory use.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.reach) + size_of_val(&*self.below)
    }

    /// Returns whether pawns have a direction and kings castle. Constantly false for `N > 1`.
    #[inline(always)]
    pub fn is_chess_family(&self) -> bool {
        N == 1 && self.variant != Variant::OtherChess
    }

    #[inline(always)]
    pub fn index(&self, square: Square) -> usize {
        square.rank() * self.width + square.file()
    }

    pub fn checked_index(&self, square: Square) -> Option<usize> {
        (square.file() < self.width && square.rank() < self.height).then(|| self.index(square))
    }

    /// Returns both rays of a line, up to and including the first piece on each.
    #[inline(always)]
    pub fn slide(&self, line: &Line<N>, occupied: &Bitboard<N>) -> Bitboard<N> {
        let span = if N <= 3 {
            Bitboard::span(*occupied & line.down, *occupied & line.up)
        } else {
            // On a wide board a ray meets few of the words, so only those are searched.
            let [low, own, high] = line.extent.map(usize::from);
            let low = occupied.last_shared(&line.down, low, own);
            let high = occupied.first_shared(&line.up, own, high);
            self.below[high + 1] ^ self.below[low]
        };
        (line.down | line.up) & span
    }

    /// Returns the index in [`LINES`] of the line through two aligned squares.
    #[inline(always)]
    fn line_between(&self, a: usize, b: usize) -> usize {
        let (low, high) = (self.squares[a.min(b)], self.squares[a.max(b)]);
        if low.rank() == high.rank() {
            0
        } else {
            1 + usize::from(low.file() != high.file()) + usize::from(low.file() > high.file())
        }
    }

    /// Returns the inward ray of `target` on which `from` lies.
    #[inline(always)]
    pub fn ray_through(&self, target: usize, from: usize) -> Bitboard<N> {
        let line = &self.reach[target].inward[self.line_between(target, from)];
        if from > target { line.up } else { line.down }
    }

    /// Returns the squares that a rider passes on its way to `target`.
    #[inline(always)]
    pub fn between(&self, target: usize, rider: usize) -> Bitboard<N> {
        let line = &self.reach[rider].outward[self.line_between(target, rider)];
        self.ray_through(target, rider) & if rider > target { line.down } else { line.up }
    }
}

struct ReachBuilder<'a> {
    definition: &'a Definition,
    from: Square,
}

impl ReachBuilder<'_> {
    fn reach<const N: usize>(&self) -> Reach<N> {
        let variant = self.definition.variant;
        let lines = |range: fn(isize, isize) -> isize| {
            LINES.map(|(x, y)| {
                let (down, up) = (self.ray((-x, -y), range), self.ray((x, y), range));
                let own = self.definition.grid.index(self.from);
                let extent = [down.first().unwrap_or(own), own, up.last_or_zero().max(own)];
                Line { down, up, extent: extent.map(|index| index as u16) }
            })
        };
        let (outward, inward) = if self.definition.riders == Riders::Halfling {
            // A halfling k squares from its target, with e squares beyond, needs 2k <= k + e + 1.
            (lines(|ahead, _| (ahead + 1) / 2), lines(|_, behind| behind + 1))
        } else {
            let free = lines(|ahead, _| ahead);
            (free, free)
        };
        let whole = |at: usize| inward[at].down | inward[at].up;
        Reach {
            outward,
            inward,
            straight: whole(0) | whole(1),
            diagonal: whole(2) | whole(3),
            knight: match variant {
                Variant::HalfChess => [self.leaps(&KNIGHT[..4]), self.leaps(&KNIGHT[4..])],
                _ => [self.leaps(&KNIGHT); 2],
            },
            pawn_captures: match variant {
                Variant::OtherChess => [self.leaps(&KING[..4]); 2],
                _ => [self.leaps(&KING[..2]), self.leaps(&KING[2..4])],
            },
            king: self.leaps(&KING),
        }
    }

    fn square(&self, (x, y): Step) -> Option<Square> {
        let file = self.from.file().checked_add_signed(x)?;
        let square = Square::new(file, self.from.rank().checked_add_signed(y)?)?;
        self.definition.grid.contains(square).then_some(square)
    }

    /// Returns the index of the square at this offset, unless it is a wall or off the board.
    fn floor(&self, step: Step) -> Option<usize> {
        let grid = &self.definition.grid;
        self.square(step).filter(|&square| !grid.is_wall(square)).map(|square| grid.index(square))
    }

    /// Returns a ray. `range` computes its length from the distances to the edge ahead and behind.
    fn ray<const N: usize>(&self, (x, y): Step, range: fn(isize, isize) -> isize) -> Bitboard<N> {
        let to_edge = |x, y| (1..).map_while(|k| self.square((k * x, k * y))).count() as isize;
        let range = range(to_edge(x, y), to_edge(-x, -y));
        (1..=range).map_while(|k| self.floor((k * x, k * y))).collect()
    }

    fn leaps<const N: usize>(&self, steps: &[Step]) -> Bitboard<N> {
        steps
            .iter()
            .filter(|&&step| self.has_open_path(step))
            .filter_map(|&s| self.floor(s))
            .collect()
    }

    /// Returns whether walls leave a leap possible. Only a knight's leap can be blocked.
    fn has_open_path(&self, (x, y): Step) -> bool {
        let paths = match (x.abs(), y.abs()) {
            _ if self.definition.knights == Knights::Jump => return true,
            (2, _) => [[(x / 2, 0), (x, 0)], [(0, y), (x / 2, y)]],
            (_, 2) => [[(0, y / 2), (0, y)], [(x, 0), (x, y / 2)]],
            _ => return true,
        };
        paths.iter().any(|path| path.iter().all(|&step| self.floor(step).is_some()))
    }
}
