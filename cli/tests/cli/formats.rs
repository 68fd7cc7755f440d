//! Each format's example, played here, on a cluster, and across a kill.

use std::{fs, path::Path};

use rustix::process::Signal;
use serde_json::Value;

use crate::support::{Arena, Folder, ROOKERY, essence, eventually, json_lines, randoms};

const RUN: [&str; 7] = ["run", "t.toml", "--json", "--games", "g.jsonl", "--concurrency", "1"];

fn example(name: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../examples/{name}.toml")),
    )
    .map(|file| format!("seed = 1\n{file}"))
    .unwrap()
}

/// Kills a run while its first engine is held at its third game, and runs it again.
fn play_across_a_kill(file: &str) -> Value {
    let folder = Folder::new();
    let place = folder.path("").display().to_string();
    folder.write(
        "t.toml",
        file.replacen("builtin = \"alphabeta\"", "name = 'alphabeta'\ncommand = './engine'", 1),
    );
    folder.script(
        "engine",
        &format!(
            "while read -r line; do
               case $line in ucinewgame)
                 echo >> '{place}/started'
                 while [ -e '{place}/hold' ] && [ $(wc -l < '{place}/started') -ge 3 ]; do sleep 0.02; done ;;
               esac
               echo \"$line\"
             done | '{ROOKERY}' bot alphabeta"
        ),
    );
    let doomed = folder.write("hold", "").start(&RUN);
    eventually("a game is held back, and two are stored", || {
        (folder.read("started").len() >= 3 && folder.read("g.jsonl").lines().count() >= 2)
            .then_some(())
    });
    doomed.signal(Signal::KILL);
    assert_eq!(doomed.wait().status, None);
    fs::remove_file(folder.path("hold")).unwrap();

    let resumed = folder.run(&RUN).ok();
    assert!(resumed.stderr.contains("Resuming"), "{}", resumed.stderr);
    essence(&resumed.json(), &json_lines(&folder.read("g.jsonl")))
}

/// Returns the local run's result.
fn play_everywhere(name: &str) -> Value {
    let (file, folder) = (example(name), Folder::new());
    let status = folder.write("t.toml", &file).run(&RUN).ok().json();
    let local = essence(&status, &json_lines(&folder.read("g.jsonl")));

    let arena = Arena::new("30");
    let _workers = ["a", "b"].map(|name| arena.worker(name, &["--no-sandbox"]));
    arena.folder.write("t.toml", &file);
    let remote = arena.tournament(&["submit", "t.toml", "--wait", "--json"]).ok().json();
    assert_eq!(essence(&remote, &arena.games(remote["id"].as_str().unwrap())), local);
    assert_eq!(play_across_a_kill(&file), local);
    status
}

fn column(status: &Value, key: &str) -> Vec<u64> {
    let standings = status["standings"].as_array().unwrap();
    let mut values: Vec<_> = standings.iter().map(|entry| entry[key].as_u64().unwrap()).collect();
    values.sort_unstable();
    values
}

#[test]
fn a_gauntlet_is_the_same_here_on_a_cluster_and_after_a_kill() {
    assert_eq!(column(&play_everywhere("gauntlet"), "games"), [4, 4, 4, 12]);
}

#[test]
fn a_swiss_is_the_same_here_on_a_cluster_and_after_a_kill() {
    let status = play_everywhere("swiss");
    assert_eq!(status["games"], 12);
    assert_eq!(column(&status, "place"), [1, 2, 3, 4, 5]);
    assert_eq!(column(&status, "byes"), [0, 0, 1, 1, 1]);
}

#[test]
fn a_knockout_is_the_same_here_on_a_cluster_and_after_a_kill() {
    assert_eq!(column(&play_everywhere("knockout"), "place"), [1, 2, 3, 3, 5]);
}

#[test]
fn an_adaptive_tournament_is_the_same_here_on_a_cluster_and_after_a_kill() {
    assert_eq!(play_everywhere("adaptive")["games"], 40);
}

#[test]
fn an_sprt_is_the_same_here_on_a_cluster_and_after_a_kill() {
    assert_eq!(play_everywhere("sprt")["sprt"]["verdict"], "H1");
}

