//! Adjudication by real Syzygy tables.

use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Arena, Folder, Reply, json_lines};

const WON_ROOK_ENDING: &str = "8/8/8/4k3/8/8/8/KR6 w - - 0 1";

fn tables() -> String {
    env::var("ROOKERY_TEST_SYZYGY").expect("scripts/test sets ROOKERY_TEST_SYZYGY")
}

/// Two games from each position of `book.epd`, which end after two moves at the latest.
fn tournament(rounds: usize, rules: &str) -> String {
    format!(
        "configurations = ['chess']\ntime_control = 'depth=1'\nrounds = {rounds}\n\
         openings = {{ file = 'book.epd', order = 'sequential' }}\n\
         [adjudication]\nmax_moves = 2\n{rules}\n\
         [[engines]]\nname = 'a'\nbuiltin = 'random'\n[[engines]]\nname = 'b'\nbuiltin = 'random'\n"
    )
}

fn run(folder: &Folder, fens: &[&str], rules: &str, flags: &[&str]) -> Reply {
    folder.write("book.epd", fens.join("\n")).write("t.toml", tournament(fens.len(), rules));
    folder.run(&[&["run", "t.toml", "--games", "g.jsonl"], flags].concat())
}

/// The rule that ended a game, its places, and how many plies it had.
fn ending(game: &Value) -> Value {
    json!([game["adjudication"], game["places"], game["moves"].as_array().unwrap().len()])
}

/// How the first game from each position ends.
fn endings(fens: &[&str], rules: &str) -> Value {
    let folder = Folder::new();
    run(&folder, fens, &format!("syzygy = {:?}\n{rules}", tables()), &[]).ok();
    json_lines(&folder.read("g.jsonl")).iter().step_by(2).map(ending).collect()
}

#[test]
#[ignore = "needs Syzygy tables"]
fn a_rook_wins_for_either_colour_whoever_is_to_move() {
    let fens = [
        WON_ROOK_ENDING,
        "8/8/8/4k3/8/8/8/KR6 b - - 0 1",
        "kr6/8/8/8/4K3/8/8/8 w - - 0 1",
        "kr6/8/8/8/4K3/8/8/8 b - - 0 1",
    ];
    let (white, black) = (json!(["syzygy", [1, 2], 0]), json!(["syzygy", [2, 1], 0]));
    assert_eq!(endings(&fens, ""), json!([white, white, black, black]));
}

#[test]
#[ignore = "needs Syzygy tables"]
fn the_opposition_decides_a_pawn_ending() {
    let fens = ["8/4k3/8/4K3/4P3/8/8/8 w - - 0 1", "8/4k3/8/4K3/4P3/8/8/8 b - - 0 1"];
    assert_eq!(endings(&fens, ""), json!([["syzygy", [1, 1], 0], ["syzygy", [1, 2], 0]]));
}

#[test]
#[ignore = "needs Syzygy tables"]
fn the_right_to_capture_en_passant_counts() {
    let fens = ["8/8/8/3Pp3/8/3K1k2/8/8 w - e6 0 1", "8/8/8/3Pp3/8/3K1k2/8/8 w - - 0 1"];
    assert_eq!(endings(&fens, ""), json!([["syzygy", [1, 2], 0], ["syzygy", [1, 1], 0]]));
}

#[test]
#[ignore = "needs Syzygy tables"]
fn a_game_enters_the_tables_by_a_capture() {
    // Of five pieces, and White's one legal move takes the queen.
    let fens = ["6k1/7r/8/8/8/P7/1q6/K7 w - - 30 60"];
    assert_eq!(endings(&fens, ""), json!([["syzygy", [2, 1], 1]]));
}

#[test]
#[ignore = "needs Syzygy tables"]
fn a_position_of_more_pieces_than_the_limit_is_played_on() {
    let fens = ["8/8/8/4k3/8/8/8/KRR5 w - - 0 1", WON_ROOK_ENDING];
    assert_eq!(
        endings(&fens, "syzygy_pieces = 3"),
        json!([["max-moves", [1, 1], 4], ["syzygy", [1, 2], 0]])
    );
}

#[test]
#[ignore = "needs Syzygy tables"]
fn a_win_that_the_fifty_move_rule_would_spoil_counts_only_if_that_rule_is_ignored() {
    let fens = ["8/8/8/4k3/8/8/8/KR6 w - - 97 80"];
    assert_eq!(endings(&fens, ""), json!([[null, [1, 1], 3]]));
    assert_eq!(endings(&fens, "syzygy_ignore_fifty = true"), json!([["syzygy", [1, 2], 0]]));
}

#[test]
#[ignore = "needs Syzygy tables"]
fn tables_may_lie_in_several_folders_and_a_missing_one_is_played_without() {
    let folder = Folder::new();
    for (place, table) in [("a", "KRvK.rtbw"), ("b", "KQvK.rtbw")] {
        folder.write(&format!("{place}/{table}"), fs::read(tables() + "/" + table).unwrap());
    }
    let fens = [WON_ROOK_ENDING, "8/8/8/4k3/8/8/8/KQ6 w - - 0 1", "8/8/8/7k/8/8/P7/K7 w - - 0 1"];
    run(&folder, &fens, "syzygy = true", &["--syzygy", "a:b"]).ok();
    let games = json_lines(&folder.read("g.jsonl"));
    let rules: Vec<_> = games.iter().step_by(2).map(|game| &game["adjudication"]).collect();
    assert_eq!(rules, ["syzygy", "syzygy", "max-moves"]);
}

#[test]
#[ignore = "needs Syzygy tables"]
fn tables_that_cannot_be_used_are_refused_before_any_game() {
    let folder = Folder::new();
    let whole = fs::read(tables() + "/KPvK.rtbw").unwrap();
    folder.write("empty/README", "").write("cut/KPvK.rtbw", &whole[..1_000]);
    folder.write("junk/KPvK.rtbw", [0; 80]);
    for (rules, words) in [
        ("syzygy = 'empty'", ["empty", "holds no .rtbw file"]),
        ("syzygy = 'absent'", ["absent", "name a folder of .rtbw files"]),
        ("syzygy = 'cut'", ["KPvK.rtbw is cut short", "fetch it again"]),
        ("syzygy = 'junk'", ["KPvK.rtbw", "is no table"]),
        ("syzygy = true", ["adjudicates by Syzygy tables", "--syzygy"]),
    ] {
        assert_eq!(run(&folder, &[WON_ROOK_ENDING], rules, &[]).fails(2, &words).stdout, "");
    }
}

#[test]
#[ignore = "needs Syzygy tables"]
fn on_a_cluster_the_games_wait_for_a_worker_with_tables() {
    let arena = Arena::new("15");
    let _bare = arena.worker("bare", &[]);
    arena.folder.write("book.epd", WON_ROOK_ENDING);
    let id = arena.submit(&tournament(1, "syzygy = true"));
    let status = arena.status_when(&id, |status| {
        status["waiting"].as_str().is_some_and(|why| why.contains("rookery worker --syzygy DIR"))
    });
    assert_eq!(status["games"], 0);

    let _equipped = arena.worker("equipped", &["--syzygy", &tables()]);
    arena.status_when(&id, |status| status["state"] == "finished");
    let games = arena.games(&id);
    let played: Value = games.iter().map(|game| json!([game["worker"], ending(game)])).collect();
    let expected = json!(["equipped", ["syzygy", [1, 2], 0]]);
    assert_eq!(played, json!([expected, expected]));
}
