//! Turning and mirroring a board, to find where two armies stand alike.

use rookery_rules::{Configuration, Seat, Square};

use crate::eval::geometry::all_squares;

/// One of the eight rotations and reflections of a board.
#[derive(Clone, Copy)]
pub struct View {
    width: usize,
    height: usize,
    flip_files: bool,
    flip_ranks: bool,
    transpose: bool,
}

impl View {
    /// All of them, with the board as it is first.
    fn all(board: &Configuration) -> impl Iterator<Item = Self> + use<> {
        let (width, height) = (board.width(), board.height());
        (0..8).map(move |n| Self {
            width,
            height,
            flip_ranks: n & 1 != 0,
            flip_files: n & 2 != 0,
            transpose: n & 4 != 0,
        })
    }

    /// Where a square of the board goes.
    pub fn apply(self, square: Square) -> Square {
        let flip = |flips, at, size| if flips { size - 1 - at } else { at };
        let file = flip(self.flip_files, square.file(), self.width);
        let rank = flip(self.flip_ranks, square.rank(), self.height);
        let turned = if self.transpose { Square::new(rank, file) } else { Square::new(file, rank) };
        turned.unwrap_or(square)
    }

    /// The view that lays `from` on `to`, with the army of one seat on that of another, and every
    /// other piece on some piece. Kings and queens that are swapped count only if nothing fits better.
    pub fn find(
        (from, seat): (&Configuration, Seat),
        (to, twin): (&Configuration, Seat),
    ) -> Option<Self> {
        let starts = [from.start(), to.start()];
        let misfits = |view: Self| {
            let size =
                if view.transpose { (view.height, view.width) } else { (view.width, view.height) };
            if size != (to.width(), to.height()) {
                return None;
            }
            all_squares(from).try_fold(0, |misfits, square| {
                let image = view.apply(square);
                let (piece, other) = (starts[0].piece_at(square), starts[1].piece_at(image));
                let fits = from.is_wall(square) == to.is_wall(image)
                    && from.is_upgrade(square) == to.is_upgrade(image)
                    && piece.map(|p| p.seat == seat) == other.map(|p| p.seat == twin);
                let differs = piece.map(|p| p.kind) != other.map(|p| p.kind);
                fits.then_some(misfits + usize::from(differs))
            })
        };
        let fitting = Self::all(from).filter_map(|view| Some((misfits(view)?, view)));
        fitting.min_by_key(|&(misfits, _)| misfits).map(|(_, view)| view)
    }
}

/// The seats of a board, grouped so that those that stand alike share one table of squares.
pub struct Twins {
    /// The first seat of each group.
    pub firsts: Vec<Seat>,
    /// By place in the turn order, the seat's group and the view that lays it on that group's first.
    pub by_turn: Vec<(usize, Option<View>)>,
}

impl Twins {
    pub fn new(board: &Configuration) -> Self {
        let (mut firsts, mut by_turn) = (Vec::new(), Vec::new());
        for &seat in board.turn_order() {
            let fit = |(group, &first)| Some((group, View::find((board, seat), (board, first))?));
            let known = firsts.iter().enumerate().find_map(fit);
            by_turn.push(known.map_or((firsts.len(), None), |(group, view)| (group, Some(view))));
            firsts.extend(known.is_none().then_some(seat));
        }
        Self { firsts, by_turn }
    }
}