#[test]
fn a_dry_run_counts_each_formats_games() {
    let folder = Folder::new();
    for (name, games) in [("swiss", 12), ("knockout", 16), ("adaptive", 40)] {
        let reply =
            folder.write("t.toml", example(name)).run(&["run", "t.toml", "--dry-run", "--json"]);
        assert_eq!(reply.ok().json()["games_planned"], games, "{name}");
    }
}

#[test]
fn a_finished_swiss_takes_a_late_engine_and_another_round() {
    let folder = Folder::new();
    let file = |rounds, names| {
        randoms(&format!("configurations = ['chess']\nformat = 'swiss'\nrounds = {rounds}"), names)
    };
    assert_eq!(folder.write("t.toml", file(1, &["a", "b", "c"])).run(&RUN).ok().json()["games"], 2);
    let grown = folder.write("t.toml", file(2, &["a", "b", "c", "d"])).run(&RUN).ok();
    assert!(grown.stderr.contains("2 games are stored, and 4 are left"), "{}", grown.stderr);
    assert_eq!(column(&grown.json(), "games"), [2, 2, 4, 4]);
    assert!(folder.run(&RUN).ok().stderr.contains("Nothing is left to play: all 6"));
}

#[test]
fn a_knockout_names_its_winner_and_takes_no_edit_but_a_withdrawal() {
    let folder = Folder::new();
    let file = |names| randoms("configurations = ['chess']\nformat = 'knockout'", names);
    folder.write(
        "t.toml",
        file(&["a", "b"]).replace("name = \"a\"", "name = \"a\"\nwithdrawn = true"),
    );
    let text = folder.run(&["run", "t.toml"]).ok().stdout;
    assert!(text.contains("finished, 0 of 0 games") && text.contains("Winner: b"), "{text}");
    folder
        .write("t.toml", file(&["a", "b", "c"]))
        .run(&RUN)
        .fails(2, &["`engines` has changed", "bracket"]);
}

#[test]
fn adaptive_says_when_its_games_ran_out_and_plays_on_when_given_more() {
    let folder = Folder::new();
    let file = |games| {
        let limits = format!("adaptive = {{ target_error = 1, max_games = {games} }}");
        randoms(&format!("configurations = ['chess']\nformat = 'adaptive'\n{limits}"), &["a", "b"])
    };
    let status = folder.write("t.toml", file(4)).run(&RUN).ok().json();
    assert_eq!(status["remark"], "`max_games` came before `target_error`; raise it to play on");
    assert_eq!(folder.write("t.toml", file(7)).run(&RUN).ok().json()["games"], 6);
    folder.write("t.toml", file(6)).run(&RUN).fails(2, &["`max_games` has changed"]);
}

#[test]
fn a_formats_bad_keys_are_refused_by_name() {
    let folder = Folder::new();
    for (keys, words) in [
        ("format = 'swis'", "did you mean `swiss`?"),
        ("knockout = { tiebreak_rounds = 1 }", "[knockout] needs `format = \"knockout\"`"),
        (
            "format = 'swiss'\nadaptive = { max_games = 9 }",
            "[adaptive] needs `format = \"adaptive\"`",
        ),
        ("format = 'adaptive'\nadaptive = { target_error = nan }", "`target_error` must be"),
        ("format = 'adaptive'\nadaptive = { max_games = 1 }", "`max_games` must be at least 2"),
        (
            "format = 'adaptive'\nadaptive = { max_games = 9223372036854775807 }",
            "lower `rounds` or `max_games`",
        ),
    ] {
        let file = randoms(&format!("configurations = ['chess']\n{keys}"), &["a", "b"]);
        folder.write("t.toml", file).run(&RUN).fails(2, &[words]);
    }
    let picky =
        randoms("configurations = ['chess', 'alltheway']\nformat = 'knockout'", &["a", "b", "c"]);
    folder
        .write("t.toml", picky + "configurations = ['chess']")
        .run(&RUN)
        .fails(2, &["every configuration", "\"c\""]);
}
