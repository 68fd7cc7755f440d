//! Moving an arena from SQLite to PostgreSQL and back, with `backup` and `restore`.

use serde_json::{Value, json};

use crate::access::run_as;
use crate::fixtures::assert_holds;
use crate::support::{Arena, from_the_start};
use crate::workers::finished;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/0.1.0/data.tar.gz");
/// The fixture's paused tournament, in which an uploaded bot has four games left.
const PAUSED: &str = "35ef25963ff450b1";

/// An arena with the data folder of release 0.1.0, whose arbiter is not started yet.
fn fixture() -> Arena {
    let mut arena = Arena::empty("15");
    arena.queue_flags.clear();
    arena.folder.start_program("tar", &["-xzf", FIXTURE]).wait().ok();
    arena
}

/// What users can read from an arena.
struct Contents {
    exports: Vec<String>,
    ratings: Value,
}

impl Contents {
    fn of(arena: &Arena) -> Self {
        let ask = |line: &str| run_as(arena, "admin", line).ok();
        let list = ask("tournament list --json").json();
        let mut ratings =
            vec![ask("ratings --json").json(), ask("engine show mine@1 --json").json()];
        let mut exports = Vec::new();
        for item in list["items"].as_array().unwrap() {
            let id = item["id"].as_str().unwrap();
            ratings.push(ask(&format!("tournament show {id} --json")).json());
            exports.push(ask(&format!("tournament games {id}")).stdout);
            exports.push(ask(&format!("tournament games {id} --format pgn")).stdout);
        }
        assert_eq!(exports.len(), 10);
        Self { exports, ratings: json!([list, ratings]) }
    }

    fn assert_are_in(&self, arena: &Arena) {
        let found = Self::of(arena);
        assert_eq!(found.exports, self.exports);
        assert_holds(&found.ratings, &self.ratings, "ratings");
    }
}

/// Restores the file `b` of `from` into the store of `to`, and starts the arbiter of `to`.
fn restore(from: &Arena, to: &mut Arena, flags: &[&str]) {
    let archive = from.folder.path("b").display().to_string();
    let mut line = [&["restore", &archive], flags].concat();
    line.extend(to.database.iter().flat_map(|database| ["--database", &database.url]));
    to.folder.run(&line).ok();
    to.start_arbiter();
}

fn empty_sqlite() -> Arena {
    let mut arena = Arena::empty("15");
    arena.queue_flags.clear();
    arena
}

/// Finishing the paused tournament takes its schedule and its uploads, and a new one takes new keys.
fn assert_plays_on(arena: &Arena) {
    let _worker = arena.worker("later", &[]);
    arena.tournament(&["resume", PAUSED]).ok();
    assert_eq!(finished(arena, PAUSED)["games"], 6);
    assert!(arena.games(PAUSED).iter().all(|game| game["forfeits"] == json!([])));
    assert_eq!(finished(arena, &arena.submit(&from_the_start("")))["games"], 2);
}

fn accounts(arena: &Arena) -> Vec<String> {
    let list = run_as(arena, "admin", "token list --json").ok().json();
    let name = |item: &Value| item["name"].as_str().unwrap().to_owned();
    list["items"].as_array().unwrap().iter().map(name).collect()
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn the_first_releases_store_moves_to_postgres_and_back_and_gets_new_tokens_each_time() {
    let mut original = fixture();
    // Before any arbiter has migrated the folder.
    original.folder.run(&["backup", "b"]).ok();
    original.start_arbiter();
    let contents = Contents::of(&original);

    let mut on_postgres = Arena::with_empty_database("15");
    restore(&original, &mut on_postgres, &[]);
    contents.assert_are_in(&on_postgres);
    assert_eq!(accounts(&on_postgres), ["admin", "worker"]);
    on_postgres.folder.run(&["backup", "b", "--database", &on_postgres.database().url]).ok();
    assert_plays_on(&on_postgres);

    let mut back = empty_sqlite();
    restore(&on_postgres, &mut back, &[]);
    contents.assert_are_in(&back);
    assert_plays_on(&back);
    back.copy_tokens_of(&on_postgres);
    run_as(&back, "admin", "token list").fails(1, &["revoked"]);
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn with_keep_tokens_every_token_works_on_postgres_and_back_on_sqlite() {
    let mut original = fixture();
    original.start_arbiter();
    let contents = Contents::of(&original);
    run_as(&original, "admin", "backup b").ok();

    let mut on_postgres = Arena::with_empty_database("15");
    restore(&original, &mut on_postgres, &["--keep-tokens"]);
    let token = |arena: &Arena| arena.folder.read("rookery-data/tokens/admin");
    assert_eq!(token(&on_postgres), token(&original));
    contents.assert_are_in(&on_postgres);
    // An arbiter whose folder has neither tokens nor uploads makes the backup.
    let mut second = on_postgres.another();
    second.start_arbiter();
    second.folder.write("old.token", token(&original));
    run_as(&second, "old", "backup b").ok();
    assert_plays_on(&on_postgres);

    let mut back = empty_sqlite();
    restore(&second, &mut back, &["--keep-tokens"]);
    back.copy_tokens_of(&original);
    contents.assert_are_in(&back);
    assert_plays_on(&back);
    for arena in [&on_postgres, &back] {
        assert_eq!(accounts(arena), ["ada", "admin", "worker"]);
    }
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn restoring_refuses_a_database_that_holds_an_arena_and_a_damaged_backup_leaves_one_empty() {
    let (original, mut arena) = (fixture(), Arena::with_empty_database("15"));
    original.folder.run(&["backup", "b"]).ok();
    let good = std::fs::read(original.folder.path("b")).unwrap();
    arena.folder.write("b", &good).write("short", &good[..good.len() - 1]);
    let url = arena.database().url.clone();
    arena.folder.run(&["restore", "short", "--database", &url]).fails(2, &["damaged"]);

    restore(&original, &mut arena, &[]);
    let contents = Contents::of(&arena);
    arena.folder.run(&["restore", "b", "--database", &url]).fails(2, &["holds an arena already"]);
    contents.assert_are_in(&arena);
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_forgotten_database_flag_does_not_serve_the_old_sqlite_store() {
    let mut arena = fixture();
    let mut moved = Arena::with_empty_database("15");
    let shared = arena.folder.path("rookery-data").display().to_string();
    moved.queue_flags.extend(["--data".into(), shared]);
    moved.start_arbiter();
    moved.arbiter = None;
    arena.launch_arbiter().wait().fails(1, &["used PostgreSQL", "rookery.db-unused"]);

    std::fs::remove_file(arena.folder.path("rookery-data/rookery.db-unused")).unwrap();
    arena.start_arbiter();
    assert_plays_on(&arena);
}
