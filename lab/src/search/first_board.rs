//! A first board for a size and a number of seats: equal armies, evenly spaced around the edge.

use rookery_rules::{Kind, Piece, Seat};

use super::draft::{BoardDraft, Terrain};
use super::symmetry::{Point, Symmetry};

/// An army's back row, from its middle outwards.
const BACK_RANK: [Kind; 12] = {
    use Kind::{Bishop, King, Knight, Queen, Rook};
    [King, Queen, Bishop, Bishop, Knight, Knight, Rook, Rook, Knight, Knight, Bishop, Bishop]
};
/// The squares of the edge that lie between two armies, where there is room.
const GAP: usize = 5;

/// Returns the valid board with the largest armies, if there is one.
pub fn first_board(size: Point, seats: usize, symmetry: Symmetry) -> Option<BoardDraft> {
    let edge = edge(size);
    let longest = (edge.len() / seats).saturating_sub(GAP).clamp(2, size.0.min(BACK_RANK.len()));
    let with = |length| arrange(BoardDraft::empty(size, symmetry), &edge, seats, length);
    let is_valid =
        |draft: &BoardDraft| draft.build("draft").is_some_and(|made| made.seats() == seats);
    (1..=longest).rev().filter_map(with).find(is_valid)
}

/// Returns the squares of the edge, anticlockwise from the middle of the first rank.
fn edge((width, height): Point) -> Vec<Point> {
    let (east, north) = (width - 1, height - 1);
    let mut edge: Vec<_> = (0..east)
        .map(|file| (file, 0))
        .chain((0..north).map(|rank| (east, rank)))
        .chain((0..east).map(|back| (east - back, north)))
        .chain((0..north).map(|back| (0, north - back)))
        .collect();
    edge.rotate_left(width / 2);
    edge
}

fn arrange(
    mut draft: BoardDraft,
    edge: &[Point],
    seats: usize,
    length: usize,
) -> Option<BoardDraft> {
    let ((width, height), order) = (draft.size, draft.symmetry.order());
    let originals = seats / order;
    // A mirror needs all the originals in the lower half.
    let shift = if draft.symmetry == Symmetry::Mirror { originals - 1 } else { 0 };
    for army in 0..originals {
        let middle = (2 * (army + seats) - shift) * edge.len() / (2 * seats) + edge.len();
        for (nth, &kind) in BACK_RANK[..length].iter().enumerate() {
            let along = if nth % 2 == 0 { middle + nth / 2 } else { middle - nth.div_ceil(2) };
            let (file, rank) = edge[along % edge.len()];
            let on_rank = rank == 0 || rank == height - 1;
            let front =
                (if on_rank { file } else { file.clamp(1, width - 2) }, rank.clamp(1, height - 2));
            for (point, kind) in [((file, rank), kind), (front, Kind::Pawn)] {
                for (copy, image) in draft.images(point).into_iter().enumerate() {
                    let index = match draft.symmetry {
                        Symmetry::Mirror if copy == 1 => seats - 1 - army,
                        _ => army + copy * originals,
                    };
                    let seat = Seat::new(index + 1)?;
                    match draft[image].piece {
                        Some(other) if other.seat != seat => return None,
                        Some(_) if kind == Kind::Pawn => {}
                        _ => draft[image].piece = Some(Piece { seat, kind }),
                    }
                }
            }
        }
    }
    draft.set_terrain((width / 2, height / 2), Terrain::Upgrade);
    Some(draft)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_mirrored_seats_on_eight_by_eight_get_the_armies_of_chess() {
        let board = first_board((8, 8), 2, Symmetry::Mirror).unwrap().build("chess").unwrap();
        let fen = board.start().fen();
        assert!(fen.starts_with("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w"), "{fen}");
    }

    #[test]
    fn every_number_of_seats_gets_a_board_in_every_symmetry_that_fits() {
        for (seats, (symmetry, _)) in (2..=16).flat_map(|n| Symmetry::ALL.map(|each| (n, each))) {
            for size in
                [(16, 16), (25, 25), (14, 21)].into_iter().filter(|&s| symmetry.fits(s, seats))
            {
                let board = first_board(size, seats, symmetry);
                assert!(board.is_some(), "{seats} {symmetry:?} {size:?}");
            }
        }
    }
}
