//! The life of a token, and how often it may be used.

use std::fs;

use rookery_client::ClientError;
use rookery_proto::v1;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use tokio_stream::StreamExt;
use tonic::Code;

use super::{http_status, issue, run_as, start_as};
use crate::support::{Arena, FakeWorker, eventually, from_the_start};

fn listed(arena: &Arena, caller: &str) -> Vec<String> {
    let list = run_as(arena, caller, "token list --json").ok().json();
    let line =
        |item: &serde_json::Value| format!("{} {}", item["name"], item["role"]).replace('"', "");
    list["items"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_token_is_told_once_and_is_neither_stored_nor_logged() {
    let mut arena = Arena::without_redis("--private");
    let token = issue(&arena, "reader", "ada");
    assert_eq!(arena.folder.read("ada.token").len(), 65);
    assert_eq!(listed(&arena, "admin"), ["ada reader", "admin admin", "worker worker"]);
    assert!(!arena.arbiter.as_ref().unwrap().stderr().contains(&token));
    for file in ["rookery.db", "rookery.db-wal"] {
        let stored = fs::read(arena.folder.path("rookery-data").join(file)).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains(&token));
    }
    arena.start_arbiter();
    run_as(&arena, "ada", "tournament list").ok();

    for (line, words) in [
        ("create --role author --name Ada", "has a token already"),
        ("create --role author --name admin", "kept for the role admin"),
        ("create --role author --name ../x", "an account's name is"),
        ("create --role king --name bob", "a role is admin, organiser"),
        ("revoke bob", "no token has the name"),
        ("revoke admin", "the last admin"),
    ] {
        run_as(&arena, "admin", &format!("token {line}")).fails(2, &[words]);
    }
}

#[test]
fn a_revoked_file_token_stays_revoked_until_its_file_is_replaced() {
    let mut arena = Arena::without_redis("");
    issue(&arena, "admin", "root");
    run_as(&arena, "root", "token revoke admin").ok();
    run_as(&arena, "root", "token revoke worker").ok();
    arena.start_arbiter();
    assert_eq!(listed(&arena, "root"), ["root admin"]);
    run_as(&arena, "admin", "token list").fails(1, &["revoked"]);

    arena.arbiter = None;
    arena.folder.write("t.toml", from_the_start("")).run(&["run", "t.toml"]).ok();
    fs::remove_file(arena.folder.path("rookery-data/tokens/admin")).unwrap();
    arena.start_arbiter();
    assert_eq!(listed(&arena, "admin"), ["admin admin", "root admin"]);
}

#[tokio::test]
async fn revoking_ends_a_readers_stream_and_a_workers_whose_job_is_free_at_once() {
    // This arbiter's leases last an hour.
    let arena = Arena::without_redis("--private");
    let id = arena.submit(&from_the_start(""));
    let worker = arena.client(&issue(&arena, "worker", "attic"));
    let builtins = rookery_lab::builtins().iter().map(Into::into).collect();
    let hello =
        v1::Hello { name: "attic".into(), instance: 7, slots: 1, builtins, ..Default::default() };
    let says = [Say::Hello(hello), Say::Demand(v1::Demand { jobs: 1 })];
    let says = tokio_stream::iter(says.map(|say| v1::WorkRequest { message: Some(say) }));
    let mut hears = worker.work(says.chain(tokio_stream::pending())).await.unwrap();
    let held = loop {
        if let Some(Heard::Job(job)) = hears.message().await.unwrap().unwrap().message {
            break job;
        }
    };
    run_as(&arena, "admin", "token revoke attic").ok();
    assert_eq!(hears.message().await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(FakeWorker::join(&arena, 8).await.job().await.key, held.key);

    let reader = arena.client(&issue(&arena, "reader", "ada"));
    let revoke = |_: &_| drop(run_as(&arena, "admin", "token revoke ada"));
    let end = reader.wait(&id, revoke).await.unwrap_err();
    assert_eq!(end.to_string(), "the token has been revoked; ask the admin for another");
}

#[test]
fn a_worker_that_starts_before_a_private_arbiter_plays_until_it_is_revoked() {
    let mut arena = Arena::without_redis("--private");
    arena.arbiter = None;
    fs::remove_dir_all(arena.folder.path("rookery-data")).unwrap();
    let worker = start_as(&arena, "admin", "worker --slots 1");
    eventually("the worker waits", || worker.stderr().contains("Still trying").then_some(()));
    arena.start_arbiter();
    let id = arena.submit(&from_the_start(""));
    arena.status_when(&id, |status| status["state"] == "finished");
    run_as(&arena, "admin", "token revoke worker").ok();
    worker.wait().fails(1, &["revoked"]);
}

#[tokio::test]
async fn authors_readers_and_strangers_meet_the_rate_limit_each_alone() {
    let arena = Arena::without_redis("--rate-limit 1");
    let [author, reader, organiser, worker] = ["author", "reader", "organiser", "worker"]
        .map(|role| issue(&arena, role, &format!("some-{role}")));
    let until_refused =
        |path, token| (0..300).position(|_| http_status(&arena, path, token) == 429);
    for token in [None, Some(&*author), Some(&*reader)] {
        assert!(until_refused("/unlisted", token).unwrap() >= 30);
    }
    assert!(until_refused("/unlisted", Some("guess")).is_some());
    assert_eq!(until_refused("/healthz", None), None);
    assert_eq!(until_refused("/unlisted", Some(&organiser)), None);
    assert_eq!(until_refused("/unlisted", Some(&worker)), None);

    let author = arena.client(&author);
    for _ in 0..300 {
        if let Err(ClientError::Refused { code, .. }) = author.tournaments(None).await {
            return assert_eq!(code, Code::ResourceExhausted);
        }
    }
    panic!("no call was refused");
}
