//! Endings, forfeits, adjudication and places.

use rookery_rules::Termination::*;
use rookery_rules::{Configuration, Forfeit, Game, GameEvent, MoveError, Position};

use crate::support::{board, builtin, mv, played, position, result, seat};

#[test]
fn games_can_be_cloned_and_shared_between_threads() {
    fn shared<T: Clone + Send + Sync>(value: &T) -> T {
        std::thread::scope(|scope| scope.spawn(|| value.clone()).join().expect("no panic"))
    }
    let game = shared(&Game::new(shared::<Position>(&builtin("chess").start())));
    assert_eq!(shared::<Configuration>(game.start().configuration()).name(), "chess");
}

#[test]
fn a_start_that_is_over_has_its_outcome_at_once() {
    for (name, fen, termination, places) in [
        ("chess", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", Stalemate, [1, 1]),
        ("chess", "R6k/8/6K1/8/8/8/8/8 b - - 100 1", Checkmate, [1, 2]),
        ("chess", "7k/R7/6K1/8/8/8/8/8 b - - 100 1", QuietLimit, [1, 1]),
        ("chess", "k4b2/8/8/8/8/8/8/B1B1K3 w - - 0 1", Material, [1, 1]),
        ("kinglet", "7k/7p/8/8/8/8/8/K7 b - - 0 1", Extinction, [2, 1]),
    ] {
        assert_eq!(
            result(&Game::new(position(name, fen))),
            Some((termination, &places[..])),
            "{fen}"
        );
    }
}

#[test]
fn a_position_with_other_castling_rights_is_no_repetition() {
    let shuffle = "h1h2 h8h7 h2h1 h7h8 ";
    let start = position("chess", "4k2r/8/8/8/8/8/8/4K2R w Kk - 0 1");
    assert_eq!(result(&played(start.clone(), &shuffle.repeat(2))), None);
    let game = played(start, &(shuffle.repeat(2) + "h1h2 h8h7"));
    assert_eq!(result(&game), Some((Repetition, &[1, 1][..])));
}

#[test]
fn in_extinction_the_mover_wins_if_both_are_left_short() {
    let start = position("extinction", "rnbqk3/P6p/8/8/8/8/8/RNBQK3 w - - 0 1");
    assert_eq!(result(&played(start, "a7b8q")), Some((Extinction, &[1, 2][..])));
    let start = position("extinction", "rnbqkn2/P6p/8/8/8/8/8/RNBQK3 w - - 0 1");
    assert_eq!(result(&played(start, "a7b8q")), Some((Extinction, &[2, 1][..])));
}

#[test]
fn a_king_captured_at_home_takes_its_castling_rights_with_it() {
    let game = played(position("kinglet", "4k3/p7/8/8/8/8/P2k4/R3K2R b KQ - 0 1"), "d2e1");
    assert_eq!(game.position().fen(), "4k3/p7/8/8/8/8/P7/R3k2R w - - 0 2");
}

#[test]
fn a_flag_fall_is_a_draw_only_if_the_other_seat_cannot_win() {
    for (name, pieces, places) in [
        ("chess", "7k/8/8/8/8/8/8/KQ6", [1, 1]),
        ("chess", "6nk/8/8/8/8/8/8/KQ6", [1, 1]),
        ("chess", "6nk/8/8/8/8/8/8/KR6", [2, 1]),
        ("chess", "5nnk/8/8/8/8/8/8/KQ6", [2, 1]),
        ("chess", "6bk/8/8/8/8/8/8/KR6", [1, 1]),
        ("chess", "6bk/8/8/8/8/8/7P/K7", [2, 1]),
        ("chess", "6bk/8/8/8/8/8/8/K1B5", [2, 1]),
        ("halfling", "7k/8/8/8/8/8/8/KQ6", [1, 1]),
        ("halfling", "6nk/8/8/8/8/8/8/KQ6", [2, 1]),
        ("kinglet", "8/7p/8/8/8/8/P7/K7", [2, 1]),
    ] {
        let mut game = Game::new(position(name, &format!("{pieces} w - -")));
        game.forfeit(seat(1), Time).unwrap();
        assert_eq!(result(&game), Some((Time, &places[..])), "{name} {pieces}");
    }
}

#[test]
fn a_crash_loses_even_to_a_bare_king() {
    let mut game = Game::new(position("chess", "7k/8/8/8/8/8/8/KQ6 w - -"));
    game.forfeit(seat(1), Crash).unwrap();
    assert_eq!(result(&game), Some((Crash, &[2, 1][..])));
    assert_eq!(game.position(), game.start());
}

#[test]
fn the_others_play_on_after_a_forfeit_and_the_record_replays() {
    let mut game = played(builtin("cross-4p").start(), "d2d3");
    game.forfeit(seat(2), Crash).unwrap();
    assert_eq!((game.turn(), result(&game)), (seat(3), None));
    assert!(game.position().pieces().all(|(_, piece)| piece.seat != seat(2)));
    assert_eq!(game.position().halfmove_clock(), 0);
    assert_eq!(game.forfeit(seat(2), Time), Err(MoveError::NotYourPiece));
    assert_eq!(game.forfeit(seat(5), Time), Err(MoveError::NotYourPiece));
    assert_eq!(game.forfeit(seat(1), Checkmate), Err(MoveError::Malformed));

    game.forfeit(seat(4), Memory).unwrap();
    game.play(mv("d13d12")).unwrap();
    game.forfeit(seat(1), Resignation).unwrap();
    assert_eq!(result(&game), Some((Resignation, &[2, 4, 1, 3][..])));
    assert_eq!(game.forfeit(seat(3), Time), Err(MoveError::GameOver));
    assert_eq!(game.forfeits()[2], Forfeit { seat: seat(1), ply: 2, reason: Resignation });

    let again = Game::replay(game.start().clone(), game.moves(), game.forfeits()).unwrap();
    assert_eq!(again.outcome(), game.outcome());
    let score = |number| game.outcome().unwrap().score(game.start().configuration(), seat(number));
    assert_eq!([1, 2, 3, 4].map(score), [2.0 / 3.0, 0.0, 1.0, 1.0 / 3.0]);
}

#[test]
fn the_first_seat_out_loses_for_its_team() {
    let mut game = Game::new(builtin("cross-2v2").start());
    game.forfeit(seat(3), Stall).unwrap();
    assert_eq!(result(&game), Some((Stall, &[2, 1, 2, 1][..])));
    assert_eq!(game.outcome().unwrap().score(game.start().configuration(), seat(2)), 1.0);
}

#[test]
fn a_forfeit_can_leave_only_kings() {
    let mut game = Game::new(board("", "k . . K3/. . . ./. . . ./K P . .").start());
    game.forfeit(seat(1), Time).unwrap();
    assert_eq!(result(&game), Some((Material, &[3, 1, 1][..])));
}

#[test]
fn a_forfeit_can_expose_a_king_to_capture() {
    let mut game = Game::new(board("", "k . . K3/P3 . . ./. . . ./R K . .").start());
    game.forfeit(seat(3), Crash).unwrap();
    game.play(mv("a1a4")).unwrap();
    assert_eq!(result(&game), Some((KingCaptured, &[1, 2, 3][..])));
}

#[test]
fn adjudication_keeps_the_places_of_those_already_out() {
    for (winner, places) in [(None, [1, 4, 1, 1]), (Some(seat(3)), [2, 4, 1, 2])] {
        let mut game = Game::new(builtin("cross-4p").start());
        game.forfeit(seat(2), Crash).unwrap();
        assert_eq!(game.adjudicate(Some(seat(2))), Err(MoveError::NotYourPiece));
        game.adjudicate(winner).unwrap();
        assert_eq!(result(&game), Some((Adjudication, &places[..])));
        assert_eq!(game.adjudicate(None), Err(MoveError::GameOver));
    }
}

#[test]
fn a_replay_names_what_cannot_have_happened() {
    let fault = |moves: &[&str], forfeit_ply: Option<usize>| {
        let moves: Vec<_> = moves.iter().copied().map(mv).collect();
        let forfeit = forfeit_ply.map(|ply| Forfeit { seat: seat(1), ply, reason: Time });
        Game::replay(builtin("chess").start(), &moves, forfeit.as_slice()).unwrap_err().to_string()
    };
    assert_eq!(fault(&["e2e4", "e7e4"], None), "the move e7e4 at ply 1 is refused: piece-rule");
    assert_eq!(fault(&["e2e4", "e7e5"], Some(1)), "the move e7e5 at ply 1 is refused: game-over");
    assert_eq!(
        fault(&["e2e4"], Some(2)),
        "the forfeit of seat 1 at ply 2 is out of order or after the last move"
    );
    assert_eq!(
        fault(&["f2f3", "e7e5", "g2g4", "d8h4"], Some(4)),
        "the forfeit of seat 1 by time at ply 4 is refused: game-over"
    );
}

#[test]
fn events_put_each_forfeit_before_the_move_of_its_ply_and_misplaced_ones_last() {
    use GameEvent::{Forfeit as Out, Move};
    let [due, misplaced] = [1, 0].map(|ply| Forfeit { seat: seat(3), ply, reason: Time });
    let (moves, forfeits) = (["first", "second"], [due, misplaced]);
    let mut game = Game::new(builtin("cross-4p").start());
    for expected in [Move("first"), Out(&due), Move("second"), Out(&misplaced)] {
        assert_eq!(GameEvent::next(&game, &moves, &forfeits), Some(expected));
        let event = match expected {
            Move(_) => Move(game.position().legal_moves()[0]),
            Out(forfeit) => Out(forfeit),
        };
        assert_eq!(event.apply(&mut game).is_err(), expected == Out(&misplaced));
    }
}
