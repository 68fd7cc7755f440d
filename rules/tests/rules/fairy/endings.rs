//! Each way to end a game, in a position that is worked out by hand.

use rookery_rules::Termination::{self, *};
use rookery_rules::{Configuration, Game, MoveError};

use super::game;
use crate::support::{builtin, mv, played, position, result, seat};

#[track_caller]
fn ends(name: &str, fen: &str, moves: &str, expected: Option<(Termination, [u8; 2])>) {
    let game = played(position(name, fen), moves);
    assert_eq!(result(&game), expected.as_ref().map(|(cause, places)| (*cause, &places[..])));
}

#[test]
fn an_explosion_wins_even_in_check_and_touching_kings_are_safe() {
    ends("atomic", "3qk3/8/8/8/8/8/4r3/3RK3 w - - 0 1", "d1d8", Some((Explosion, [1, 2])));
    assert!(!position("atomic", "8/8/8/8/8/8/3k4/r3K3 w - - 0 1").in_check());
    let own_king = position("atomic", "4k3/8/8/8/8/8/3p3R/3K4 w - - 0 1");
    assert_eq!(own_king.check(mv("h2d2")), Err(MoveError::KingSafety));
    ends("nocheckatomic", "8/8/8/8/8/2k5/3p3R/3K4 w - - 0 1", "h2d2", Some((Extinction, [2, 1])));
}

#[test]
fn black_may_answer_a_king_that_reaches_the_goal() {
    ends("racingkings", "8/k6K/8/8/8/8/8/8 w - - 0 1", "h7h8", None);
    ends("racingkings", "8/k6K/8/8/8/8/8/8 w - - 0 1", "h7h8 a7a8", Some((Goal, [1, 1])));
    ends("racingkings", "8/k6K/8/8/8/8/8/8 w - - 0 1", "h7h8 a7a6", Some((Goal, [1, 2])));
    ends("racingkings", "8/7K/k7/8/8/8/8/8 w - - 0 1", "h7h8", Some((Goal, [1, 2])));
    ends("racingkings", "8/k6K/8/8/8/8/8/8 b - - 0 1", "a7a8", Some((Goal, [2, 1])));
    assert_eq!(builtin("racingkings").start().check(mv("e2c3")), Err(MoveError::ForbiddenCheck));
}

#[test]
fn a_bared_king_may_bare_the_other() {
    ends("shatranj", "8/8/8/3k4/8/2n5/8/K1R5 w - - 0 1", "c1c3", None);
    ends("shatranj", "8/8/8/3k4/8/2n5/8/K1R5 w - - 0 1", "c1c3 d5d4", Some((BareKing, [1, 2])));
    ends("shatranj", "8/8/8/8/3k4/2n5/8/K1R5 w - - 0 1", "c1c3 d4c3", Some((Material, [1, 1])));
    ends("shatranj", "8/8/8/8/3k4/2n5/P7/K1R5 w - - 0 1", "c1c3", Some((BareKing, [1, 2])));
}

#[test]
fn the_antichess_games_differ_on_stalemate() {
    let fen = "8/8/8/p7/8/P7/P7/8 w - - 0 1";
    ends("antichess", fen, "a3a4", Some((Stalemate, [2, 1])));
    ends("suicide", "8/8/p7/p7/8/P7/8/8 w - - 0 1", "a3a4", Some((Stalemate, [1, 2])));
    let forced = played(builtin("antichess").start(), "e2e4 d7d5");
    assert_eq!(forced.position().check(mv("a2a3")), Err(MoveError::MustCapture));
}

#[test]
fn shogi_forbids_a_second_pawn_on_a_file_and_mate_by_a_dropped_pawn() {
    let corner = position("shogi", "kn7/9/1G7/9/9/9/4P4/9/4K4[PL] w - - 0 1");
    assert_eq!(corner.check(mv("P@a8")), Err(MoveError::ForbiddenCheck));
    assert_eq!(corner.check(mv("P@e5")), Err(MoveError::PieceRule));
    assert_eq!(corner.check(mv("L@c9")), Err(MoveError::PieceRule));
    assert_eq!(corner.check(mv("G@c5")), Err(MoveError::NotYourPiece));
    assert_eq!(result(&played(corner, "L@a8")), Some((Checkmate, &[1, 2][..])));
}

