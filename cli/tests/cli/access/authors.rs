//! What an author may run, with whose files, and how much of it.

use std::fs;

use super::{issue, run_as};
use crate::support::{Arena, ROOKERY, Reply, from_the_start, randoms};

fn submit_as(arena: &Arena, name: &str, file: &str) -> Reply {
    arena.folder.write("t.toml", file);
    run_as(arena, name, "tournament submit t.toml --json")
}

fn id(reply: Reply) -> String {
    reply.ok().json()["id"].as_str().unwrap().to_owned()
}

/// A duel of the script `bot`, which has these keys too.
fn with_bot(arena: &Arena, top: &str, keys: &str) -> String {
    arena.folder.script(
        "bot",
        &format!(
            "printf 'option name %s type string\\n' Threads memory; exec '{ROOKERY}' bot random"
        ),
    );
    format!(
        "configurations = ['chess']\ntime_control = 'depth=1'\n{top}
         [[engines]]\nname = 'mine'\ncommand = './bot'\n{keys}
         [[engines]]\nname = 'other'\nbuiltin = 'random'"
    )
}

#[test]
fn an_author_steers_only_their_own_tournaments_even_with_a_new_token() {
    let arena = Arena::without_redis("");
    for (role, name) in [("author", "ada"), ("author", "bob"), ("organiser", "olga")] {
        issue(&arena, role, name);
    }
    let id = id(submit_as(&arena, "ada", &from_the_start("")));
    arena.folder.write("t.toml", from_the_start("rounds = 2"));
    let steps = [format!("pause {id}"), format!("resume {id}"), format!("update {id} t.toml")];
    run_as(&arena, "admin", "token revoke ada").ok();
    issue(&arena, "author --existing-account", "ada");
    for step in steps.map(|step| format!("tournament {step}")) {
        run_as(&arena, "bob", &step).fails(1, &["is not yours"]);
        run_as(&arena, "olga", &step).ok();
        run_as(&arena, "ada", &step).ok();
    }
    arena.folder.write("t.toml", randoms("configurations = ['chess']", &["a", "b", "c"]));
    run_as(&arena, "ada", &format!("tournament update {id} t.toml")).fails(1, &["two engines"]);
}

#[test]
fn an_authors_tournament_is_bounded_and_an_organisers_is_not() {
    let arena = Arena::without_redis("--author-time 100 --author-threads 2 --author-memory-mb 64");
    issue(&arena, "author", "ada");
    issue(&arena, "organiser", "olga");
    let timed = |control| from_the_start("").replace("depth=1", control);
    for (file, status, words) in [
        (randoms("configurations = ['chess']", &["a", "b", "c"]), 1, "two engines"),
        (from_the_start("format = 'ladder'"), 1, "two engines"),
        (from_the_start("priority = 1"), 1, "`priority` of at most 0"),
        (timed("movetime=2"), 2, "100 moves in seconds is 200, and an author's quota is 100"),
        (timed("200/1:90000"), 2, "100 moves"),
        (timed("depth=31"), 2, "depth is 31"),
        (timed("nodes=100000001"), 2, "nodes is 100000001"),
        (from_the_start("time_margin = 11"), 2, "`time_margin` in seconds is 11"),
        (with_bot(&arena, "", "time_control = '101'"), 2, "is 101"),
        (with_bot(&arena, "", "threads = 3"), 2, "threads is 3"),
        (with_bot(&arena, "", "options = { Threads = '3.0' }"), 2, "threads is 3"),
        (with_bot(&arena, "", "options = { memory = 65 }"), 2, "memory in MiB is 65"),
        (from_the_start("") + "\ninit = ['isready']", 1, "`init` to a built-in bot"),
        (with_bot(&arena, "", "memory_mb = 65"), 2, "memory in MiB is 65"),
    ] {
        submit_as(&arena, "ada", &file).fails(status, &[words]);
        submit_as(&arena, "olga", &file).ok();
    }
    submit_as(&arena, "ada", &timed("movetime=1")).ok();
}

