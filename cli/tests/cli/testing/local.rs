//! Tests on this machine, with no server.

use rustix::process::Signal;
use serde_json::json;

use super::Project;
use crate::support::{Folder, ROOKERY, eventually, json_lines};

#[test]
#[ignore = "needs Debian's engines"]
fn a_ruinous_patch_fails_its_reversal_passes_and_no_source_is_built_twice() {
    let project = Project::new();
    let builds = project.0.path(".builds");
    let base = project
        .build_with(&format!("echo built >>{}", builds.display()))
        .commit("Count the builds");
    project.test(&[]).fails(2, &["nothing to test", "--base HEAD~1"]);

    project.set("#define DEPTH 1\n#define SPEED 1100");
    let before = project.git(&["status", "--porcelain", "--ignored", "src"]);
    let test = project.test(&["--json", "--markdown", ".summary"]).fails(3, &[]).json();
    assert_eq!(project.git(&["status", "--porcelain", "--ignored", "src"]), before);
    assert_eq!(
        [&test["verdict"], &test["dev"]["commit"], &test["base"]["commit"]],
        [&json!("failed"), &json!(base), &json!(base)]
    );
    assert_eq!(
        [&test["dev"]["bench"], &test["dev"]["nps"], &test["base"]["bench"]],
        [100, 1100, 600]
    );
    assert!((test["speed"]["change"].as_f64().unwrap() - 0.1).abs() < 1e-9);
    assert_eq!(test["stages"][0]["sprt"]["verdict"], "H0");
    let summary = project.0.read(".summary");
    for line in [
        "Rookery test: failed",
        "SPRT  | 60.0+1.0s Threads=1 Hash=16MB",
        "(-2.94, 2.94) [0.00, 150.00]",
        "Penta | [",
    ] {
        assert!(summary.contains(line), "{summary}");
    }
    let again = project.test(&["--json"]).fails(3, &["has been played"]).json();
    assert_eq!(again["id"], test["id"]);

    project.commit("Ruin the search");
    project.git(&["switch", "--create", "repair"]);
    project.set("").commit("Repair the search\n\nBench: 600");
    project.0.write(
        "rookery.toml",
        "[presets.default]\nsprt = { elo1 = 150 }\n[presets.ltc]\noptions = { Hash = 2 }",
    );
    let passed = project.start_test(&[]).wait().ok().stdout;
    for line in [
        "8.0+0.08s Threads=1 Hash=16MB",
        "40.0+0.4s Threads=1 Hash=2MB",
        "The change passed at stc and ltc.",
    ] {
        assert!(passed.contains(line), "{passed}");
    }
    assert_eq!(project.0.read(".builds").lines().count(), 2);
}

