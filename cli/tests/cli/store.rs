//! A store that is slow or full pushes back, and loses nothing.

use std::time::{Duration, Instant};

use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::{self, Disposition};
use serde_json::Value;

use crate::support::{
    Arena, FOOLS_MATE, FakeWorker, assert_each_game_once_and_no_forfeit, eventually,
    from_the_start, gated, mate, play_until,
};

fn waits_for(arena: &Arena, id: &str, words: &str) -> Value {
    eventually("the arbiter is not ready", || {
        Some(arena.get("/readyz")).filter(|answer| answer.contains("503") && answer.contains(words))
    });
    assert!(arena.get("/healthz").contains("200 OK"));
    arena
        .status_when(id, |status| status["waiting"].as_str().is_some_and(|why| why.contains(words)))
}

fn is_ready_again(arena: &Arena) {
    eventually("the arbiter is ready", || arena.get("/readyz").contains("200 OK").then_some(()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_store_holds_reports_back_and_costs_no_lease() {
    // More than the arbiter reads ahead on one stream, so that heartbeats are stuck behind them.
    const REPORTS: u64 = 600;
    let arena = Arena::on_sqlite("3");
    let id = arena.submit(&from_the_start("rounds = 1000"));
    let mut fake_worker = FakeWorker::join(&arena, 1).await;
    let held = fake_worker.job().await.key.unwrap();
    let heartbeat = Say::Heartbeat(v1::Heartbeat { jobs: vec![held] });
    let other = rusqlite::Connection::open(arena.folder.path("rookery-data/rookery.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let locked = Instant::now();
    fake_worker.say(heartbeat.clone()).await;
    for index in 2..2 + REPORTS {
        fake_worker.say(Say::Report(mate(&id, index, FOOLS_MATE, [2, 1]))).await;
    }
    fake_worker.say(heartbeat.clone()).await;

    assert_eq!(waits_for(&arena, &id, "the store is slow")["games"], 0);
    assert_eq!(waits_for(&arena, &id, "end the other process")["games"], 0);
    assert!(locked.elapsed() > Duration::from_secs(3), "the lock must outlast a lease");
    assert!(arena.games(&id).is_empty());
    arena.folder.run(&["backup", "b", "--arbiter", &arena.address]).ok();
    assert_eq!(arena.metric("rookery_leases_expired_total"), Some(0.0));

    drop(other);
    for _ in 0..REPORTS {
        assert_eq!(fake_worker.receipt().await, Disposition::Stored);
    }
    assert_eq!(arena.games(&id).len() as u64, REPORTS);
    is_ready_again(&arena);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_the_storing_until_there_is_room() {
    use rustix::process::{Resource, Rlimit, getrlimit, prlimit};
    let arena = Arena::on_sqlite("5");
    let id = arena.submit(&gated(&arena));
    let _worker = arena.worker("w", &["--no-sandbox"]);
    play_until(&arena, 4);
    arena.status_when(&id, |status| status["games"] == 4);
    let before = arena.games(&id);

    let (arbiter, usual) = (arena.arbiter.as_ref().map(|it| it.pid()), getrlimit(Resource::Fsize));
    prlimit(arbiter, Resource::Fsize, Rlimit { current: Some(1), ..usual }).unwrap();
    play_until(&arena, 12);
    assert_eq!(waits_for(&arena, &id, "has room")["games"], 4);
    assert_eq!(arena.games(&id), before);
    arena.tournament(&["pause", &id]).fails(1, &["store", "disk"]);
    arena.folder.run(&["backup", "b", "--arbiter", &arena.address]).fails(1, &["cannot make"]);
    assert!(!arena.folder.path("b").exists());
    arena.folder.run(&["backup", "b"]).ok();

    prlimit(arbiter, Resource::Fsize, usual).unwrap();
    arena.folder.write("gate", "999");
    arena.status_when(&id, |status| status["state"] == "finished");
    assert_each_game_once_and_no_forfeit(&arena.games(&id));
    assert_eq!(arena.folder.read("started").len(), 20, "no game is played twice");
    assert_eq!(arena.metric("rookery_leases_expired_total"), Some(0.0));
    is_ready_again(&arena);
}
