//! `rookery board`, as a script sees it.

use std::process::Command;

use serde_json::json;

use crate::support::{Folder, ROOKERY, Reply};

const DUEL: &str =
    "rules = \"otherchess\"\nboard = \"\"\"\n. n k r\n. # p +\n+ # P .\n. R+ K N\n\"\"\"\n";

const SAVED: &str = r#"{"width": "4", "height": 4, "pieces": [
    {"posx": 0, "posy": 0, "type": "king", "side": "black"},
    {"posx": 3, "posy": 3, "type": "king", "side": "white"}]}"#;

/// Runs `rookery board` in a folder that holds `duel.toml`, `ragged.toml` and `saved.json`.
fn board_with(variables: &[(&str, &str)], arguments: &[&str]) -> Reply {
    let folder = Folder::new();
    folder.write("duel.toml", DUEL).write("saved.json", SAVED);
    folder.write("ragged.toml", DUEL.replace("p +", "p"));
    let mut command = Command::new(ROOKERY);
    command
        .arg("board")
        .args(arguments)
        .current_dir(folder.path(""))
        .env_clear()
        .envs(variables.iter().copied());
    let output = command.output().expect("rookery starts");
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("UTF-8"));
    Reply { status: output.status.code(), stdout, stderr }
}

fn board(arguments: &[&str]) -> Reply {
    board_with(&[], arguments)
}

#[test]
fn list_names_the_chess_family_and_the_boards() {
    let table = board(&["list"]).stdout;
    assert!(
        ["halfchess", "octagon-8p", "12x16"].iter().all(|word| table.contains(word)),
        "{table}"
    );
    let listed = board(&["list", "--json"]).json();
    assert_eq!(listed["configurations"].as_array().unwrap().len(), 78);
}

#[test]
fn show_draws_the_board_with_its_coordinates() {
    let diagram =
        " 4  .  n  k  r\n 3  .  #  p  +\n 2  +  #  P  .\n 1  .  R+ K  N\n    a  b  c  d\n";
    let shown = board(&["show", "duel.toml"]).stdout;
    assert!(shown.starts_with(diagram), "{shown}");
    let shown = board(&["show", "duel.toml", "--json"]).json();
    assert_eq!(shown["fen"], "1nkr/1*p1/1*P1/1RKN w - - 0 1");
    assert_eq!(shown["knights"], "around");
}

#[test]
fn colours_keep_the_seat_numbers_and_give_way_to_no_color() {
    let show = |variables: &[_]| board_with(variables, &["show", "octagon-8p"]).stdout;
    let coloured = show(&[("CLICOLOR_FORCE", "1")]);
    assert!(coloured.contains("\x1b[") && coloured.contains(" K8"), "{coloured}");
    assert_eq!(show(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]), show(&[]));
}

#[test]
fn show_prints_nothing_but_the_picture_with_svg() {
    let svg = board(&["show", "duel.toml", "--svg"]).stdout;
    assert!(svg.starts_with("<svg ") && svg.ends_with("</svg>\n"), "{svg}");
}

#[test]
fn import_prints_a_board_file_named_after_the_json() {
    let file = board(&["import", "saved.json"]).stdout;
    assert!(file.starts_with("name = \"saved\"\nrules = \"otherchess\"\n"), "{file}");
    assert!(file.ends_with("k . . .\n. . . .\n. . . .\n. . . K\n\"\"\"\n"), "{file}");
}

#[test]
fn check_gives_the_name_signature_and_size() {
    let checked = board(&["check", "locks-12x16", "--json"]).json();
    let facts = ["name", "width", "height", "seats"].map(|key| &checked[key]);
    assert_eq!(json!(facts), json!(["locks-12x16", 12, 16, 2]));
    assert_eq!(checked["signature"].as_str().unwrap().len(), 64);
}

#[test]
fn bad_input_is_status_2_and_names_its_place() {
    for (arguments, expected) in [
        (&["check", "ragged.toml"][..], "ragged.toml:4"),
        (&["show", "absent.toml"], "absent.toml"),
        (&["import", "absent.json"], "absent.json: cannot read it"),
        (&["import", "duel.toml"], "duel.toml: expected value at line 1 column 1"),
        (&["moves", "chess", "--fen", "8/8 w - -"], "--fen: the FEN has 2 ranks"),
        (&["perft", "chess", "100000"], "0..=64"),
        (&["perft", "chess", "1", "--threads", "0"], "--threads"),
    ] {
        let Reply { status, stdout, stderr } = board(arguments);
        assert!(status == Some(2) && stdout.is_empty() && stderr.contains(expected), "{stderr}");
    }
}

