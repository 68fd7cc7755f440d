//! The table of workers, barring and voiding, and suspended engines.

use std::collections::BTreeMap;

use rookery_stats::{GameResult, JobTally, TeamLayout, rate};
use serde_json::{Value, json};

use crate::support::{Arena, ROOKERY, Reply, eventually, indexes, randoms};

pub fn workers(arena: &Arena, arguments: &[&str]) -> Reply {
    arena.folder.run(&[&["workers", "--arbiter", &arena.address], arguments].concat())
}

pub fn row(arena: &Arena, name: &str) -> Value {
    let list = workers(arena, &["list", "--json"]).ok().json();
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .cloned()
        .unwrap_or_default()
}

pub fn finished(arena: &Arena, id: &str) -> Value {
    arena.status_when(id, |status| status["state"] == "finished")
}

fn standing<'a>(status: &'a Value, engine: &str) -> &'a Value {
    status["standings"].as_array().unwrap().iter().find(|row| row["engine"] == engine).unwrap()
}

/// The table of an engine that runs `hook` before each game, with `$place` as the arena's folder.
fn hooked(arena: &Arena, hook: &str) -> &'static str {
    let place = arena.folder.path("");
    let script = format!(
        "place='{}'
         while read -r line; do
           case $line in ucinewgame) {hook} ;; esac
           echo \"$line\"
         done | '{ROOKERY}' bot random",
        place.display()
    );
    arena.folder.script("hooked", &script);
    "[[engines]]\nname = 'hooked'\ncommand = './hooked'\n"
}

/// Rates an export of chess games with no help from the store's sums.
fn rate_afresh(games: &[Value], names: &[&str]) -> Vec<rookery_stats::Rating> {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    for game in games {
        let number =
            |seat: usize| names.iter().position(|name| game["engines"][seat] == *name).unwrap();
        jobs.entry(game["index"].as_u64().unwrap() / 2).or_default().push(GameResult {
            engines: [number(0), number(1)].into(),
            places: serde_json::from_value::<Vec<u8>>(game["places"].clone()).unwrap().into(),
            forfeited: game["forfeits"] != json!([]),
        });
    }
    let tallies: Vec<_> = jobs
        .into_values()
        .map(|games| JobTally { layout: 0, games, count: 1, cluster: None })
        .collect();
    rate(names.len(), &[TeamLayout { team_sizes: vec![1, 1] }], &tallies).engines
}

#[test]
fn after_a_late_engine_a_withdrawal_and_a_void_the_standings_are_those_of_the_export() {
    let mut arena = Arena::new("1");
    let gated = hooked(
        &arena,
        r#"echo >> "$place/started"
           until [ $(wc -l < "$place/started") -le "0$(cat "$place/gate")" ]; do sleep 0.02; done"#,
    );
    let top = "configurations = ['chess']\nrounds = 8\nstart_timeout = 100";
    let file = |names: &[&str]| randoms(top, names) + gated;
    let play_until = |arena: &Arena, count: usize| {
        arena.folder.write("gate", count.to_string());
        eventually("a game is held back", || {
            (arena.folder.read("started").len() > count).then_some(())
        });
    };
    let id = &arena.submit(&file(&["a", "b"]));
    let bad = arena.worker("attic", &["--no-sandbox"]);
    play_until(&arena, 5);
    bad.process.signal(rustix::process::Signal::STOP);
    let _good = arena.worker("good", &["--no-sandbox"]);
    play_until(&arena, 14);
    bad.process.signal(rustix::process::Signal::CONT);
    let has_b = |game: &Value| game["engines"].as_array().unwrap().contains(&json!("b"));
    let before = eventually("both workers' games are stored", || {
        let games = arena.games(id);
        let by = |name: &str| games.iter().any(|game| game["worker"] == name && has_b(game));
        (by("attic") && by("good")).then_some(games)
    });

    let edited = file(&["a", "b", "late"]).replace("name = \"b\"", "name = 'b'\nwithdrawn = true");
    arena.folder.write("t.toml", edited);
    assert_eq!(
        arena.tournament(&["update", id, "t.toml", "--json"]).ok().json()["state"],
        "running"
    );
    workers(&arena, &["bar", "atic"]).fails(2, &["did you mean \"attic\"?"]);
    let voided =
        workers(&arena, &["bar", "attic", "--void", "--json"]).ok().json()["voided"].clone();
    assert!(voided.as_u64().unwrap() >= 1);
    bad.process.wait().fails(1, &["\"attic\" is barred"]);
    arena.folder.write("gate", "999");

    let (status, games) = (finished(&arena, id), arena.games(id));
    assert!(games.iter().all(|game| game["worker"] == "good"));
    assert_eq!(games.iter().filter(|game| !has_b(game)).count(), 48);
    assert_eq!(
        (&status["games"], &status["games_planned"]),
        (&json!(games.len()), &json!(games.len()))
    );
    for mut game in before.into_iter().filter(|game| game["worker"] == "good") {
        game["withdrawn"] = json!(has_b(&game));
        assert!(games.contains(&game), "game {} has changed", game["index"]);
    }
    let names = ["a", "b", "hooked", "late"];
    for (name, afresh) in names.iter().zip(rate_afresh(&games, &names)) {
        let kept = standing(&status, name);
        assert_eq!((&kept["games"], &kept["score"]), (&json!(afresh.games), &json!(afresh.score)));
        for (key, value) in [("elo", afresh.elo), ("elo_error", afresh.error)] {
            assert!((kept[key].as_f64().unwrap() - value.unwrap()).abs() < 1e-3, "{name}'s {key}");
        }
    }

    arena.start_arbiter();
    let attic = row(&arena, "attic");
    let shown = ["barred", "connected", "games", "voided", "slots"].map(|key| attic[key].clone());
    assert_eq!(shown, [json!(true), json!(false), json!(0), voided, json!(1)]);
    assert_eq!(row(&arena, "good")["games"], games.len());
    assert_eq!(workers(&arena, &["bar", "attic", "--void", "--json"]).ok().json()["voided"], 0);
    let token = ["bar", "good", "--token-file", "rookery-data/tokens/worker"];
    workers(&arena, &token).fails(1, &["admin"]);
    workers(&arena, &["unbar", "attic"]).ok();
    let _back = arena.worker("attic", &[]);
    eventually("it is back", || (row(&arena, "attic")["connected"] == true).then_some(()));
}

