use rookery_engines::{Bot, Trainer, Values};
use rookery_rules::{Configuration, Game, Kind, Piece, Square};
use serde_json::{Value, json};

use crate::{Engine, builtin, play_out};

const YARD: &str = "r n k . . .\np p . . # .\n. . . + . .\n. . . . . .\n. . # P P P\n. . . K N R";

fn board(picture: &str) -> Configuration {
    Configuration::from_json(&json!({"rules": "otherchess", "board": picture}).to_string()).unwrap()
}

/// Trains values on the results of 20 games, ignoring the bots' scores.
fn trained(board: &Configuration) -> Values {
    let mut trainer = Trainer::new(board);
    for seed in 0..20 {
        let mut engines =
            [Bot::AlphaBeta, Bot::Greedy].map(|bot| Engine::playing(bot, board, seed));
        trainer.add(&play_out(Game::new(board.start()), &mut engines, "go nodes 200"), |_| Some(0));
    }
    trainer.fit()
}

/// Returns the `info string`s that `alphabeta` prints for this value of the option `Values`.
fn errors_for(board: &Configuration, values: &str) -> String {
    let mut engine = Engine::playing(Bot::AlphaBeta, board, 0);
    let replies = engine.ask(&format!("setoption name Values value {values}\nisready"), "readyok");
    replies[..replies.len() - 1].concat()
}

#[test]
fn the_chess_family_and_the_otherchess_boards_ship_trained() {
    for name in crate::names(true) {
        let values = Values::builtin(&builtin(name)).unwrap_or_else(|| panic!("{name}"));
        assert!(values.games() >= 60 && *values.board() == builtin(name), "{name}");
    }
}

#[test]
fn scores_that_ignore_knights_teach_that_knights_are_worth_little() {
    let chess = builtin("chess");
    let mut trainer = Trainer::new(&chess);
    for seed in 0..60 {
        let mut engines = [Bot::Random; 2].map(|bot| Engine::playing(bot, &chess, seed));
        let game = play_out(Game::new(chess.start()), &mut engines, "go");
        let mut position = chess.start();
        let lead = |&mv| {
            let worth = |(_, piece): (Square, Piece)| {
                let sign = if piece.seat == position.turn() { 1 } else { -1 };
                sign * [100, 0, 300, 500, 900, 0][piece.kind as usize]
            };
            let lead: i32 = position.pieces().map(worth).sum();
            position.make(mv);
            lead
        };
        let scores: Vec<_> = game.moves().iter().map(lead).collect();
        trainer.add(&game, |ply| Some(scores[ply]));
    }
    let worths = trainer.fit().worths(&chess);
    let [knight, bishop] = [Kind::Knight, Kind::Bishop].map(|kind| {
        worths(Piece { seat: chess.turn_order()[0], kind }, Square::new(2, 2).unwrap())
    });
    assert!(3 * knight < 2 * bishop, "{knight} against {bishop}");
}

#[test]
fn values_apply_to_a_mirrored_board() {
    let mirror = |rank: &str| rank.split(' ').rev().collect::<Vec<_>>().join(" ");
    let (yard, mirrored) =
        (board(YARD), board(&YARD.lines().map(mirror).collect::<Vec<_>>().join("\n")));
    let values = trained(&yard);
    let (own, other) = (values.worths(&yard), values.worths(&mirrored));
    let untrained = Values::untrained(&yard).worths(&yard);
    let mut learned = 0;
    for (square, piece) in yard.start().pieces() {
        let image = Square::new(5 - square.file(), square.rank()).unwrap();
        assert_eq!(own(piece, square), other(piece, image));
        learned += usize::from(own(piece, square) != untrained(piece, square));
    }
    assert!(learned > 5, "{learned}");
}

#[test]
fn values_load_from_their_text_their_file_and_their_folder_and_change_the_score() {
    let (yard, folder) = (board(YARD), tempfile::tempdir().unwrap());
    let text = trained(&yard).to_json();
    let file = folder.path().join(Values::file_name(&yard));
    std::fs::write(&file, format!("\u{feff}{text}\r\n")).unwrap();
    assert_eq!(Values::read(&file, &yard).unwrap().unwrap().to_json(), text);
    let score = |values: &str| {
        let commands = format!("setoption name Values value {values}\ngo depth 1");
        let reply = Engine::playing(Bot::AlphaBeta, &yard, 0).ask(&commands, "bestmove").concat();
        reply.split(" nodes").next().unwrap().to_owned()
    };
    assert_ne!(score(&text), score("none"));
    for same in
        [format!("[{text}]"), file.display().to_string(), folder.path().display().to_string()]
    {
        assert_eq!(score(&same), score(&text));
    }
}

#[test]
fn damaged_values_and_another_boards_are_refused_with_the_cause() {
    let yard = board(YARD);
    let good: Value = serde_json::from_str(&Values::untrained(&yard).to_json()).unwrap();
    let cases = [
        ("/format", json!(2), "format 2"),
        ("/signature", json!("ab"), "`signature`"),
        ("/terms/tempo", json!([[0, i32::MIN]]), "beyond"),
        ("/terms", json!({"luck": []}), "\"luck\""),
        ("/squares/0/rook/1", json!([1]), "\"rook\""),
        ("/squares", json!([]), "each group"),
    ];
    for (place, value, cause) in cases {
        let mut bad = good.clone();
        *bad.pointer_mut(place).unwrap() = value;
        let said = errors_for(&yard, &bad.to_string());
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(errors_for(&yard, &good.to_string()), "");
    assert!(errors_for(&builtin("gates-8x8"), &good.to_string()).contains("none are for"));
    assert!(errors_for(&yard, "no/such/file").contains("no/such/file: No such file"));
}
