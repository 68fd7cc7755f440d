//! What costs an arbiter memory or room, and whom a failure is held against.

use std::fs;

use serde_json::json;

use crate::support::{Arena, Folder, eventually, randoms};

#[test]
fn the_boards_of_stored_tournaments_take_little_memory() {
    let mut arena = Arena::without_redis("");
    let board = |wall: usize| {
        let cell = |at| match at {
            0 => 'k',
            1 => 'r',
            675 => 'K',
            _ if at == wall => '#',
            _ => '.',
        };
        let rank = |rank: usize| {
            String::from_iter((26 * rank..26 * (rank + 1)).flat_map(|at| [cell(at), ' '])) + "\n"
        };
        format!(
            "rules = 'otherchess'\nboard = \"\"\"\n{}\"\"\"",
            String::from_iter((0..26).map(rank))
        )
    };
    let names: Vec<_> = (52..182)
        .map(|wall| {
            arena.folder.write(&format!("b{wall}.toml"), board(wall));
            format!("b{wall}.toml")
        })
        .collect();
    let id = arena.submit(&randoms(&format!("configurations = {names:?}"), &["a", "b"]));
    arena.tournament(&["cancel", &id]).ok();
    arena.start_arbiter();
    arena.get("/metrics");

    let pid = arena.arbiter.as_ref().unwrap().pid().as_raw_nonzero();
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kilobytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kilobytes < 180_000, "{kilobytes} kB, where each board's tables take 2,000");
}

#[test]
#[ignore = "needs Python"]
fn a_worker_whose_cache_is_unusable_leaves_a_bot_waiting_for_another() {
    let arena = Arena::without_redis("");
    arena.folder.write("bot/bot.py", include_str!("../../../examples/bots/python/bot.py"));
    arena.folder.write("bot/bot.toml", include_str!("../../../examples/bots/python/bot.toml"));
    let cache = arena.folder.write("cache/files", "not a folder").path("cache");
    let token = arena.folder.path("rookery-data/tokens/worker");
    let flags =
        ["worker", "--cache", cache.to_str().unwrap(), "--token-file", token.to_str().unwrap()];
    let _broken = arena.folder.start(&[&flags[..], &["--arbiter", &arena.address]].concat());
    let submit = ["engine", "submit", "bot", "--name", "mine", "--wait", "--json"];
    let waiting = arena.folder.start(&[&submit[..], &["--arbiter", &arena.address]].concat());
    eventually("it says what it waits for", || {
        waiting.stderr().contains("worker's cache").then_some(())
    });

    let _sound = arena.worker("sound", &[]);
    assert_eq!(waiting.wait().ok().json()["state"], json!("admitted"));
}

#[test]
fn editing_an_sprt_into_an_empty_ladder_is_refused() {
    let folder = Folder::new();
    let top = "configurations = ['chess']\nadjudication.max_moves = 1\nformat = ";
    let test = format!("{top}'sprt'\nsprt = {{ elo0 = 0, elo1 = 5, max_games = 2 }}");
    folder.write("t.toml", randoms(&test, &["a", "b"])).run(&["run", "t.toml"]).ok();
    folder.write("t.toml", randoms(&format!("{top}'ladder'"), &[]));
    folder.run(&["run", "t.toml"]).fails(2, &["has changed"]);
}

#[test]
fn an_error_echoes_little_of_its_input_and_no_escape_character() {
    let folder = Folder::new();
    let word = format!("\u{1b}]0;title\u{7}{}", "x".repeat(50_000));
    folder.write("token", "x".repeat(5_000));
    for arguments in
        [&["run", &word][..], &["board", "show", &word], &["run", "t", "--concurrency", &word]]
    {
        let said = folder.run(arguments).fails(2, &[]).stderr;
        assert!(said.len() < 2_000 && !said.contains(['\u{1b}', '\u{7}']), "{said:?}");
    }
    for file in ["token", "/dev/zero"] {
        folder.run(&["token", "list", "--token-file", file]).fails(2, &["larger than 4 KiB"]);
    }
}
