//! The gRPC API, as someone's own client or worker would use it.

use rookery_client::Client;
use rookery_proto::v1::arbiter_service_client::ArbiterServiceClient;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use rookery_proto::v1::{self, Disposition};
use serde_json::json;
use tonic::{Code, Request};

use crate::support::{Arena, FOOLS_MATE, FakeWorker, from_the_start};

#[tokio::test]
async fn a_report_that_does_not_replay_is_refused_and_counted() {
    let arena = Arena::new("15");
    let id = arena.submit(&from_the_start(""));
    let mut fake_worker = FakeWorker::join(&arena, 1).await;
    for (index, moves, places) in [
        (0, "f2f3 e7e5 g2g5 d8h4", [2, 1]),
        (0, FOOLS_MATE, [1, 2]),
        (0, "f2f3 e7e5", [2, 1]),
        (0, "f2f3 castles", [2, 1]),
        (u64::MAX, FOOLS_MATE, [2, 1]),
    ] {
        assert_eq!(
            fake_worker.report(&id, index, moves, places).await,
            Disposition::Refused,
            "{moves}"
        );
    }
    let refused = |reason| {
        arena.metric(&format!("rookery_reports_refused_total{{reason=\"{reason}\"}}")).unwrap()
    };
    assert_eq!(["illegal-move", "result", "malformed", "clock"].map(refused), [1.0, 2.0, 2.0, 0.0]);
    assert_eq!(
        fake_worker.report("0123456789abcdef", 0, FOOLS_MATE, [2, 1]).await,
        Disposition::Unwanted
    );
    assert!(arena.games(&id).is_empty());
}

#[tokio::test]
async fn a_stalled_worker_loses_its_lease_and_its_late_reports_count_once() {
    let arena = Arena::new("0.5");
    let id = arena.submit(&from_the_start(""));
    let mut slow = FakeWorker::join(&arena, 1).await;
    let key = slow.job().await.key.unwrap();
    assert_eq!(slow.report(&id, 0, FOOLS_MATE, [2, 1]).await, Disposition::Stored);

    let mut heir = FakeWorker::join(&arena, 2).await;
    assert_eq!(heir.job().await.games, [v1::PlannedGame { index: 1, seating: vec![1, 0] }]);
    assert_eq!(heir.report(&id, 1, FOOLS_MATE, [2, 1]).await, Disposition::Stored);
    for _ in 0..2 {
        assert_eq!(
            slow.report(&id, 1, "f2f4 e7e6 g2g4 d8h4", [2, 1]).await,
            Disposition::Duplicate
        );
    }
    let status = arena.status_when(&id, |status| status["state"] == "finished");
    assert_eq!((&status["games"], &status["standings"][0]["score"]), (&json!(2), &json!(1.0)));
    assert_eq!(arena.games(&id)[1]["worker"], "puppet 2");

    slow.say(Say::Heartbeat(v1::Heartbeat { jobs: vec![key] })).await;
    assert!(matches!(slow.hear().await, Heard::Revocation(_)));
}

#[tokio::test]
async fn an_acknowledged_game_survives_a_killed_arbiter() {
    let mut arena = Arena::new("15");
    let id = arena.submit(&from_the_start(""));
    assert_eq!(
        FakeWorker::join(&arena, 1).await.report(&id, 0, FOOLS_MATE, [2, 1]).await,
        Disposition::Stored
    );
    arena.start_arbiter();
    assert_eq!(FakeWorker::join(&arena, 2).await.job().await.games.len(), 1);
}

#[tokio::test]
async fn the_third_failure_of_a_job_stops_its_tournament_and_scores_nothing() {
    let arena = Arena::new("15");
    let id = arena.submit(&from_the_start("rounds = 5"));
    let mut fake_worker = FakeWorker::join(&arena, 1).await;
    for _ in 0..3 {
        let job = fake_worker.job().await.key;
        fake_worker
            .say(Say::Failure(v1::Failure {
                job,
                reason: "the disk is full".into(),
                ..Default::default()
            }))
            .await;
    }
    assert!(matches!(fake_worker.hear().await, Heard::Revocation(_)));
    let status = arena.status_when(&id, |status| status["state"] == "failed");
    assert!(
        status["error"].as_str().unwrap().contains("the disk is full") && status["games"] == 0,
        "{status}"
    );
}

