//! What no sum of weights knows: how to corner a king, and when a lead cannot win.

use rookery_rules::{Kind, Position, Seat};

use super::Strengths;
use super::features::{Armies, Counter};
use crate::score::Score;

/// A seat with no more force than this is hunted, by one that has a rook more.
const PREY_FORCE: i32 = 2;
const HUNTING_LEAD: i32 = 2;
/// A lead with no pawn and less than a rook more counts for this share.
const HOPELESS_SHARE: Score = 4;

/// Adjusts the strengths of a game that is won by mate.
pub fn adjust(counter: &Counter, position: &Position, armies: &Armies, strengths: &mut Strengths) {
    let seats = counter.geometry.board.turn_order();
    let force = |seat: Seat| armies[seat.index()].force();
    for &prey in seats.iter().filter(|&&seat| position.is_in(seat) && force(seat) <= PREY_FORCE) {
        let enemies = seats.iter().copied().filter(|&seat| counter.are_enemies(prey, seat));
        let hunter = enemies.max_by_key(|&seat| force(seat));
        if let Some(hunter) = hunter.filter(|&hunter| force(hunter) >= force(prey) + HUNTING_LEAD) {
            strengths[prey.index()] -= plight(counter, position, armies, [hunter, prey]);
        }
    }
    if let &[a, b] = seats {
        let (ahead, behind) =
            if strengths[a.index()] > strengths[b.index()] { (a, b) } else { (b, a) };
        let has_pawn = armies[ahead.index()].count(Kind::Pawn) > 0;
        if !has_pawn && force(ahead) < force(behind) + HUNTING_LEAD {
            let lead = strengths[ahead.index()] - strengths[behind.index()];
            strengths[ahead.index()] -= lead - lead / HOPELESS_SHARE;
        }
    }
}

/// How near a hunted king is to being mated: far out, short of room and faced by the other king.
fn plight(counter: &Counter, position: &Position, armies: &Armies, seats: [Seat; 2]) -> Score {
    let geometry = &counter.geometry;
    let [Some(hunter), Some(prey)] = seats.map(|seat| armies[seat.index()].king) else { return 0 };
    let span = (geometry.board.width() + geometry.board.height()) as Score;
    let walk = Score::from(geometry.walks_from(geometry.index(prey))[geometry.index(hunter)]);
    let offset = hunter.file().abs_diff(prey.file()) + hunter.rank().abs_diff(prey.rank());
    let nearness = 10 * (2 * span - walk).max(0) + 4 * (span - offset as Score);
    let remoteness = (100 - geometry.centrality[geometry.index(prey)]) * span / 16;
    if armies[seats[1].index()].force() > 0 {
        return (nearness + remoteness) / 4;
    }
    let side = |squares: usize| (400 * squares).isqrt() as Score;
    nearness + remoteness + side(geometry.floor.len()) - side(position.king_room(seats[1]))
}
