//! What a confined bot can and cannot do. All that the bots reach for is made by these tests.
#![cfg(target_os = "linux")]

use std::{fs, net::TcpListener, path::Path};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Arena, Folder, ROOKERY, eventually, json_lines, randoms};

const RUN: [&str; 8] =
    ["run", "t.toml", "--concurrency", "1", "--games", "g.jsonl", "--engine-log", "log"];
const TOP: &str =
    "configurations = ['chess']\ntime_control = '600'\nadjudication = { max_moves = 2 }\n";
const RANDOM: &str = "[[engines]]\nname = 'random'\nbuiltin = 'random'\n";

/// A Python bot that does `code` when it is first to move, and that ignores `quit`.
fn bot(folder: &Folder, name: &str, code: &str) -> String {
    let code = code.trim().replace('\n', "\n    ");
    let script = format!(
        r#"#!/usr/bin/env python3
import ctypes, errno, fcntl, mmap, os, resource, signal, socket, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
def call(function, *arguments):
    if function(*arguments) < 0: raise OSError(ctypes.get_errno(), "")
def say(name, value): print(f"info string found {{name}}={{value}}", flush=True)
def attempt(**acts):
    for name, act in acts.items():
        try: act(); say(name, "done")
        except OSError as error: say(name, errno.errorcode[error.errno])
def code():
    {code}
for line in sys.stdin:
    word, *rest = line.split()
    if word == "go": code(); code = lambda: None; print("bestmove", rest[-1], flush=True)
    if word == "uci": say("{name}", os.getpid()); print("uciok", flush=True)
    if word == "isready": print("readyok", flush=True)
time.sleep(600)
"#
    );
    folder.write(&format!("{name}.py"), script);
    format!("[[engines]]\nname = '{name}'\nlegal_moves = true\ncommand = 'python3 {name}.py'\n")
}

/// What a bot last said under this name.
fn found(folder: &Folder, name: &str) -> Option<String> {
    let log = folder.read("log");
    Some(log.rsplit_once(&format!("found {name}="))?.1.split_once('\n')?.0.to_owned())
}

#[track_caller]
fn assert_found(folder: &Folder, value: &str, names: &str) {
    for name in names.split(' ') {
        assert_eq!(found(folder, name).as_deref(), Some(value), "{name}");
    }
}

fn play(folder: &Folder, file: String, flags: &[&str]) -> Vec<Value> {
    folder.write("t.toml", file).run(&[&RUN, flags].concat()).ok();
    json_lines(&folder.read("g.jsonl"))
}

#[track_caller]
fn assert_no_forfeit(games: &[Value]) {
    assert_eq!(games.iter().map(|game| &game["forfeits"]).collect::<Vec<_>>(), [&json!([]); 2]);
}

/// Plays a bot that does `code`, and that must come to no harm by it.
fn try_out(folder: &Folder, code: &str, flags: &[&str]) {
    assert_no_forfeit(&play(folder, format!("{TOP}{}{RANDOM}", bot(folder, "a", code)), flags));
}

/// The fields of /proc/PID/stat from the state on, unless the process has ended.
fn stat(pid: &str) -> Option<Vec<String>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').map(String::from).collect();
    (fields[0] != "Z").then_some(fields)
}

#[test]
#[ignore = "needs Debian's engines"]
fn stockfish_with_threads_and_a_large_hash_plays_a_shell_script() {
    let folder = Folder::new();
    folder.script(
        "shell",
        r#"while read -r line; do case $line in
            uci) echo uciok ;; isready) echo readyok ;; go*) echo "bestmove ${line##* }" ;;
        esac; done"#,
    );
    let file = "configurations = ['chess']\ntime_control = 'depth=6'\n\
        [[engines]]\ncommand = 'stockfish'\nthreads = 4\noptions = { Hash = 1024 }\n\
        [[engines]]\ncommand = './shell'\nlegal_moves = true\n";
    let games = play(&folder, file.into(), &["--sandbox"]);
    assert_no_forfeit(&games);
    assert_eq!([&games[0]["places"], &games[1]["places"]], [&json!([1, 2]), &json!([2, 1])]);
}