#[test]
#[ignore = "needs Debian's engines"]
fn an_interrupted_test_goes_on_and_ends_undecided_at_its_limit() {
    let project = Project::new();
    project.set("#define SPEED 999");
    let arguments = [
        "--time-control",
        "60+1",
        "--bounds",
        "-1,1",
        "--json",
        "--max-games",
        "30",
        "--concurrency",
        "1",
        "--engine-log",
        ".log",
    ];
    let first = project.start_test(&arguments);
    let log = || std::fs::read_to_string(project.0.path(".log")).unwrap_or_default();
    eventually("some games are played", || {
        (log().matches("ucinewgame").count() > 16).then_some(())
    });
    first.signal(Signal::INT);
    let paused = first.wait().fails(1, &["run the same command"]).json();
    let ended = project.start_test(&arguments).wait().fails(4, &["Going on after"]).json();
    assert_eq!(
        [&ended["id"], &ended["verdict"], &ended["stages"][0]["games"]],
        [&paused["id"], &json!("undecided"), &json!(30)]
    );
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_wrong_or_varying_bench_stops_the_test_before_any_game() {
    let project = Project::new();
    project.git(&["switch", "--create", "patch"]);
    project.set("#define DEPTH 5").commit("Search less\n\nBench: 4712");
    let test = project.test(&["--json"]).fails(2, &["500", "4712"]).json();
    assert_eq!(test["stages"][0]["games"], 0);
    project.set("#define BENCH getpid()");
    project.test(&[]).fails(2, &["in one run and"]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_build_that_fails_or_hangs_shows_its_log() {
    let project = Project::new();
    project.set("#error a deliberate mistake");
    project.test(&[]).fails(1, &["dev", "a deliberate mistake"]);
    project.set("").build_with("echo waiting for ever; sleep 600");
    project
        .test(&["--build-timeout", "5"])
        .fails(1, &["took more than 5 seconds", "waiting for ever"]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_stronger_change_that_crashes_cannot_pass_and_its_crash_can_be_reproduced() {
    let project = Project::new();
    project.set("#define DEPTH 1").commit("Search less");
    project.set("#define CRASH_AT 40");
    let test =
        project.test(&["--json", "--concurrency", "1"]).fails(3, &["rookery reproduce"]).json();
    assert!(test["reason"].as_str().unwrap().contains("crashed"), "{test}");

    let id = &test["id"].as_str().unwrap()[..6];
    let crashes = project.0.run(&[
        "tournament",
        "games",
        id,
        "--data",
        ".git/rookery",
        "--engine",
        "dev",
        "--ending",
        "crash",
    ]);
    let crashes = json_lines(&crashes.ok().stdout);
    assert_eq!(json!(crashes.len()), test["stages"][0]["terminations"]["crash"]);
    let number = (crashes[0]["index"].as_u64().unwrap() + 1).to_string();
    let repeated = project.0.run(&["reproduce", id, &number]).ok().stdout;
    assert!(repeated.contains("out of luck") && repeated.contains("is reproduced"), "{repeated}");
    project.0.run(&["reproduce", id, &number, "--", ROOKERY, "bot", "random"]).fails(4, &[]);
    project.0.run(&["reproduce", "master", &number, "--write", ".dialogue"]).ok();
    assert_eq!(
        project.0.read(".dialogue").lines().filter(|line| line.starts_with("go")).count(),
        40
    );
}

#[test]
#[ignore = "needs Debian's engines"]
fn bisect_finds_the_commit_that_lost_strength_and_skips_one_that_does_not_build() {
    let project = Project::new();
    let good = project.git(&["rev-parse", "HEAD"]);
    project.commit("Change nothing");
    let culprit = project.set("#define DEPTH 1").commit("Ruin the search");
    project.set("#error broken").commit("Break the build");
    project.set("#define DEPTH 1").commit("Repair the build");
    project.commit("Change nothing again");
    let arguments =
        ["bisect", &good, "master", "--time-control", "60+1", "--confidence", "0.9999", "--json"];
    let found = project.0.run(&arguments).ok().json();
    assert_eq!(
        [&found["commit"], &found["commits"][2]["skipped"]],
        [&json!(culprit), &json!(true)]
    );
    assert_eq!(project.0.run(&arguments).ok().json()["games"], found["games"]);
    project.0.run(&["bisect", "master", &good]).fails(2, &["older commit first"]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn a_tournament_file_builds_engines_from_a_folder_and_from_an_address() {
    let (project, folder) = (Project::new(), Folder::new());
    project.set("#define DEPTH 1").commit("Search less");
    let path = project.0.path("").display().to_string();
    let file = format!(
        "configurations = ['chess']\ntime_control = '60+1'\n[[engines]]\nname = 'new'\ngit = '{path}'\n\
         [[engines]]\nname = 'old'\ngit = 'file://{path}'\nrev = 'master~1'\nbench = 600\n"
    );
    let status = folder.write("t.toml", &file).run(&["run", "t.toml", "--json"]).ok().json();
    assert_eq!([&status["games"], &status["standings"][0]["engine"]], [&json!(2), &json!("old")]);
    folder
        .write("u.toml", file.replace("600", "601"))
        .run(&["run", "u.toml"])
        .fails(1, &["600", "601"]);
}

#[test]
#[ignore = "needs Git"]
fn mistakes_in_the_settings_are_named_and_the_first_file_is_valid() {
    Folder::new().run(&["test"]).fails(2, &["no Git repository"]);
    let project = Project::new();
    project.set("#define DEPTH 1");
    project.0.run(&["init", "--engine"]).ok();
    project.start_test(&["--preset", "lct"]).wait().fails(2, &["lct", "ltc"]);
    project.test(&["nowhere"]).fails(2, &["no commit called \"nowhere\""]);
    project.test(&["--network", "big"]).fails(2, &["no file or network"]);
    project.test(&["--detach"]).fails(2, &["--arbiter"]);
    project.0.write("rookery.toml", "\n[presets.stc]\ntimecontrol = '1+0'");
    project.test(&[]).fails(2, &["rookery.toml:3", "time_control"]);
}

#[test]
#[ignore = "needs Debian's engines"]
fn each_side_gets_its_own_build_submodules_and_options() {
    let (project, library) = (Project::new(), Project::new());
    project.git(&["submodule", "add", library.0.path("").to_str().unwrap(), "library"]);
    let build = |count| {
        format!("build = {{ dir = 'src', command = 'cc -DBENCH={count} -o $EXE engine.c' }}")
    };
    project
        .0
        .write("rookery.toml", build(11))
        .write("src/settings.h", "#include \"../library/src/settings.h\"");
    project.commit("Use a library\n\nBench: 11");
    let benches = |more: &[&str]| {
        let reply = project.test(&[&["--max-games", "2", "--json"], more].concat()).fails(4, &[]);
        ["dev", "base"].map(|side| reply.json()[side]["bench"].clone())
    };
    project.0.write("rookery.toml", build(22));
    assert_eq!(benches(&[]), [22, 11]);

    project.git(&["rm", "--force", "library"]);
    project.set("");
    assert_eq!(benches(&["--base-option", "Skill Level=0", "--markdown", ".summary"]), [22, 11]);
    assert!(project.0.read(".summary").contains("base: Skill Level=0"));
}

#[test]
#[ignore = "needs Debian's engines"]
fn the_clocks_are_scaled_by_the_speed_of_the_base() {
    let project = Project::new();
    project.set("#define SPEED 8000").0.write("rookery.toml", "[presets.default]\nnps = 2000");
    project.test(&["--max-games", "2"]).fails(4, &[]);
    let games = project.0.run(&["tournament", "games", "master", "--data", ".git/rookery"]).ok();
    assert_eq!(
        Vec::from_iter(json_lines(&games.stdout).iter().map(|game| game["time_scale"].as_f64())),
        [Some(2.0); 2]
    );
}

#[test]
#[ignore = "needs Debian's engines"]
fn the_guides_first_commands_each_fail_a_ruinous_branch() {
    let project = Project::new();
    project.git(&["checkout", "-b", "my-branch"]);
    project.set("#define DEPTH 1").commit("Ruin\n\nBench: 100");
    let commands = &crate::docs::blocks("docs/testing.md", "console")[0];
    assert!(commands.starts_with(&crate::docs::blocks("README.md", "console")[0]));
    for command in commands.lines() {
        let words: Vec<_> = command.strip_prefix("$ rookery ").unwrap().split(' ').collect();
        project.0.run(&words).fails(3, &[]);
    }
}
