//! Random changes to a board.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Configuration, Kind, Piece, Seat, Square};

use super::draft::{BoardDraft, Terrain, distance_squared};
use super::symmetry::{Point, Symmetry};

const NEW_PIECES: [Kind; 7] = {
    use Kind::{Bishop, Knight, Pawn, Queen, Rook};
    [Pawn, Pawn, Pawn, Knight, Bishop, Rook, Queen]
};

/// The seats that a survey found to do worst and best, if it told them apart.
pub type ExtremeSeats = Option<[Seat; 2]>;

/// Makes one change, and keeps the draft's symmetry. Returns `None` if there was nothing to change.
pub fn vary(draft: &mut BoardDraft, extremes: ExtremeSeats, rng: &mut ChaCha8Rng) -> Option<()> {
    // Where seats may differ, the armies are what can even them out soonest.
    let extremes = extremes.filter(|_| draft.symmetry == Symmetry::None);
    let any_seat = draft.kings().choose(rng)?.1;
    let [weakest, strongest] = extremes.unwrap_or([any_seat; 2]);
    let terrain = |draft: &BoardDraft, wanted: Terrain, rng: &mut ChaCha8Rng| {
        let is_free =
            |&point: &Point| draft[point].terrain == wanted && draft[point].piece.is_none();
        draft.points().filter(is_free).choose(rng)
    };
    match rng.random_range(0..if extremes.is_some() { 16 } else { 10 }) {
        0 | 1 => {
            let (file, rank) = terrain(draft, Terrain::Floor, rng)?;
            let (length, across) = (rng.random_range(1..=3), rng.random());
            for step in 0..length {
                let point = if across { (file + step, rank) } else { (file, rank + step) };
                let on_board = (point.0.min(draft.size.0 - 1), point.1.min(draft.size.1 - 1));
                draft.set_terrain(on_board, Terrain::Wall);
            }
        }
        2 => draft.set_terrain(terrain(draft, Terrain::Wall, rng)?, Terrain::Floor),
        3 => draft.set_terrain(terrain(draft, Terrain::Floor, rng)?, Terrain::Upgrade),
        4 => draft.set_terrain(terrain(draft, Terrain::Upgrade, rng)?, Terrain::Floor),
        5 => {
            draft.set_terrain(terrain(draft, Terrain::Upgrade, rng)?, Terrain::Floor);
            draft.set_terrain(terrain(draft, Terrain::Floor, rng)?, Terrain::Upgrade);
        }
        6 => {
            let (point, piece) = random_piece(draft, any_seat, rng)?;
            draft.put(point, Some(Piece { kind: *NEW_PIECES.choose(rng)?, ..piece }))?;
        }
        7 => {
            let (point, piece) = random_piece(draft, any_seat, rng)?;
            draft.put(beside_army(draft, any_seat, rng)?, Some(piece))?;
            draft.put(point, None)?;
        }
        even if even % 2 == 0 => {
            let piece = Piece { seat: weakest, kind: *NEW_PIECES.choose(rng)? };
            draft.put(beside_army(draft, weakest, rng)?, Some(piece))?;
        }
        _ => draft.put(random_piece(draft, strongest, rng)?.0, None)?,
    }
    Some(())
}

/// Returns the board with a quiet move towards the middle already made for a seat. That is worth up
/// to a turn, and so can offset the first move, which no symmetry does.
pub fn head_start(board: &Configuration, seat: Seat, rng: &mut ChaCha8Rng) -> Option<BoardDraft> {
    let mut position = board.start();
    for _ in board.turn_order().iter().take_while(|&&earlier| earlier != seat) {
        position.pass();
    }
    let point = |square: Square| (square.file(), square.rank());
    let outward = |(file, rank): Point| {
        distance_squared((2 * file + 1, 2 * rank + 1), (board.width(), board.height()))
    };
    let mut draft = BoardDraft::of(board);
    let mut moves = position.legal_moves();
    moves.sort_unstable();
    let fits = |&(from, to): &(Point, Point)| {
        let is_own =
            draft[from].piece.is_some_and(|piece| piece.seat == seat && piece.kind != Kind::King);
        let is_free = draft[to].piece.is_none() && draft[to].terrain == Terrain::Floor;
        is_own && is_free && outward(to) < outward(from)
    };
    let (from, to) =
        moves.iter().map(|mv| (point(mv.from()), point(mv.to()))).filter(fits).choose(rng)?;
    draft[to].piece = draft[from].piece.take();
    Some(draft)
}

