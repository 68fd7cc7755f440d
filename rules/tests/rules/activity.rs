//! Queries for evaluation and search: activity, static exchanges and null moves.

use rookery_rules::{Configuration, Kind, Piece, Position, Square};

use crate::support::{any_move, board, builtin, mv, position, rng, seat};

const VALUES: [i32; 6] = [1, 3, 3, 5, 9, 100];

fn square(name: &str) -> Square {
    mv(&format!("a1{name}")).to()
}

/// Returns a piece's mobility, its king attacks, and its flags: attacked, by a lesser, defended.
fn activity_of(position: &Position, name: &str) -> (u8, u8, [bool; 3]) {
    let mut list = Vec::new();
    position.activity_into(&mut list);
    let one = list.iter().find(|one| one.square == square(name)).expect("a piece");
    (one.mobility, one.king_attacks, [one.attacked, one.attacked_by_lesser, one.defended])
}

#[test]
fn activity_counts_safe_squares_and_attackers() {
    let position = position("chess", "4k3/8/2p5/3N4/8/8/3R4/4K2r w - - 0 1");
    assert_eq!(activity_of(&position, "d5"), (8, 1, [true, true, true]));
    assert_eq!(activity_of(&position, "d2"), (10, 0, [false, false, true]));
    assert_eq!(activity_of(&position, "h1"), (10, 2, [false, false, false]));
    assert_eq!(activity_of(&position, "c6"), (0, 0, [false, false, false]));
}

#[test]
fn an_ally_defends_and_only_an_enemy_attacks() {
    let picture = "K3 . . . K4/. . . . ./. . . . ./. R3 N R4 ./. . . . ./. . . . ./K . . . k";
    let start = board("teams = [[1, 3], [2, 4]]", picture).start();
    assert_eq!(activity_of(&start, "c4").2, [true, false, true]);
    assert_eq!(activity_of(&start, "b4").2, [false, false, false]);
}

#[test]
fn an_exchange_sees_through_batteries_and_stops_when_it_would_lose() {
    let gain = |fen, text| position("chess", fen).exchange(mv(text), &VALUES);
    assert_eq!(gain("3rk3/8/8/3p4/8/8/3R4/4K3 w - - 0 1", "d2d5"), -4);
    assert_eq!(gain("3rk3/8/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5"), 1);
    assert_eq!(gain("4k3/8/4p3/8/8/8/3R4/4K3 w - - 0 1", "d2d5"), -5);
    assert_eq!(gain("r3k3/1P6/8/8/8/8/8/4K3 w - - 0 1", "b7a8q"), 13);
    assert_eq!(gain("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "e5d6"), 1);
}

#[test]
fn walls_limit_reach_and_attacks_limit_king_room() {
    let rook = Piece { seat: seat(1), kind: Kind::Rook };
    assert_eq!(builtin("gates-8x8").reach(rook, square("a4")), 8);
    assert_eq!(position("chess", "7k/8/5R2/8/8/8/8/K7 w - - 0 1").king_room(seat(2)), 4);
}

#[test]
fn in_random_games_a_pass_is_taken_back_and_a_move_that_attacks_the_king_checks() {
    for board in Configuration::builtin_names().map(builtin) {
        let (mut position, mut rng, mut list) = (board.start(), rng(1), Vec::new());
        let has_check =
            board.seats() == 2 && board.royal_kind().is_some() && !board.has_explosions();
        for _ in 0..200 {
            let Some(mv) = any_move(&position, &mut rng) else { break };
            position.activity_into(&mut list);
            assert_eq!(list.len(), position.pieces().count());
            if !position.in_check() {
                let (before, undo) = (position.clone(), position.pass());
                assert_ne!(position.key(), before.key());
                position.unmake(undo);
                assert_eq!((position.key(), &position), (before.key(), &before));
            }
            let attacks = position.attacks_king(mv);
            position.make(mv);
            assert!(!(has_check && attacks) || position.in_check(), "{mv} {position:?}");
        }
    }
}
