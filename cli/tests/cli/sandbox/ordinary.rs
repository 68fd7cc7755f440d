//! Ordinary programs work in the sandbox.

use serde_json::json;

use super::{
    BOTH_SANDBOXES, Confined, RANDOM, TOP, assert_found, assert_no_forfeit, bot, found, play,
    try_out,
};
use crate::support::Folder;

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
    let games = play(&folder, file.into(), Confined::Fully);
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
    play(&folder, TOP.replace("chess", "bastion-10x10") + engine + RANDOM, Confined::Fully);
    assert_found(&folder, "[", "rules");
}

#[test]
#[ignore = "needs Python"]
fn a_bots_processes_talk_to_each_other_and_write_in_their_own_folders() {
    let code = "import asyncio, multiprocessing, sqlite3
from multiprocessing import shared_memory
def pool():
    with multiprocessing.Pool(2) as workers: assert workers.map(abs, [-1, -2]) == [1, 2]
def managed():
    with multiprocessing.Manager() as manager: manager.list([1]).append(2)
def shared():
    block = shared_memory.SharedMemory(create=True, size=4096); block.close(); block.unlink()
def lock():
    with open('lock', 'w') as file: fcntl.flock(file, fcntl.LOCK_EX); fcntl.lockf(file, fcntl.LOCK_EX)
def group():
    child = subprocess.Popen(['sleep', '600'], start_new_session=True); os.killpg(child.pid, 9); child.wait()
attempt(pool=pool, managed=managed, shared=shared, lock=lock, group=group, asyncio=lambda: asyncio.run(asyncio.sleep(0)))
attempt(folder=lambda: os.makedirs('logs/old'), temporary=tempfile.mkdtemp, own=lambda: open('a.py', 'a').write('#'))
attempt(mode=lambda: os.chmod('a.py', 0o700), sqlite=lambda: sqlite3.connect('db').execute('create table a (b)'))
attempt(save=lambda: os.replace(tempfile.mkstemp()[1], 'state'), quota=lambda: open('/sys/fs/cgroup/cpu.max').read())
attempt(stack=lambda: __import__('resource').setrlimit(3, (2**28, -1)), link=lambda: os.symlink('later', 'l') or os.lchown('l', -1, -1))
attempt(pair=socket.socketpair, memfd=lambda: os.memfd_create('x'), affinity=lambda: os.sched_setaffinity(0, [0]))
say('shell', subprocess.check_output('echo $(echo a | tr a b)', shell=True, text=True).strip())";
    for confined in BOTH_SANDBOXES {
        let folder = Folder::new();
        try_out(&folder, code, confined);
        assert_found(
            &folder,
            "done",
            "pool managed shared lock group asyncio folder temporary own",
        );
        assert_found(&folder, "done", "mode sqlite save quota stack link pair memfd affinity");
        assert_found(&folder, "b", "shell");
        assert!(!folder.read("a.py").ends_with('#') && !folder.path("logs").exists());
    }
}

#[test]
#[ignore = "needs Python, Node and Java"]
fn runtimes_see_the_cores_and_memory_that_the_bot_was_given() {
    let folder = Folder::new();
    folder.write(
        "Size.java",
        r#"class Size { public static void main(String[] words) {
            var system = (com.sun.management.OperatingSystemMXBean) java.lang.management.ManagementFactory.getOperatingSystemMXBean();
            System.out.println(system.getAvailableProcessors() + " " + (system.getTotalMemorySize() >> 20));
        } }"#,
    );
    folder.start_program("javac", &["Size.java"]).wait().ok();
    let code = r#"run = lambda *words: subprocess.check_output(words, text=True).strip()
say('python', f"{os.cpu_count()} {os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGE_SIZE') >> 20}")
say('node', run('node', '-p', 'os.cpus().length + " " + os.totalmem() / 2 ** 20'))
say('java', run('java', 'Size')); say('nproc', run('nproc'))"#;
    let engine = bot(&folder, "a", code) + "files = ['Size.class']\nthreads = 3\nmemory_mb = 300\n";
    assert_no_forfeit(&play(&folder, format!("{TOP}{engine}{RANDOM}"), Confined::Barely));
    assert_found(&folder, "3 300", "python node java");
    assert_eq!(found(&folder, "nproc").unwrap(), "3");
}

#[test]
#[ignore = "needs Python"]
fn a_refusal_is_named_in_the_check_and_in_the_forfeit_with_what_to_do() {
    let folder = Folder::new();
    let outside = folder.write("net.bin", "").path("net.bin");
    for (code, refusal) in [
        (
            format!("open({outside:?})"),
            format!("read {outside:?}; put what the program needs in its own folder"),
        ),
        (
            format!("open({outside:?}, 'a')"),
            format!("write {outside:?}; write in the working folder"),
        ),
        ("socket.socket()".into(), "open a network socket".into()),
    ] {
        let refusal = format!("The sandbox refused to let it {refusal}");
        let file = format!("name = {code:?}\n{TOP}{}{RANDOM}", bot(&folder, "a", &code));
        let games = play(&folder, file, Confined::Fully);
        assert!(
            games[0]["forfeits"][0]["detail"].as_str().unwrap().contains(&refusal),
            "{}",
            games[0]
        );
        let report =
            folder.run(&["engine", "check", "--sandbox", "python3", "a.py"]).fails(1, &[]).stdout;
        assert!(report.contains(&refusal) && !report.contains("by hand"), "{report}");
    }
}
