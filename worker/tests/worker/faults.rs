//! Each way in which an engine loses a game off the board.

use std::time::Duration;

use rookery_rules::Termination;
use rookery_tournament::{Fault, Job};
use rustix::process::{Pid, Signal, kill_process};

use crate::arbiter::{Arbiter, play};
use crate::mock::{Mock, eventually, job, paired};

/// Plays a game that Black must forfeit, and returns Black's fault.
async fn fault_in(changes: &str, time_control: &str, adjust: impl Fn(&mut Job)) -> Fault {
    let mocks = [&Mock::new("sound", ""), &Mock::new("faulty", changes)];
    let mut job = job(0, "chess", "nodes=1", &mocks);
    job.players[1].time_control = time_control.parse().unwrap();
    adjust(&mut job);
    let mut game = play(&job, &mocks).await;
    assert_eq!((game.faults.len(), game.outcome.places), (1, vec![1, 2]));
    eventually(|| !mocks[1].is_running()).await;
    game.faults.remove(0)
}

async fn fault(changes: &str, time_control: &str) -> Fault {
    fault_in(changes, time_control, |_| {}).await
}

fn impatient(job: &mut Job) {
    job.conditions.start_timeout = Duration::from_secs(1);
}

#[tokio::test]
async fn an_answer_that_is_no_legal_move_is_quoted() {
    for answer in ["bestmove (none)", "bestmove 0000", "bestmove", "bestmove e7e4"] {
        let fault = fault(&format!("on_go() {{ echo '{answer}'; }}"), "nodes=1").await;
        assert_eq!((fault.forfeit.reason, fault.forfeit.ply), (Termination::IllegalMove, 1));
        assert!(fault.detail.contains(&format!("\"{answer}\"")), "{}", fault.detail);
        assert_eq!(fault.exchange.last().unwrap(), &format!("< {answer}"));
    }
}

#[tokio::test]
async fn a_crash_keeps_its_status_and_the_tail_of_ten_megabytes_of_standard_error() {
    let noisy = "on_go() { { echo bestmove e7e5; head -c 10000000 /dev/zero; echo 'last words'; } >&2; exit 3; }";
    let fault = fault(noisy, "nodes=5000").await;
    assert_eq!(
        (fault.forfeit.reason, fault.detail.as_str()),
        (Termination::Crash, "ended while it was to move (exit status: 3)")
    );
    assert!(fault.stderr.ends_with("last words") && fault.stderr.len() <= 4_096);
}

#[tokio::test]
async fn an_exit_is_a_crash_even_if_a_child_keeps_the_pipes_open() {
    let fault = fault("on_go() { sleep 600 & echo $! >> pids; exit; }", "600").await;
    assert_eq!(fault.forfeit.reason, Termination::Crash);
}

#[tokio::test]
async fn silence_with_no_clock_is_a_stall() {
    let fault = fault_in("on_go() { :; }", "nodes=5000", impatient).await;
    assert_eq!((fault.forfeit.reason, fault.forfeit.ply), (Termination::Stall, 1));
}

#[tokio::test]
async fn output_keeps_the_watchdog_away() {
    let slow = "on_go() { for _ in 1 2 3 4 5; do sleep 0.5; echo info nodes 1; done; exit; }";
    assert_eq!(fault_in(slow, "nodes=5000", impatient).await.forfeit.reason, Termination::Crash);
}

#[tokio::test]
async fn a_late_illegal_move_loses_on_time() {
    let no_margin = |job: &mut Job| job.conditions.time_margin = Some(Duration::ZERO);
    let fault =
        fault_in("on_go() { sleep 0.4; echo bestmove a1a1; }", "movetime=0.1", no_margin).await;
    assert_eq!(fault.forfeit.reason, Termination::Time);
    assert!(fault.time_ms > 100);
}

#[tokio::test]
async fn a_flood_of_output_does_not_stop_the_clock() {
    for flood in ["yes info depth 1", "cat /dev/zero"] {
        let fault = fault(&format!("on_go() {{ {flood}; }}"), "0.2").await;
        assert_eq!(fault.forfeit.reason, Termination::Time);
        assert!(fault.exchange.iter().any(|line| line.starts_with("> go")), "{:?}", fault.exchange);
    }
}

