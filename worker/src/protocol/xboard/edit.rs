//! Setting up a position with `edit`, which only places pieces.
//!
//! The engine then assumes that there is no capture en passant, and that a king and a rook on their
//! home squares may castle. Where that is wrong, it is given an earlier position and moves that
//! lead from there.

use rookery_rules::{Kind, Move, Piece, Position, Square, Variant};

use super::{BLACK, WHITE, write_line};

pub(super) fn write(position: &Position, out: &mut Vec<u8>) {
    write_line!(out, "edit\n#");
    for (seat, end) in [(WHITE, 'c'), (BLACK, '.')] {
        for (square, piece) in position.pieces().filter(|(_, piece)| piece.seat == seat) {
            write_line!(out, "{}{square}", piece.kind.letter());
        }
        write_line!(out, "{end}");
    }
}

/// Returns the position before the pawn move that allows a capture en passant, and that move.
pub(super) fn before_double_step(goal: &Position) -> Option<(Position, Move)> {
    let file = usize::from(field(goal, 3).bytes().next()?.checked_sub(b'a')?);
    let (from, to, mover) = if goal.turn() == WHITE { (6, 4, "b") } else { (1, 3, "w") };
    let step = Move::new(Square::new(file, from)?, Square::new(file, to)?, None);
    let mut squares: Vec<char> = Vec::new();
    for symbol in field(goal, 0).chars() {
        match symbol.to_digit(10) {
            Some(run) => squares.extend((0..run).map(|_| '1')),
            None => squares.push(symbol),
        }
    }
    squares.swap((7 - from) * 9 + file, (7 - to) * 9 + file);
    let mut placement = String::from_iter(squares);
    for run in (2..=8).rev() {
        placement = placement.replace(&"1".repeat(run), &run.to_string());
    }
    let fen = format!("{placement} {mover} {} - 0 1", field(goal, 2));
    let earlier = goal.configuration().position(&fen).ok()?;
    earlier.check(step).ok().map(|step| (earlier, step))
}

/// Returns the position with the castling rights that `edit` implies, and moves out and back that
/// lose the rights which `goal` lacks. Returns `None` if there are none to lose.
pub(super) fn before_losing_rights(goal: &Position) -> Option<(Position, Vec<Move>)> {
    let kept = field(goal, 2).replace('-', "");
    let stands = |file, rank, seat, kind| {
        Square::new(file, rank).and_then(|square| goal.piece_at(square))
            == Some(Piece { seat, kind })
    };
    let corners = [('K', 7, 0, WHITE), ('Q', 0, 0, WHITE), ('k', 7, 7, BLACK), ('q', 0, 7, BLACK)];
    let at_home = corners.into_iter().filter(|&(_, file, rank, seat)| {
        stands(4, rank, seat, Kind::King) && stands(file, rank, seat, Kind::Rook)
    });
    let assumed: String = at_home.map(|(right, ..)| right).collect();
    if assumed == kept || goal.configuration().variant() == Variant::Chess960 {
        return None;
    }
    let fen = format!("{} {} {assumed} - 0 1", field(goal, 0), field(goal, 1));
    let earlier = goal.configuration().position(&fen).ok()?;
    let rights = |position: &Position| field(position, 2).replace('-', "");
    let (mut position, mut moves) = (earlier.clone(), Vec::new());
    while let Some((after, trip)) = round_trips(&position)
        .into_iter()
        .filter(|(after, _)| kept.chars().all(|right| rights(after).contains(right)))
        .min_by_key(|(after, _)| rights(after).len())
        .filter(|(after, _)| rights(after).len() < rights(&position).len())
    {
        position = after;
        moves.extend(trip);
    }
    Some((earlier, moves))
}

/// Returns each way for both sides to move a piece and move it back, with the resulting position.
fn round_trips(start: &Position) -> Vec<(Position, [Move; 4])> {
    let back = |out: Move| Move::new(out.to(), out.from(), None);
    let (pieces, mut trips) = (field(start, 0), Vec::new());
    for first in start.legal_moves() {
        let mut between = start.clone();
        between.make(first);
        for second in between.legal_moves() {
            let (mut after, trip) = (between.clone(), [first, second, back(first), back(second)]);
            let mut play = |&step: &Move| after.check(step).map(|step| after.make(step)).is_ok();
            if trip[1..].iter().all(&mut play) && field(&after, 0) == pieces {
                trips.push((after, trip));
            }
        }
    }
    trips
}

fn field(position: &Position, index: usize) -> String {
    position.fen().split(' ').nth(index).unwrap_or_default().into()
}
