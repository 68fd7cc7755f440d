//! Builds, scaled time, and a worker's leaving.

use std::env::consts::ARCH;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    Arena, Folder, Process, ROOKERY, eventually, gated, indexes, json_lines, play_until, randoms,
};

/// A random mover against an engine with these keys, which may run `./good` or `./bad`.
fn with_engine(folder: &Folder, keys: &str) -> String {
    folder.script("good", &format!("exec '{ROOKERY}' bot random")).script("bad", "exit 1");
    let file = randoms("configurations = ['chess']", &["a"]) + "[[engines]]\nname = 'x'\n" + keys;
    folder.write("t.toml", &file);
    file
}

fn builds() -> String {
    format!(
        "builds = [{{ platform = 's390x', command = './bad' }},
                   {{ platform = 'linux-{ARCH}', command = './good' }}]
         command = './bad'"
    )
}

#[test]
fn a_cluster_plays_the_first_build_that_fits() {
    let arena = Arena::new("15");
    with_engine(&arena.folder, &builds());
    let _worker = arena.worker("w", &["--no-sandbox"]);
    let status = arena.tournament(&["submit", "t.toml", "--wait", "--json"]).ok().json();
    let games = arena.games(status["id"].as_str().unwrap());
    assert_eq!((&games[0]["forfeits"], &games[1]["forfeits"]), (&json!([]), &json!([])));
}

#[test]
fn run_plays_the_first_build_that_fits_and_refuses_a_change_of_builds_or_memory() {
    let folder = Folder::new();
    let file = with_engine(&folder, &builds());
    folder.run(&["run", "t.toml", "--games", "g.jsonl"]).ok();
    assert_eq!(json_lines(&folder.read("g.jsonl"))[0]["forfeits"], json!([]));
    folder.write("t.toml", file.replace("s390x", "riscv64"));
    folder.run(&["run", "t.toml"]).fails(2, &["`builds` has changed"]);
    folder.write("t.toml", file + "\nmemory_mb = 64");
    folder.run(&["run", "t.toml"]).fails(2, &["`memory_mb` has changed"]);
}

#[test]
fn builds_that_cannot_be_used_are_refused_with_the_reason() {
    let folder = Folder::new();
    for (keys, words) in [
        ("platform = 's390x'", ["none of its `builds` fits", "is s390x"]),
        ("platform = 'vax'", ["t.toml:11", "`platform` cannot be \"vax\""]),
        ("cpu = ['avx2', 'popcount']", ["t.toml:11", "did you mean `popcnt`?"]),
        ("cpu = 'bmii2'", ["t.toml:11", "did you mean `bmi2`?"]),
    ] {
        with_engine(&folder, &format!("builds = [{{ {keys}, command = './good' }}]"));
        folder.run(&["run", "t.toml"]).fails(2, &words);
    }
}

#[test]
fn a_scaled_game_shows_its_factor_and_the_clock_that_it_had() {
    let folder = Folder::new();
    let file = randoms("configurations = ['chess']\nscale_time = true", &["a", "b"]);
    folder.write("t.toml", file.replace("depth=1", "1000"));
    folder.run(&["run", "t.toml", "--games", "g.jsonl", "--pgn", "g.pgn"]).ok();
    let factor = json_lines(&folder.read("g.jsonl"))[0]["time_scale"].as_f64().unwrap();
    let tags = format!("[TimeControl \"{}\"]\n[TimeScale \"{factor}\"]", (factor * 1e3).round());
    assert!(folder.read("g.pgn").contains(&tags), "{}", folder.read("g.pgn"));
}

/// A worker that has had SIGTERM, sent to its whole process group, during its first game.
fn leaving(arena: &Arena) -> (String, Process) {
    arena.folder.write("gate", "999");
    let id = arena.submit(&gated(arena));
    arena.folder.write("started", "").write("gate", "0");
    let worker = arena.folder.start_program(
        "setsid",
        &[ROOKERY, "worker", "--arbiter", &arena.address, "--slots", "1", "--no-sandbox"],
    );
    play_until(arena, 0);
    worker.signal_group(Signal::TERM);
    eventually("it is leaving", || worker.stderr().contains("signal again").then_some(()));
    (id, worker)
}

#[test]
fn sigterm_to_a_workers_group_lets_its_game_finish() {
    let arena = Arena::new("15");
    let (id, worker) = leaving(&arena);
    arena.folder.write("gate", "999");
    worker.wait().ok();
    let games = arena.games(&id);
    assert_eq!((indexes(&games), &games[0]["forfeits"]), (vec![0], &json!([])));
}

#[test]
fn a_second_signal_hands_the_lease_back_long_before_it_would_expire() {
    let arena = Arena::new("3600");
    let (id, worker) = leaving(&arena);
    worker.signal_group(Signal::TERM);
    worker.wait().ok();
    assert_eq!(arena.games(&id).len(), 0);
    arena.folder.write("gate", "999");
    let _heir = arena.worker("heir", &["--no-sandbox"]);
    assert_eq!(arena.status_when(&id, |status| status["state"] == "finished")["games"], 20);
}
