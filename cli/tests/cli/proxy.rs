//! An arbiter behind a real nginx, set up as the docs say.

use crate::support::{
    Arena, assert_each_game_once_and_no_forfeit, eventually, gated, nginx, play_until,
};

#[test]
#[ignore = "needs nginx"]
fn a_worker_and_a_waiting_client_outlast_a_restart_of_the_arbiter() {
    let mut arena = Arena::without_redis_leasing_for("15", "");
    let (nginx, address) = nginx(&arena, |server| server);
    let mut worker = arena.worker_through(&address, "w", &["--no-sandbox"]);
    arena.folder.write("t.toml", gated(&arena));
    let client = arena.folder.start(&[
        "tournament",
        "--arbiter",
        &address,
        "submit",
        "t.toml",
        "--wait",
        "--json",
    ]);
    play_until(&arena, 5);
    arena.arbiter = None;
    let has_failed = |call: &str| {
        nginx
            .stderr()
            .lines()
            .any(|line| line.contains("Connection refused") && line.contains(call))
    };
    eventually("both have had a 502", || {
        (has_failed("/Work ") && has_failed("/WatchTournament ")).then_some(())
    });
    arena.folder.write("gate", "1000");
    arena.start_arbiter();
    let status = client.wait().ok().json();
    assert_each_game_once_and_no_forfeit(&arena.games(status["id"].as_str().unwrap()));
    assert!(!worker.process.has_ended());
}

#[test]
#[ignore = "needs nginx"]
fn an_upload_that_the_proxy_finds_too_large_names_the_setting() {
    let arena = Arena::without_redis("");
    let (_nginx, address) =
        nginx(&arena, |server| server.replace("client_max_body_size 0", "client_max_body_size 1m"));
    arena
        .folder
        .write("t.toml", gated(&arena).replace("['net']", "['net', 'large']"))
        .write("large", vec![7; 3 << 20]);
    let reply = arena.folder.run(&["tournament", "--arbiter", &address, "submit", "t.toml"]);
    reply.fails(2, &["413", "client_max_body_size"]);
}

#[test]
#[ignore = "needs curl"]
fn callers_behind_a_trusted_proxy_have_a_rate_limit_each() {
    let arena = Arena::without_redis("--rate-limit 1 --trusted-proxy 127.0.0.0/8");
    let status = |caller: &str| {
        let (header, url) = (
            format!("X-Forwarded-For: {caller}"),
            format!("http://{}/api/v1/workers", arena.address),
        );
        let arguments =
            ["-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", "-H", &header, &url];
        arena.folder.start_program("curl", &arguments).wait().ok().stdout
    };
    eventually("one caller is past the limit", || (status("192.0.2.1") == "429").then_some(()));
    assert_eq!(["192.0.2.2", "192.0.2.3", "192.0.2.4"].map(status), ["200"; 3]);
}