#[tokio::test]
async fn an_engine_that_never_reads_does_not_block_its_slot() {
    let mut deaf = Mock::new(
        "deaf",
        "on_uci() { echo option name Big type string; echo uciok; yes readyok; }",
    );
    deaf.engine.settings.options = vec![("Big".into(), "x".repeat(200_000))];
    let mocks = [&Mock::new("sound", ""), &deaf];
    let mut job = job(0, "chess", "1", &mocks);
    impatient(&mut job);
    assert_eq!(
        play(&job, &mocks).await.faults[0].detail,
        "gave no answer within 1s while setting its options"
    );
}

#[tokio::test]
async fn failing_to_start_or_get_ready_forfeits_at_the_end_of_the_opening() {
    for (changes, reason) in
        [("exit 1", Termination::Crash), ("on_isready() { :; }", Termination::Stall)]
    {
        let fault = fault_in(changes, "1", |job| {
            job.opening.moves = vec!["e2e4".parse().unwrap(), "e7e5".parse().unwrap()];
            impatient(job);
        });
        let forfeit = fault.await.forfeit;
        assert_eq!((forfeit.reason, forfeit.ply), (reason, 2));
    }
}

#[tokio::test]
async fn starting_is_off_the_clock() {
    let fault = fault("on_uci() { sleep 1.2; echo uciok; }; on_go() { exit; }", "1").await;
    assert_eq!((fault.forfeit.reason, fault.forfeit.ply), (Termination::Crash, 1));
}

#[tokio::test]
async fn a_fault_loses_one_game_and_only_that_engine_is_restarted() {
    let mocks = [&Mock::new("a", ""), &Mock::new("b", "on_go() { mkdir once && exit; play; }")];
    let games = Arbiter::with(&mocks).await.play(&paired(job(0, "chess", "nodes=1", &mocks))).await;
    assert_eq!([games[0].faults.len(), games[1].faults.len()], [1, 0]);
    assert_eq!(mocks.map(|mock| mock.lines("pids").len()), [1, 2]);
}

#[tokio::test]
async fn an_engine_that_died_between_games_is_not_charged() {
    let mocks = [&Mock::new("a", ""), &Mock::new("b", "")];
    let mut arbiter = Arbiter::with(&mocks).await;
    arbiter.play(&job(0, "chess", "nodes=1", &mocks)).await;
    kill_process(Pid::from_raw(mocks[0].lines("pids")[0].parse().unwrap()).unwrap(), Signal::KILL)
        .unwrap();
    assert_eq!(arbiter.play(&job(1, "chess", "nodes=1", &mocks)).await[0].faults, []);
}

#[tokio::test]
async fn an_engine_that_forks_and_ignores_quit_is_killed_with_its_children() {
    let stubborn =
        Mock::new("a", "trap '' TERM HUP; sleep 600 & echo $! >> pids; on_quit() { sleep 600; }");
    let mocks = [&stubborn, &Mock::new("b", "")];
    play(&job(0, "chess", "nodes=1", &mocks), &mocks).await;
    assert_eq!(stubborn.lines("pids").len(), 2);
    eventually(|| !stubborn.is_running()).await;
}

#[tokio::test]
async fn an_engine_that_ignores_its_limit_of_nodes_is_stopped_and_plays_on() {
    let deaf = r#"on_go() { asked=$line; echo info nodes 100200; echo info nodes 100201; }
                  on_stop() { echo "bestmove ${asked##* }"; }"#;
    let mocks = [
        &Mock::new("sound", "on_go() { echo info nodes 100200; play; }"),
        &Mock::new("deaf", deaf),
    ];
    let mut job = job(0, "chess", "nodes=100", &mocks);
    job.conditions.adjudication.max_moves = Some(3);
    assert_eq!(play(&job, &mocks).await.faults, []);
    assert_eq!(mocks.map(|mock| mock.heard("stop").len()), [0, 3]);
}