#[test]
fn the_fourth_repetition_of_shogi_draws_unless_one_side_always_checked() {
    let shuffle = "e1d1 e9d9 d1e1 d9e9 ";
    let fen = "4k4/9/9/9/9/9/9/9/4K3R[] w - - 0 1";
    ends("shogi", fen, &shuffle.repeat(2), None);
    ends("shogi", fen, &shuffle.repeat(3), Some((Repetition, [1, 1])));
    let checks = "d5e5 e9d9 e5d5 d9e9 ".repeat(3);
    ends("shogi", "4k4/9/9/9/3R5/9/9/9/K8[] w - - 0 1", &checks, Some((PerpetualCheck, [2, 1])));
    ends(
        "minishogi",
        "4k/5/5/5/K4[R] b - - 0 1",
        &"e5d5 a1b1 d5e5 b1a1 ".repeat(3),
        Some((Repetition, [2, 1])),
    );
}

#[test]
fn a_position_repeats_across_captures_and_drops() {
    let (fen, cycle) = ("7k/8/1b6/r7/8/8/8/R6K[] w - - 0 1", "a1a5 b6a5 R@a2 a5b6 a2a1 R@a5 ");
    ends("crazyhouse", fen, cycle, None);
    ends("crazyhouse", fen, &cycle.repeat(2), Some((Repetition, [1, 1])));
}

#[test]
fn a_lone_king_in_makruk_counts_from_the_number_of_pieces() {
    // Two rooks allow eight moves, and there are four pieces.
    let game = played(position("makruk", "k7/8/8/8/8/8/6n1/4K1RR w - - 0 1"), "g1g2");
    assert_eq!(game.position().fen(), "k7/8/8/8/8/8/6R1/4K2R b - 16 8 1");
    let moves = "a8b8 e1e2 b8c8 e2e3 c8d8 e3e4 d8c8 e4f4";
    ends("makruk", &game.position().fen(), moves, None);
    ends("makruk", &game.position().fen(), &format!("{moves} c8b8"), Some((Counting, [1, 1])));
}

fn three_seats(rules: &str, options: &str) -> Configuration {
    game(
        rules,
        options,
        "k n . . . K3/. . . . . N3/. . . . . ./. . . . . ./. . . . . ./K R . . . .",
    )
}

#[test]
fn with_three_seats_a_loss_eliminates_and_a_win_ends_the_game() {
    let exploded = played(three_seats("atomic", "").start(), "b1b6");
    assert_eq!((result(&exploded), exploded.position().is_in(seat(2))), (None, false));
    assert_eq!(exploded.turn(), seat(3));

    let checked = played(three_seats("chess", "checks = 1").start(), "b1b2 b6a4 f5e3 b2b6");
    assert_eq!(result(&checked), Some((Checks, &[1, 2, 2][..])));

    let mut race = Game::new(three_seats("chess", "goal = 'e5'").start());
    race.forfeit(seat(1), Crash).unwrap();
    for text in ["a6a5", "f6e5"] {
        race.play(mv(text)).unwrap();
    }
    assert_eq!(result(&race), Some((Goal, &[3, 2, 1][..])));
}

#[test]
fn walls_make_a_lone_knight_enough() {
    let open = game("chess", "", "k . . ./. . . ./. . . ./N . . K");
    let walled = game("chess", "", "k # . ./. . . ./. . . ./N . . K");
    assert_eq!([open, walled].map(|board| board.start().lacks_material()), [true, false]);
}

#[test]
fn a_knight_that_can_promote_is_enough_material() {
    let start = game("chess", "pieces.'+N' = 'Q'", "").position("k7/8/6N1/8/8/8/8/4K3 b - - 0 1");
    assert_eq!(result(&played(start.unwrap(), "a8a7")), None);
}

#[test]
fn a_pawn_drop_that_another_pawn_drop_can_block_is_no_mate() {
    let lances = game("shogi", "pieces.P = 'fR'", "");
    let drop = |pockets| {
        let fen = format!("7lk/7l1/9/9/9/9/9/9/K8[{pockets}] w - - 0 1");
        lances.position(&fen).unwrap().check(mv("P@i5")).map(|_| ())
    };
    assert_eq!((drop("Pp"), drop("P")), (Ok(()), Err(MoveError::ForbiddenCheck)));
}
