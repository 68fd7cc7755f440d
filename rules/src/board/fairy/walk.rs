//! Following a move square by square. Lame leapers, hoppers and nightriders move this way in play;
//! for other pieces it only fills the tables.

use crate::board::bitboard::Bitboard;
use crate::ruleset::betza::{Blocking, Step};
use crate::{Knights, Riders, Square, definition::Definition, grid::Grid};

type Offset = (i8, i8);

/// The board's walls, and the rules by which they and its edges stop pieces.
#[derive(Clone)]
pub struct Paths {
    grid: Grid,
    knights: Knights,
    riders: Riders,
}

impl Paths {
    pub fn new(definition: &Definition) -> Paths {
        Paths {
            grid: definition.grid.clone(),
            knights: definition.knights,
            riders: definition.riders,
        }
    }

    /// Returns the indexes on which a step lands in turn, on an empty board.
    pub fn landings(&self, from: usize, step: Step) -> impl Iterator<Item = usize> {
        self.leaps(from, step).map(|(_, to)| self.grid.index(to))
    }

    /// Returns where a step may end among these pieces. A capture's squares are those that it attacks.
    pub fn walk<const N: usize>(
        &self,
        from: usize,
        step: Step,
        occupied: &Bitboard<N>,
    ) -> Bitboard<N> {
        let is_occupied = |square| occupied.contains(self.grid.index(square));
        let mut has_hurdle = !matches!(step.blocking, Blocking::Hop | Blocking::Grasshop);
        let mut reached = Bitboard::EMPTY;
        for (start, to) in self.leaps(from, step) {
            if step.blocking == Blocking::Lame
                && passed(step.offset).any(|by| self.floor(start, by).is_some_and(is_occupied))
            {
                break;
            }
            if !has_hurdle {
                has_hurdle = is_occupied(to);
                continue;
            }
            if step.captures || !is_occupied(to) {
                reached.toggle(self.grid.index(to));
            }
            if is_occupied(to) || step.blocking == Blocking::Grasshop {
                break;
            }
        }
        reached
    }

    /// Returns whether a step would get from one square to the other if the board had no walls.
    pub fn is_on_line(step: Step, from: Square, to: Square) -> bool {
        let leg = |a: usize, b: usize| b as i32 - a as i32;
        let wanted = (leg(from.file(), to.file()), leg(from.rank(), to.rank()));
        let (x, y) = (i32::from(step.offset.0), i32::from(step.offset.1));
        (1..=i32::from(step.range)).any(|leaps| (leaps * x, leaps * y) == wanted)
    }

    /// Returns each leap of a step, as its first and last square, until a wall or the edge.
    fn leaps(&self, from: usize, step: Step) -> impl Iterator<Item = (Square, Square)> {
        let mut at = Square::at(from % self.grid.width, from / self.grid.width);
        let mut range = usize::from(step.range);
        if self.riders == Riders::Halfling && range > 1 {
            let onward = |&square: &Square| self.shifted(square, step.offset);
            range = range.min(std::iter::successors(onward(&at), onward).count().div_ceil(2));
        }
        let leap = move || {
            let to = self.floor(at, step.offset).filter(|_| self.walls_allow(at, step))?;
            Some((std::mem::replace(&mut at, to), to))
        };
        std::iter::from_fn(leap).take(range)
    }

    fn walls_allow(&self, from: Square, step: Step) -> bool {
        let is_open = |by: Offset| self.floor(from, by).is_some();
        let (x, y) = step.offset;
        match step.atom() {
            _ if step.blocking == Blocking::Lame => passed(step.offset).all(is_open),
            (2, 1) if self.knights == Knights::Around => {
                let (long, short) =
                    if x.abs() == 2 { ((x / 2, 0), (0, y)) } else { ((0, y / 2), (x, 0)) };
                let paths = [
                    [long, (2 * long.0, 2 * long.1)],
                    [short, (long.0 + short.0, long.1 + short.1)],
                ];
                paths.into_iter().any(|path| path.into_iter().all(is_open))
            }
            _ => true,
        }
    }

    fn shifted(&self, from: Square, (x, y): Offset) -> Option<Square> {
        let file = from.file().checked_add_signed(x.into())?;
        Square::new(file, from.rank().checked_add_signed(y.into())?)
            .filter(|&to| self.grid.contains(to))
    }

    fn floor(&self, from: Square, offset: Offset) -> Option<Square> {
        self.shifted(from, offset).filter(|&to| !self.grid.is_wall(to))
    }
}

/// Returns the offsets that a lame leap passes: straight along its longer leg first, then diagonally.
fn passed((x, y): Offset) -> impl Iterator<Item = Offset> {
    let long = x.abs().max(y.abs());
    (1..long).map(move |done| {
        let along = |leg: i8| leg.signum() * (done - (long - leg.abs())).max(0);
        (along(x), along(y))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lame_leap_goes_straight_and_then_diagonally() {
        assert_eq!(Vec::from_iter(passed((-1, 2))), [(0, 1)]);
        assert_eq!(Vec::from_iter(passed((2, -2))), [(1, -1)]);
        assert_eq!(Vec::from_iter(passed((3, 2))), [(1, 0), (2, 1)]);
    }
}