/// The table of an engine that plays an illegal move while there is a file `broken`.
fn brittle(arena: &Arena) -> &'static str {
    let script = format!(
        "while read -r line; do
           case $line in
             uci) echo uciok ;;
             isready) echo readyok ;;
             go*) if [ -e '{}' ]; then echo 'bestmove a1a1'; else echo \"bestmove ${{line##* }}\"; fi ;;
           esac
         done",
        arena.folder.path("broken").display()
    );
    arena.folder.script("brittle", &script).write("broken", "");
    "[[engines]]\nname = 'brittle'\ncommand = './brittle'\nlegal_moves = true\n"
}

#[test]
fn a_suspended_engine_lets_its_tournament_finish_and_plays_its_games_once_resumed() {
    let arena = Arena::new("15");
    let top =
        "configurations = ['chess']\nrounds = 60\nmax_faults = 3\nadjudication = { max_moves = 5 }";
    let brittle = brittle(&arena);
    let id = &arena.submit(&(randoms(top, &["a"]) + brittle));
    let _worker = arena.worker("w", &["--no-sandbox"]);
    let status = finished(&arena, id);
    assert_eq!(standing(&status, "brittle")["suspended"], true);
    assert!((3..120).contains(&status["games"].as_u64().unwrap()), "{status}");
    assert_eq!(row(&arena, "w")["faults"], status["games"]);
    let shown = arena.tournament(&["show", id]).fails(0, &["illegal-move in game 3", "resume"]);
    assert!(shown.stdout.contains("brittle (suspended)"));

    arena.folder.write("t.toml", randoms(top, &["a", "late"]) + brittle);
    arena.tournament(&["update", id, "t.toml", "--wait"]).ok();
    std::fs::remove_file(arena.folder.path("broken")).unwrap();
    arena.tournament(&["resume", id]).ok();
    assert_eq!(standing(&finished(&arena, id), "brittle")["suspended"], false);
    assert_eq!(indexes(&arena.games(id)), Vec::from_iter(0..360));
}

#[test]
fn a_sequential_test_starts_afresh_after_a_void() {
    let arena = Arena::new("15");
    let top = "configurations = ['chess']\nformat = 'sprt'\nadjudication = { max_moves = 5 }\n\
               sprt = { elo0 = 0, elo1 = 5, max_games = 60 }\nmax_faults = 0";
    let id = &arena.submit(&(randoms(top, &["a"]) + brittle(&arena)));
    let _bad = arena.worker("bad", &["--no-sandbox"]);
    assert_eq!(finished(&arena, id)["sprt"]["pairs"], json!([0, 0, 0, 0, 30]));

    workers(&arena, &["bar", "bad", "--void"]).ok();
    std::fs::remove_file(arena.folder.path("broken")).unwrap();
    let _good = arena.worker("good", &["--no-sandbox"]);
    assert_eq!(finished(&arena, id)["sprt"]["pairs"], json!([0, 0, 30, 0, 0]));
}

#[test]
fn a_worker_on_which_an_engine_keeps_failing_is_flagged_and_its_games_are_kept() {
    let arena = Arena::new("1");
    let brittle = brittle(&arena);
    let file = |rounds| {
        let top = format!("configurations = ['chess']\nrounds = {rounds}\nmax_faults = 0");
        randoms(&(top + "\nadjudication = { max_moves = 5 }"), &["a"]) + brittle
    };
    let id = &arena.submit(&file(15));
    let bad = arena.worker("bad", &["--no-sandbox"]);
    finished(&arena, id);
    assert_eq!(row(&arena, "bad")["flagged"], Value::Null);
    drop(bad);

    std::fs::remove_file(arena.folder.path("broken")).unwrap();
    let _good = arena.worker("good", &["--no-sandbox"]);
    arena.folder.write("t.toml", file(30));
    assert_eq!(
        arena.tournament(&["update", id, "t.toml", "--wait", "--json"]).ok().json()["games"],
        60
    );
    let reason =
        eventually("it is flagged", || row(&arena, "bad")["flagged"].as_str().map(str::to_owned));
    assert!(
        reason.contains("\"brittle\" has a fault in 100.0% of its 30 games here, and in 0.0%"),
        "{reason}"
    );
    assert_eq!(row(&arena, "good")["flagged"], Value::Null);
    assert!(workers(&arena, &["list"]).ok().stdout.contains("bad is flagged: in tournament"));
}
