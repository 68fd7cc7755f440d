//! FEN, SAN and PGN as Lichess, Cute Chess and Fairy-Stockfish write them.

use rookery_rules::{Game, pgn};

use super::game;
use crate::support::{builtin, played, position};

fn pgn_of(game: &Game) -> String {
    let mut text = String::new();
    pgn::write(&mut text, game, &[], |_, _| {});
    Vec::from_iter(text.trim().lines().skip_while(|line| !line.starts_with("[PlyCount")).skip(1))
        .join("\n")
}

fn replayed(text: &str) -> Game {
    pgn::Reader::new(text.as_bytes())
        .next()
        .expect("a game")
        .expect("text")
        .replay()
        .expect("legal moves")
}

#[test]
fn each_programs_fen_is_read() {
    let (house, checks) =
        ("4k3/8/8/8/8/8/8/Q~3K3[NNp] w - - 0 1", "4k3/8/8/8/8/8/8/R3K3 w Q - 1+3 4 9");
    let (shogi, makruk) = (builtin("shogi").start().fen(), builtin("makruk").start().fen());
    let board = |fen: &str| fen.split(['[', ' ']).next().unwrap().to_owned();
    for (name, written, meant) in [
        ("crazyhouse", "4k3/8/8/8/8/8/8/Q~3K3/pNN w - - 0 1", house),
        ("crazyhouse", "4k3/8/8/8/8/8/8/Q~3K3[NpN] w - -", house),
        ("3check", "4k3/8/8/8/8/8/8/R3K3 w Q - 4 9 +2+0", checks),
        ("3check", &format!("{checks}; id one"), checks),
        ("shogi", &format!("{}[-] w - 1", board(&shogi)), &shogi),
        ("shogi", &format!("{}[-] w 0 1", board(&shogi)), &shogi),
        ("makruk", &format!("{} w - 0 0 1", board(&makruk)), &makruk),
    ] {
        assert_eq!(position(name, written).fen(), meant, "{written}");
    }
}

#[test]
fn a_fen_that_does_not_fit_the_game_is_refused_with_the_cause() {
    for (name, fen, cause) in [
        ("3check", "4k3/8/8/8/8/8/8/R3K3 w - - 4+3 0 1", "the checks are \"4+3\""),
        ("crazyhouse", "4k3/8/8/8/8/8/8/4K3[K] w - - 0 1", "the pockets \"K\""),
        ("atomic", "4k3/8/8/8/8/8/8/4K3[N] w - - 0 1", "the pockets \"N\""),
        ("atomic", "8/8/8/8/8/8/8/4R3 w - - 0 1", "has no king"),
        ("chess", "4k3/8/8/8/8/8/8/A3K3 w - - 0 1", "rank 1 has no piece"),
        ("capablanca", "5k4/10/10/10/10/10/10/R3K5 w Q - 0 1", "the castling right `Q`"),
        ("horde", "4k3/8/8/8/8/8/8/4P3 b - e3 0 1", "no pawn has just passed"),
    ] {
        let error = builtin(name).position(fen).unwrap_err().to_string();
        assert!(error.contains(cause), "{fen}: {error}");
    }
}

#[test]
fn drops_promotions_and_wins_are_written_as_the_peers_write_them() {
    let house = played(builtin("crazyhouse").start(), "e2e4 d7d5 e4d5 d8d5 P@d7 e8d7");
    assert_eq!(pgn_of(&house), "[Variant \"crazyhouse\"]\n\n1. e4 d5 2. exd5 Qxd5 3. P@d7+ Kxd7 *");
    let atomic = played(builtin("atomic").start(), "g1f3 a7a6 f3e5 a6a5 e5f7");
    assert!(pgn_of(&atomic).ends_with("3. Nxf7# 1-0"));
    let shogi = played(builtin("shogi").start(), "c3c4 g7g6 b2h8+ a7a6 h8g9 f9g9 B@e5");
    assert!(pgn_of(&shogi).ends_with("1. Pc4 Pg6 2. Bxh8+ Pa6 3. +Bxg9 Gxg9 4. B@e5 *"));
}

#[test]
fn lichesss_names_for_its_variants_are_known() {
    for (tag, name) in [
        ("Three-check", "3check"),
        ("King of the Hill", "kingofthehill"),
        ("Racing Kings", "racingkings"),
    ] {
        assert_eq!(
            replayed(&format!("[Variant \"{tag}\"]\n\n*")).start().configuration().name(),
            name
        );
    }
    let house = replayed("[Variant \"Crazyhouse\"]\n\n1. e4 d5 2. exd5 Qxd5 3. @e4 P@e5 *");
    assert_eq!(house.moves()[4].to_string(), "P@e4");
}

#[test]
fn a_game_of_ones_own_carries_its_board_file() {
    let text = pgn_of(&Game::new(game("crazyhouse", "checks = 3", "").start()));
    assert!(text.starts_with("[Variant \"fairy\"]\n[OtherChessBoard \"{"), "{text}");
}

#[test]
fn unusual_rules_give_fens_that_can_be_read_again() {
    let full_pocket = format!("pocket = '{}'", "N".repeat(256));
    for (rules, options, fen, moves) in [
        ("chess", "pieces.P = 'fmWfceFimnD'", "4k3/8/8/8/8/2p5/P7/4K3 w - - 0 1", "a2c2"),
        ("crazyhouse", full_pocket.as_str(), "", "e2e4 d7d5 e4d5"),
        (
            "crazyhouse",
            "pieces.X = 'fW'\npawns = 'X'",
            "4k3/3Q~4/8/8/8/8/8/4K3[] b - - 0 1",
            "e8d7",
        ),
    ] {
        let game = super::game(rules, options, "");
        let start = if fen.is_empty() { game.start() } else { game.position(fen).unwrap() };
        let written = played(start, moves).position().fen();
        assert_eq!(game.position(&written).unwrap().fen(), written);
    }
}
