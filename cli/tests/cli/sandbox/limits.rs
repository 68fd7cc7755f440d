//! A bot's processes are stopped, limited and killed together.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::{
    BOTH_SANDBOXES, Confined, RANDOM, TOP, assert_no_forfeit, bot, found, play, start, stat,
};
use crate::support::{Arena, Folder, eventually, randoms};

fn scratch_folders(folder: &Folder) -> usize {
    let names = fs::read_dir(folder.path("tmp")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("rookery-scratch-")).count()
}

#[test]
#[ignore = "needs Python"]
fn a_bots_processes_are_stopped_on_its_opponents_time_unless_it_may_ponder_and_die_with_its_worker()
{
    for (ponder, confined) in
        [(false, Confined::Fully), (false, Confined::Barely), (true, Confined::Fully)]
    {
        let folder = Folder::new();
        let spin = "reader, writer = os.pipe()
def spin(name): say(name, os.getpid()); os.write(writer, b'x'); exec('while True: pass')
in_child(lambda: spin('child')); os.read(reader, 1)
in_child(lambda: spin('grandchild'), detached=True); os.read(reader, 1)";
        let (spinner, thinker) =
            (bot(&folder, "a", spin), bot(&folder, "b", "say('thinks', 1); time.sleep(600)"));
        let run = start(&folder, format!("{TOP}{spinner}ponder = {ponder}\n{thinker}"), confined);
        eventually("the opponent thinks", || found(&folder, "thinks"));
        let pids = ["a", "child", "grandchild", "b"].map(|name| found(&folder, name).unwrap());
        if ponder {
            let ticks = || stat(&pids[2]).unwrap()[11].parse::<u64>().unwrap();
            let before = ticks();
            eventually("it thinks too", || (ticks() > before + 10).then_some(()));
        } else {
            for pid in &pids[..3] {
                eventually("it is stopped", || stat(pid).filter(|fields| fields[0] == "T"));
            }
        }
        run.signal(Signal::KILL);
        run.wait();
        eventually("all have gone", || pids.iter().all(|pid| stat(pid).is_none()).then_some(()));

        assert_eq!(scratch_folders(&folder), 2);
        play(&folder, randoms("name = 'next'\nconfigurations = ['chess']", &["a", "b"]), confined);
        assert_eq!(scratch_folders(&folder), 0);
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_that_passes_a_limit_loses_and_the_worker_plays_on() {
    let memory = ("memory", "wanted more than its 64 MiB of memory");
    let disk = ("crash", "kept more than 64 MiB or 4096 files in its folders");
    let output = ("crash", "printed more than 32 MiB");
    let tasks = ("crash", "started more than 66 processes and threads");
    let cases = [
        ("kept = b'x' * (100 << 20)", memory),
        ("kept = b'x' * (100 << 30)", memory),
        (
            "for _ in range(4): in_child(lambda: [b'x' * (25 << 20), time.sleep(600)], detached=True)",
            memory,
        ),
        (
            "kept = mmap.mmap(-1, 100 << 20)\n for _ in range(100): kept.write(bytes(1 << 20))",
            memory,
        ),
        ("big = open('big', 'ab')\n while True: big.write(bytes(1 << 20))", disk),
        (
            "for name in 'a', os.environ['HOME'] + '/b':\n  with open(name, 'wb') as f: [f.write(bytes(1 << 20)) for _ in range(40)]",
            disk,
        ),
        ("for name in range(5000): open(str(name), 'w')", disk),
        (
            "kept = [tempfile.TemporaryFile() for _ in 'ab']\n try:\n  for f in kept * 40: f.write(bytes(1 << 20))\n except OSError: pass",
            disk,
        ),
        ("while True: print('x' * 50000)", output),
        ("while True: print('x' * 50000, file=sys.stderr)", output),
        ("for _ in range(70): threading.Thread(target=time.sleep, args=[600]).start()", tasks),
        ("for _ in range(70): subprocess.Popen(['sleep', '600'])", tasks),
    ];
    for (confined, (code, (reason, detail))) in
        BOTH_SANDBOXES.into_iter().flat_map(|it| cases.map(|case| (it, case)))
    {
        let folder = Folder::new();
        let body = format!("try:\n {code}\nexcept OSError: os._exit(1)\ntime.sleep(600)");
        let file = format!(
            "{}{}memory_mb = 64\n{RANDOM}",
            TOP.replace("600", "20"),
            bot(&folder, "a", &body)
        );
        let games = play(&folder, file, confined);
        assert_eq!(games.len(), 2, "{code}");
        for (seat, game) in (1..).zip(&games) {
            let forfeit = &game["forfeits"][0];
            let case = format!("{code}, {confined:?}: {}", forfeit["detail"]);
            assert_eq!(
                (&forfeit["seat"], &forfeit["reason"]),
                (&json!(seat), &json!(reason)),
                "{case}"
            );
            assert!(forfeit["detail"].as_str().unwrap().starts_with(detail), "{case}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_that_forks_or_allocates_without_end_does_not_disturb_the_game_beside_it() {
    let arena = Arena::new("15");
    let (folder, log) = (&arena.folder, arena.folder.path("log"));
    let token = ["--token-file", "rookery-data/tokens/worker"];
    let flags = [
        "worker",
        "--arbiter",
        &arena.address,
        "--slots",
        "2",
        "--engine-log",
        log.to_str().unwrap(),
    ];
    let _worker = folder.start(&[&flags[..], &token].concat());
    // Its move waits for a signal from this test. The trial that `submit` makes runs outside the sandbox.
    let only_confined = "if 'rookery-scratch' not in os.getcwd(): return\n";
    let waits = format!(
        "{only_confined}signal.pthread_sigmask(signal.SIG_BLOCK, [10]); say('waits', os.getpid()); signal.sigwait([10])"
    );
    let calm =
        arena.submit(&format!("name = 'calm'\n{TOP}{}{RANDOM}", bot(folder, "calm", &waits)));
    let waiting = eventually("the calm bot is to move", || found(folder, "waits"));
    for (name, code) in [
        ("forks", "while True: os.fork()"),
        ("allocates", "kept = []\nwhile True: kept.append(b'x' * 10**6)"),
    ] {
        let engine = bot(folder, name, &format!("{only_confined}{code}"));
        let id = arena.submit(&format!("name = '{name}'\n{TOP}{engine}{RANDOM}"));
        let status = arena.status_when(&id, |status| status["state"] == "finished");
        assert_eq!(
            (&status["standings"][1]["engine"], &status["standings"][1]["score"]),
            (&json!(name), &json!(0.0))
        );
    }
    folder.start_program("sh", &["-c", &format!("kill -USR1 {waiting}")]).wait().ok();
    arena.status_when(&calm, |status| status["state"] == "finished");
    assert_no_forfeit(&arena.games(&calm));
}
