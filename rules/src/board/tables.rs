//! What is worked out once for a configuration: where each piece reaches, with walls baked in.

use super::bits::Bits;
use super::cpu::Cpu;
use crate::configuration::Definition;
use crate::seat::Seats;
use crate::{Ending, Kind, Knights, MAX_SEATS, Riders, Seat, Square, Variant};

/// Files and ranks to go.
type Step = (isize, isize);

/// One step up each line through a square: rank, file, diagonal, antidiagonal.
const LINES: [Step; 4] = [(1, 0), (0, 1), (1, 1), (-1, 1)];
const KNIGHT: [Step; 8] = [(1, 2), (-1, 2), (2, -1), (-2, -1), (1, -2), (-1, -2), (2, 1), (-2, 1)];
/// The two forward diagonals, the two backward ones, and the four straight steps.
const KING: [Step; 8] = [(1, 1), (-1, 1), (1, -1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1)];

/// The two rays along one line from a square, each ending before a wall.
#[derive(Clone, Copy)]
pub struct Line<const N: usize> {
    pub down: Bits<N>,
    pub up: Bits<N>,
    /// The indexes of the line's lowest square, of the square itself, and of the highest.
    extent: [u16; 3],
}

/// The geometry of one square.
///
/// Leaps are given for seat 1 and seat 2, whose pawns and Crabs face opposite ways. A seat's own
/// pattern therefore also finds the enemies that attack the square.
#[derive(Clone)]
pub struct Reach<const N: usize> {
    /// Where a rider goes from here.
    pub outward: [Line<N>; 4],
    /// From where a rider comes here. Only for halflings is that not the same.
    pub inward: [Line<N>; 4],
    /// The inward rank and file together.
    pub straight: Bits<N>,
    /// The inward diagonals together.
    pub diagonal: Bits<N>,
    pub knight: [Bits<N>; 2],
    pub pawn_captures: [Bits<N>; 2],
    pub king: Bits<N>,
}

/// A configuration in the form that the move generator reads.
#[derive(Clone)]
pub struct Tables<const N: usize> {
    pub cpu: Cpu,
    pub variant: Variant,
    pub has_check: bool,
    pub promotions: &'static [Kind],
    pub riders: Riders,
    pub ending: Ending,
    pub width: usize,
    pub height: usize,
    pub seats: usize,
    pub reach: Box<[Reach<N>]>,
    pub squares: Box<[Square]>,
    /// By index, and for one past the last, every lower index.
    below: Box<[Bits<N>]>,
    /// Every square but the walls.
    pub floor: Bits<N>,
    /// Where a pawn is promoted or upgraded.
    pub promoting: Bits<N>,
    pub west_edge: Bits<N>,
    pub east_edge: Bits<N>,
    /// By seat, its team, itself included.
    pub team: [Seats; MAX_SEATS],
    /// By seat, the lowest of its team.
    pub captain: [Seat; MAX_SEATS],
    /// By seat, the next in the turn order.
    pub next: [Seat; MAX_SEATS],
    /// The seat that opens each round.
    pub opener: Seat,
}

impl<const N: usize> Tables<N> {
    pub fn new(definition: &Definition, cpu: Cpu) -> Self {
        let Definition { variant, riders, ending, ref grid, ref turn_order, .. } = *definition;
        let those = |test: &dyn Fn(Square) -> bool| {
            grid.squares().filter(|&square| test(square)).map(|square| grid.index(square)).collect()
        };
        let mut team = [Seats::default(); MAX_SEATS];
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
            reach: grid.squares().map(|from| Survey { definition, from }.reach()).collect(),
            squares: grid.squares().collect(),
            below: (0..=grid.cells.len()).map(|end| (0..end).collect()).collect(),
            floor: those(&|square| !grid.is_wall(square)),
            promoting: those(&|square| match variant {
                Variant::OtherChess => grid.is_upgrade(square),
                _ => matches!(square.rank(), 0 | 7),
            }),
            west_edge: those(&|square| square.file() == 0),
            east_edge: those(&|square| square.file() + 1 == grid.width),
            team,
            captain: team.map(|team| team.min().unwrap_or(Seat::WHITE)),
            next,
            opener: turn_order[0],
        }
    }

    /// Whether pawns have a direction and kings castle. Wider boards compile that out.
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

    /// Both rays of a line, as far as the first piece on each.
    #[inline(always)]
    pub fn slide(&self, line: &Line<N>, occupied: &Bits<N>) -> Bits<N> {
        let span = if N <= 3 {
            Bits::span(*occupied & line.down, *occupied & line.up)
        } else {
            // On a wide board a ray meets few of the words, so only those are searched.
            let [low, own, high] = line.extent.map(usize::from);
            let low = occupied.last_shared(&line.down, low, own);
            let high = occupied.first_shared(&line.up, own, high);
            self.below[high + 1] ^ self.below[low]
        };
        (line.down | line.up) & span
    }

    /// Which of the four lines joins two squares that share one.
    #[inline(always)]
    fn line_between(&self, a: usize, b: usize) -> usize {
        let (low, high) = (self.squares[a.min(b)], self.squares[a.max(b)]);
        if low.rank() == high.rank() {
            0
        } else {
            1 + usize::from(low.file() != high.file()) + usize::from(low.file() > high.file())
        }
    }

    /// The inward ray of `target` on which `from` lies.
    #[inline(always)]
    pub fn ray_through(&self, target: usize, from: usize) -> Bits<N> {
        let line = &self.reach[target].inward[self.line_between(target, from)];
        if from > target { line.up } else { line.down }
    }

    /// The squares that a rider passes on its way to `target`.
    #[inline(always)]
    pub fn between(&self, target: usize, rider: usize) -> Bits<N> {
        let line = &self.reach[rider].outward[self.line_between(target, rider)];
        self.ray_through(target, rider) & if rider > target { line.down } else { line.up }
    }
}

/// Works out the [`Reach`] of one square.
struct Survey<'a> {
    definition: &'a Definition,
    from: Square,
}

impl Survey<'_> {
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
            // A halfling k squares off, with e more behind its target, needs 2k <= k + e + 1.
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

    /// The index of the square that far away, if a piece can stand there.
    fn floor(&self, step: Step) -> Option<usize> {
        let grid = &self.definition.grid;
        self.square(step).filter(|&square| !grid.is_wall(square)).map(|square| grid.index(square))
    }

    /// `range` takes the distances to the edge ahead and behind.
    fn ray<const N: usize>(&self, (x, y): Step, range: fn(isize, isize) -> isize) -> Bits<N> {
        let to_edge = |x, y| (1..).map_while(|k| self.square((k * x, k * y))).count() as isize;
        let range = range(to_edge(x, y), to_edge(-x, -y));
        (1..=range).map_while(|k| self.floor((k * x, k * y))).collect()
    }

    fn leaps<const N: usize>(&self, steps: &[Step]) -> Bits<N> {
        steps.iter().filter(|&&step| self.has_way(step)).filter_map(|&s| self.floor(s)).collect()
    }

    /// Whether walls leave a leap open. They can only bar a knight's.
    fn has_way(&self, (x, y): Step) -> bool {
        let paths = match (x.abs(), y.abs()) {
            _ if self.definition.knights == Knights::Jump => return true,
            (2, _) => [[(x / 2, 0), (x, 0)], [(0, y), (x / 2, y)]],
            (_, 2) => [[(0, y / 2), (0, y)], [(x, 0), (x, y / 2)]],
            _ => return true,
        };
        paths.iter().any(|path| path.iter().all(|&step| self.floor(step).is_some()))
    }
}
