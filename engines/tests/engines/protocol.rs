use std::io::{Cursor, pipe, read_to_string};

use rookery_engines::{Bot, FileAccess, serve};

use crate::{Engine, builtin};

/// Returns everything that a bot prints for this input.
fn transcript(bot: Bot, input: impl Into<Vec<u8>>) -> String {
    let (output, replies) = pipe().unwrap();
    serve(bot, FileAccess::Refused, Cursor::new(input.into()), replies).unwrap();
    read_to_string(output).unwrap()
}

#[test]
fn the_handshake_declares_every_variant_and_the_board() {
    let reply = transcript(Bot::Random, "uci\r\n");
    let variants = "default chess var chess var chess960 var alltheway var extinction var kinglet \
        var alltheway-extinction var alltheway-kinglet var halfling var halfchess var crazyhouse ";
    assert!(reply.contains(" var euroshogi var otherchess var fairy\n"), "{reply}");
    assert!(reply.contains(variants) && reply.contains("option name Board type string"), "{reply}");
    assert!(reply.starts_with("id name Rookery random 1\n") && reply.ends_with("uciok\n"));
}

#[test]
fn the_board_may_be_set_after_the_variant() {
    let board = builtin("triad-3p").to_json();
    let commands = format!(
        "setoption name uci_variant value otherchess\nsetoption name Board value {board}\n\
         position startpos\ngo searchmoves b7c7"
    );
    assert_eq!(Engine::new(Bot::Greedy).best_move(&commands), "b7c7");
}

#[test]
fn uci_chess960_makes_castling_a_capture_of_the_rook() {
    let commands = "setoption name UCI_Chess960 value true\n\
        position fen 4k3/8/8/8/8/8/8/4K2R w H - 0 1\ngo depth 2 searchmoves e1h1";
    assert_eq!(Engine::new(Bot::AlphaBeta).best_move(commands), "e1h1");
}

#[test]
fn a_search_is_answered_however_the_input_ends() {
    assert!(transcript(Bot::AlphaBeta, "go depth 3").contains("info depth 3 "));
    for &bot in Bot::ALL {
        for input in ["go depth 60\nquit\n", "go infinite\n", "go\n", "go nodes 0", "go wtime -1"] {
            assert_eq!(transcript(bot, input).matches("\nbestmove ").count(), 1, "{input}");
        }
    }
}

#[test]
fn an_infinite_search_answers_isready_and_moves_only_on_stop() {
    for &bot in Bot::ALL {
        let mut engine = Engine::new(bot);
        let replies = engine.ask("go infinite searchmoves a2a3\nisready", "readyok");
        assert!(!replies.concat().contains("bestmove"));
        assert_eq!(engine.best_move("stop"), "a2a3");
    }
}

#[test]
fn a_position_whose_last_move_merely_grew_longer_is_parsed_again() {
    let mut engine = Engine::playing(Bot::Random, &builtin("expanse-20x20"), 0);
    let opening = "position startpos moves a2a3 a19a18 a1a2 a18a17";
    engine.send(&format!("{opening} a3b3 a17b17 a2a1"));
    let go = "go searchmoves a20a10 a20a11";
    assert_eq!(engine.best_move(&format!("{opening} a3b3 a17b17 a2a11\n{go}")), "a20a11");
    assert_eq!(engine.best_move(&format!("{opening}\ngo searchmoves a3a4")), "a3a4");
}

#[test]
fn a_finished_or_refused_position_gets_the_null_move() {
    let mated = "position startpos moves f2f3 e7e5 g2g4 d8h4\ngo depth 1";
    assert_eq!(transcript(Bot::AlphaBeta, mated), "bestmove 0000\n");
    assert_eq!(
        transcript(Bot::Random, "position startpos moves e2e5\ngo"),
        "info string position: the move \"e2e5\" is refused: piece-rule\n\
         info string go: the last position was refused: send another\nbestmove 0000\n"
    );
}

#[test]
fn bad_input_gets_one_info_string_and_the_bot_goes_on() {
    let long = vec![b'x'; 17 << 20];
    let lines: [&[u8]; 15] = [
        b"xboard",
        b"\xff\xfe",
        b"position",
        b"position fen 8/8 w",
        b"position startpos e2e4",
        b"setoption",
        b"setoption name Hash value 99999999999",
        b"setoption name Board value {",
        b"setoption name Threads value 0",
        b"setoption name Skill Level value 21",
        b"setoption name Without value luck",
        b"setoption name Values value /etc/hostname",
        b"setoption name UCI_Variant value xiangqi",
        b"setoption name UCI_Variant value otherchess\nposition startpos",
        &long,
    ];
    for line in lines {
        let reply = transcript(Bot::AlphaBeta, [line, b"\nisready\n"].concat());
        assert!(reply.starts_with("info string ") && reply.ends_with("\nreadyok\n"), "{reply}");
        assert_eq!(reply.lines().count(), 2, "{reply}");
    }
}
