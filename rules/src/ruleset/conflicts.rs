//! Finding rules that contradict each other or the board.

use super::setting::{BySeat, Kinds};
use super::{Captured, Consequence, Counting, Repetition, Stalemate};
use crate::definition::Definition;
use crate::{Kind, Seat, grid::Grid, piece::KindSet};

/// Bounds the memory of the move tables.
const MAX_KINDS: usize = 32;

/// Why a key's value has no meaning with the rest of the file. The message follows the key's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Conflict {
    #[error("has the piece {0}, whose moves are not defined; add a line such as pieces.{key} = \"BN\"", key = toml_key(*.0))]
    UndefinedPiece(Kind),
    #[error("defines more than {MAX_KINDS} kinds of piece")]
    TooManyKinds,
    #[error(
        "lists {listed} seats, but the board has {seats}; give one value, or one for each seat"
    )]
    SeatCount { listed: usize, seats: usize },
    #[error("has a piece of seat {0}, which is not on the board")]
    UnknownSeat(Seat),
    #[error("has {0:?}, which is not on the board")]
    OffTheBoard(String),
    #[error("needs exactly two seats, since {0}")]
    NeedsTwoSeats(&'static str),
    #[error("needs a royal piece, but `royal` is false")]
    NeedsRoyal,
    #[error("has no effect without `{0}`")]
    NeedsKey(&'static str),
    #[error("{0}")]
    Contradiction(&'static str),
}

/// The error is a key, and what is wrong with it.
type Checked = Result<(), (&'static str, Conflict)>;

fn toml_key(kind: Kind) -> String {
    if kind.is_promoted() { format!("\"{kind}\"") } else { kind.to_string() }
}

/// Returns the first conflict in a definition.
pub fn check(definition: &Definition) -> Checked {
    check_pieces(definition)?;
    check_lists(definition)?;
    check_seats(definition)?;
    check_combinations(definition)
}

fn check_pieces(definition: &Definition) -> Checked {
    let rules = &definition.rules;
    let uses: [(_, KindSet); 5] = [
        ("pocket", rules.pocket.0.iter().map(|piece| piece.kind).collect()),
        ("promotions", rules.promotions.0.iter().copied().flatten().collect()),
        ("royal", rules.royal),
        ("extinction", rules.extinction.named()),
        ("goal_pieces", rules.goal_pieces.named()),
    ];
    for (key, mut kinds) in uses {
        if let Some(kind) = kinds.find(|kind| !rules.pieces.0.contains_key(kind)) {
            return Err((key, Conflict::UndefinedPiece(kind)));
        }
    }
    if definition.kinds().count() > MAX_KINDS {
        Err(("pieces", Conflict::TooManyKinds))
    } else {
        Ok(())
    }
}

fn check_lists(definition: &Definition) -> Checked {
    let (rules, seats) = (&definition.rules, definition.turn_order.len());
    let zones = [
        ("double_step", &rules.double_step),
        ("en_passant", &rules.en_passant),
        ("promotion_zone", &rules.promotion_zone),
        ("drop_zone", &rules.drop_zone),
        ("pawn_drop_zone", rules.pawn_drop_zone.as_ref().unwrap_or(&rules.drop_zone)),
        ("goal", &rules.goal),
    ];
    let lengths = zones.iter().map(|(key, BySeat(each))| (*key, each.len()));
    let mut lengths =
        lengths.chain([("promotions", rules.promotions.0.len()), ("facing", rules.facing.0.len())]);
    if let Some((key, listed)) = lengths.find(|&(_, listed)| listed > 1 && listed != seats) {
        return Err((key, Conflict::SeatCount { listed, seats }));
    }
    for (seat, (key, zone)) in Seat::first(seats).flat_map(|seat| zones.map(|zone| (seat, zone))) {
        if let Some(word) =
            zone.of(seat).word_off_the_board(definition.facing(seat), &definition.grid)
        {
            return Err((key, Conflict::OffTheBoard(word)));
        }
    }
    match rules.pocket.0.iter().find(|piece| piece.seat.number() > seats) {
        Some(piece) => Err(("pocket", Conflict::UnknownSeat(piece.seat))),
        None => Ok(()),
    }
}

fn check_seats(definition: &Definition) -> Checked {
    let rules = &definition.rules;
    let no_draw = "one seat's fate cannot draw the game for several others";
    let for_two = [
        ("chess960", rules.chess960, "only White's and Black's back ranks are shuffled"),
        ("checkmate", rules.checkmate == Consequence::Draw, no_draw),
        ("extinction_result", rules.extinction_result == Consequence::Draw, no_draw),
        ("stalemate", rules.stalemate == Stalemate::FewerPiecesWin, "it compares two armies"),
        ("bare_king", rules.bare_king, "the lone king may reply against one opponent"),
        ("goal_reply", rules.goal_reply, "it gives the second seat a last move"),
        (
            "repetition",
            rules.repetition != Repetition::Draw,
            "no one of several seats causes a repetition",
        ),
        ("perpetual_check", !rules.perpetual_check, "no one of several seats causes a repetition"),
        (
            "counting",
            rules.counting != Counting::None,
            "the count depends on one opponent's pieces",
        ),
    ];
    match for_two.into_iter().find(|&(_, is_set, _)| is_set && definition.turn_order.len() > 2) {
        Some((key, _, reason)) => Err((key, Conflict::NeedsTwoSeats(reason))),
        None => Ok(()),
    }
}

fn check_combinations(definition: &Definition) -> Checked {
    use Conflict::{Contradiction, NeedsKey, NeedsRoyal};

    let rules = &definition.rules;
    let royal = rules.royal_kind();
    let no_royal = royal.is_none();
    let is_royal = |kind: Kind| Some(kind) == royal;
    let promotions = || rules.promotions.0.iter().copied().flatten();
    let no_extinction = rules.extinction == Kinds::none();
    let back_ranks = |grid: &Grid| [&grid.cells[..8], &grid.cells[56..]].concat();
    let grid = &definition.grid;
    let can_shuffle =
        (grid.width, grid.height) == (8, 8) && back_ranks(grid) == back_ranks(&Grid::orthodox());
    let conflicts = [
        (
            "royal",
            rules.royal.count() > 1,
            Contradiction("may name only one piece; use `extinction` for more"),
        ),
        (
            "pawns",
            rules.pawns.iter().any(Kind::is_promoted),
            Contradiction("cannot have a piece with a `+`, since it has promoted already"),
        ),
        (
            "royal",
            rules.pawns.iter().any(is_royal),
            Contradiction("names a pawn, which could promote"),
        ),
        (
            "royal",
            royal.is_some_and(|kind| rules.pieces.0.contains_key(&kind.promoted())),
            Contradiction("names a piece that promotes"),
        ),
        (
            "promotions",
            promotions().any(is_royal),
            Contradiction("has the royal piece, of which a seat has only one"),
        ),
        (
            "promotions",
            promotions().any(|kind| kind == Kind::Pawn || kind.is_promoted()),
            Contradiction("cannot have P, or a piece with a `+`, since no move could name it"),
        ),
        (
            "pocket",
            rules.pocket.0.iter().any(|piece| is_royal(piece.kind)),
            Contradiction("has the royal piece, which must be on the board"),
        ),
        (
            "captured",
            rules.captured == Captured::Pocket
                && rules.pawns.count() > 1
                && promotions().next().is_some(),
            Contradiction("cannot tell which of several `pawns` a promoted piece was"),
        ),
        (
            "chess960",
            rules.chess960 && !can_shuffle,
            Contradiction("needs the back ranks of chess, on 8×8 squares"),
        ),
        (
            "checks",
            rules.checks > 0 && !rules.checking,
            Contradiction("cannot be given, since `checking` is false"),
        ),
        ("checks", rules.checks > 0 && no_royal, NeedsRoyal),
        ("checking", !rules.checking && no_royal, NeedsRoyal),
        ("checkmate", rules.checkmate != Consequence::Loss && no_royal, NeedsRoyal),
        ("bare_king", rules.bare_king && no_royal, NeedsRoyal),
        ("goal_reply", rules.goal_reply && !rules.has_goal(), NeedsKey("goal")),
        ("extinction_count", rules.extinction_count > 0 && no_extinction, NeedsKey("extinction")),
        (
            "extinction_result",
            rules.extinction_result != Consequence::Loss && no_extinction,
            NeedsKey("extinction"),
        ),
        (
            "repetitions",
            rules.repetitions == 1,
            Contradiction("cannot be 1, since every position occurs once"),
        ),
        (
            "goal_pieces",
            rules.has_goal()
                && rules.goal_pieces != Kinds::All
                && !rules.goal_pieces.named().any(|kind| definition.kinds().contains(kind)),
            Contradiction("names no piece of this game, so nobody could reach the goal"),
        ),
    ];
    match conflicts.into_iter().find(|(_, applies, _)| *applies) {
        Some((key, _, conflict)) => Err((key, conflict)),
        None => Ok(()),
    }
}
