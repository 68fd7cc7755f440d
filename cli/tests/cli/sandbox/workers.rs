//! What a worker keeps from uploaded bots, and what it does with no sandbox.

use super::{RANDOM, TOP, assert_found, assert_no_forfeit, bot, found};
use crate::support::{Arena, ROOKERY, randoms};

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
    finish(format!(
        "{TOP}{}{RANDOM}",
        bot(folder, "b", "open('note', 'w'); say('folder', os.getcwd())")
    ));
    let code = format!(
        "rival, worker = {:?}, f'/proc/{{os.getppid()}}'
attempt(token=lambda: open({token:?}), environ=lambda: open(worker + '/environ'), cmdline=lambda: open(worker + '/cmdline'))
attempt(rival=lambda: os.listdir(rival), cache=lambda: os.listdir({cache:?}), scratch=lambda: os.listdir('../..'))",
        found(folder, "folder").unwrap()
    );
    finish(format!("name = 'second'\n{TOP}{}{RANDOM}", bot(folder, "a", &code)));
    assert_found(folder, "EACCES", "token environ cmdline rival cache scratch");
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
