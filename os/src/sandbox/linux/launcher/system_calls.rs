//! The seccomp filter: the system calls that a program may make freely. The supervisor answers any other.

use std::collections::BTreeMap;
use std::env::consts::ARCH;
use std::error::Error;
use std::os::fd::{FromRawFd, OwnedFd};
use std::{io, process};

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use crate::sandbox::system::limits::Limits;

/// Allowed with any arguments.
#[rustfmt::skip]
const UNRESTRICTED: &[c_long] = &[
    // Open descriptors.
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64,
    SYS_pwritev, SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2,
    SYS_fstat, SYS_fstatfs, SYS_ftruncate, SYS_fsync, SYS_fdatasync, SYS_getdents64, SYS_flock,
    SYS_copy_file_range, SYS_splice,
    // Paths, as far as Landlock covers them or they change nothing.
    SYS_newfstatat, SYS_statx, SYS_statfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd,
    SYS_chdir, SYS_fchdir, SYS_umask, SYS_renameat2, SYS_symlinkat, SYS_mknodat, SYS_execve, SYS_execveat,
    // Sockets that the supervisor has allowed. They are streams, and so cannot send to an address.
    SYS_listen, SYS_accept, SYS_accept4, SYS_sendto, SYS_recvfrom, SYS_sendmsg, SYS_recvmsg,
    SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt, SYS_setsockopt,
    // Memory.
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_membarrier,
    // Threads and children.
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_getcpu,
    SYS_exit, SYS_exit_group, SYS_wait4, SYS_waitid,
    // Waiting. `timer_create` could send the `SIGCONT` that undoes a stop.
    SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2,
    SYS_eventfd2, SYS_nanosleep, SYS_clock_nanosleep, SYS_getitimer, SYS_setitimer,
    SYS_timerfd_create, SYS_timerfd_settime, SYS_timerfd_gettime, SYS_restart_syscall,
    // The process's own signals.
    SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigpending, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_signalfd4,
    // Queries about the time and the process.
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_times, SYS_getrusage, SYS_getrandom,
    SYS_uname, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getsid, SYS_getuid, SYS_geteuid, SYS_getgid,
    SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_getgroups, SYS_capget, SYS_getpriority,
    SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_max, SYS_sched_get_priority_min,
    // With no capabilities, these can only set the ids that the process has. `make` does so.
    SYS_setuid, SYS_setgid, SYS_setresuid, SYS_setresgid,
];

/// Older forms of the calls in [`UNRESTRICTED`], and `sendfile` and `fadvise64`.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OF_THIS_PROCESSOR: &[c_long] = &[
    SYS_access, SYS_alarm, SYS_arch_prctl, SYS_dup2, SYS_epoll_create, SYS_epoll_wait,
    SYS_getdents, SYS_getrlimit, SYS_lstat, SYS_mknod, SYS_pause, SYS_pipe, SYS_poll, SYS_readlink,
    SYS_rename, SYS_renameat, SYS_rmdir, SYS_select, SYS_stat, SYS_symlink, SYS_time,
    SYS_sendfile, SYS_fadvise64,
];

/// `renameat`, `sendfile` and `fadvise64`, which the libc crate does not name here.
#[cfg(not(target_arch = "x86_64"))]
const OF_THIS_PROCESSOR: &[c_long] = &[38, 71, 223];

type Condition = Result<SeccompCondition, BackendError>;

/// Calls, each with conditions that must all hold. One that is listed twice matches in either way.
type Cases = Vec<(c_long, Vec<Condition>)>;

