//! Whose fault it is when `rookery` itself is killed or frozen.

use std::{thread, time::Duration};

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Folder, Process, eventually, json_lines};

/// An engine that records its process id and ignores every polite way to end it. It moves once there is a file `open`.
const ENGINE: &str = r#"
trap '' HUP INT TERM PIPE
echo $$ >> pids
while read -r line; do
    case $line in
        uci) echo uciok ;;
        isready) echo readyok ;;
        go*) [ -e open ] || { : > thinking; until [ -e open ]; do sleep 0.01; done; }; echo "bestmove ${line##* }" ;;
    esac
done
sleep 600
"#;

/// Starts a match between two such engines, each behind a shell, and waits until one is thinking.
fn start(folder: &Folder, time_control: &str) -> Process {
    let mut file = format!("configurations = ['chess']\ntime_control = '{time_control}'\n");
    for name in ["a", "b"] {
        file +=
            &format!("[[engines]]\nname = '{name}'\nlegal_moves = true\ncommand = './wrapper'\n");
    }
    folder.write("t.toml", file).script("engine", ENGINE).script("wrapper", "./engine; exit");
    let run = folder.start(&["run", "t.toml", "--concurrency", "1", "--games", "games.jsonl"]);
    eventually("an engine thinks", || folder.path("thinking").exists().then_some(()));
    run
}

#[test]
#[cfg(target_os = "linux")]
fn no_engine_outlives_ctrl_c_or_sigkill_even_behind_a_wrapper() {
    // An orphan may be left unreaped.
    let is_running = |pid: &str| {
        std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z"))
    };
    for signal in [Signal::INT, Signal::KILL] {
        let folder = Folder::new();
        let run = start(&folder, "600");
        let running = || folder.read("pids").lines().filter(|pid| is_running(pid)).count();
        assert!(running() >= 2);
        run.signal(signal);
        eventually("the engines have gone", || (running() == 0).then_some(()));
    }
}

#[test]
fn a_flag_that_falls_while_the_worker_is_frozen_is_not_scored() {
    let folder = Folder::new();
    let run = start(&folder, "movetime=2");
    run.signal(Signal::STOP);
    // The freeze must outlast the move's time.
    thread::sleep(Duration::from_millis(2_500));
    folder.write("open", "");
    run.signal(Signal::CONT);
    assert!(run.wait().ok().stderr.contains("game 1 is played again"));
    let games = json_lines(&folder.read("games.jsonl"));
    assert_eq!(games.iter().map(|game| &game["forfeits"]).collect::<Vec<_>>(), [&json!([]); 2]);
}
