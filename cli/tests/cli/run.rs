//! `rookery run`: playing, exporting, resuming and editing.

use std::{collections::HashSet, path::Path};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Folder, ROOKERY, eventually, indexes, json_lines, randoms};

const RUN: [&str; 5] = ["run", "t.toml", "--json", "--games", "g.jsonl"];

fn games(folder: &Folder) -> Vec<Value> {
    json_lines(&folder.read("g.jsonl"))
}

#[test]
fn the_demo_plays_four_boards_and_its_standings_are_those_of_its_games() {
    let folder = Folder::new();
    folder.write("t.toml", include_str!("../../../examples/demo.toml"));
    let status = folder.run(&RUN).ok().json();
    let games = games(&folder);
    assert_eq!(
        (&status["state"], &status["games"], &status["games_planned"]),
        (&json!("finished"), &json!(44), &json!(44))
    );
    assert_eq!(indexes(&games), (0..44).collect::<Vec<_>>());

    let boards = status["configurations"].as_array().unwrap();
    let brief = boards.iter().map(|board| {
        json!([board["name"], board["games"], board["seats"].as_array().unwrap().len()])
    });
    assert_eq!(
        Value::from_iter(brief),
        json!([["chess", 12, 2], ["alltheway", 12, 2], ["gates-8x8", 12, 2], ["cross-4p", 8, 4]])
    );

    let standings = status["standings"].as_array().unwrap();
    assert_eq!(
        Value::from_iter(standings.iter().map(|row| row["engine"].clone())),
        json!(["alphabeta", "greedy", "random"])
    );
    for row in standings {
        let points: f64 = games.iter().map(|game| points(game, &row["engine"])).sum();
        assert!((points - row["score"].as_f64().unwrap()).abs() < 1e-9, "{row}: {points}");
    }
}

/// An engine's points in a game with no allies: the mean over its seats.
fn points(game: &Value, engine: &Value) -> f64 {
    let places: Vec<_> =
        game["places"].as_array().unwrap().iter().map(|place| place.as_u64().unwrap()).collect();
    let count =
        |keep: &dyn Fn(u64) -> bool| places.iter().filter(|&&place| keep(place)).count() as f64;
    let score = |own| {
        (count(&|other| other > own) + (count(&|other| other == own) - 1.0) / 2.0)
            / (places.len() - 1) as f64
    };
    let scores: Vec<_> = (0..places.len())
        .filter(|&seat| game["engines"][seat] == *engine)
        .map(|seat| score(places[seat]))
        .collect();
    scores.iter().sum::<f64>() / scores.len().max(1) as f64
}

#[test]
fn a_pair_shares_its_opening_and_the_same_seed_gives_the_same_games() {
    let folder = Folder::new();
    let play = |seed| {
        folder.write(
            "t.toml",
            randoms("configurations = ['chess']\nrounds = 4", &["a", "b"])
                .replace("seed = 1", &format!("seed = {seed}")),
        );
        folder.run(&[&RUN[..], &["--fresh"]].concat()).ok();
        games(&folder)
            .iter()
            .map(|game| game["moves"].as_array().unwrap().clone())
            .collect::<Vec<_>>()
    };
    let first = play(1);
    assert!(first.chunks(2).all(|pair| pair[0][..4] == pair[1][..4]));
    assert_eq!(first.iter().map(|moves| &moves[..4]).collect::<HashSet<_>>().len(), 4);
    assert_eq!(first, play(1));
    assert_ne!(first, play(2));
}

#[test]
fn a_run_that_was_stopped_leaves_no_engine_and_resumes_with_what_is_missing() {
    for (signal, status) in [(Signal::INT, Some(1)), (Signal::KILL, None)] {
        let folder = Folder::new();
        // It answers the first 300 requests for a move, then hangs and ignores all else.
        folder.write("hang", "").script(
            "engine",
            &format!(
                "echo $$ >> pids; trap '' INT TERM HUP PIPE; n=0
                 while read -r line; do
                   case $line in go*) n=$((n + 1)) ;; esac
                   if [ $n -gt 300 ] && [ -e hang ]; then touch hung; exec sleep 600; fi
                   echo \"$line\"
                 done | '{ROOKERY}' bot random"
            ),
        );
        folder.write(
            "t.toml",
            randoms("configurations = ['chess']\nrounds = 10", &["a"])
                + "[[engines]]\ncommand = './engine'",
        );
        let run = folder.start(&[&RUN[..], &["--concurrency", "1"]].concat());
        eventually("it hangs, with a game stored", || {
            (folder.path("hung").exists() && folder.read("g.jsonl").ends_with('\n')).then_some(())
        });
        run.signal(signal);
        assert_eq!(run.wait().status, status);
        let before = games(&folder);
        for pid in folder.read("pids").lines() {
            let state = || std::fs::read_to_string(Path::new("/proc").join(pid).join("stat"));
            eventually("the engine is gone", || {
                state().ok().is_none_or(|stat| stat.contains(") Z")).then_some(())
            });
        }

        std::fs::remove_file(folder.path("hang")).unwrap();
        let reply = folder.run(&RUN).ok();
        assert!(reply.stderr.contains("Resuming"), "{}", reply.stderr);
        let after = games(&folder);
        assert_eq!(indexes(&after), (0..20).collect::<Vec<_>>());
        assert_eq!(after[..before.len()], before);
        assert!(after.iter().all(|game| game["forfeits"] == json!([])));
    }
}

