//! True rounds, stages, brackets and rulings.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::{Folder, json_lines, randoms};

/// Every game is drawn after a few moves, so that rulings alone decide the results.
const DRAWN: &str = "configurations = ['chess']\nadjudication.max_moves = 3";

fn local(folder: &Folder, words: &[&str]) -> Value {
    folder.run(&[words, &["--data", "rookery-data", "--json"]].concat()).ok().json()
}

fn rule(folder: &Folder, words: &[&str]) -> Value {
    local(folder, &[&["tournament"], words, &["--reason", "a \"b\""]].concat())
}

/// Returns each engine with its place and points.
fn places(status: &Value) -> String {
    let row =
        |it: &Value| format!("{} {} {}", it["place"], it["engine"].as_str().unwrap(), it["score"]);
    let mut rows = Vec::from_iter(status["standings"].as_array().unwrap().iter().map(row));
    rows.sort();
    rows.join(", ")
}

#[test]
fn an_engine_meets_one_opponent_in_a_round_even_after_a_late_entry() {
    let folder = Folder::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    let mut before = Vec::new();
    for (rounds, engines, last_round) in [(2, 5, 10), (3, 6, 25)] {
        folder.write("t.toml", randoms(&format!("{DRAWN}\nrounds = {rounds}"), &names[..engines]));
        let status = local(&folder, &["run", "t.toml", "--games", "g.jsonl"]);
        assert!(status["standings"][0]["mean_time_ms"].is_number(), "{status}");
        let games = json_lines(&folder.read("g.jsonl"));
        let whites =
            HashSet::<_>::from_iter(games.iter().map(|game| (&game["round"], &game["engines"][0])));
        assert_eq!((whites.len(), games.len()), (rounds * engines * (engines - 1), whites.len()));
        assert!(
            games.is_sorted_by_key(|game| game["round"].as_u64()) && games.starts_with(&before)
        );
        assert_eq!(games.last().unwrap()["round"], last_round);
        before = games.clone();
    }
}

#[test]
fn rulings_keep_the_original_and_change_the_standings_and_the_next_stage() {
    let folder = Folder::new();
    folder.write(
        "t.toml",
        randoms(&format!("{DRAWN}\n[[stages]]\nname = 'Final'\ntop = 2"), &["a", "b", "c"]),
    );
    let first_final = local(&folder, &["run", "t.toml", "--pgn", "all.pgn"]);
    assert_eq!(
        (&first_final["name"], first_final["winners"].as_array().unwrap().len()),
        (&json!("t: Final"), 2)
    );
    assert_eq!(folder.read("all.pgn").matches("[Event ").count(), 8);

    assert_eq!(places(&rule(&folder, &["override", "t", "1", "0-1"])), "1 c 2.5, 2 a 2.0, 3 b 1.5");
    let pgn = folder
        .run(&["tournament", "games", "t", "--format", "pgn", "--data", "rookery-data"])
        .ok()
        .stdout;
    for words in
        ["[Result \"0-1\"]", "[OriginalResult \"1/2-1/2\"]", r#"to 0-1: a \"b\""]"#, " 0-1\n\n"]
    {
        assert_eq!(pgn.replace("\n0-1", " 0-1").matches(words).count(), 1, "{words} in {pgn}");
    }
    assert_eq!(places(&local(&folder, &["run", "t.toml"])), "1 a 1.0, 1 c 1.0");

    let status = rule(&folder, &["replay", "t", "1"]);
    assert_eq!(
        (&status["games"], &status["rulings"][1]["old_places"]),
        (&json!(5), &json!([2, 1]))
    );
    local(&folder, &["run", "t.toml"]);
    assert_eq!(places(&local(&folder, &["tournament", "show", "t"])), "1 a 2.0, 1 b 2.0, 1 c 2.0");
    assert_eq!(places(&rule(&folder, &["disqualify", "t", "a"])), "1 b 1.0, 1 c 1.0, 3 a 0.0");
    assert_eq!(places(&local(&folder, &["run", "t.toml"])), "1 b 1.0, 1 c 1.0");

    let last = local(&folder, &["tournament", "show", "t"])["next_stage"].clone();
    local(&folder, &["tournament", "delete", last.as_str().unwrap(), "--yes"]);
    assert_eq!(local(&folder, &["tournament", "unrated", "t"])["next_stage"], Value::Null);

    for (words, cause) in [
        (&["replay", "t", "3"][..], "plays no more"),
        (&["override", "t", "1", "2-0"], "no result"),
        (&["override", "t", "9", "1-0"], "9"),
    ] {
        folder
            .run(&[&["tournament"], words, &["--reason", "x", "--data", "rookery-data"]].concat())
            .fails(2, &[cause]);
    }
}

#[test]
fn a_bracket_has_a_longer_final_and_faster_tie_breaks_and_follows_rulings() {
    let folder = Folder::new();
    let knockout = "format = 'knockout'\nknockout = { final_rounds = 2, tiebreak_rounds = 1, tiebreak_time_control = 'nodes=7' }";
    folder.write("t.toml", randoms(&format!("{DRAWN}\n{knockout}"), &["a", "b", "c"]));
    let status = local(&folder, &["run", "t.toml", "--pgn", "g.pgn"]);
    assert_eq!(
        status["bracket"][0],
        json!({"round": 1, "engines": ["a"], "points": [0.0], "winner": "a"})
    );
    assert_eq!(
        status["bracket"][2],
        json!({"round": 2, "engines": ["a", "b"], "points": [3.0, 3.0], "winner": "a"})
    );
    assert_eq!(
        (&status["games"], folder.read("g.pgn").matches("[NodeLimit \"7\"]").count()),
        (&json!(10), 4)
    );

    // The tie-break that `b` wins here does not count once `c` has won the match before it.
    rule(&folder, &["override", "t", "3", "1-0"]);
    rule(&folder, &["override", "t", "4", "0-1"]);
    assert_eq!(
        rule(&folder, &["override", "t", "1", "0-1"])["bracket"][1]["points"],
        json!([0.5, 1.5])
    );
    assert_eq!(local(&folder, &["run", "t.toml"])["bracket"][2]["engines"], json!(["a", "c"]));
    assert_eq!(rule(&folder, &["disqualify", "t", "a"])["winners"], json!(["c"]));
}
