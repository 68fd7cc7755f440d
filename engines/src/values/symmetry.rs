//! Rotating and mirroring boards, so that symmetric armies can share piece-square tables.

use rookery_rules::{Configuration, Seat, Square};

/// One of the eight rotations and reflections of a board.
#[derive(Clone, Copy)]
pub struct Symmetry {
    width: usize,
    height: usize,
    flip_files: bool,
    flip_ranks: bool,
    transpose: bool,
}

impl Symmetry {
    /// Returns the image of a square.
    pub fn apply(self, square: Square) -> Square {
        let flip = |flips, at, size| if flips { size - 1 - at } else { at };
        let file = flip(self.flip_files, square.file(), self.width);
        let rank = flip(self.flip_ranks, square.rank(), self.height);
        let turned = if self.transpose { Square::new(rank, file) } else { Square::new(file, rank) };
        turned.unwrap_or(square)
    }

    /// Finds a symmetry that maps board `from` onto `to`, `seat`'s pieces onto `other_seat`'s, and
    /// all other pieces onto pieces. Prefers the one that matches most piece kinds.
    pub fn find(
        (from, seat): (&Configuration, Seat),
        (to, other_seat): (&Configuration, Seat),
    ) -> Option<Self> {
        let starts = [from.start(), to.start()];
        let mismatches = |symmetry: Self| {
            let Self { width, height, transpose, .. } = symmetry;
            let size = if transpose { (height, width) } else { (width, height) };
            if size != (to.width(), to.height()) {
                return None;
            }
            from.squares().try_fold(0, |mismatches, square| {
                let image = symmetry.apply(square);
                let (piece, other) = (starts[0].piece_at(square), starts[1].piece_at(image));
                let fits = from.is_wall(square) == to.is_wall(image)
                    && from.is_upgrade(square) == to.is_upgrade(image)
                    && piece.map(|p| p.seat == seat) == other.map(|p| p.seat == other_seat);
                let differs = piece.map(|p| p.kind) != other.map(|p| p.kind);
                fits.then_some(mismatches + usize::from(differs))
            })
        };
        let (width, height) = (from.width(), from.height());
        // The identity comes first, so that it wins ties.
        let all = (0..8).map(|n| {
            let [flip_ranks, flip_files, transpose] = [1, 2, 4].map(|bit| n & bit != 0);
            Self { width, height, flip_files, flip_ranks, transpose }
        });
        let fitting = all.filter_map(|symmetry| Some((mismatches(symmetry)?, symmetry)));
        fitting.min_by_key(|&(mismatches, _)| mismatches).map(|(_, symmetry)| symmetry)
    }
}
