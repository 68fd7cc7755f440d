//! Bots, from `engine submit` to a rating, with a real arbiter and worker.

mod ladders;
mod languages;
mod output;
mod owners;
mod uploads;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Arena, Process, Reply, Worker, eventually, randoms};

const BOT: &str = include_str!("../../../../examples/bots/python/bot.py");
const MANIFEST: &str = include_str!("../../../../examples/bots/python/bot.toml");
const LADDER: &str = "format = 'ladder'\nconfigurations = ['chess', 'cross-4p']
    time_control = '30+1'\nadjudication = { max_moves = 5 }\nladder = { max_games = 4 }
    [[engines]]\nbuiltin = 'random'";

/// An arbiter with its own queue, and the example bot in the folder `bot`.
fn arena() -> Arena {
    let arena = Arena::without_redis_leasing_for("60", "");
    arena.folder.write("bot/bot.py", BOT).write("bot/bot.toml", MANIFEST);
    arena
}

fn worker(arena: &Arena) -> Worker {
    arena.worker("w", &[])
}

fn start(arena: &Arena, line: &str) -> Process {
    let line = format!("engine {line} --arbiter {}", arena.address);
    arena.folder.start(&line.split(' ').collect::<Vec<_>>())
}

fn engine(arena: &Arena, line: &str) -> Reply {
    start(arena, line).wait()
}

fn json(arena: &Arena, line: &str) -> Value {
    engine(arena, &format!("{line} --json")).ok().json()
}

fn names(list: &Value) -> Vec<&str> {
    let mut names: Vec<_> =
        list.as_array().unwrap().iter().map(|item| item["engine"].as_str().unwrap()).collect();
    names.sort_unstable();
    names
}

#[test]
#[ignore = "needs Python"]
fn a_bot_is_admitted_entered_and_rated_across_a_restart_and_its_trial_stays_hidden() {
    let mut arena = arena();
    let ladder = arena.submit(LADDER);
    let waiting = start(&arena, &format!("submit bot --name mine --enter {ladder} --wait --json"));
    eventually("it says what it waits for", || {
        waiting.stderr().contains("Waiting: ").then_some(())
    });
    engine(&arena, &format!("enter mine@1 {ladder}")).fails(2, &["mine@1 is pending"]);
    arena.arbiter.as_ref().unwrap().signal(Signal::KILL);
    arena.start_arbiter();
    let _worker = worker(&arena);

    let version = waiting.wait().ok().json();
    assert_eq!((&version["engine"], &version["state"]), (&json!("mine@1"), &json!("admitted")));
    assert_eq!(version["check"]["needs_legal_moves"], true);
    assert_eq!(version["ladders"][0]["state"], "entered");
    eventually("it has a rating, with a history", || {
        let shown = json(&arena, "show mine");
        shown["ladders"][0]["elo"].as_f64().and(shown["history"][0]["elo"].as_f64())
    });
    let text = engine(&arena, "show mine").ok().stdout;
    assert!(text.lines().last().unwrap().starts_with("  20"), "{text}");
    let store = rusqlite::Connection::open(arena.folder.path("rookery-data/rookery.db")).unwrap();
    let sql = "SELECT count(*) FROM rating_history WHERE tournament != ?";
    assert_eq!(store.query_row(sql, [&ladder], |row| row.get(0)), Ok(0_i64));

    let listed = arena.tournament(&["list", "--json"]).ok().json();
    assert_eq!(listed["items"].as_array().unwrap().len(), 1);
    assert!(!arena.get("/metrics").contains("built-in random"));
    let overall = arena.folder.run(&["ratings", "--arbiter", &arena.address, "--json"]).ok().json();
    assert_eq!(names(&overall["standings"]), ["mine@1", "random"]);

    assert_eq!(json(&arena, &format!("retire mine@1 {ladder}"))["ladders"][0]["state"], "retired");
    assert_eq!(json(&arena, &format!("enter mine@1 {ladder}"))["ladders"][0]["state"], "entered");
}

