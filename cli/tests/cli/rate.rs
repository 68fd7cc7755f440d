//! `rookery rate`.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::support::{Folder, Reply};

fn game(white: &str, black: &str, result: &str, moves: &str) -> String {
    format!(
        "[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]\n\n{moves} {result}\n\n"
    )
}

fn rate(pgn: impl AsRef<[u8]>, flags: &[&str]) -> Reply {
    Folder::new().write("a.pgn", pgn).run(&[&["rate", "a.pgn"], flags].concat())
}

fn counts(report: &Value) -> Value {
    ["games", "unfinished", "unreadable", "repeated"].map(|key| report[key].clone()).into()
}

/// Each engine's name, points, Elo and error, in the order of the names.
fn rows(report: &Value) -> Vec<String> {
    let row = |standing: &Value| {
        let [score, elo, error] =
            ["score", "elo", "elo_error"].map(|key| standing[key].as_f64().unwrap());
        format!("{} {score:.2} {elo:.1} {error:.1}", standing["engine"].as_str().unwrap())
    };
    let mut rows: Vec<_> = report["standings"].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn untidy_files_give_the_same_ratings() {
    let (rene, bob) = ("René", r#"Bob \"[x\"] y"#);
    let moves =
        "1. e4 {a [%clk 1:00]\n[White \"Eve\"]\n\n1-0 } e5 (1... c5 0-1) ; {\n% [\n2. Nf3 $1";
    let pgn = game(rene, bob, "1-0", moves) + &game(bob, rene, "1/2-1/2", "1. d4");
    let tidy = rate(&pgn, &["--json"]).ok().json();
    assert_eq!(counts(&tidy), json!([2, 0, 0, 0]));
    assert_eq!(tidy["standings"][0]["engine"], "René");
    assert_eq!(tidy["standings"][0]["score"], 1.5);
    assert_eq!(tidy["standings"][1]["engine"], "Bob \"[x\"] y");

    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(pgn.as_bytes()).unwrap();
    for untidy in [
        format!("\u{feff}{}\x1a", pgn.replace('\n', "\r\n")).into_bytes(),
        pgn.replace('\n', "\r").into_bytes(),
        pgn.replace("\n\n", "\n").replace("]\n[B", "] [B").into_bytes(),
        pgn.replace("[Result \"1-0\"]\n", "").into_bytes(),
        pgn.chars().map(|c| c as u8).collect(),
        format!("\u{feff}{pgn}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        pgn.replacen("é", "e\u{301}", 1).replace("1/2-1/2", "½–½").into_bytes(),
        gzip.finish().unwrap(),
    ] {
        assert_eq!(rate(untidy, &["--json"]).ok().json(), tidy);
    }
}

#[test]
fn games_that_cannot_be_rated_are_counted_and_the_rest_are_rated() {
    let pgn = [
        game("a", "b", "*", "1. e4"),
        game("a", "b", "2-0", "1. e4"),
        game("a", "b", "1-0", "1. e4 {cut short"),
        game("a", "b", "1-0", "1. e4 e5 2. Nf3+"),
        game("?", "b", "1-0", "1. e4"),
        game("a", "b", "1-0", "1.e4 {again} 1... e5\n2.Nf3"),
        game("b", "a", "1-0", "1. e4 e5 2. Nf3"),
    ];
    let reply = rate(pgn.concat(), &["--json"]).fails(
        0,
        &[
            "a.pgn:1: it has no result",
            "a.pgn:7: the result `2-0`",
            "a.pgn:13: a comment",
            "a.pgn:25: it names no White",
        ],
    );
    assert_eq!(counts(&reply.json()), json!([3, 1, 3, 1]));
    rate("", &[]).fails(2, &["a.pgn: no finished game"]);
    rate(b"\x7fELF\0\x03", &[]).fails(2, &["a.pgn", "not text"]);
    Folder::new().run(&["rate", "b.pgn"]).fails(2, &["cannot read b.pgn"]);
}

#[test]
fn a_broken_game_never_takes_the_next_game_with_it() {
    let in_lines = "[Event \"2\"]\n[White \"c\"]\n[Black \"d\"]\n[Result \"0-1\"]\n";
    let in_one_line = "[White \"c\"] [Black \"d\"] [Result \"0-1\"]\n1. d4 {fine} d5 0-1\n";
    for (broken, next) in [
        ("[White \"a\"] [Black \"b\"] [Result \"1-0\"]\n1. e4 {open\n\n", in_one_line),
        ("[White \"a\"] [Black \"b\"] [Result \"1-0\"] 1. e4 {open\n", in_one_line),
        ("[Event \"1\"]\n[White \"a\"]\n[Result \"1-0\"]\n", in_lines),
        ("[Event \"1\"]\n[White \"a\"]\n", in_lines),
    ] {
        let report = rate([broken, next].concat(), &["--json"]).fails(0, &["a.pgn:1: "]).json();
        assert_eq!(counts(&report), json!([1, 0, 1, 0]), "{broken}");
        assert_eq!([0, 1].map(|at| &report["standings"][at]["engine"]), ["d", "c"], "{broken}");
    }
}

#[test]
fn damage_is_named_first_however_many_games_were_left_out_before_it() {
    let pgn = game("?", "b", "1-0", "1. e4").repeat(9) + &game("a", "b", "1-0", "1. e4").repeat(2);
    let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
    gzip.write_all(pgn.as_bytes()).unwrap();
    let gzip = gzip.finish().unwrap();
    let last_move = gzip.windows(5).rposition(|bytes| bytes == b"1. e4").unwrap();
    let damage = "10\n  a.pgn:65: the rest of the file cannot be read: the file is cut short";
    let report = rate(&gzip[..last_move], &["--json"]).fails(0, &[damage]).json();
    assert_eq!(counts(&report), json!([1, 0, 10, 0]));
    rate(b"PK\x03\x04 and no more", &[]).fails(2, &["a.pgn: the file is cut short"]);
}

#[test]
fn interleaved_games_are_paired_by_their_openings() {
    // 1,000 pairs, of which the opening decides three in four. Unpaired, the error would be 7.6.
    let results = |n: usize| match n % 8 {
        0..3 => ["1-0", "1-0"],
        3..6 => ["0-1", "0-1"],
        6 => ["1-0", "0-1"],
        _ => ["0-1", "1-0"],
    };
    let openings: [fn(usize) -> (String, String); 3] = [
        |n| (format!("[FEN \"{n}\"]\n"), String::new()),
        |n| (String::new(), format!("1. a{n} {{book}}")),
        |n| (String::new(), format!("1. a{n} e5 2. Nf3 Nc6 3. Bb5 a6")),
    ];
    for opening in openings {
        let play = |n, [white, black]: [&str; 2], leg: usize| {
            let (tag, moves) = opening(n);
            tag + &game(white, black, results(n)[leg], &moves)
        };
        let first = (0..1_000).map(|n| play(n, ["a", "b"], 0));
        let second = (0..1_000).map(|n| play((n + 3) % 1_000, ["b", "a"], 1));
        let report = rate(first.chain(second).collect::<String>(), &["--json"]).ok().json();
        assert_eq!(format!("{:.1}", report["standings"][0]["elo_error"].as_f64().unwrap()), "5.4");
    }
}

#[test]
fn anchors_hold_their_group_and_an_unknown_one_is_refused() {
    let draws = |a, b| game(a, b, "1/2-1/2", "") + &game(b, a, "1/2-1/2", "");
    let pgn = draws("Stockfish 17", "x=y") + &draws("c", "d");
    let report = rate(&pgn, &["--json", "--anchor", "x=y=2800"]).fails(0, &["2 groups"]).json();
    assert!(rows(&report)[0].starts_with("Stockfish 17 1.00 2800.0 "));
    assert!(rows(&report)[1].starts_with("c 1.00 0.0 "));
    assert_eq!(rows(&report)[3], "x=y 1.00 2800.0 0.0");
    let text = rate(&pgn, &["--crosstable"]).ok().stdout;
    assert!(
        text.contains("2 groups that never met") && text.matches("0-2-0").count() == 4,
        "{text}"
    );
    rate(&pgn, &["--anchor", "stockfish=3000"]).fails(2, &["did you mean `Stockfish 17`?"]);
    rate(&pgn, &["--anchor", "c=inf"]).fails(2, &["from -10000 to 10000"]);
    rate(&pgn, &["--anchor", "c=1", "--anchor", "c=2"]).fails(2, &["two ratings"]);
}

#[test]
fn the_pgn_of_a_run_gives_the_standings_of_that_run() {
    for (engines, openings) in [(3, "[openings]\nrandom_plies = 2"), (2, "")] {
        let mut file = format!(
            "configurations = ['chess', 'chess960', 'cross-4p', 'cross-2v2']\nrounds = 3\n\
             time_control = 'nodes=20'\n{openings}\n"
        );
        for (name, bot) in &[("a", "greedy"), ("b", "random"), ("c", "random")][..engines] {
            file += &format!("[[engines]]\nname = '{name}'\nbuiltin = '{bot}'\n");
        }
        let folder = Folder::new();
        let run = folder
            .write("t.toml", file)
            .run(&["run", "t.toml", "--pgn", "t.pgn", "--json"])
            .ok()
            .json();
        let report = folder.run(&["rate", "t.pgn", "--json"]).ok().json();
        assert_eq!((&report["games"], rows(&report)), (&run["games"], rows(&run)));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_name_is_one_player_in_every_file_of_an_archive_whatever_its_encoding() {
    let folder = Folder::new();
    let windows = game("~imon", "b", "1-0", "1. e4")
        .bytes()
        .map(|byte| if byte == b'~' { 0x8a } else { byte })
        .collect::<Vec<_>>();
    folder
        .write("1.pgn", windows)
        .write("2.PGN", game("b", "S\u{30c}imon", "0-1", "1. d4"))
        .write("README", "[Site \"x\"]");
    folder
        .start_program(
            "/usr/bin/python3",
            &["-m", "zipfile", "-c", "all.zip", "1.pgn", "2.PGN", "README"],
        )
        .wait()
        .ok();
    let report = folder.run(&["rate", "all.zip", "--json"]).ok().json();
    assert_eq!(counts(&report), json!([2, 0, 0, 0]));
    assert_eq!(
        (&report["standings"][0]["engine"], &report["standings"][0]["score"]),
        (&json!("Šimon"), &json!(2.0))
    );
}