#[test]
fn moves_lists_what_is_legal_after_the_moves_played() {
    let fen = "7k/8/8/8/8/8/P7/K7 w - - 0 1";
    assert_eq!(
        board(&["moves", "chess", "--fen", fen, "--play", "a2a4", "--json"]).json(),
        json!({
            "fen": "7k/8/8/8/P7/8/8/K7 b - - 0 1",
            "turn": 2,
            "legal": ["h8g7", "h8h7", "h8g8"],
            "termination": null,
            "places": null,
        })
    );
}

#[test]
fn a_drawn_game_has_its_result_and_no_moves() {
    let play = "g1f3 g8f6 f3g1 f6g8 ".repeat(2);
    let report = board(&["moves", "chess", "--play", &play, "--json"]).json();
    let facts = ["legal", "termination", "places"].map(|key| &report[key]);
    assert_eq!(json!(facts), json!([[], "repetition", [1, 1]]));
}

#[test]
fn an_illegal_move_is_status_1_with_its_reason() {
    for (play, illegal, reason) in [
        ("e2e4 e7e4 d2d4", "e7e4", "piece-rule"),
        ("-x", "-x", "malformed"),
        ("f2f3 e7e5 g2g4 d8h4 a2a3", "a2a3", "game-over"),
    ] {
        let reply = board(&["moves", "chess", "--play", play, "--json"]);
        assert_eq!(reply.json(), json!({ "illegal": illegal, "reason": reason }));
        assert_eq!(reply.status, Some(1));
        let Reply { status, stderr, .. } = board(&["moves", "chess", "--play", play]);
        assert!(status == Some(1) && stderr.contains(reason), "{stderr}");
    }
}

#[test]
fn a_move_that_is_only_misspelt_is_told_its_spelling() {
    for (play, ending) in [
        ("Kb2", "malformed; write it as a1b2\n"),
        ("a1b2,h8h7", "two squares, such as e2e4, with spaces between\n"),
        ("a7a8", "piece-rule; name the new piece, as in a7a8q\n"),
        ("a7b8", ": piece-rule\n"),
    ] {
        let fen = "7k/P7/8/8/8/8/8/K7 w - - 0 1";
        let Reply { stderr, .. } = board(&["moves", "chess", "--fen", fen, "--play", play]);
        assert!(stderr.ends_with(ending), "{stderr}");
    }
}

#[test]
fn perft_prints_the_count_alone_on_its_last_line() {
    assert_eq!(board(&["perft", "chess", "0"]).stdout, "1\n");
    assert_eq!(board(&["perft", "chess", "3", "--json"]).json()["nodes"], 8902);
    for portable in ["0", "1"] {
        let counted = board_with(
            &[("ROOKERY_PORTABLE", portable)],
            &["perft", "bastion-10x10", "4", "--threads", "3"],
        );
        assert_eq!(counted.stdout, "171919\n");
    }
    let divided = board(&["perft", "chess", "2", "--divide", "--fen", "7k/8/8/8/8/8/8/K7 w - -"]);
    assert_eq!(divided.stdout, "a1b1: 3\na1a2: 3\na1b2: 3\n9\n");
}

#[test]
fn import_reads_a_variant_from_an_ini_and_names_what_it_cannot_honour() {
    let folder = Folder::new();
    folder.write(
        "variants.ini",
        "[blast:atomic]\r\nmustCapture = true\r\n[ducks:chess]\r\nwallingRule = duck\r\n",
    );
    let file = folder.run(&["board", "import", "variants.ini", "--name", "blast"]).ok().stdout;
    let moves = folder.write("blast.toml", file).run(&[
        "board",
        "moves",
        "blast.toml",
        "--play",
        "e2e4 d7d5 e4d5",
        "--json",
    ]);
    assert_eq!(
        moves.ok().json()["fen"],
        "rnbqkbnr/ppp1pppp/8/8/8/8/PPPP1PPP/RNBQKBNR b KQkq - 0 2"
    );
    folder
        .run(&["board", "import", "variants.ini", "--name", "ducks"])
        .fails(2, &["`wallingRule = duck`"]);
    folder.run(&["board", "import", "variants.ini"]).fails(2, &["--name: blast, ducks"]);
}