#[test]
fn unfinished_games_and_tournaments_count_against_their_author_until_they_end() {
    let arena = Arena::without_redis("--author-games 10 --author-tournaments 2");
    issue(&arena, "author", "ada");
    issue(&arena, "author", "bob");
    let first = id(submit_as(&arena, "ada", &from_the_start("rounds = 3")));
    submit_as(&arena, "ada", &from_the_start("rounds = 3")).fails(2, &["12 games", "quota is 10"]);
    arena.folder.write("t.toml", from_the_start("rounds = 6"));
    run_as(&arena, "ada", &format!("tournament update {first} t.toml")).fails(2, &["12 games"]);
    submit_as(&arena, "ada", &from_the_start("")).ok();
    submit_as(&arena, "ada", &from_the_start("")).fails(2, &["unfinished tournaments is 2"]);
    submit_as(&arena, "bob", &from_the_start("rounds = 5")).ok();
    run_as(&arena, "ada", &format!("tournament cancel {first}")).ok();
    submit_as(&arena, "ada", &from_the_start("rounds = 4")).ok();
    let list = run_as(&arena, "ada", "tournament list --json").ok().json();
    assert_eq!(list["items"].as_array().unwrap().len(), 4);
}

#[test]
fn an_upload_past_the_quota_is_refused_and_leaves_nothing() {
    let arena = Arena::without_redis("--author-upload-mb 1");
    issue(&arena, "author", "ada");
    let file = with_bot(&arena, "", "files = ['net']");
    arena.folder.write("net", vec![1; 600_000]);
    submit_as(&arena, "ada", &file).ok();
    submit_as(&arena, "ada", &file).ok();
    arena.folder.write("net", vec![2; 600_000]);
    submit_as(&arena, "ada", &file).fails(2, &["quota of 1 MiB", "444480 bytes left"]);
    let entries = |name| fs::read_dir(arena.folder.path(name)).unwrap().count();
    assert_eq!((entries("rookery-data/files"), entries("rookery-data/files/incoming")), (3, 0));
}

#[tokio::test]
async fn naming_anothers_file_by_its_hash_is_like_naming_one_that_is_not_there() {
    let arena = Arena::without_redis("");
    let [ada, bob] = ["ada", "bob"].map(|name| arena.client(&issue(&arena, "author", name)));
    arena.folder.write("book.epd", "4k3/8/8/8/8/8/4P3/4K3 w - -\n");
    let with_book =
        from_the_start("").replace("openings = {  }", "openings = { file = 'book.epd' }");
    for file in [with_bot(&arena, "", ""), with_book] {
        let loaded = rookery_files::load(
            &arena.folder.write("t.toml", file).path("t.toml"),
            &rookery_lab::builtins(),
        )
        .unwrap();
        let tournament = &loaded.tournament;
        let absent = bob.submit(tournament).await.unwrap_err().to_string();
        assert!(absent.contains("upload"), "{absent}");
        ada.upload(tournament, &loaded.sources).await.unwrap();
        ada.submit(tournament).await.unwrap();
        assert_eq!(bob.submit(tournament).await.unwrap_err().to_string(), absent);
        let own = id(submit_as(&arena, "bob", &from_the_start("")));
        assert_eq!(bob.update(&own, tournament).await.unwrap_err().to_string(), absent);
        // He is asked for it, and has then shown that he has it.
        bob.upload(tournament, &loaded.sources).await.unwrap();
        bob.submit(tournament).await.unwrap();
    }
}

#[test]
fn an_author_plays_a_match_on_the_cluster() {
    let arena = Arena::without_redis("");
    issue(&arena, "author", "ada");
    let _worker = arena.worker("one", &["--no-sandbox"]);
    with_bot(&arena, "", "");
    let line = "match -engine name=A -engine name=B -each cmd=./bot tc=inf depth=1 -rounds 1 -maxmoves 3 --json";
    assert_eq!(run_as(&arena, "ada", line).ok().json()["games"], 2);
}
