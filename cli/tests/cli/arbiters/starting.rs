//! Which arbiters may start on one store, and what the first of them writes.

use rustix::process::Signal;

use super::wait_for_arbiters;
use crate::access::run_as;
use crate::support::{Arena, from_the_start};
use crate::workers::finished;

fn has_tokens(arena: &Arena) -> bool {
    arena.folder.path("rookery-data/tokens/admin").exists()
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn arbiters_that_start_together_migrate_once_and_write_the_tokens_once() {
    // Several times, since the two may miss each other.
    for _ in 0..3 {
        let mut one = Arena::with_empty_database("15");
        let mut two = one.another();
        let [first, second] = [&one, &two].map(Arena::launch_arbiter);
        one.wait_until_listening(first);
        two.wait_until_listening(second);
        assert_eq!(one.database().query("SELECT count(*) FROM schema_version"), "1");
        assert_eq!(one.database().query("SELECT name FROM tokens ORDER BY name"), "admin\nworker");

        assert_ne!(has_tokens(&one), has_tokens(&two));
        let (writer, other) = if has_tokens(&one) { (&one, &two) } else { (&two, &one) };
        other.copy_tokens_of(writer);
        for arena in [&one, &two] {
            run_as(arena, "admin", "token list").ok();
            assert!(!arena.folder.path("rookery-data/rookery.db").exists());
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn arbiters_may_share_a_data_folder_and_only_the_first_start_adopts_its_tokens() {
    let mut one = Arena::with_empty_database("15");
    let (chosen, later) = ("a".repeat(64), "b".repeat(64));
    one.folder.write("rookery-data/tokens/admin", &chosen).write("chosen.token", &chosen);
    let mut two = one.another();
    let shared = one.folder.path("rookery-data").display().to_string();
    two.queue_flags.extend(["--data".into(), shared]);
    let [first, second] = [&one, &two].map(Arena::launch_arbiter);
    one.wait_until_listening(first);
    two.wait_until_listening(second);
    let _worker = one.worker_through(&two.address, "w", &[]);
    assert_eq!(finished(&two, &one.submit(&from_the_start("")))["games"], 2);

    one.folder.write("rookery-data/tokens/admin", later);
    one.start_arbiter();
    run_as(&one, "admin", "token list").fails(1, &["token"]);
    run_as(&one, "chosen", "token list").ok();
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_later_schema_is_refused_and_left_as_it_is() {
    let mut arena = Arena::on_postgres("15", "");
    arena.arbiter = None;
    arena.database().query("UPDATE schema_version SET version = 9999");
    arena.launch_arbiter().wait().fails(1, &["later version of Rookery"]);
    for command in [&["token", "recover"], &["backup", "b"]] {
        let line = [command, &["--database", &arena.database().url][..]].concat();
        arena.folder.run(&line).fails(1, &["later version of Rookery"]);
    }
    assert_eq!(arena.database().query("SELECT version FROM schema_version"), "9999");
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_second_arbiter_is_refused_unless_both_have_redis() {
    for (first_has_redis, second_has_redis) in [(false, false), (true, false), (false, true)] {
        let mut one = Arena::with_empty_database("2");
        let mut two = one.another();
        one.queue_flags.retain(|_| first_has_redis);
        two.queue_flags.retain(|_| second_has_redis);
        one.start_arbiter();
        two.launch_arbiter().wait().fails(1, &["--redis"]);
        let _worker = one.worker("w", &[]);
        assert_eq!(finished(&one, &one.submit(&from_the_start("")))["games"], 2);
    }
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_single_arbiter_without_redis_starts_again_after_a_stop_or_a_kill() {
    let mut arena = Arena::with_empty_database("5");
    arena.queue_flags.clear();
    arena.start_arbiter();
    let id = arena.submit(&from_the_start(""));
    for signal in [Signal::TERM, Signal::KILL] {
        let arbiter = arena.arbiter.take().unwrap();
        arbiter.signal(signal);
        arbiter.wait();
        arena.start_arbiter();
        wait_for_arbiters(&arena, 1);
    }
    let _worker = arena.worker("w", &[]);
    assert_eq!(finished(&arena, &id)["games"], 2);
}

#[test]
#[ignore = "needs Redis"]
fn a_second_arbiter_on_one_sqlite_folder_is_refused_even_with_redis() {
    let one = Arena::on_sqlite("15");
    let mut two = one.another();
    let shared = one.folder.path("rookery-data").display().to_string();
    two.queue_flags.extend(["--data".into(), shared]);
    two.launch_arbiter().wait().fails(1, &["in use"]);
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn an_arbiter_that_would_make_a_private_arena_public_is_refused() {
    let one = Arena::on_postgres("15", "--private");
    let mut two = one.another();
    two.queue_flags.retain(|flag| flag != "--private");
    two.launch_arbiter().wait().fails(1, &["`--private`"]);
}
