//! What a ladder gives its bots, however they come to it.

use super::{BOT, LADDER, arena, engine, json, owners::with_authors, worker};
use crate::support::{eventually, randoms};

/// A bot that exits at once unless it has the ladder's one thread and a hash that fits 200 MiB.
fn particular_bot() -> String {
    let cases = r#"case ["uci"]:
            for name in "Threads", "Hash":
                print("option name", name, "type spin default 1 min 1 max 9999")
            print("uciok", flush=True)
        case ["setoption", *words]:
            assert words[1::2] in (["Threads", "1"], ["Hash", "150"]), words
            assert sys.modules["os"].environ["OMP_NUM_THREADS"] == "1"
        case ["never"]:"#;
    BOT.replace(r#"case ["uci"]:"#, cases)
}

#[test]
#[ignore = "needs Python"]
fn a_ladder_sets_threads_and_memory_whatever_a_bots_options_say() {
    let arena = arena();
    let _worker = worker(&arena);
    arena.folder.write("bot/bot.py", particular_bot());
    let file = LADDER.replace("max_games = 4", "max_games = 4, memory_mb = 200");
    let entered = arena.submit(&file);
    let options = "--option Threads=999 --option Hash=4000";
    json(&arena, &format!("submit bot --name mine {options} --enter {entered} --wait"));
    let listed = arena.submit(&format!("{file}\n[[engines]]\nregistered = 'mine'"));
    for ladder in [entered, listed] {
        arena.status_when(&ladder, |status| status["games"].as_u64() >= Some(2));
        assert!(arena.games(&ladder).iter().all(|game| game["forfeits"] == json!([])));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_version_in_a_ladders_file_is_on_that_ladder_under_any_name() {
    let arena = with_authors();
    let _worker = worker(&arena);
    json(&arena, "submit bot --name mine --wait --token-file ann");
    let file = format!("{LADDER}\n[[engines]]\nregistered = 'mine'\nname = 'house'");
    let ladder = arena.submit(&file);
    let shown = eventually("it has a history", || {
        Some(json(&arena, "show mine")).filter(|shown| shown["history"][0]["elo"].is_number())
    });
    let entry = &shown["ladders"][0];
    assert_eq!((&entry["id"], &entry["state"]), (&json!(ladder), &json!("entered")));
    assert!(entry["elo"].is_number(), "{shown}");

    engine(&arena, &format!("retire mine@1 {ladder} --token-file ann")).ok();
    let name = arena.status_when(&ladder, |_| true)["name"].clone();
    arena.folder.write("edit.toml", format!("name = {name}\n{file}"));
    arena.tournament(&["update", &ladder, "edit.toml"]).ok();
    assert_eq!(json(&arena, "show mine")["ladders"][0]["state"], "retired");
}

#[test]
fn another_author_cannot_write_a_versions_history_by_borrowing_its_name() {
    let arena = with_authors();
    let _worker = worker(&arena);
    json(&arena, "submit bot --name mine --token-file ann");
    let file = randoms("configurations = ['chess']", &["mine@1", "b"]);
    arena.folder.write("t.toml", file);
    arena.tournament(&["submit", "t.toml", "--wait", "--token-file", "bob"]).ok();
    assert_eq!(json(&arena, "show mine")["history"], json!([]));
}
