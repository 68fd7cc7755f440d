//! Every game of an entry is played by the same code and data.

use std::fs;

use serde_json::json;

use crate::support::{Arena, Folder, Reply, eventually, randoms};

/// A script that plays the last legal move, and runs `at_start` and `at_go` first.
fn bot(at_start: &str, at_go: &str) -> String {
    format!(
        "{at_start}
         while read -r line; do case $line in
           uci) echo option name File type string default none; echo option name Hash type spin default 1 min 1 max 9; echo uciok ;;
           isready) echo readyok ;;
           quit) exit ;;
           go*) {at_go}
                echo \"bestmove ${{line##* }}\" ;;
         esac; done"
    )
}

fn duel(rounds: u32, keys: &str) -> String {
    let top = format!("configurations = ['chess']\nrounds = {rounds}\nadjudication.max_moves = 3");
    randoms(&top, &["a"]) + "[[engines]]\nname = 'mine'\nlegal_moves = true\n" + keys
}

fn run(folder: &Folder, rounds: u32, keys: &str) -> Reply {
    folder.write("t.toml", duel(rounds, keys)).run(&[
        "run",
        "t.toml",
        "--json",
        "--concurrency",
        "1",
    ])
}

#[test]
#[ignore = "needs Python"]
fn a_change_to_any_file_that_an_engine_runs_or_reads_at_its_start_refuses_a_resume() {
    let python = "import sys, pick\nfor line in sys.stdin:\n    w = line.split()\n    \
                  print({'uci': 'uciok', 'isready': 'readyok', 'go': 'bestmove ' + w[pick.AT]}.get(w[0], ''), flush=True)";
    for (keys, file) in [
        ("command = './dash'", "dash"),
        ("command = './wrapper'", "build/real"),
        ("command = './wrapper'", "build/net"),
        ("command = '/usr/bin/python3 bot.py'", "pick.py"),
    ] {
        let folder = Folder::new();
        folder.write("build/net", "1").write("bot.py", python).write("pick.py", "AT = -1\n");
        folder
            .script("build/real", &bot("read -r net < build/net", ""))
            .script("dash", &bot("", ""));
        folder.script("wrapper", "exec build/real");
        run(&folder, 1, keys).ok();
        run(&folder, 2, keys).ok();
        folder.write(file, folder.read(file) + "# rebuilt\n");
        run(&folder, 3, keys).fails(2, &[file, "has changed"]);
    }
}

#[test]
fn a_file_that_changes_during_a_run_stops_it_before_the_new_one_plays_a_counted_game() {
    for (keys, file) in [("restart = true", "mine"), ("options = { File = 'net' }", "net")] {
        let folder = Folder::new();
        let wait = "echo >> moves.log; while [ -e hold ] && [ $(wc -l < moves.log) -gt 6 ]; do sleep 0.02; done";
        folder.script("mine", &bot("", wait)).write("net", "1").write("hold", "");
        folder.write("t.toml", duel(20, &format!("command = './mine'\n{keys}")));
        let running = folder.start(&["run", "t.toml", "--json", "--concurrency", "1"]);
        eventually("its third game has begun", || {
            (folder.read("moves.log").len() > 6).then_some(())
        });
        folder.script("new", &bot("# rebuilt", ""));
        fs::rename(folder.path("new"), folder.path(file)).unwrap();
        fs::remove_file(folder.path("hold")).unwrap();

        let status =
            running.wait().fails(1, &[file, "has changed or was rebuilt during the run"]).json();
        assert_eq!((&status["state"], &status["games"]), (&json!("failed"), &json!(2)));
    }
}

#[test]
fn a_file_that_the_engine_writes_stops_neither_a_run_nor_a_resume() {
    let from_its_second_move = "[ -n \"$moved\" ] && echo $line >> state; moved=1";
    for write in ["echo $line >> state", "echo $line > draft; mv draft state", from_its_second_move]
    {
        let folder = Folder::new();
        folder.script("mine", &bot("", write)).write("state", "0").write("net", "1");
        let keys = "command = './mine net'\noptions = { File = 'state' }";
        assert_eq!(run(&folder, 2, keys).ok().json()["games"], 4);
        assert_eq!(run(&folder, 3, keys).ok().json()["games"], 6);
        run(folder.write("net", "2"), 4, keys).fails(2, &["\"net\" has changed"]);
    }
}