#[tokio::test]
async fn one_broken_worker_leaves_a_tournament_to_the_others() {
    let arena = Arena::new("15");
    let (mut broken, mut sound) =
        (FakeWorker::join(&arena, 1).await, FakeWorker::join(&arena, 2).await);
    let id = arena.submit(&from_the_start(""));
    let job = broken.job().await.key;
    for _ in 0..3 {
        broken.say(Say::Demand(v1::Demand { jobs: 1 })).await;
        broken
            .say(Say::Failure(v1::Failure {
                job: job.clone(),
                reason: "no python".into(),
                ..Default::default()
            }))
            .await;
    }
    assert_eq!(sound.job().await.key, job);
    for index in 0..2 {
        assert_eq!(sound.report(&id, index, FOOLS_MATE, [2, 1]).await, Disposition::Stored);
    }
    arena.status_when(&id, |status| status["state"] == "finished");
}

#[tokio::test]
async fn new_games_come_once_each_in_the_order_stored_through_a_restart() {
    let mut arena = Arena::new("15");
    let id = arena.submit(&from_the_start("rounds = 2"));
    let mut games = Client::new(&arena.address, None).unwrap().watch_games(&id);
    for index in [0, 2, 3, 1] {
        FakeWorker::join(&arena, 1).await.report(&id, index, FOOLS_MATE, [2, 1]).await;
        let new = games.next().await.unwrap().unwrap();
        assert_eq!(new.iter().map(|game| game.index).collect::<Vec<_>>(), [index]);
        arena.start_arbiter();
    }
    assert!(games.next().await.unwrap().is_none());
}

#[tokio::test]
async fn a_higher_priority_goes_first() {
    let arena = Arena::new("15");
    let ids = ["priority = 1", "priority = 2", ""].map(|top| arena.submit(&from_the_start(top)));
    let mut fake_worker = FakeWorker::join(&arena, 1).await;
    for expected in [&ids[1], &ids[0], &ids[2]] {
        assert_eq!(&fake_worker.job().await.key.unwrap().tournament, expected);
    }
}

fn signed<T>(token: Option<&str>, message: T) -> Request<T> {
    let mut request = Request::new(message);
    if let Some(token) = token {
        request
            .metadata_mut()
            .insert("authorization", format!("Bearer {}", token.trim()).parse().unwrap());
    }
    request
}

#[tokio::test]
async fn an_upload_that_does_not_match_its_hash_leaves_nothing() {
    let arena = Arena::on_sqlite("15");
    let token = arena.folder.read("rookery-data/tokens/admin");
    let part = v1::UploadFileRequest { hash: "0".repeat(64), data: b"half of it".to_vec() };
    let refusal = ArbiterServiceClient::new(arena.channel())
        .upload_file(signed(Some(&token), tokio_stream::once(part)))
        .await;
    assert_eq!(refusal.unwrap_err().code(), Code::InvalidArgument);
    let entries = |name| std::fs::read_dir(arena.folder.path(name)).unwrap().count();
    assert_eq!((entries("rookery-data/files"), entries("rookery-data/files/incoming")), (1, 0));
}

#[tokio::test]
async fn health_and_reflection_know_both_services() {
    use tonic_reflection::pb::v1::{
        ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
        server_reflection_request::MessageRequest,
    };
    let arena = Arena::new("15");
    let list = ServerReflectionRequest {
        host: String::new(),
        message_request: Some(MessageRequest::ListServices(String::new())),
    };
    let answers = ServerReflectionClient::new(arena.channel())
        .server_reflection_info(tokio_stream::once(list))
        .await;
    let listed = format!("{:?}", answers.unwrap().into_inner().message().await.unwrap());

    let mut health = tonic_health::pb::health_client::HealthClient::new(arena.channel());
    for service in ["rookery.v1.ArbiterService", "rookery.v1.WorkerService"] {
        let answer = health
            .check(tonic_health::pb::HealthCheckRequest { service: service.into() })
            .await
            .unwrap();
        assert_eq!(answer.into_inner().status().as_str_name(), "SERVING");
        assert!(listed.contains(service), "{listed}");
    }
}