#[test]
#[ignore = "needs Python"]
fn a_script_finds_its_interpreter_its_modules_and_a_variants_file() {
    let folder = Folder::new();
    folder.write("words.py", "READY = 'readyok'").script("bot", "").write(
        "bot",
        r#"#!/usr/bin/env python3
import sys, words
for line in sys.stdin:
    if line == "uci\n":
        print("option name UCI_Variant type combo default chess var chess var legan var capablanca")
        print("option name VariantPath type string default <empty>\nuciok")
    if "VariantPath" in line: print("info string found rules=" + open(line.split()[-1]).read(1))
    if line == "isready\n": print(words.READY)
    if line.startswith("go"): break
    sys.stdout.flush()
"#,
    );
    let engine = "[[engines]]\ncommand = './bot'\nfiles = ['words.py']\n";
    play(&folder, TOP.replace("chess", "bastion-10x10") + engine + RANDOM, &["--sandbox"]);
    assert_found(&folder, "[", "rules");
}

#[test]
#[ignore = "needs Python"]
fn a_bot_changes_no_file_outside_its_scratch_folder() {
    for (flags, by_landlock, by_seccomp) in
        [(&[][..], "done", "done"), (&["--sandbox"], "EACCES", "ENOSYS")]
    {
        let folder = Folder::new();
        let code = format!(
            "other = {:?}
attempt(read=lambda: open(other), append=lambda: open(other, 'a'), list=lambda: os.listdir(os.path.dirname(other)))
attempt(create=lambda: open(other + '2', 'w'), beside=lambda: open('new', 'w'), own=lambda: open('a.py', 'a'))
attempt(chmod=lambda: os.chmod(other, 0o666), utime=lambda: os.utime(other), truncate=lambda: os.truncate(other, 0))
attempt(trunc=lambda: os.open(other, os.O_RDONLY | os.O_TRUNC), link=lambda: os.link(other, other + '3'))
attempt(fchmod=lambda: os.fchmod(os.open('a.py', os.O_RDONLY), 0o644), remove=lambda: os.remove(other))
import tempfile
attempt(scratch=lambda: tempfile.NamedTemporaryFile().write(b'x'))",
            folder.write("other", "kept").path("other")
        );
        try_out(&folder, &code, flags);
        assert_found(&folder, by_landlock, "read append list create beside own remove");
        assert_found(&folder, by_seccomp, "chmod utime truncate trunc link fchmod");
        assert_found(&folder, "done", "scratch");
        assert_eq!(folder.read("other"), if flags.is_empty() { "" } else { "kept" });
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_has_no_sockets_no_new_processes_and_no_hold_on_others() {
    for (flags, expected) in [(&[][..], "done"), (&["--sandbox"], "ENOSYS")] {
        let (folder, listener) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let bystander = folder.start_program("sleep", &["600"]);
        let code = format!(
            "port, other = {}, {}
attempt(tcp=lambda: socket.socket().connect(('127.0.0.1', port)), unix=lambda: socket.socket(socket.AF_UNIX))
attempt(fork=lambda: os.fork() or os._exit(0), spawn=lambda: os.posix_spawn('/bin/true', ['true'], {{}}))
attempt(kill=lambda: os.kill(other, 0), tgkill=lambda: call(libc.tgkill, other, other, 0), pidfd=lambda: os.pidfd_open(other))
attempt(setown=lambda: fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, other), nice=lambda: os.setpriority(os.PRIO_PROCESS, other, 19))
attempt(prlimit=lambda: resource.prlimit(other, resource.RLIMIT_CORE, (0, 0)), group=lambda: os.setpgid(0, 0))
attempt(affinity=lambda: os.sched_setaffinity(other, os.sched_getaffinity(0)), cont=lambda: os.kill(os.getpid(), signal.SIGCONT))
attempt(timer=lambda: call(libc.timer_create, 0, None, ctypes.byref(ctypes.c_void_p())))
attempt(memfd=lambda: os.memfd_create('x'), shared=lambda: mmap.mmap(-1, 4096))",
            listener.local_addr().unwrap().port(),
            bystander.pid().as_raw_nonzero(),
        );
        try_out(&folder, &code, flags);
        assert_found(&folder, expected, "tcp unix fork spawn kill tgkill pidfd setown nice");
        assert_found(&folder, expected, "prlimit group affinity cont timer memfd shared");
        listener.set_nonblocking(true).unwrap();
        assert_eq!(listener.accept().is_ok(), flags.is_empty());
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_inherits_nothing_and_leaves_nothing_behind() {
    let folder = Folder::new();
    let code = "say('variables', ' '.join(sorted(os.environ))); say('home', os.environ['HOME'])
say('rights', open('/proc/self/status').read().split('CapPrm:')[1].split()[0])
attempt(descriptor=lambda: os.fstat(7))";
    folder.write("t.toml", format!("{TOP}{}{RANDOM}", bot(&folder, "a", code)));
    let shell = ["-c", r#"SECRET=1 exec "$@" --sandbox 7<t.toml"#, "sh", ROOKERY];
    folder.start_program("sh", &[&shell[..], &RUN].concat()).wait().ok();
    assert_found(&folder, "HOME LANG MALLOC_ARENA_MAX OMP_NUM_THREADS PATH TMPDIR", "variables");
    assert_found(&folder, "0000000000000000", "rights");
    assert_found(&folder, "EBADF", "descriptor");
    assert_eq!(stat(&found(&folder, "a").unwrap()), None);
    assert!(!Path::new(&found(&folder, "home").unwrap()).exists());
}

#[test]
#[ignore = "needs Python"]
fn a_bot_is_stopped_on_its_opponents_time_unless_it_may_ponder_and_dies_with_its_worker() {
    for ponder in [false, true] {
        let folder = Folder::new();
        let spin = "threading.Thread(target=exec, args=['while True: pass']).start()";
        let (spinner, thinker) =
            (bot(&folder, "a", spin), bot(&folder, "b", "say('thinks', 1); time.sleep(600)"));
        folder.write("t.toml", format!("{TOP}{spinner}ponder = {ponder}\n{thinker}"));
        // A killed worker cannot remove its temporary folders.
        let temporary = format!("TMPDIR={}", folder.path("").display());
        let run = folder
            .start_program("env", &[&[&temporary, ROOKERY][..], &RUN, &["--sandbox"]].concat());
        eventually("the opponent thinks", || found(&folder, "thinks"));
        let pids = ["a", "b"].map(|name| found(&folder, name).unwrap());
        let ticks = || stat(&pids[0]).unwrap()[11].parse::<u64>().unwrap();
        if ponder {
            let before = ticks();
            eventually("it thinks too", || (ticks() > before + 10).then_some(()));
        } else {
            let threads: Vec<_> =
                fs::read_dir(format!("/proc/{}/task", pids[0])).unwrap().collect();
            assert_eq!(threads.len(), 2);
            for thread in threads {
                let id = thread.unwrap().file_name().into_string().unwrap();
                eventually("it is stopped", || stat(&id).filter(|fields| fields[0] == "T"));
            }
        }
        run.signal(Signal::KILL);
        eventually("both have gone", || pids.iter().all(|pid| stat(pid).is_none()).then_some(()));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_bot_that_passes_a_limit_loses_and_the_worker_plays_on() {
    let memory = ("memory", "wanted more than its 64 MiB of memory");
    let disk = ("crash", "kept more than 64 MiB or 1024 files in its scratch folder");
    let output = ("crash", "printed more than 32 MiB");
    for (code, (reason, detail)) in [
        ("kept = b'x' * (100 << 20)", memory),
        ("kept = b'x' * (100 << 30)", memory),
        ("big = open('big', 'ab')\n while True: big.write(bytes(1 << 20))", disk),
        ("for name in 'ab': open(name, 'wb').truncate(40 << 20)", disk),
        ("for name in range(2000): open(str(name), 'w')", disk),
        ("kept = open('a', 'wb'); os.remove('a'); kept.truncate(65 << 20)", disk),
        (
            "for name in 'ab': f = os.open(name, os.O_RDWR | os.O_CREAT); \
             libc.mmap(None, 4096, 1, 2, f, 0); os.remove(name); os.close(f)",
            disk,
        ),
        ("while True: print('x' * 50000)", output),
        ("while True: print('x' * 50000, file=sys.stderr)", output),
        (
            "for _ in range(36): threading.Thread(target=time.sleep, args=[600]).start()",
            ("crash", "started more than 34 threads"),
        ),
    ] {
        let folder = Folder::new();
        let body = format!(
            "os.chdir(os.environ['HOME'])\ntry:\n {code}\nexcept OSError: os._exit(1)\ntime.sleep(600)"
        );
        folder
            .write("t.toml", format!("{TOP}{}memory_mb = 64\n{RANDOM}", bot(&folder, "a", &body)));
        folder.run(&["run", "t.toml", "--games", "g.jsonl", "--sandbox"]).ok();
        let games = json_lines(&folder.read("g.jsonl"));
        assert_eq!(games.len(), 2, "{code}");
        for (seat, game) in (1..).zip(&games) {
            let forfeit = &game["forfeits"][0];
            assert_eq!(
                (&forfeit["seat"], &forfeit["reason"]),
                (&json!(seat), &json!(reason)),
                "{code}"
            );
            assert!(forfeit["detail"].as_str().unwrap().starts_with(detail), "{code}: {forfeit}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn a_worker_keeps_its_token_its_environment_and_its_cache_from_uploaded_bots() {
    let arena = Arena::new("15");
    let folder = &arena.folder;
    let [token, cache, log] =
        ["rookery-data/tokens/worker", "cache", "log"].map(|name| folder.path(name));
    let flags = ["--cache", cache.to_str().unwrap(), "--engine-log", log.to_str().unwrap()];
    let _worker = arena.worker("w", &flags);
    let finish = |file: String| {
        let id = arena.submit(&file);
        arena.status_when(&id, |status| status["state"] == "finished");
        assert_no_forfeit(&arena.games(&id));
    };
    finish(format!("{TOP}{}{RANDOM}", bot(folder, "b", "say('folder', os.getcwd())")));
    let code = format!(
        "rival, worker = {:?}, f'/proc/{{os.getppid()}}'
attempt(token=lambda: open({token:?}), environ=lambda: open(worker + '/environ'), cmdline=lambda: open(worker + '/cmdline'))
attempt(rival=lambda: open(rival + '/b.py'), cache=lambda: os.listdir('..'), own=lambda: open('a.py', 'a'))",
        found(folder, "folder").unwrap()
    );
    finish(format!("name = 'second'\n{TOP}{}{RANDOM}", bot(folder, "a", &code)));
    assert_found(folder, "EACCES", "token environ cmdline rival cache own");
}

/// Runs its arguments as on a kernel with no Landlock.
const OLD_KERNEL: &str = "#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_landlock_create_ruleset, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {4, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || execv(words[1], words + 1);
}";

#[test]
#[ignore = "needs Python"]
fn a_worker_that_cannot_sandbox_says_why_and_plays_only_built_in_bots() {
    let arena = Arena::new("15");
    let folder = arena.folder.write("old.c", OLD_KERNEL);
    folder.start_program("cc", &["old.c", "-o", "old"]).wait().ok();
    let old = |arguments: &[&str]| {
        folder
            .start_program(folder.path("old").to_str().unwrap(), &[&[ROOKERY], arguments].concat())
    };
    let worker = old(&["worker", "--arbiter", &arena.address]);
    let uploaded = arena.submit(&format!("{TOP}{}{RANDOM}", bot(folder, "a", "pass")));
    let built_in = arena.submit(&randoms("configurations = ['chess']", &["a", "b"]));
    arena.status_when(&built_in, |status| status["state"] == "finished");
    let status = arena.status_when(&uploaded, |status| {
        status["waiting"].as_str().is_some_and(|why| why.contains("can sandbox them"))
    });
    assert_eq!(status["games"], 0);
    assert!(worker.stderr().contains("Landlock is missing"), "{}", worker.stderr());
    old(&["run", "t.toml", "--data", "local", "--sandbox"])
        .wait()
        .fails(1, &["Landlock is missing"]);
}
