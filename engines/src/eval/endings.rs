//! Fixed endgame knowledge: driving a lone king to the edge, and leads that cannot win.

use rookery_rules::{Kind, Position, Seat};

use super::SeatScores;
use super::features::{Armies, TermCounter};
use crate::score::Score;

/// Mop-up applies to a seat with at most this force, against an enemy with a rook more.
const MAX_DEFENDER_FORCE: i32 = 2;
const MATING_LEAD: i32 = 2;
/// A lead without pawns, of less than a rook, is divided by this.
const DRAWISH_DIVISOR: Score = 4;

/// Adds mop-up scores and scales down drawish leads. Only for variants that are won by mate.
pub fn adjust(
    counter: &TermCounter,
    position: &Position,
    armies: &Armies,
    scores: &mut SeatScores,
) {
    let seats = counter.geometry.board.turn_order();
    let force = |seat: Seat| armies[seat.index()].force();
    let is_weak = |&&seat: &&Seat| position.is_in(seat) && force(seat) <= MAX_DEFENDER_FORCE;
    for &defender in seats.iter().filter(is_weak) {
        let enemies = seats.iter().copied().filter(|&seat| counter.are_enemies(defender, seat));
        let attacker = enemies.max_by_key(|&seat| force(seat));
        let can_mate = |&seat: &Seat| force(seat) >= force(defender) + MATING_LEAD;
        if let Some(attacker) = attacker.filter(can_mate) {
            scores[defender.index()] -= mop_up(counter, position, armies, [attacker, defender]);
        }
    }
    if let &[a, b] = seats {
        let (ahead, behind) = if scores[a.index()] > scores[b.index()] { (a, b) } else { (b, a) };
        let has_pawn = armies[ahead.index()].count(Kind::Pawn) > 0;
        if !has_pawn && force(ahead) < force(behind) + MATING_LEAD {
            let lead = scores[ahead.index()] - scores[behind.index()];
            scores[ahead.index()] -= lead - lead / DRAWISH_DIVISOR;
        }
    }
}

/// Returns a score that rises as the defending king nears the edge and the attacking king, and
/// loses room. `seats` are the attacker and the defender.
fn mop_up(counter: &TermCounter, position: &Position, armies: &Armies, seats: [Seat; 2]) -> Score {
    let geometry = &counter.geometry;
    let [Some(attacker), Some(defender)] = seats.map(|seat| armies[seat.index()].king) else {
        return 0;
    };
    let span = (geometry.board.width() + geometry.board.height()) as Score;
    let walk = Score::from(geometry.walks_from(geometry.index(defender))[geometry.index(attacker)]);
    let offset =
        attacker.file().abs_diff(defender.file()) + attacker.rank().abs_diff(defender.rank());
    let nearness = 10 * (2 * span - walk).max(0) + 4 * (span - offset as Score);
    let remoteness = (100 - geometry.centrality[geometry.index(defender)]) * span / 16;
    if armies[seats[1].index()].force() > 0 {
        return (nearness + remoteness) / 4;
    }
    let side = |squares: usize| (400 * squares).isqrt() as Score;
    nearness + remoteness + side(geometry.floor.len()) - side(position.king_room(seats[1]))
}
