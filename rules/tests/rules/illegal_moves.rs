//! Each reason for refusing a move, and which comes first.

use rookery_rules::{Game, Position};

use crate::support::{board, builtin, played, position};

/// Each case is a move, and its canonical spelling or the reason that it is refused.
fn check(start: &Position, cases: &[(&str, &str)]) {
    for &(text, expected) in cases {
        let mut game = Game::new(start.clone());
        let answer = match text.parse().and_then(|mv| game.play(mv)) {
            Ok(mv) => mv.to_string(),
            Err(reason) => {
                assert_eq!((game.position(), game.moves()), (start, &[][..]));
                reason.to_string()
            }
        };
        assert_eq!(answer, expected, "for {text:?}");
    }
}

#[test]
fn text_is_malformed_or_off_the_board_before_anything_else() {
    let malformed =
        ["", "e2", "0000", "(none)", "e2e4p", "e2e4qq", "E2E4", "e02e4", "e2e4 ", "é2e4"];
    let off_board = ["e2e9", "i2i4", "e0e1", "e2e27", "e7e99999999999999999999999"];
    check(&builtin("chess").start(), &malformed.map(|text| (text, "malformed")));
    check(&builtin("chess").start(), &off_board.map(|text| (text, "off-board")));
}

#[test]
fn chess_refuses_by_owner_then_shape_then_target() {
    check(
        &builtin("chess").start(),
        &[
            ("e7e5", "not-your-piece"),
            ("e4e5", "not-your-piece"),
            ("e2e2", "piece-rule"),
            ("e2d3", "piece-rule"),
            ("e2e4q", "piece-rule"),
            ("a1a3", "piece-rule"),
            ("g1g2", "piece-rule"),
            ("e1g1", "piece-rule"),
            ("a1a2", "friendly-fire"),
            ("g1e2", "friendly-fire"),
        ],
    );
}

#[test]
fn walls_are_blamed_only_where_nothing_else_bars_the_way() {
    let picture = ". . . . k/. . . . ./# # . # ./# # . P ./N K . R .";
    let cases = [
        ("b1b2", "wall"),
        ("d2d3", "wall"),
        ("b1a3", "wall"),
        ("a2a3", "not-your-piece"),
        ("d1d4", "piece-rule"),
        ("a1c2", "a1c2"),
    ];
    check(&board("", picture).start(), &cases);
    let penned = ". . . . k/. . . . ./. . . # ./# # . . ./N K . R .";
    check(
        &board("", penned).start(),
        &[("a1b3", "wall"), ("d1d4", "wall"), ("d1c4", "piece-rule")],
    );
    check(&board("knights = 'jump'", penned).start(), &[("a1b3", "a1b3")]);
}

#[test]
fn a_diagonal_passes_between_walls_that_touch_at_a_corner() {
    check(&board("", "k . . ./. . . ./# . . ./B # . K").start(), &[("a1d4", "a1d4")]);
}

#[test]
fn an_upgrade_is_read_with_or_without_its_queen() {
    let cases =
        [("b2b3", "b2b3q"), ("b2b3Q", "b2b3q"), ("b2b3r", "piece-rule"), ("b2b1q", "piece-rule")];
    check(&board("", ". . . k/. + . ./. P . ./K . . .").start(), &cases);
}

#[test]
fn a_promotion_must_name_a_kind_that_the_game_allows() {
    let fen = "1nbqkr2/P6p/8/8/8/8/7P/1NBQKR2 w - - 0 1";
    check(
        &position("chess", fen),
        &[("a7a8", "piece-rule"), ("a7a8k", "piece-rule"), ("a7a8n", "a7a8n")],
    );
    check(&position("extinction", fen), &[("a7a8k", "a7a8k")]);
    check(&position("kinglet", fen), &[("a7a8q", "piece-rule"), ("a7a8k", "a7a8k")]);
}

#[test]
fn an_ally_is_not_captured() {
    let start = board("teams = [[1, 3]]", ". . . k/. . . ./P3 K3 . ./R K . .").start();
    check(&start, &[("a1a2", "friendly-fire"), ("b1b2", "friendly-fire"), ("b1c2", "b1c2")]);
}

#[test]
fn pins_and_castling_through_attack_are_king_safety() {
    let start = position("chess", "4rrk1/8/8/8/8/8/4N3/R3K2R w KQ - 0 1");
    let cases = [
        ("e2c3", "king-safety"),
        ("e1f2", "king-safety"),
        ("e1g1", "king-safety"),
        ("e1c1", "e1c1"),
    ];
    check(&start, &cases);
}

#[test]
fn an_en_passant_that_bares_the_king_is_king_safety() {
    let game = played(position("chess", "7k/2p5/8/KP5r/8/8/8/8 b - - 0 1"), "c7c5");
    assert_eq!(game.position().fen(), "7k/8/8/KPp4r/8/8/8/8 w - - 0 2");
    check(game.position(), &[("b5c6", "king-safety"), ("b5a6", "piece-rule")]);
}

#[test]
fn all_the_way_refuses_to_stop_short() {
    let start = position("alltheway", "7k/8/1n6/8/8/8/1R4P1/7K w - - 0 1");
    let cases =
        [("b2b5", "piece-rule"), ("b2b6", "b2b6"), ("b2f2", "b2f2"), ("b2g2", "friendly-fire")];
    check(&start, &cases);
    check(&start, &[("g2g3", "piece-rule"), ("g2g4", "g2g4")]);
}

#[test]
fn nothing_is_played_after_the_end() {
    check(&position("chess", "7k/8/8/8/8/8/8/KN6 w - - 0 1"), &[("a1a2", "game-over")]);
}
