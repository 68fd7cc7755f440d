//! Tunes of an engine whose best values are known.

use serde_json::{Value, json};

use super::{HILL, HILL_ENGINE, build_hill, stockfish_repository, with_hill};
use crate::support::{Arena, eventually, json_lines};

fn file(tune: &str, engine: &str) -> String {
    let rules =
        "[openings]\nrandom_plies = 4\n[adjudication]\nresign = { score = 1000 }\nmax_moves = 1";
    format!(
        "format = 'tune'\n{HILL}{rules}\n[sprt]\nelo0 = 0\nelo1 = 40\n[tune]\n{tune}\n{HILL_ENGINE}{engine}"
    )
}

#[track_caller]
fn assert_is_tuned(status: &Value, games: u64) {
    let tune = &status["tune"];
    let distance = |index: usize, best: i64| {
        (tune["parameters"][index]["value"].as_i64().unwrap() - best).abs()
    };
    // The loss is the square of the distance, and starts at 3,200.
    assert!(distance(0, 60).pow(2) + distance(1, 40).pow(2) < 1_600, "{tune}");
    assert_eq!(
        (&tune["games"], &tune["check"]["verdict"]),
        (&json!(games), &json!("H1")),
        "{tune}"
    );
}

#[test]
fn a_killed_tune_goes_on_applies_each_game_once_and_passes_its_check() {
    let folder = with_hill();
    folder.write("t.toml", file("parameters = ['*']\ngames = 3000", ""));
    let dry_run = folder.run(&["run", "t.toml", "--dry-run"]).ok().stdout;
    assert!(
        dry_run.contains("roughly 0.37 Elo")
            && dry_run.contains("Idle")
            && !dry_run.contains("Hash"),
        "{dry_run}"
    );
    let killed = folder.start(&["run", "t.toml", "--games", "g.jsonl", "--concurrency", "2"]);
    eventually("some games are stored", || {
        (folder.read("g.jsonl").lines().count() > 100).then_some(())
    });
    drop(killed);

    let status = folder
        .run(&["run", "t.toml", "--json", "--concurrency", "2", "--engine-log", "log"])
        .ok()
        .json();
    assert_is_tuned(&status, 3_000);
    assert!(folder.read("log").matches("uciok").count() <= 4, "an engine was restarted");
    let printed = folder.run(&["run", "t.toml"]).ok().stdout;
    assert!(
        printed.contains(&format!(
            "Values to paste:\nAlpha, {}\n",
            status["tune"]["parameters"][0]["value"]
        )),
        "{printed}"
    );
    assert_eq!(
        folder.run(&["ratings", "--data", "rookery-data", "--json"]).ok().json()["standings"],
        json!([])
    );
    assert_eq!(folder.run(&["tournament", "list", "--data", "rookery-data", "--json"]).ok().json()["items"].as_array().unwrap().len(), 1);
}

#[test]
fn on_a_cluster_values_that_crash_are_reported_and_voided_games_are_forgotten() {
    let arena = Arena::new("2");
    build_hill(&arena.folder);
    let id = arena.submit(&file(
        "parameters = ['Alpha', 'Beta', 'Idle']\ngames = 3000",
        "options = { CrashAbove = 55 }",
    ));
    let bad = arena.worker("bad", &["--no-sandbox"]);
    arena.status_when(&id, |status| status["tune"]["games"].as_u64() > Some(0));
    drop(bad);
    arena.folder.run(&["workers", "bar", "bad", "--void", "--arbiter", &arena.address]).ok();

    let _workers = ["one", "two"].map(|name| arena.worker(name, &["--no-sandbox"]));
    let status = arena.status_when(&id, |status| status["state"] == "finished");
    assert_is_tuned(&status, 3_000);
    let (tune, idle) = (&status["tune"], &status["tune"]["parameters"][2]);
    assert!(
        idle["crashes_above"].as_i64() > Some(55) && idle["value"].as_i64() <= Some(55),
        "{idle}"
    );
    assert!(tune["first_faults"][0]["values"]["Idle"].as_i64() > Some(55), "{tune}");
    let page = arena.get(&format!("/tournaments/{id}"));
    assert!(
        page.contains("The engine crashes with Idle = ")
            && page.matches("as the tune goes on\">").count() == 3,
        "{page}"
    );
}

#[test]
fn the_lines_of_openbench_and_of_fishtest_are_tuned_by_spsa() {
    let folder = with_hill();
    folder.write("t.toml", file("file = 'p.csv'\ngames = 1500", ""));
    for lines in [
        "Alpha, int, 20.0, 0, 100, 15, 0.008\nBeta, int, 80, 0, 100, 15, 0.008",
        "\u{feff}Alpha,20,0,100,15,0.008\r\n\r\nBeta,80,0,100,15,0.008\r\n",
    ] {
        assert_is_tuned(
            &folder.write("p.csv", lines).run(&["run", "t.toml", "--json", "--fresh"]).ok().json(),
            1_500,
        );
    }
    for (lines, words) in [
        (
            "Alpha,20,0,100,15,0.02\nBeta,int,80,0,100,15,0.02",
            "p.csv:2: OpenBench's lines and Fishtest's",
        ),
        ("Alpha;20;0;100;15;0.02", "p.csv:1: the line has 1 fields"),
        ("Alpha,20,0,200,15,0.02", "only from 0 to 100"),
        ("\nAlhpa,20,0,100,15,0.02", "p.csv:2: the engine has no spin option \"Alhpa\""),
        ("Alpha,20,0,100,0,0.02", "c_end and r_end must be above 0"),
    ] {
        folder.write("p.csv", lines).run(&["run", "t.toml", "--fresh"]).fails(2, &[words]);
    }
}

#[test]
#[ignore = "needs Debian's engines"]
fn tune_in_a_repository_builds_the_engine_and_is_not_played_twice() {
    let folder = stockfish_repository();
    let arguments = [
        "tune",
        "Skill Level",
        "--games",
        "4",
        "--check-games",
        "2",
        "--time-control",
        "depth=1",
        "--json",
    ];
    let status = folder.run(&arguments).ok().json();
    assert_eq!(
        (&status["tune"]["games"], &status["tune"]["parameters"][0]["start"]),
        (&json!(4), &json!(20))
    );
    assert_eq!(folder.run(&arguments).ok().json()["id"], status["id"]);
    let games = folder
        .run(&["tournament", "games", status["id"].as_str().unwrap(), "--data", ".git/rookery"])
        .ok()
        .stdout;
    assert!(json_lines(&games)[1]["engines"][0].as_str().unwrap().ends_with(" (B)"), "{games}");
}