#[test]
fn an_edited_file_plays_only_the_new_games() {
    let folder = Folder::new();
    let play = |top: &str, names: &[&str]| {
        let before = games(&folder);
        let reply = folder.write("t.toml", randoms(top, names)).run(&RUN).ok();
        let after = games(&folder);
        assert_eq!(after[..before.len()], before);
        (after[before.len()..].to_vec(), reply)
    };
    let top = "configurations = ['chess', 'triad-3p']";
    assert_eq!(play(top, &["a", "b", "c"]).0.len(), 9);

    let (new, reply) = play(top, &["a", "b", "c"]);
    assert!(new.is_empty() && reply.stderr.contains("--fresh"), "{}", reply.stderr);

    let (new, _) = play(top, &["a", "b", "c", "late"]);
    assert_eq!(new.len(), 12);
    assert!(new.iter().all(|game| game["engines"].as_array().unwrap().contains(&json!("late"))));

    let (new, _) = play(
        "configurations = ['alltheway', { board = 'chess', rounds = 2 }, 'triad-3p']",
        &["a", "b", "c", "late"],
    );
    assert_eq!(new.len(), 24);
}

#[test]
fn a_withdrawn_engine_keeps_its_games_and_gets_no_more() {
    let folder = Folder::new();
    folder.write("t.toml", randoms("configurations = ['chess']", &["a", "b", "c"])).run(&RUN).ok();
    folder.write(
        "t.toml",
        randoms("configurations = ['chess']\nrounds = 2", &["a", "b", "c"]) + "withdrawn = true",
    );
    let status = folder.run(&RUN).ok().json();
    assert_eq!((&status["games"], &status["games_planned"]), (&json!(8), &json!(8)));
    let marks = games(&folder).iter().map(|game| game["withdrawn"].clone()).collect::<Value>();
    assert_eq!(marks, json!([true, true, true, true, false, false, false, false]));
}

#[test]
fn any_other_change_is_refused_by_name_and_loses_nothing() {
    let folder = Folder::new();
    let file = randoms("configurations = ['chess']\nrounds = 2", &["a", "b"])
        + "[[engines]]\nname = 'mine'\ncommand = './engine --log=log'";
    let engine = format!("date +%N >> log; exec '{ROOKERY}' bot random");
    let first = folder.script("engine", &engine).write("t.toml", &file).run(&RUN).ok().json();
    folder.run(&[&RUN[..], &["--fresh"]].concat()).ok();
    let stored = games(&folder);
    folder.run(&RUN).ok();

    for (old, new, named) in [
        ("depth=1", "depth=2", "`time_control`"),
        ("rounds = 2", "rounds = 1", "`rounds`"),
        ("seed = 1", "seed = 9", "`seed`"),
        ("random_plies = 4", "random_plies = 2", "`openings`"),
        ("Seed = 2", "Seed = 7", "engine \"b\": `options`"),
        ("\"b\"", "\"c\"", "engine \"b\": it is gone"),
        ("--log=log", "--fast", "engine \"mine\": `command`"),
    ] {
        folder.write("t.toml", file.replace(old, new)).run(&RUN).fails(2, &[named, "--fresh"]);
    }
    folder
        .write("t.toml", &file)
        .script("engine", &format!("{engine} # again"))
        .run(&RUN)
        .fails(2, &["\"mine\"", "rebuilt"]);
    assert_eq!(games(&folder), stored);
    assert_ne!(folder.run(&[&RUN[..], &["--fresh"]].concat()).ok().json()["id"], first["id"]);
}

#[test]
fn a_dry_run_counts_the_games_and_stores_nothing() {
    let folder = Folder::new();
    let file = randoms(
        "configurations = ['chess', { board = 'cross-4p', rounds = 1 }]\nrounds = 5",
        &["a", "b", "c"],
    );
    folder.write("t.toml", file.replace("depth=1", "10+1"));
    let plan =
        folder.run(&["run", "t.toml", "--dry-run", "--json", "--concurrency", "2"]).ok().json();
    assert_eq!(
        plan["configurations"],
        json!([{"name": "chess", "games": 30}, {"name": "cross-4p", "games": 4}])
    );
    // 76 seats of 70 seconds each, two at a time.
    assert_eq!(plan["estimated_seconds"], json!(2_660.0));
    assert!(!folder.path("rookery-data").exists());
}

#[test]
fn a_dry_run_of_a_submission_needs_no_arbiter_and_no_token() {
    let folder = Folder::new();
    folder.write("t.toml", randoms("configurations = ['chess']\nrounds = 5", &["a", "b"]));
    let submit = ["tournament", "submit", "t.toml", "--dry-run", "--json", "--token-file", "none"];
    assert_eq!(folder.run(&submit).ok().json()["games_planned"], 10);
}