#[test]
fn a_program_that_is_missing_from_its_dir_is_not_taken_from_elsewhere() {
    let folder = Folder::new();
    folder.script("bot", &bot("", "")).write("new/other", "");
    run(&folder, 1, "command = './bot'\ndir = 'new'").fails(2, &["new/bot does not exist"]);
    run(&folder, 1, "command = 'sh bot'\ndir = 'new'").fails(2, &["new/bot does not exist"]);
    run(&folder, 1, "command = '../bot'\ndir = 'new'").ok();
}

#[test]
fn an_unknown_option_or_a_value_out_of_range_is_an_error_before_the_first_game() {
    let folder = Folder::new();
    folder.script("mine", &bot("", ""));
    run(&folder, 1, "command = './mine'\noptions = { Hush = 1 }")
        .fails(2, &["did you mean \"Hash\""]);
    run(&folder, 1, "command = './mine'\noptions = { Hash = 10 }").fails(2, &["from 1 to 9"]);
}

#[test]
fn a_default_network_is_uploaded_with_its_engine_or_named_in_the_refusal() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let needs = |net| format!("[ -f {net} ] || {{ echo info string ERROR: no {net}; exit 1; }}");
    let submit = |at_go: &str| {
        arena.folder.write("bot/default.nnue", "1").write("far.nnue", "2");
        arena.folder.script("bot/mine", &bot("", at_go));
        arena.folder.write("t.toml", duel(1, "command = './mine'\ndir = 'bot'"));
        arena.tournament(&["submit", "t.toml", "--wait", "--json"])
    };
    let status = submit(&needs("default.nnue")).ok().json();
    assert_eq!(status["terminations"], json!({"adjudication": 2}));
    let listed = submit("for net in *.nnue; do true < $net || exit 1; done").ok().json();
    assert_eq!(listed["terminations"], json!({"adjudication": 2}));
    let absolute = format!("read -r net < {}", arena.folder.path("bot/default.nnue").display());
    submit(&absolute).fails(2, &["default.nnue by its absolute path"]);
    submit(&needs("../far.nnue")).fails(2, &["far.nnue", "would not find on a worker"]);
    submit("set -- *.nnue; [ -f $1 ] || { echo info string ERROR: no network; exit 1; }")
        .fails(2, &["info string ERROR: no network", "`files`"]);
}

#[test]
#[ignore = "needs Python"]
fn code_and_networks_count_wherever_they_lie_and_however_late_they_are_loaded() {
    let python = "import sys\nopen('../nets/deeplearn.nnue')\nfor line in sys.stdin:\n    w = line.split()\n    \
                  if w[0] == 'ucinewgame': open('.build/late.bin')\n    \
                  if w[0] == 'go': from lib.pick import AT; print('bestmove', w[AT])\n    \
                  print({'uci': 'uciok', 'isready': 'readyok'}.get(w[0], ''), flush=True)";
    for file in ["nets/deeplearn.nnue", "bot/.build/late.bin", "bot/lib/pick.py"] {
        let folder = Folder::new();
        folder.write("nets/deeplearn.nnue", "").write("bot/.build/late.bin", "");
        folder.write("bot/bot.py", python).write("bot/lib/pick.py", "AT = -1\n");
        let keys = "command = '/usr/bin/python3 bot.py'\ndir = 'bot'";
        run(&folder, 1, keys).ok();
        folder.write(file, folder.read(file) + "# changed\n");
        run(&folder, 2, keys).fails(
            2,
            &[file.trim_start_matches("bot/").trim_start_matches("nets/"), "has changed"],
        );
    }
}

#[test]
fn an_engine_that_keeps_notes_in_its_folder_stays_one_rated_entry() {
    let folder = Folder::new();
    folder.script("mine", &bot("[ -f notes ] && read -r last < notes", "echo $line >> notes"));
    folder.write("t.toml", duel(1, "command = './mine'"));
    (0..3).for_each(|_| drop(folder.run(&["run", "t.toml", "--fresh"]).ok()));
    let ratings = folder.run(&["ratings", "--data", "rookery-data", "--json"]).ok().json();
    assert_eq!(ratings["standings"].as_array().unwrap().len(), 2);
}
