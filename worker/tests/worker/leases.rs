//! The worker's side of the stream.

use rookery_proto::v1::work_request::Message as Said;
use rookery_proto::v1::work_response::Message as Told;
use rookery_proto::v1::{self, Disposition};
use rookery_tournament::{Builtin, Program};
use tonic::Status;

use crate::arbiter::{Arbiter, TIMEOUT};
use crate::mock::{Mock, eventually, job, paired};

/// Thinks until there is a file named `go` in its folder.
pub const GATED: &str = "on_go() { until [ -e go ]; do sleep 0.01; done; play; }";

pub fn open_gate(mock: &Mock) {
    std::fs::write(mock.dir.path().join("go"), "").unwrap();
}

#[tokio::test]
async fn play_goes_on_without_the_arbiter_and_unconfirmed_reports_are_sent_again() {
    let mocks = [&Mock::new("a", GATED), &Mock::new("b", "")];
    let mut arbiter = Arbiter::with(&mocks).await;
    arbiter.assign(&paired(job(4, "chess", "nodes=1", &mocks))).await;
    mocks[0].thinking().await;
    arbiter.break_stream(Status::unavailable("restarting")).await;
    open_gate(mocks[0]);
    eventually(|| mocks[0].heard("ucinewgame").len() == 2).await;

    arbiter.welcome().await;
    let held = vec![v1::JobKey { tournament: "0000000000000007".into(), first_index: 4 }];
    assert_eq!(arbiter.next().await, Some(Said::Heartbeat(v1::Heartbeat { jobs: held })));
    let reports = [arbiter.report().await, arbiter.report().await];
    arbiter.receipt(&reports[0], Disposition::Stored).await;
    arbiter.break_stream(Status::unavailable("restarting")).await;
    arbiter.welcome().await;
    assert_eq!(arbiter.report().await, reports[1]);
}

#[tokio::test]
async fn a_refused_token_ends_the_worker() {
    let mut arbiter = Arbiter::with(&[]).await;
    arbiter.break_stream(Status::unauthenticated("bad token")).await;
    assert_eq!(arbiter.exit().await.unwrap_err().to_string(), "bad token");
}

#[tokio::test]
async fn a_barred_worker_ends_with_the_arbiters_message() {
    let mut arbiter = Arbiter::with(&[]).await;
    arbiter.break_stream(Status::unavailable("restarting")).await;
    arbiter.turn_away(Status::permission_denied("this worker is barred")).await;
    assert_eq!(arbiter.exit().await.unwrap_err().to_string(), "this worker is barred");
}

#[tokio::test]
async fn a_refused_report_fails_its_job() {
    let mocks = [&Mock::new("a", ""), &Mock::new("b", "")];
    let mut arbiter = Arbiter::with(&mocks).await;
    arbiter.assign(&job(3, "chess", "nodes=1", &mocks)).await;
    let report = arbiter.report().await;
    arbiter.receipt(&report, Disposition::Refused).await;
    assert_eq!(arbiter.failure().await, "game 4 was refused: why");
}

#[tokio::test]
async fn a_revocation_stops_a_game_and_frees_its_slot() {
    let (thinker, sound) = (Mock::new("a", GATED), Mock::new("b", ""));
    let mut arbiter = Arbiter::with(&[&thinker, &sound]).await;
    arbiter.assign(&job(0, "chess", "600", &[&thinker, &sound])).await;
    thinker.thinking().await;
    arbiter
        .tell(Told::Revocation(v1::Revocation {
            tournament: "0000000000000007".into(),
            first_indexes: vec![0],
        }))
        .await;
    arbiter.assign(&job(1, "chess", "600", &[&sound, &sound])).await;
    assert_eq!(arbiter.report().await.index, 1);
    assert!(!thinker.is_running());
}

#[tokio::test]
async fn a_drain_finishes_the_game_in_progress_and_releases_the_rest() {
    let mocks = [&Mock::new("a", GATED), &Mock::new("b", "")];
    let mut arbiter = Arbiter::with(&mocks).await;
    arbiter.assign(&paired(job(0, "chess", "600", &mocks))).await;
    mocks[0].thinking().await;
    arbiter.shutdown.drain.cancel();
    open_gate(mocks[0]);
    let report = arbiter.report().await;
    arbiter.assign(&job(2, "chess", "600", &mocks)).await;
    arbiter.receipt(&report, Disposition::Stored).await;
    assert_eq!((report.index, arbiter.releases().await), (0, vec![0, 2]));
}

#[tokio::test]
async fn an_engine_that_dies_in_a_drain_is_not_charged() {
    let mocks = [&Mock::new("a", &format!("{GATED}; play() {{ kill $$; }}")), &Mock::new("b", "")];
    let arbiter = Arbiter::with(&mocks).await;
    arbiter.assign(&job(0, "chess", "600", &mocks)).await;
    mocks[0].thinking().await;
    arbiter.shutdown.drain.cancel();
    open_gate(mocks[0]);
    assert_eq!(arbiter.releases().await, [0]);
}

#[tokio::test]
async fn an_abort_kills_the_engines_and_scores_nothing() {
    let mocks = [&Mock::new("a", GATED), &Mock::new("b", "")];
    let arbiter = Arbiter::with(&mocks).await;
    arbiter.assign(&job(0, "chess", "600", &mocks)).await;
    mocks[0].thinking().await;
    arbiter.shutdown.abort.cancel();
    assert_eq!(arbiter.releases().await, [0]);
    assert!(!mocks[0].is_running());
    // The idle engine is told to quit, and does so in its own time.
    eventually(|| !mocks[1].is_running()).await;
}

#[tokio::test]
async fn an_abort_does_not_wait_for_the_check_of_an_engine() {
    let mocks = [&Mock::new("a", "on_uci() { :; }"), &Mock::new("b", "")];
    let arbiter = Arbiter::with(&mocks).await;
    let mut admission = job(0, "chess", "600", &mocks);
    admission.conditions.check_engine = true;
    admission.conditions.start_timeout = 10 * TIMEOUT;
    arbiter.assign(&admission).await;
    eventually(|| !mocks[0].heard("uci").is_empty()).await;
    arbiter.shutdown.abort.cancel();
    assert_eq!(arbiter.releases().await, [0]);
    assert!(!mocks[0].is_running());
}

#[tokio::test]
async fn a_job_that_this_worker_cannot_play_is_a_failure_and_no_game() {
    let sound = Mock::new("sound", "");
    let (mut plain, mut bot) = (Mock::new("plain", ""), Mock::new("bot", ""));
    plain.engine.settings.legal_moves = false;
    bot.engine.program = Program::Builtin(Builtin { name: "random".into(), version: 99 });
    let wrapper = Mock::new("wrapper", "exec ./missing");
    let mut arbiter = Arbiter::with(&[&sound, &plain, &wrapper]).await;
    for (mock, reason) in [
        (&plain, "cannot play alltheway"),
        (&bot, "no version 99 of the bot"),
        (&wrapper, "cannot run"),
    ] {
        arbiter.assign(&job(0, "alltheway", "1", &[&sound, mock])).await;
        let failure = arbiter.failure().await;
        assert!(failure.contains(reason), "{failure}");
    }
}
