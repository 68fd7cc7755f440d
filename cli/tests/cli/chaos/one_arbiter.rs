//! Every kind of fault, during one tournament on one arbiter.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::Duration;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use rookery_proto::{v1::Disposition, v1::work_request::Message as Say};
use rustix::process::Signal;
use serde_json::{Value, json};

use super::proxy::Proxy;
use super::{ExportedGames, seeded_faults, show_logs_after_a_failure};
use crate::support::{ANY_PORT, Arena, FakeWorker, Worker, eventually, indexes};

const WORKERS: usize = 3;
/// The engines' pauses keep the workers under 20 games a second, and no fault takes five seconds.
const ROUNDS_PER_FAULT: usize = 50;

/// Plays at random, so that a game played again is another game. It takes 15 ms over each move
/// until there is a file HURRY.
const ENGINE: &str = r#"
exec 9<> <(:)
while read -r -a words; do
    case ${words[0]} in
        uci) echo uciok ;;
        isready) echo readyok ;;
        quit) exit ;;
        go) [ -e 'HURRY' ] || read -r -t 0.015 -u 9
            line="${words[*]}"; moves=(${line#*searchmoves })
            echo "bestmove ${moves[RANDOM % ${#moves[@]}]}" ;;
    esac
done
"#;

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillWorker,
    FreezeWorkerPastItsLease,
    FreezeWorkerBriefly,
    KillArbiter,
    KillRedis,
    FlushRedis,
    RestoreOldRedis,
    CutRedisOff,
    BreakConnections,
    SilenceConnections,
    RepeatReport,
}

const FAULTS: [Fault; 11] = {
    use Fault::*;
    [
        KillWorker,
        FreezeWorkerPastItsLease,
        FreezeWorkerBriefly,
        KillArbiter,
        KillRedis,
        FlushRedis,
        RestoreOldRedis,
        CutRedisOff,
        BreakConnections,
        SilenceConnections,
        RepeatReport,
    ]
};

struct Cluster {
    workers: Vec<Worker>,
    proxy: Proxy,
    arena: Arena,
    random: ChaCha8Rng,
    id: String,
    seen: ExportedGames,
}

impl Cluster {
    fn start_worker(&self, name: &str) -> Worker {
        self.arena.worker_through(&self.proxy.address, name, &["--no-sandbox"])
    }

    /// How long a fault lasts is part of the fault.
    fn pause(&mut self, milliseconds: std::ops::Range<u64>) {
        sleep(Duration::from_millis(self.random.random_range(milliseconds)));
    }

    fn wait_for_a_receipt(&self) {
        let before = self.proxy.receipts(<[_]>::len);
        eventually("play goes on", || (self.proxy.receipts(<[_]>::len) > before).then_some(()));
    }

    fn freeze(&mut self, worker: usize, milliseconds: std::ops::Range<u64>) {
        self.workers[worker].process.signal(Signal::STOP);
        self.pause(milliseconds);
        self.workers[worker].process.signal(Signal::CONT);
    }

    fn suffer(&mut self, fault: Fault, number: usize) {
        let worker = self.random.random_range(0..WORKERS);
        match fault {
            Fault::KillWorker => {
                self.workers[worker] = self.start_worker(&format!("heir {number}"))
            }
            // Past the time for a move too.
            Fault::FreezeWorkerPastItsLease => self.freeze(worker, 3_200..3_800),
            Fault::FreezeWorkerBriefly => self.freeze(worker, 50..1_000),
            Fault::KillArbiter => {
                self.look();
                // Another test may take the port meanwhile, so the restart uses a new port.
                self.proxy.lead_to(None);
                (self.arena.arbiter, self.arena.address) = (None, ANY_PORT.into());
                self.pause(0..1_000);
                self.arena.start_arbiter();
                self.proxy.lead_to(Some(&self.arena.address));
            }
            Fault::KillRedis | Fault::RestoreOldRedis => {
                self.arena.redis = None;
                let [old, loaded] = ["old.rdb", "dump.rdb"].map(|it| self.arena.folder.path(it));
                let _ = std::fs::remove_file(&loaded);
                if matches!(fault, Fault::RestoreOldRedis) {
                    std::fs::copy(old, loaded).unwrap();
                }
                self.pause(0..1_500);
                self.arena.start_redis();
            }
            Fault::FlushRedis => assert_eq!(self.arena.tell_redis("FLUSHALL"), "OK\n"),
            Fault::CutRedisOff => drop(self.arena.tell_redis("CLIENT KILL TYPE normal")),
            Fault::BreakConnections => {
                self.proxy.lead_to(None);
                self.proxy.reset();
                self.pause(0..2_500);
                self.proxy.lead_to(Some(&self.arena.address));
            }
            Fault::SilenceConnections => {
                self.proxy.go_silent();
                self.pause(200..3_000);
                self.proxy.reset();
            }
            Fault::RepeatReport => {
                let (_, report) =
                    self.proxy.receipts(|all| all.choose(&mut self.random).unwrap().clone());
                let answer = tokio::runtime::Runtime::new().unwrap().block_on(async {
                    let mut fake_worker = FakeWorker::join(&self.arena, number as u64).await;
                    fake_worker.say(Say::Report(report)).await;
                    fake_worker.receipt().await
                });
                assert_eq!(answer, Disposition::Duplicate);
            }
        }
    }

    fn save_redis(&self) {
        assert_eq!(self.arena.tell_redis("SAVE"), "OK\n");
        let path = |name| self.arena.folder.path(name);
        std::fs::rename(path("dump.rdb"), path("old.rdb")).unwrap();
    }

    /// Exports the games, and checks that all those seen before are still the same.
    fn look(&mut self) -> Vec<Value> {
        let games = self.arena.games(&self.id);
        self.seen.check(&games);
        games
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let processes = self.workers.iter().map(|worker| &worker.process);
        show_logs_after_a_failure(processes.chain(&self.arena.arbiter));
    }
}

fn write_tournament(arena: &Arena, rounds: usize) {
    let mut file = format!(
        "configurations = ['chess']\nrounds = {rounds}\ntime_control = 'movetime=3'\nadjudication = {{ max_moves = 5 }}\n"
    );
    for name in ["a", "b"] {
        file += &format!(
            "[[engines]]\nname = '{name}'\nlegal_moves = true\ncommand = ['bash', '{name}.sh']\n"
        );
        let engine = ENGINE.replace("HURRY", arena.folder.path("hurry").to_str().unwrap());
        arena.folder.write(&format!("{name}.sh"), engine);
    }
    arena.folder.write("t.toml", file);
}

#[test]
#[ignore = "needs Redis"]
fn every_game_is_stored_once_and_no_engine_is_charged_whatever_fails() {
    let (faults, random) = seeded_faults(&FAULTS);
    let arena = Arena::new("2");
    let proxy = Proxy::new(&arena.address);
    let rounds = ROUNDS_PER_FAULT * (faults.len() + 1);
    write_tournament(&arena, rounds);
    let submit =
        ["tournament", "submit", "t.toml", "--wait", "--json", "--arbiter", &proxy.address];
    let mut waiting = arena.folder.start(&submit);
    eventually("it is submitted", || {
        assert!(!waiting.has_ended(), "{}", waiting.stderr());
        waiting.stderr().contains("stop waiting").then_some(())
    });
    let list = arena.tournament(&["list", "--json"]).ok().json();
    let id = list["items"][0]["id"].as_str().unwrap().to_owned();
    let mut cluster =
        Cluster { workers: Vec::new(), proxy, arena, random, id, seen: ExportedGames::default() };
    cluster.workers = (0..WORKERS).map(|n| cluster.start_worker(&format!("first {n}"))).collect();
    cluster.wait_for_a_receipt();
    cluster.save_redis();

    for (number, fault) in (1..).zip(faults) {
        println!("{number}: {fault:?}, after {} receipts", cluster.proxy.receipts(<[_]>::len));
        cluster.suffer(fault, number);
        assert!(!waiting.has_ended(), "the tournament ended early: {:?}", waiting.wait());
        // Otherwise the next fault strikes while the cluster is still recovering.
        if cluster.random.random_bool(0.6) {
            cluster.wait_for_a_receipt();
        }
        if cluster.random.random_bool(0.1) {
            cluster.save_redis();
        }
        cluster.pause(0..300);
    }

    cluster.look();
    cluster.arena.folder.write("hurry", "");
    let mut receipts = 0;
    while !waiting.has_ended() {
        receipts = eventually("play goes on or ends", || {
            let now = cluster.proxy.receipts(<[_]>::len);
            (now > receipts || waiting.has_ended()).then_some(now)
        });
    }
    let (status, games) = (waiting.wait().ok().json(), cluster.look());
    assert_eq!((&status["state"], &status["games"]), (&json!("finished"), &json!(2 * rounds)));
    assert_eq!(indexes(&games), (0..2 * rounds as u64).collect::<Vec<_>>());
    for row in status["standings"].as_array().unwrap() {
        assert_eq!(row["games"], 2 * rounds);
    }
    assert_eq!(games.iter().find(|game| game["forfeits"] != json!([])), None);
    assert!(!cluster.workers.iter_mut().any(|worker| worker.process.has_ended()));

    let mut acknowledged = BTreeSet::new();
    for (disposition, report) in cluster.proxy.receipts(<[_]>::to_vec) {
        if disposition == Disposition::Stored {
            assert!(acknowledged.insert(report.index), "game {} was stored twice", report.index);
            let report = rookery_tournament::Report::try_from(report).unwrap();
            let moves =
                json!(Vec::from_iter(report.transcript.moves.iter().map(ToString::to_string)));
            assert_eq!(games[report.index as usize]["moves"], moves, "game {}", report.index);
        } else {
            assert_eq!(disposition, Disposition::Duplicate);
        }
    }
    // Only a receipt that died with an arbiter or a connection goes unheard.
    assert!(acknowledged.len() > rounds);
    println!(
        "{} games, {} of them heard acknowledged, {receipts} receipts",
        games.len(),
        acknowledged.len()
    );
}
