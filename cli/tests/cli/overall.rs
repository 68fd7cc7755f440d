//! What a tournament's figures and the ratings across tournaments make of repeats, names and scales.

use serde_json::{Value, json};

use crate::support::{Arena, Folder, from_the_start, randoms};

fn duel(first: &str, second: &str) -> String {
    format!(
        "configurations = ['chess']\ntime_control = 'nodes=20'\nrounds = 6\nseed = 1\n\
         openings.random_plies = 4\nengines = [{{ {first} }}, {{ {second} }}]"
    )
}

fn play(folder: &Folder, file: &str) -> Value {
    folder.write("t.toml", file).run(&["run", "t.toml", "--fresh", "--json"]).ok().json()
}

fn overall(folder: &Folder) -> Vec<Value> {
    let ratings = folder.run(&["ratings", "--data", "rookery-data", "--json"]).ok().json();
    ratings["standings"].as_array().unwrap().clone()
}

#[test]
fn playing_the_same_games_again_does_not_shrink_the_overall_error() {
    let (folder, file) = (Folder::new(), duel("builtin = 'greedy'", "builtin = 'alphabeta'"));
    play(&folder, &file);
    let once = overall(&folder).remove(0);
    for _ in 0..3 {
        assert_eq!(play(&folder, &file)["repeated_games"], 0);
    }
    let four_times = overall(&folder).remove(0);
    assert_eq!((&once["games"], &four_times["games"]), (&json!(12), &json!(48)));
    assert!(four_times["elo_error"].as_f64() >= once["elo_error"].as_f64(), "{once} {four_times}");
}

#[test]
fn a_file_with_no_seed_draws_one_and_a_stored_tournament_keeps_it() {
    let folder = Folder::new();
    let file = from_the_start("adjudication.max_moves = 1").replace("seed = 1\n", "");
    let seeds = [(); 3].map(|()| play(&folder, &file)["seed"].as_u64().unwrap());
    assert!(seeds[0] != seeds[1] || seeds[1] != seeds[2]);
    let resumed =
        folder.write("t.toml", format!("rounds = 2\n{file}")).run(&["run", "t.toml"]).ok();
    assert!(
        resumed.stdout.contains(&format!("4 of 4 games, seed {}", seeds[2])),
        "{}",
        resumed.stdout
    );
}

#[test]
fn entries_keep_their_names_and_time_controls_and_groups_are_listed_apart() {
    let folder = Folder::new();
    play(&folder, &duel("builtin = 'greedy'", "builtin = 'random'"));
    play(&folder, &duel("builtin = 'greedy', name = 'renamed'", "builtin = 'random'"));
    play(
        &folder,
        &duel("builtin = 'greedy'", "builtin = 'random'").replace("nodes=20", "nodes=30"),
    );
    let mut rows: Vec<_> = overall(&folder)
        .iter()
        .map(|it| json!([it["engine"], it["time_control"], it["games"]]).to_string())
        .collect();
    rows[..].as_chunks_mut::<2>().0.sort();
    let expected = [
        r#"["greedy (nodes=30)","nodes=30",12]"#,
        r#"["random (nodes=30)","nodes=30",12]"#,
        r#"["greedy","nodes=20",24]"#,
        r#"["random","nodes=20",24]"#,
    ];
    assert_eq!(rows, expected);
    let text = folder.run(&["ratings", "--data", "rookery-data"]).ok().stdout;
    assert!(text.starts_with("Group 1\n") && text.contains("\n\nGroup 2\n"), "{text}");
}

#[test]
fn an_engines_history_is_on_the_scale_of_the_overall_ratings() {
    let arena = Arena::without_redis("");
    let _worker = arena.worker("w", &[]);
    let strong = "name = 'strong', builtin = 'alphabeta', time_control = 'nodes=500'";
    let twin = "name = 'twin', builtin = 'alphabeta', time_control = 'nodes=501'";
    for other in ["builtin = 'random'", twin] {
        let id = arena.submit(&duel(strong, other));
        arena.status_when(&id, |status| status["state"] == "finished");
    }
    let items = |path: &str| {
        let answer = arena.get(&format!("/api/v1/{path}"));
        let list: Value = serde_json::from_str(&answer[answer.find('{').unwrap()..]).unwrap();
        list["items"].as_array().unwrap().clone()
    };
    let now = items("ratings").into_iter().find(|it| it["engine"] == "strong").unwrap();
    let history = items("ratings/strong/history");
    assert_eq!(history.len(), 2);
    for point in history {
        let distance = point["elo"].as_f64().unwrap() - now["elo"].as_f64().unwrap();
        assert!(distance.abs() < 100.0, "{point} for {now}");
    }
}

#[test]
fn a_knockout_is_listed_by_place_and_names_its_tie_breaks() {
    let top = "configurations = ['chess']\nformat = 'knockout'\nadjudication.max_moves = 1";
    let standings = &play(&Folder::new(), &randoms(top, &["a", "b", "c", "d"]))["standings"];
    let row = |at: usize| {
        json!([standings[at]["engine"], standings[at]["place"], standings[at]["tie_break"]])
    };
    assert_eq!(row(0), json!(["a", 1, null]));
    assert_eq!(row(1), json!(["b", 2, {"winner": "a", "rule": "seeding"}]));
    assert_eq!(standings[3]["place"], 3);
}

#[test]
fn a_test_that_ends_because_an_engine_is_suspended_fails() {
    let folder = Folder::new();
    folder.script("broken", "while read -r line; do case $line in uci) echo uciok ;; isready) echo readyok ;; go*) exit ;; esac; done");
    let top = "configurations = ['chess']\nformat = 'sprt'\nsprt = { elo0 = 0, elo1 = 5 }\nmax_faults = 2";
    folder.write("t.toml", randoms(top, &["a"]) + "[[engines]]\ncommand = './broken'");
    folder
        .run(&["run", "t.toml"])
        .fails(1, &["no verdict, because engine \"broken\" is suspended"]);
}