#[test]
#[ignore = "needs Python"]
fn a_failed_check_a_forfeit_and_a_board_that_it_cannot_play_each_reject_a_bot() {
    let arena = arena();
    let _worker = worker(&arena);
    let rejected =
        |line: &str| engine(&arena, &format!("submit {line} --wait")).fails(1, &[]).stdout;
    let assert_says = |text: String, words: &[&str]| {
        assert!(words.iter().all(|word| text.contains(word)), "{words:?} are not all in: {text}");
    };

    arena.folder.write("crash.py", "raise SystemExit('no net')");
    assert_says(
        rejected("crash.py --name crash"),
        &["crash@1, by admin, is rejected: it failed the check", "stderr: no net", "Hint:"],
    );
    assert_says(
        rejected("bot/bot.py --name unoffered"),
        &["forfeited a game of chess (illegal-move)", "< bestmove 0000", "`legal_moves = true`"],
    );
    assert_says(
        rejected("bot/bot.py --name lost --configuration cross-4p"),
        &["could not be played", "UCI_Variant"],
    );

    let again = json(&arena, "submit crash.py --name crash");
    assert_eq!((&again["engine"], &again["state"]), (&json!("crash@1"), &json!("pending")));
}

#[test]
fn a_version_is_its_content_and_the_list_is_paged() {
    let arena = arena();
    assert_eq!(json(&arena, "submit bot --name mine")["engine"], "mine@1");
    arena.folder.start_program("tar", &["czf", "bot.tgz", "bot"]).wait().ok();
    assert_eq!(json(&arena, "submit bot.tgz --name mine")["engine"], "mine@1");
    assert_eq!(json(&arena, "submit bot --name mine --option A=1")["engine"], "mine@2");
    assert_eq!(json(&arena, "submit bot --name other")["engine"], "other@1");

    let page = json(&arena, "list --limit 2");
    assert_eq!(
        (names(&page["items"]), &page["next"]),
        (vec!["mine@1", "mine@2"], &json!("mine@2"))
    );
    let page = json(&arena, "list --limit 2 --after mine@2");
    assert_eq!((names(&page["items"]), &page["next"]), (vec!["other@1"], &Value::Null));
    assert_eq!(json(&arena, "show mine")["version"], 2);

    engine(&arena, "show mine@3").fails(2, &["no bot is registered as mine@3"]);
    engine(&arena, "submit bot --name Mine").fails(2, &["a-z"]);
    engine(&arena, "submit bot --name mine@7").fails(2, &["give the name alone"]);
    engine(&arena, "submit bot --name mine --configuration ches").fails(2, &["\"ches\""]);
    let open = arena.submit(&randoms("configurations = ['chess']", &["a", "b"]));
    engine(&arena, &format!("submit bot --name mine --enter {open}"))
        .fails(2, &["is not a ladder"]);
}

const DUEL: &str =
    "configurations = ['chess']\ntime_control = '30+1'\nadjudication = { max_moves = 5 }
    [[engines]]\nbuiltin = 'random'\n[[engines]]\nregistered = 'mine'\n";

#[test]
#[ignore = "needs Python"]
fn a_tournament_file_names_a_registered_bot_and_an_update_keeps_its_version() {
    let arena = arena();
    let _worker = worker(&arena);
    arena.folder.write("t.toml", DUEL);
    arena.folder.run(&["run", "t.toml", "--data", "local"]).fails(2, &["needs a cluster"]);
    arena.tournament(&["submit", "t.toml"]).fails(2, &["no bot is registered as mine"]);

    json(&arena, "submit bot --name mine --wait");
    let status = arena.tournament(&["submit", "t.toml", "--wait", "--json"]).ok().json();
    assert_eq!(names(&status["standings"]), ["mine@1", "random"]);

    json(&arena, "submit bot --name mine --memory-mb 200 --wait");
    arena.folder.write("t.toml", format!("{DUEL}[[engines]]\nregistered = 'mine@2'"));
    let id = status["id"].as_str().unwrap();
    let status = arena.tournament(&["update", id, "t.toml", "--wait", "--json"]).ok().json();
    assert_eq!(names(&status["standings"]), ["mine@1", "mine@2", "random"]);
    let forfeits: Vec<_> = arena.games(id).iter().map(|game| game["forfeits"].clone()).collect();
    assert_eq!(forfeits, vec![json!([]); 6]);
}