#[test]
#[ignore = "needs Debian's engines and pgn-extract"]
fn debians_engines_finish_a_round_robin_that_pgn_extract_reads() {
    let folder = Folder::new();
    let engines = ["stockfish", "ethereal-chess", "toga2"]
        .map(|name| format!("[[engines]]\ncommand = '{name}'\n"))
        .concat();
    folder.write(
        "t.toml",
        format!(
            "name = 'a \"b\" \\ c'\nconfigurations = ['chess']\ntime_control = 'depth=3'\n{engines}"
        ),
    );
    folder.run(&[&RUN[..], &["--pgn", "g.pgn"]].concat()).ok();
    assert!(games(&folder).iter().all(|game| game["forfeits"] == json!([])));

    let extracted = folder.start_program("pgn-extract", &["-s", "g.pgn"]).wait().ok();
    assert_eq!((extracted.stdout.matches("[Event ").count(), extracted.stderr.as_str()), (6, ""));
}

#[test]
#[ignore = "needs Debian's engines"]
fn stock_stockfish_plays_all_the_way_only_when_given_the_legal_moves() {
    let folder = Folder::new();
    let file = randoms("configurations = ['alltheway']\nrounds = 10", &["a"])
        .replace("depth=1", "depth=4")
        + "[[engines]]\ncommand = 'stockfish'\n";
    folder
        .write("t.toml", &file)
        .run(&RUN)
        .fails(2, &["stockfish", "alltheway", "legal_moves = true"]);
    let status = folder.write("t.toml", file + "legal_moves = true").run(&RUN).ok().json();
    assert_eq!(
        (&status["standings"][0]["engine"], &status["standings"][0]["faults"]),
        (&json!("stockfish"), &json!({}))
    );
}

#[test]
fn adjudication_in_the_file_ends_games_and_the_record_names_the_rule() {
    let folder = Folder::new();
    let engines = "[[engines]]\nbuiltin = 'alphabeta'\n[[engines]]\nbuiltin = 'greedy'";
    let play = |rule: &str| {
        folder.write("t.toml", format!("configurations = ['chess']\ntime_control = 'depth=3'\n[adjudication]\n{rule}\n{engines}"));
        folder.run(&[&RUN[..], &["--fresh"]].concat()).ok();
        games(&folder).swap_remove(0)
    };
    let brief = |game: Value| {
        json!([
            game["termination"],
            game["adjudication"],
            game["places"],
            game["moves"].as_array().unwrap().len()
        ])
    };
    assert_eq!(brief(play("max_moves = 3")), json!(["adjudication", "max-moves", [1, 1], 6]));
    assert_eq!(play("draw = { score = 5000, moves = 1, after = 2 }")["adjudication"], "draw");
    let resigned = play("resign = { score = 100, moves = 1 }");
    assert!(resigned["scores"].as_array().unwrap().last().unwrap().as_i64().unwrap() <= -100);
    assert_eq!(resigned["adjudication"], "resign");
}

#[test]
fn a_gauntlet_plays_only_its_challengers_games() {
    let folder = Folder::new();
    let file = |challenger| {
        randoms(
            &format!(
                "configurations = ['chess']\nformat = 'gauntlet'\ngauntlet.challengers = ['{challenger}']"
            ),
            &["a", "b", "c"],
        )
    };
    folder.write("t.toml", file("b")).run(&RUN).ok();
    let seatings: Value = games(&folder).iter().map(|game| game["engines"].clone()).collect();
    assert_eq!(seatings, json!([["b", "a"], ["a", "b"], ["b", "c"], ["c", "b"]]));
    folder.write("t.toml", file("c")).run(&RUN).fails(2, &["`challengers` has changed"]);
    folder.write("t.toml", file("d")).run(&RUN).fails(2, &["t.toml:6:", "no engine is called"]);
}

#[test]
fn an_sprt_stops_at_its_verdict_and_stays_stopped() {
    let folder = Folder::new();
    let file = |first, second| {
        format!(
            "format = 'sprt'\nconfigurations = ['chess']\ntime_control = 'depth=1'\nopenings.random_plies = 4\n\
         sprt = {{ elo0 = 0, elo1 = 50 }}\nengines = [{{ builtin = '{first}' }}, {{ builtin = '{second}' }}]"
        )
    };
    let status = folder.write("t.toml", file("greedy", "random")).run(&RUN).ok().json();
    assert_eq!(
        (&status["sprt"]["verdict"], &status["games"]),
        (&json!("H1"), &status["games_planned"])
    );
    assert_eq!(status["games"], games(&folder).len());
    assert_eq!(folder.run(&RUN).ok().json(), status);
    let reversed =
        folder.write("t.toml", file("random", "greedy")).run(&[&RUN[..], &["--fresh"]].concat());
    assert_eq!(reversed.ok().json()["sprt"]["verdict"], "H0");
}