/// Returns one of a seat's pieces, but not its king.
fn random_piece(draft: &BoardDraft, seat: Seat, rng: &mut ChaCha8Rng) -> Option<(Point, Piece)> {
    draft.pieces().filter(|(_, piece)| piece.seat == seat && piece.kind != Kind::King).choose(rng)
}

/// Returns a random free square next to one of a seat's pieces.
fn beside_army(draft: &BoardDraft, seat: Seat, rng: &mut ChaCha8Rng) -> Option<Point> {
    let army: Vec<_> = draft.pieces().filter(|(_, piece)| piece.seat == seat).collect();
    let is_free =
        |&point: &Point| draft[point].piece.is_none() && draft[point].terrain != Terrain::Wall;
    let touches = |&point: &Point| army.iter().any(|&(own, _)| distance_squared(own, point) == 1);
    draft.points().filter(is_free).filter(touches).choose(rng)
}

/// Makes a board symmetric: some seats keep their armies, the terrain near one king is kept, and
/// the rest is copied from those. Returns `None` if two kings would collide.
pub fn symmetrise(
    draft: &BoardDraft,
    symmetry: Symmetry,
    rng: &mut ChaCha8Rng,
) -> Option<BoardDraft> {
    let mut result = draft.clone();
    result.symmetry = symmetry;
    let mut waiting = draft.kings();
    waiting.shuffle(rng);
    let home = waiting.last()?.0;
    for point in draft.points() {
        let source =
            result.images(point).into_iter().min_by_key(|&at| (distance_squared(at, home), at))?;
        (result[point].terrain, result[point].piece) = (draft[source].terrain, None);
    }
    while let Some((king, seat)) = waiting.pop() {
        let mut seats = vec![seat];
        for image in result.images(king).into_iter().skip(1) {
            let nearest =
                (0..waiting.len()).min_by_key(|&at| distance_squared(waiting[at].0, image))?;
            seats.push(waiting.remove(nearest).1);
        }
        for (point, piece) in draft.pieces().filter(|(_, piece)| piece.seat == seat) {
            let images = result.images(point);
            if images[1..].contains(&point) || images.iter().any(|&at| result[at].piece.is_some()) {
                (piece.kind != Kind::King).then_some(())?;
                continue;
            }
            for (image, &seat) in images.into_iter().zip(&seats) {
                result[image].terrain = draft[point].terrain;
                result[image].piece = Some(Piece { seat, ..piece });
            }
        }
    }
    Some(result)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_head_start_moves_one_piece_of_that_seat_and_nothing_else() {
        let board = Configuration::builtin("triad-3p").unwrap();
        let seat = board.turn_order()[2];
        let draft = head_start(&board, seat, &mut ChaCha8Rng::seed_from_u64(1)).unwrap();
        let (before, after) = (board.start(), draft.build("ahead").unwrap().start());
        let moved =
            after.pieces().filter(|&(square, piece)| before.piece_at(square) != Some(piece));
        assert!(moved.map(|(_, piece)| piece.seat).eq([seat]));
        assert_eq!(after.pieces().count(), before.pieces().count());
    }

    #[test]
    fn changes_keep_a_symmetry_once_a_board_has_it() {
        let rng = &mut ChaCha8Rng::seed_from_u64(1);
        let boards = [("rink-10x10", Symmetry::HalfTurn), ("octagon-8p", Symmetry::QuarterTurn)];
        for (name, symmetry) in boards {
            let board = Configuration::builtin(name).unwrap();
            let mut draft = symmetrise(&BoardDraft::of(&board), symmetry, rng).unwrap();
            for _ in 0..200 {
                let mut changed = draft.clone();
                draft = vary(&mut changed, None, rng).map_or(draft, |()| changed);
            }
            let look =
                |point: Point| (draft[point].terrain, draft[point].piece.map(|piece| piece.kind));
            let is_alike =
                |point| draft.images(point).into_iter().all(|at| look(at) == look(point));
            assert!(draft.points().all(is_alike) && draft.kings().len() == board.seats(), "{name}");
        }
    }
}
