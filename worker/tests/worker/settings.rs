//! How a worker and its engines are set up.

use std::fs::{self, File};

use rookery_worker::{TrafficLog, WorkerSettings};

use crate::arbiter::{Arbiter, play};
use crate::mock::{FOOL, Mock, job, paired, programs};

fn settings(slots: usize, mocks: &[&Mock]) -> WorkerSettings {
    WorkerSettings::new("test".into(), slots, programs(mocks))
}

#[tokio::test]
async fn init_lines_come_first_and_threads_give_way_to_the_options() {
    let threaded = format!(
        "{FOOL}; on_uci() {{ echo option name Threads type spin min 1 max 8; echo uciok; }}"
    );
    let (mut a, mut b) = (Mock::new("a", &threaded), Mock::new("b", &threaded));
    (a.engine.settings.threads, b.engine.settings.threads) = (Some(2), Some(2));
    a.engine.settings.init = vec!["licence 1".into(), "log off".into()];
    b.engine.settings.options = vec![("threads".into(), "3".into())];
    play(&job(0, "chess", "nodes=1", &[&a, &b]), &[&a, &b]).await;
    assert_eq!(
        a.lines("heard")[..4],
        ["licence 1", "log off", "uci", "setoption name Threads value 2"]
    );
    assert_eq!(b.heard("setoption"), ["setoption name Threads value 3"]);
}

#[tokio::test]
async fn an_engine_set_to_restart_has_a_process_for_each_game() {
    let (mut a, b) = (Mock::new("a", FOOL), Mock::new("b", FOOL));
    a.engine.settings.restart = true;
    play(&paired(job(0, "chess", "nodes=1", &[&a, &b])), &[&a, &b]).await;
    assert_eq!([&a, &b].map(|mock| mock.lines("pids").len()), [2, 1]);
}

#[tokio::test]
async fn the_traffic_log_has_each_line_with_its_direction_and_process() {
    let mocks = [&Mock::new("a", FOOL), &Mock::new("b", FOOL)];
    let (path, mut settings) = (mocks[0].dir.path().join("log"), settings(1, &mocks));
    settings.traffic = Some(TrafficLog::new(File::create(&path).unwrap()));
    Arbiter::running(settings).await.play(&job(0, "chess", "nodes=1", &mocks)).await;
    let log = fs::read_to_string(path).unwrap();
    let lines: Vec<_> = log.lines().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(lines[..2], [">a(0): uci", "<a(0): uciok"]);
    assert_eq!(lines.last(), Some(&"<b(1): bestmove d8h4"));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn what_an_engine_starts_at_its_launch_is_pinned_already() {
    let eager = format!("{FOOL}; grep Cpus_allowed_list /proc/self/status | cut -f 2 > cores");
    let mocks = [&Mock::new("a", &eager), &Mock::new("b", &eager)];
    let (core, mut settings) = (rookery_os::cores::current().unwrap(), settings(1, &mocks));
    settings.pin = Some(vec![core]);
    Arbiter::running(settings).await.play(&job(0, "chess", "nodes=1", &mocks)).await;
    assert_eq!(mocks.map(|mock| mock.lines("cores")), [[core.to_string()], [core.to_string()]]);
}

#[tokio::test]
async fn chatty_engines_in_many_games_at_once_never_lose_on_time_and_the_overhead_is_reported() {
    let chatty = "talk=$(yes info depth 9 score cp 1 nodes 99 pv e2e4 e7e5 g1f3 | head -n 300)
        on_go() { echo \"$talk\"; play; }";
    let mocks = [&Mock::new("a", chatty), &Mock::new("b", chatty)];
    let mut arbiter = Arbiter::running(settings(8, &mocks)).await;
    for index in 0..8 {
        let mut job = job(index, "chess", "4+0.04", &mocks);
        job.conditions.adjudication.max_moves = Some(6);
        arbiter.assign(&job).await;
    }
    for _ in 0..8 {
        let report = arbiter.report().await;
        assert_eq!((report.transcript.moves.len(), report.transcript.faults), (12, vec![]));
        assert!(!report.overhead.is_zero());
    }
}

#[tokio::test]
async fn each_job_brings_its_own_options() {
    let tunable = format!("{FOOL}; on_uci() {{ echo option name Margin type spin; echo uciok; }}");
    let mocks = [&Mock::new("a", &tunable), &Mock::new("b", FOOL)];
    let mut arbiter = Arbiter::with(&mocks).await;
    for index in [1, 2] {
        let mut job = job(index, "chess", "nodes=1", &mocks);
        job.players[0].engine.settings.options = vec![("Margin".into(), index.to_string())];
        arbiter.play(&job).await;
    }
    let set = ["setoption name Margin value 1", "setoption name Margin value 2"];
    assert_eq!(mocks[0].heard("setoption"), set);
}