/// Installs the filter, and returns the descriptor on which the supervisor hears of the other calls.
pub(super) fn restrict(limits: &Limits) -> Result<OwnedFd, Box<dyn Error>> {
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for (call, conditions) in allowed(limits) {
        let ways = rules.entry(call).or_default();
        if !conditions.is_empty() {
            ways.push(SeccompRule::new(conditions.into_iter().collect::<Result<_, _>>()?)?);
        }
    }
    // seccompiler has no action that asks a supervisor, so `Trace` stands in for one until here.
    let filter =
        SeccompFilter::new(rules, SeccompAction::Trace(0), SeccompAction::Allow, ARCH.try_into()?)?;
    let steps = BpfProgram::try_from(filter)?.into_iter().map(|step| {
        let is_trace = u32::from(step.code) == BPF_RET | BPF_K && step.k == SECCOMP_RET_TRACE;
        sock_filter {
            code: step.code,
            jt: step.jt,
            jf: step.jf,
            k: if is_trace { SECCOMP_RET_USER_NOTIF } else { step.k },
        }
    });
    let mut steps: Vec<_> = steps.collect();
    // Since Linux 5.19, a call that the supervisor is working on need not be interrupted by a stop.
    let with_wait = install(&mut steps, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
    Ok(with_wait.or_else(|_| install(&mut steps, 0))?)
}

#[allow(unsafe_code, reason = "neither seccompiler nor rustix installs a filter with a listener")]
fn install(steps: &mut [sock_filter], flags: c_ulong) -> io::Result<OwnedFd> {
    let program = sock_fprog {
        len: steps.len().try_into().map_err(io::Error::other)?,
        filter: steps.as_mut_ptr(),
    };
    let flags = flags | SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: the kernel only reads `program`, which points to that many steps.
    match unsafe { syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &raw const program) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the call has returned a new descriptor, which nothing else owns.
        listener => Ok(unsafe { OwnedFd::from_raw_fd(listener as c_int) }),
    }
}

fn allowed(limits: &Limits) -> Cases {
    let mut cases: Cases =
        UNRESTRICTED.iter().chain(OF_THIS_PROCESSOR).map(|&call| (call, Vec::new())).collect();
    let mut allow = |call, conditions| cases.push((call, conditions));

    // Go signals its own threads many times a second.
    allow(SYS_tgkill, vec![is(0, process::id() as c_int), is_not(2, SIGCONT)]);
    allow(SYS_rt_sigaction, vec![is_not(0, SIGCHLD)]);

    // The supervisor looks at the mappings that the limit on reserved memory misses, and at those past it.
    // So a private or file-backed mapping is allowed here if it fits, is read-only or reserves nothing:
    // allocators try vast reservations, and make do with less.
    let fits = || {
        SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Le, limits.reserved_bytes())
    };
    for forbidden_flags in
        [MAP_SHARED, MAP_ANONYMOUS].map(|flag| flag | MAP_GROWSDOWN | MAP_HUGETLB)
    {
        for size in [fits(), bits(2, PROT_WRITE, 0), bits(3, MAP_NORESERVE, MAP_NORESERVE)] {
            allow(SYS_mmap, vec![bits(3, forbidden_flags, 0), size]);
        }
    }
    // Other modes can take space beyond the limit on a file's size.
    allow(SYS_fallocate, vec![is(1, 0)]);
    // Not `F_SETOWN`, `F_SETSIG`, leases or notices, which all send signals.
    let locks = [F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW];
    for command in [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETPIPE_SZ]
        .into_iter()
        .chain(locks)
    {
        allow(SYS_fcntl, vec![is(1, command)]);
    }
    for request in [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
        allow(SYS_ioctl, vec![is(1, request as c_int)]);
    }
    for option in [PR_SET_NAME, PR_GET_NAME, PR_CAPBSET_READ] {
        allow(SYS_prctl, vec![is(0, option)]);
    }
    allow(SYS_prctl, vec![is(0, PR_SET_PDEATHSIG), is_not(1, SIGCONT)]);
    // No limit can be raised past what the launcher has set, but a limit of 0 on dumps lets them be piped.
    allow(SYS_prlimit64, vec![is(0, 0), is_not(1, RLIMIT_CORE as c_int)]);
    allow(
        SYS_prlimit64,
        vec![is(0, 0), SeccompCondition::new(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)],
    );
    allow(SYS_setpriority, vec![is(0, PRIO_PROCESS as c_int), is(1, 0)]);
    cases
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
