//! The system calls that an engine may make, which seccomp enforces.
//!
//! Any other fails with `ENOSYS`, on which libraries fall back to an older call: from `clone3` and
//! `openat2`, whose flags a filter cannot see, to `clone` and `openat`.

use std::{collections::BTreeMap, env::consts::ARCH, process};

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, apply_filter,
};

/// Allowed with any arguments.
#[rustfmt::skip]
const UNRESTRICTED: &[c_long] = &[
    // Open descriptors. Locks and `fallocate` are left out.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
    SYS_lseek, SYS_close, SYS_dup, SYS_dup3, SYS_pipe2, SYS_fstat, SYS_fstatfs, SYS_ftruncate,
    SYS_fsync, SYS_fdatasync, SYS_getdents64,
    // Paths. Landlock does not cover modes, owners, times, attributes or, at first, `truncate`.
    SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd, SYS_chdir,
    SYS_fchdir, SYS_umask, SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_execve,
    // Memory. System V's and `memfd_create` would escape the count.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore,
    SYS_membarrier,
    // Threads.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield,
    SYS_sched_getaffinity, SYS_getcpu, SYS_exit, SYS_exit_group, SYS_wait4,
    // Waiting. `timer_create` could send the `SIGCONT` that undoes a stop.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2,
    SYS_nanosleep, SYS_clock_nanosleep, SYS_getitimer, SYS_setitimer, SYS_timerfd_create,
    SYS_timerfd_settime, SYS_timerfd_gettime, SYS_restart_syscall,
    // The process's own signals.
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend,
    SYS_rt_sigtimedwait, SYS_sigaltstack,
    // Queries about the time, the machine and the process.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getrusage, SYS_getrandom,
    SYS_uname, SYS_sysinfo, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups,
];

/// Older forms of the calls in [`UNRESTRICTED`].
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const LEGACY: &[c_long] = &[
    SYS_access, SYS_alarm, SYS_arch_prctl, SYS_creat, SYS_dup2, SYS_epoll_create, SYS_epoll_wait,
    SYS_getdents, SYS_getpgrp, SYS_lstat, SYS_mkdir, SYS_pause, SYS_pipe, SYS_poll, SYS_readlink,
    SYS_rename, SYS_renameat,
    SYS_select, SYS_stat, SYS_time, SYS_unlink,
];
/// `renameat`, which the libc crate does not name here.
#[cfg(target_arch = "aarch64")]
const LEGACY: &[c_long] = &[38];

type Condition = Result<SeccompCondition, BackendError>;
/// Calls, each with conditions that must all hold. One that is listed twice matches in either way.
type Cases = Vec<(c_long, Vec<Condition>)>;

/// Installs the filter. The process is also killed by `SIGSYS` if it maps more than `data_bytes` at
/// once. The call would fail anyway, but the crash that follows would look like any other.
pub(super) fn restrict(data_bytes: u64) -> Result<(), seccompiler::Error> {
    let length = SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Gt, data_bytes);
    // Allocators try vast reservations, and make do with less.
    let is_reserved = bits(3, MAP_NORESERVE, 0);
    let too_large = vec![(SYS_mmap, vec![length, bits(2, PROT_WRITE, PROT_WRITE), is_reserved])];
    apply(too_large, SeccompAction::KillProcess, SeccompAction::Allow)?;
    apply(allowed(), SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))
}

fn allowed() -> Cases {
    let mut cases: Cases =
        UNRESTRICTED.iter().chain(LEGACY).map(|&call| (call, Vec::new())).collect();
    let mut allow = |call, conditions| cases.push((call, conditions));

    // Only threads, which the monitor counts with their process. No processes or namespaces.
    let thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    let optional = CLONE_SYSVSEM
        | CLONE_SETTLS
        | CLONE_PARENT_SETTID
        | CLONE_CHILD_SETTID
        | CLONE_CHILD_CLEARTID
        | CLONE_DETACHED;
    allow(SYS_clone, vec![bits(0, !optional, thread)]);

    // A `SIGCONT` to itself would cancel a stop that is on its way.
    let own = process::id() as c_int;
    allow(SYS_kill, vec![is(0, own), is_not(1, SIGCONT)]);
    allow(SYS_tgkill, vec![is(0, own), is_not(2, SIGCONT)]);

    // Shared memory with no file, stacks and huge pages all escape the limit on data.
    let uncounted = MAP_GROWSDOWN | MAP_HUGETLB;
    allow(SYS_mmap, vec![bits(3, uncounted | MAP_SHARED, 0)]);
    allow(SYS_mmap, vec![bits(3, uncounted | MAP_ANONYMOUS, 0)]);

    // Before Linux 6.2, Landlock lets a file be truncated unless it is opened for writing.
    for (call, flags) in [
        (SYS_openat, 2),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, 1),
    ] {
        let mode = O_RDONLY | O_WRONLY | O_RDWR;
        allow(call, vec![bits(flags, mode | O_TRUNC, O_RDONLY)]);
        allow(call, vec![bits(flags, mode, O_WRONLY)]);
        allow(call, vec![bits(flags, mode, O_RDWR)]);
    }

    // Not `F_SETOWN`, `F_SETSIG`, leases or notices, which all send signals.
    for command in [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL] {
        allow(SYS_fcntl, vec![is(1, command)]);
    }
    for request in [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
        allow(SYS_ioctl, vec![is(1, request as c_int)]);
    }
    for option in [PR_SET_NAME, PR_GET_NAME] {
        allow(SYS_prctl, vec![is(0, option)]);
    }
    let no_new_limit = SeccompCondition::new(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0);
    allow(SYS_prlimit64, vec![is(0, 0), no_new_limit]);
    cases
}

fn apply(
    cases: Cases,
    matching: SeccompAction,
    otherwise: SeccompAction,
) -> Result<(), seccompiler::Error> {
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (call, conditions) in cases {
        let ways = rules.entry(call).or_default();
        if !conditions.is_empty() {
            ways.push(SeccompRule::new(conditions.into_iter().collect::<Result<_, _>>()?)?);
        }
    }
    let filter = SeccompFilter::new(rules, otherwise, matching, ARCH.try_into()?)?;
    apply_filter(&BpfProgram::try_from(filter)?)
}

fn is(argument: u8, value: c_int) -> Condition {
    compare(argument, SeccompCmpOp::Eq, value)
}

fn is_not(argument: u8, value: c_int) -> Condition {
    compare(argument, SeccompCmpOp::Ne, value)
}

fn bits(argument: u8, mask: c_int, value: c_int) -> Condition {
    compare(argument, SeccompCmpOp::MaskedEq(mask.cast_unsigned().into()), value)
}

/// Compares the low 32 bits, which are all that the kernel reads of these arguments.
fn compare(argument: u8, test: SeccompCmpOp, value: c_int) -> Condition {
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value.cast_unsigned().into())
}
