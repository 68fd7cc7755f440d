//! A worker keeps within its machine, and scales clocks by its speed.

use rookery_tournament::{Host, TimeScale};
use rookery_worker::WorkerSettings;

use crate::arbiter::Arbiter;
use crate::mock::{Mock, job, programs};

async fn on(host: Host, mocks: &[&Mock]) -> Arbiter {
    let mut settings = WorkerSettings::new("test".into(), 4, programs(mocks));
    (settings.host, settings.speed) = (host, Some(0.5));
    Arbiter::running(settings).await
}

#[tokio::test]
async fn games_that_do_not_fit_together_are_played_in_turn() {
    for (threads, memory_mb) in [(Some(3), None), (None, Some(600))] {
        // The engine crashes if another process of it is thinking.
        let alone = "on_go() { mkdir busy || exit 1; sleep 0.05; rmdir busy; play; }";
        let (mut large, small) = (Mock::new("large", alone), Mock::new("small", ""));
        (large.engine.settings.threads, large.engine.settings.memory_mb) = (threads, memory_mb);
        let mocks = [&large, &small];
        let mut arbiter = on(Host { cores: 4, memory_mb: 1_000, ..Host::default() }, &mocks).await;
        for index in 0..2 {
            arbiter.assign(&job(index, "chess", "nodes=1", &mocks)).await;
        }
        for index in 0..2 {
            let report = arbiter.report().await;
            assert_eq!((report.index, report.transcript.faults), (index, vec![]));
        }
    }
}

#[tokio::test]
async fn a_job_too_large_for_the_machine_goes_back() {
    let mut large = Mock::new("large", "");
    large.engine.settings.threads = Some(5);
    let mut arbiter = on(Host { cores: 4, ..Host::default() }, &[&large]).await;
    arbiter.assign(&job(0, "chess", "nodes=1", &[&large, &large])).await;
    let reason = r#"it needs a worker that has the 5 cores that a game of "large" needs"#;
    assert_eq!(arbiter.failure().await, reason);
}

#[tokio::test]
async fn a_slow_worker_gives_more_time_only_where_the_tournament_asks() {
    for (scale_time, scale, go) in
        [(true, TimeScale::new(2.0), "go movetime 60000"), (false, None, "go movetime 30000")]
    {
        let mocks = [&Mock::new("a", ""), &Mock::new("b", "")];
        let mut job = job(0, "chess", "movetime=30", &mocks);
        job.conditions.scale_time = scale_time;
        assert_eq!(on(Host::default(), &mocks).await.play(&job).await[0].time_scale, scale);
        assert_eq!(mocks[0].heard("go")[0], go);
    }
}
