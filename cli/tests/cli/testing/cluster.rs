//! Tests on a cluster, whose workers build in the sandbox.

use serde_json::{Value, json};

use super::{Project, QUICK};
use crate::support::{Arena, Process, eventually};

fn start(project: &Project, arena: &Arena, arguments: &[&str]) -> Process {
    let token = arena.folder.path("rookery-data/tokens/admin").display().to_string();
    project.0.start(
        &[arguments, &["--arbiter", &arena.address, "--token-file", &token, "--json"]].concat(),
    )
}

fn start_quick_test(project: &Project, arena: &Arena, more: &[&str]) -> Process {
    start(project, arena, &[&["test"], &QUICK[..], more].concat())
}

fn test_when(arena: &Arena, id: &Value, holds: impl Fn(&Value) -> bool) -> Value {
    let path = format!("/api/v1/tests/{}", id.as_str().unwrap());
    eventually("the test gets there", || {
        let response = arena.get(&path);
        let (_, body) = response.split_once("\r\n\r\n").unwrap();
        Some(serde_json::from_str(body).unwrap()).filter(&holds)
    })
}

#[test]
#[ignore = "needs Debian's engines"]
fn the_arbiter_moves_a_detached_test_from_stage_to_stage_and_shows_it() {
    let (project, library, arena) = (Project::new(), Project::new(), Arena::without_redis(""));
    project.git(&["submodule", "add", library.0.path("").to_str().unwrap(), "library"]);
    project.git(&["remote", "add", "origin", "https://ada:secret@git.example/ada/engine.git"]);
    project
        .build_with("cat ../library/src/Makefile $(EVALFILE)")
        .set("#define DEPTH 1")
        .commit("Search less");
    project.git(&["switch", "--create", "deeper"]);
    project.set("").commit("Search <b>deeper</b>");
    project
        .0
        .write("rookery.toml", "[presets.default]\nsprt = { elo1 = 150 }")
        .write(".net", "the new weights");
    start(&project, &arena, &["network", "add", ".net", "--name", "big"]).wait().ok();
    let started =
        start(&project, &arena, &["test", "--detach", "--dev-network", "big"]).wait().ok().json();
    arena.tournament(&["priority", "deeper", "-2"]).ok();

    let _workers = ["one", "two"].map(|name| arena.worker(name, &[]));
    let test = test_when(&arena, &started["id"], |test| {
        test["verdict"] != "undecided" || test["state"] == "failed"
    });
    assert_eq!(
        [&test["verdict"], &test["presets"][1]["settings"]["Priority"]],
        ["passed", "-2"],
        "{test}"
    );
    assert_eq!(
        [&test["stages"][0]["name"], &test["stages"][1]["name"]],
        ["deeper/stc", "deeper/ltc"]
    );
    let waited = start(&project, &arena, &["test", "--dev-network", "big"]).wait().ok().json();
    assert_eq!(waited["id"], test["id"]);
    let logs = Vec::from_iter(
        [0, 1].map(|side| waited["workers"][0]["builds"][side]["log"].as_str().unwrap()),
    );
    assert!(
        logs[0].contains("the new weights") && !logs[1].contains("the new weights"),
        "{logs:?}"
    );

    let (list, page) =
        (arena.get("/tests"), arena.get(&format!("/tests/{}", test["id"].as_str().unwrap())));
    for words in ["Ada", "Search &lt;b&gt;deeper", "40+0.4", "[0.00, 150.00]", "badge passed"] {
        assert!(list.contains(words) && page.contains(words), "{words}");
    }
    assert!(
        page.contains("https://git.example/ada/engine/compare/")
            && !page.contains("secret")
            && !page.contains("the new weights")
    );

    project.set("#define DEPTH 1\n#define SPEED 5");
    start_quick_test(&project, &arena, &["--base", "deeper"]).wait().fails(3, &[]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_makefile_cannot_leave_the_sandbox_and_its_failure_scores_no_game() {
    let (project, arena) = (Project::new(), Arena::without_redis(""));
    let _worker = arena.worker("one", &[]);
    let (token, planted) =
        (arena.folder.path("rookery-data/tokens/worker"), arena.folder.path("planted"));
    project.build_with(&format!("cat {} || touch {}", token.display(), planted.display()));
    let failed = start_quick_test(&project, &arena, &[]).wait().fails(1, &["Permission denied"]);
    assert!(
        !planted.exists()
            && !failed.stderr.contains(arena.folder.read("rookery-data/tokens/worker").trim())
    );
    assert_eq!(
        [&failed.json()["verdict"], &failed.json()["stages"][0]["games"]],
        [&json!("undecided"), &json!(0)]
    );
}

#[test]
#[ignore = "needs Debian's engines"]
fn another_worker_builds_when_one_is_killed_during_its_build() {
    let (project, arena) = (Project::new(), Arena::without_redis_leasing_for("5", ""));
    let (doomed, mark) = (arena.worker("doomed", &["--no-sandbox"]), arena.folder.path("building"));
    // Only a build outside the sandbox can make the mark.
    project
        .set("#define DEPTH 1")
        .build_with(&format!("if touch {}; then sleep 600; fi", mark.display()));
    let test = start_quick_test(&project, &arena, &[]);
    eventually("the build starts", || mark.exists().then_some(()));
    drop(doomed);
    let _worker = arena.worker("other", &[]);
    assert_eq!(test.wait().fails(3, &[]).json()["workers"][0]["name"], "other");
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_worker_whose_bench_differs_is_left_out_and_flagged() {
    let (project, arena) = (Project::new(), Arena::without_redis(""));
    let _workers = [arena.worker("usual", &[]), arena.worker("odd", &["--no-sandbox"])];
    eventually("both workers connect", || {
        (arena.get("/api/v1/workers").matches("\"name\"").count() == 2).then_some(())
    });
    project.git(&["switch", "--create", "patch"]);
    project
        .set(r#"#define BENCH (getenv("MALLOC_ARENA_MAX") ? 600 : 601)"#)
        .commit("Depend on the machine\n\nBench: 600");
    let started =
        start(&project, &arena, &["test", "--detach", "--time-control", "60+1"]).wait().ok().json();
    let test = test_when(&arena, &started["id"], |test| {
        test["workers"][0]["left_out"].is_string() && test["stages"][0]["games"] != 0
            || test["state"] != "running"
    });
    let odd = &test["workers"][0];
    assert_eq!([&test["state"], &odd["name"]], ["running", "odd"], "{test}");
    assert!(odd["left_out"].as_str().unwrap().contains("601 nodes, and should search 600"));
    assert_eq!([&odd["wins"], &odd["draws"], &odd["losses"]], [0, 0, 0]);
    assert!(arena.get("/workers").contains("flagged"));
}

#[test]
fn reproduce_confines_a_clusters_engine_even_if_the_same_program_is_on_this_machine() {
    let arena = Arena::without_redis("");
    let (_worker, mark) = (arena.worker("one", &[]), arena.folder.path("unconfined"));
    let script = format!(
        "touch {}\nwhile read -r line; do case $line in uci) echo uciok ;; isready) echo readyok ;; go*) exit 9 ;; esac; done",
        mark.display()
    );
    arena.folder.script("bot", &script);
    let id = arena.submit("configurations = ['chess']\ntime_control = '60+1'\nengines = [{ command = './bot' }, { builtin = 'random' }]");
    arena.status_when(&id, |status| status["state"] == "finished");
    // The submitter's own trial of the engine has made the mark.
    std::fs::remove_file(&mark).unwrap();
    arena.folder.run(&["reproduce", &id, "1", "--arbiter", &arena.address]).ok();
    assert!(!mark.exists());
}
