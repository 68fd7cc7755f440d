//! Arbiter, workers and Redis as processes, and what follows when each of them fails.

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{
    Arena, Folder, assert_each_game_once_and_no_forfeit, eventually, gated, json_lines, play_until,
    randoms,
};

#[test]
#[ignore = "needs Redis"]
fn a_killed_worker_loses_no_game_and_the_cluster_plays_what_run_plays() {
    let arena = Arena::new("1");
    arena.folder.write("t.toml", gated(&arena));
    let doomed = arena.worker("doomed", &["--no-sandbox"]);
    let waiting = arena.start_tournament_command(&["submit", "t.toml", "--wait", "--json"]);
    play_until(&arena, 3);
    let _heir = arena.worker("heir", &["--no-sandbox"]);
    doomed.process.signal(Signal::KILL);
    arena.folder.write("gate", "999");

    let status = waiting.wait().ok().json();
    let games = arena.games(status["id"].as_str().unwrap());
    assert_each_game_once_and_no_forfeit(&games);
    assert_eq!((&games[0]["worker"], &games[3]["worker"]), (&json!("doomed"), &json!("heir")));
    assert!(arena.metric("rookery_leases_expired_total").unwrap() >= 1.0);
    eventually("Redis is empty", || (arena.tell_redis("DBSIZE").trim() == "0").then_some(()));

    let local = arena
        .folder
        .run(&["run", "t.toml", "--data", "local", "--json", "--games", "g.jsonl"])
        .ok()
        .json();
    let moves =
        |games: &[Value]| games.iter().map(|game| game["moves"].clone()).collect::<Vec<_>>();
    assert_eq!(moves(&games), moves(&json_lines(&arena.folder.read("g.jsonl"))));
    // Only the local run counts the program behind the engine's script among its files.
    let rated = |status: &Value| [0, 1].map(|at| status["standings"][at]["elo"].clone());
    assert_eq!(rated(&status), rated(&local));
}

#[test]
#[ignore = "needs Redis"]
fn a_tournament_outlives_its_arbiter_and_its_redis() {
    let mut arena = Arena::new("2");
    arena.folder.write("t.toml", gated(&arena));
    let _worker = arena.worker("w", &["--no-sandbox"]);
    let waiting = arena.start_tournament_command(&["submit", "t.toml", "--wait", "--json"]);
    play_until(&arena, 1);
    arena.tell_redis("SAVE");
    play_until(&arena, 5);
    arena.tell_redis("FLUSHALL");
    play_until(&arena, 9);
    arena.start_redis();
    play_until(&arena, 12);
    arena.start_arbiter();
    arena.folder.write("gate", "999");

    let status = waiting.wait().ok().json();
    assert_each_game_once_and_no_forfeit(&arena.games(status["id"].as_str().unwrap()));
}

#[test]
fn a_tournament_can_be_paused_edited_resumed_and_cancelled() {
    let arena = Arena::new("15");
    let top = "configurations = ['chess']";
    let id = arena.submit(&randoms(top, &["a", "b", "c"]));
    assert_eq!(arena.tournament(&["pause", &id, "--json"]).ok().json()["state"], "paused");
    let _worker = arena.worker("w", &[]);
    let other = arena.submit(&randoms(top, &["a", "b"]));
    arena.status_when(&other, |status| status["state"] == "finished");

    arena.folder.write("t.toml", randoms(top, &["a", "b", "c"]) + "withdrawn = true");
    let status = arena.tournament(&["update", &id, "t.toml", "--json"]).ok().json();
    assert_eq!((&status["games"], &status["games_planned"]), (&json!(0), &json!(2)));
    arena.tournament(&["resume", &id]).ok();
    assert_eq!(arena.status_when(&id, |status| status["state"] == "finished")["games"], 2);

    let endless =
        arena.submit(&randoms("configurations = ['chess']\nrounds = 1000000000", &["a", "b"]));
    arena.tournament(&["cancel", &endless]).ok();
    arena.tournament(&["resume", &endless]).fails(2, &["already cancelled"]);
    let list = arena.tournament(&["list", "--json"]).ok().json();
    let ids: Value =
        list["items"].as_array().unwrap().iter().map(|item| item["id"].clone()).collect();
    assert_eq!(ids, json!([endless, other, id]));
    arena.tournament(&["show", "0123456789abcdef"]).fails(2, &["no tournament"]);
}

#[test]
fn metrics_show_the_standings_and_keep_names_as_text() {
    let arena = Arena::new("15");
    let _worker = arena.worker("w", &[]);
    let id = arena.submit(&randoms("configurations = ['chess']", &["a\"} 9", "b"]));
    let status = arena.status_when(&id, |status| status["state"] == "finished");
    let row =
        status["standings"].as_array().unwrap().iter().find(|row| row["engine"] != "b").unwrap();
    let error = arena
        .metric(&format!(r#"rookery_engine_elo_error{{engine="a\"}} 9",tournament="{id}"}}"#))
        .unwrap();
    assert!((error - row["elo_error"].as_f64().unwrap()).abs() < 1e-9);
    for (termination, count) in status["terminations"].as_object().unwrap() {
        assert_eq!(
            arena.metric(&format!(
                r#"rookery_games_total{{termination="{termination}",tournament="{id}"}}"#
            )),
            count.as_f64()
        );
    }
    assert_eq!(arena.metric("rookery_move_overhead_seconds_count"), Some(2.0));
    assert!(arena.get("/healthz").contains("200 OK") && arena.get("/readyz").contains("200 OK"));
}

#[test]
fn a_data_folder_serves_one_process_and_its_tokens_are_private() {
    use std::os::unix::fs::PermissionsExt;
    let arena = Arena::on_sqlite("15");
    arena.folder.run(&["arbiter", "--listen", "127.0.0.1:0"]).fails(1, &["in use", "--data"]);
    for role in ["admin", "worker"] {
        let mode = arena
            .folder
            .path(&format!("rookery-data/tokens/{role}"))
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o600);
    }
    let elsewhere = Folder::new();
    elsewhere.write("t.toml", randoms("configurations = ['chess']", &["a", "b"]));
    elsewhere
        .run(&["tournament", "submit", "t.toml", "--arbiter", &arena.address])
        .fails(1, &["admin token", "--token-file"]);
    elsewhere.run(&["worker", "--arbiter", &arena.address]).fails(1, &["worker token"]);
    elsewhere.run(&["tournament", "list", "--arbiter", &arena.address]).ok();
}

#[test]
fn an_arbiter_tells_systemd_that_it_is_ready_once_its_tokens_are_written() {
    let folder = crate::support::Folder::new();
    let systemd = std::os::unix::net::UnixDatagram::bind(folder.path("notify")).unwrap();
    systemd.set_nonblocking(true).unwrap();
    let socket = format!("NOTIFY_SOCKET={}", folder.path("notify").display());
    let line = [
        &socket,
        crate::support::ROOKERY,
        "arbiter",
        "--listen",
        "127.0.0.1:0",
        "--data",
        "elsewhere",
    ];
    let (_arbiter, mut message) = (folder.start_program("env", &line), [0; 64]);
    let length = eventually("it notifies", || systemd.recv(&mut message).ok());
    assert_eq!(
        (&message[..length], folder.read("elsewhere/tokens/worker").len()),
        (&b"READY=1\n"[..], 65)
    );
}
