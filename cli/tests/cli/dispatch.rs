//! Which worker gets which job.

use rookery_proto::v1;
use rookery_proto::v1::work_response::Message as Heard;
use serde_json::json;

use crate::access::{issue, run_as};
use crate::support::{Arena, FakeWorker, from_the_start, randoms};

fn tournament_of(job: &v1::Job) -> &str {
    &job.key.as_ref().unwrap().tournament
}

fn engines_of(job: &v1::Job) -> Vec<&str> {
    job.players.iter().map(|player| &*player.engine.as_ref().unwrap().name).collect()
}

#[tokio::test]
async fn tournaments_of_one_priority_share_the_slots_however_long_their_jobs_take() {
    let arena = Arena::new("600");
    let [slow, quick] = [(); 2].map(|()| arena.submit(&from_the_start("rounds = 50")));
    let humble = arena.submit(&from_the_start("priority = -1"));
    let (mut fake_worker, mut held) = (FakeWorker::join(&arena, 1).await, Vec::new());
    for _ in 0..4 {
        held.push(fake_worker.job().await);
    }
    held.sort_by_key(|job| tournament_of(job) == quick);
    assert_eq!(held.iter().map(tournament_of).collect::<Vec<_>>(), [&slow, &slow, &quick, &quick]);
    for _ in 0..5 {
        fake_worker.finish(&held.pop().unwrap()).await;
        held.push(fake_worker.job().await);
        assert_eq!(tournament_of(&held[3]), quick);
    }
    arena.status_when(&humble, |status| {
        status["waiting"] == "a tournament of higher priority has the workers"
    });
    let urgent = arena.submit(&from_the_start("priority = 1"));
    arena.status_when(&urgent, |status| {
        status["waiting"] == "the workers are finishing other tournaments' jobs"
    });
    assert_eq!(tournament_of(&fake_worker.job().await), urgent);
}

#[tokio::test]
async fn an_author_with_three_tournaments_gets_as_many_slots_as_one_with_a_single_tournament() {
    let arena = Arena::new("600");
    arena.folder.write("t.toml", from_the_start("rounds = 50"));
    let submit = |author| {
        run_as(&arena, author, "tournament submit t.toml --json").ok().json()["id"].clone()
    };
    for author in ["ada", "bob"] {
        issue(&arena, "author", author);
    }
    let [.., bobs] = ["ada", "ada", "ada", "bob"].map(submit);
    let (mut fake_worker, mut held_by_bob) = (FakeWorker::join(&arena, 1).await, 0);
    for _ in 0..6 {
        held_by_bob += u32::from(bobs == tournament_of(&fake_worker.job().await));
    }
    assert_eq!(held_by_bob, 3);
}

#[tokio::test]
async fn a_small_worker_gets_only_the_jobs_that_it_can_run_and_the_rest_say_why_they_wait() {
    let arena = Arena::new("600");
    // The first 1,199 jobs are those of `large`, more than the queue holds.
    let names: Vec<_> = (0..1_200).map(|number| format!("e{number}")).collect();
    let file = randoms(
        "configurations = ['chess']\nformat = 'gauntlet'\ngauntlet.challengers = 2",
        &names.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    let id = arena.submit(&file.replacen("name = \"e0\"", "name = 'large'\nmemory_mb = 9000", 1));
    let host = |memory_mb| Some(v1::Host { memory_mb, ..Default::default() });

    let mut small = FakeWorker::join_on(&arena, 1, host(4_000)).await;
    assert_eq!(engines_of(&small.job().await), ["e1", "e2"]);
    arena.status_when(&id, |status| {
        status["waiting"].as_str().is_some_and(|why| why.contains("9000"))
    });

    let mut large = FakeWorker::join_on(&arena, 2, host(64_000)).await;
    assert_eq!(engines_of(&large.job().await), ["large", "e1"]);
    assert_eq!(engines_of(&small.job().await), ["e1", "e3"]);
    arena.status_when(&id, |status| status["waiting"].is_null());
}

#[tokio::test]
async fn the_last_job_goes_to_an_idle_worker_too_and_the_slow_one_is_told_to_drop_it() {
    let arena = Arena::new("600");
    let id = arena.submit(&from_the_start("rounds = 2"));
    let (mut slow, mut fast) =
        (FakeWorker::join(&arena, 1).await, FakeWorker::join(&arena, 2).await);
    let stuck = slow.job().await;
    let first = fast.job().await;
    fast.finish(&first).await;
    assert_eq!(fast.job().await, stuck);
    fast.finish(&stuck).await;

    let revocation = v1::Revocation { tournament: id.clone(), first_indexes: vec![0] };
    assert_eq!(slow.hear().await, Heard::Revocation(revocation));
    assert_eq!(arena.status_when(&id, |status| status["state"] == "finished")["games"], 4);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn redis_holds_only_a_window_of_a_thousand_engines_on_ten_configurations() {
    let arena = Arena::new("600");
    let boards =
        Vec::from_iter(rookery_rules::Configuration::builtin_names().take(9).chain(["cross-4p"]));
    let names: Vec<_> = (0..1_000).map(|number| format!("e{number}")).collect();
    let top = format!("configurations = {}", json!(boards));
    let id = arena.submit(&randoms(&top, &names.iter().map(String::as_str).collect::<Vec<_>>()));
    assert_eq!(engines_of(&FakeWorker::join(&arena, 1).await.job().await), ["e0", "e999"]);

    let planned = arena.status_when(&id, |_| true)["games_planned"].as_u64().unwrap();
    assert!(planned > 9_000_000, "{planned}");
    assert!((1.0..1_000.0).contains(&arena.metric("rookery_queue_depth").unwrap()));
    let keys = ["-s", "redis", "keys", "*:jobs"];
    let stream = arena.folder.start_program("redis-cli", &keys).wait().ok().stdout;
    let length = arena
        .folder
        .start_program("redis-cli", &["-s", "redis", "xlen", stream.trim()])
        .wait()
        .ok()
        .stdout;
    assert!((1..1_000).contains(&length.trim().parse().unwrap()), "{length}");
}
