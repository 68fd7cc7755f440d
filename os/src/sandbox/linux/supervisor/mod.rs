//! The supervisor answers the system calls that a filter cannot judge: those that name a process or a
//! path, and those that tell how large the machine is. It refuses any call that it does not know.
//!
//! Each worker behaves the same in this, with or without namespaces.

mod attributes;
mod files;
mod listener;
mod machine;
mod processes;
mod sockets;

use std::collections::HashSet;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use libc::*;
use rustix::io::Errno;
use rustix::process::Pid;

use self::files::PathArgument;
use self::listener::{Answer, Call, Listener, Result};
use super::launcher::LaunchRequest;
use super::tree::Tree;
use super::{LimitExceeded, Refusal};

/// How soon the supervisor notices that its tree has ended, if an orphan of the tree is never reaped.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1);

/// Calls that libraries try, and then do without. Refusing them is not worth telling an author.
#[rustfmt::skip]
const TRIED_BY_LIBRARIES: &[c_long] = &[
    SYS_clone3, SYS_openat2, SYS_timer_create, SYS_pidfd_open, SYS_io_uring_setup, SYS_inotify_init1,
    SYS_get_mempolicy, SYS_set_mempolicy, SYS_mbind, SYS_pkey_alloc, SYS_mlock, SYS_munlock, SYS_readahead,
    SYS_sched_setscheduler, SYS_sched_getattr, SYS_personality, SYS_prctl, SYS_fcntl, SYS_fallocate,
];

pub(super) struct Supervisor {
    listener: Arc<Listener>,
    tree: Arc<Tree>,
    request: LaunchRequest,
    /// The folder that the tree sees as /dev/shm.
    shared_memory: File,
    /// At least as many as the tree has. They are counted only when this passes the limit.
    task_count_upper_bound: u64,
    /// The processes that believe that they lead a process group of their own.
    group_leaders: HashSet<Pid>,
}

impl Supervisor {
    pub fn new(
        listener: OwnedFd,
        tree: Arc<Tree>,
        request: LaunchRequest,
        shared_memory: File,
    ) -> Self {
        let listener = Listener(listener).into();
        Self {
            listener,
            tree,
            request,
            shared_memory,
            task_count_upper_bound: 1,
            group_leaders: HashSet::new(),
        }
    }

    pub fn run(mut self) {
        let listener = self.listener.clone();
        while let (false, Ok(call)) = (self.tree.has_ended(), listener.next(IDLE_TIMEOUT)) {
            if let Some(call) = call {
                let answer = self.decide(&call);
                call.answer(answer);
            }
        }
    }

    #[allow(non_upper_case_globals, reason = "the libc crate names the calls so")]
    fn decide(&mut self, call: &Call) -> Result {
        let at = |position| PathArgument::relative(call, position);
        match call.number {
            SYS_clone => self.start_task(call.arguments[0]),
            SYS_kill => self.kill(call),
            SYS_tkill => self.signal_task(call.integer(0), call.integer(1)),
            SYS_tgkill | SYS_rt_tgsigqueueinfo => {
                self.signal_task(call.integer(1), call.integer(2))
            }
            SYS_rt_sigqueueinfo => self.signal_task(call.integer(0), call.integer(1)),
            SYS_setsid => self.start_group(call, 0),
            SYS_setpgid => self.start_group(call, call.integer(0)).map(|_| Answer::Return(0)),
            SYS_getpgid => self.group_of(call, call.integer(0)),
            SYS_rt_sigaction => processes::handle_children_quietly(call),
            SYS_sched_setaffinity | SYS_prlimit64 => self.ignore_for_own(call.integer(0)),
            SYS_setpriority if call.integer(0) == PRIO_PROCESS as c_int => {
                self.ignore_for_own(call.integer(1))
            }
            SYS_sched_getaffinity => machine::affinity(call, &self.tree.limits),
            SYS_sysinfo => machine::system_information(call, &self.tree.limits),
            SYS_mmap => self.map_memory(call),
            SYS_memfd_create => self.create_memory_file(call),

            SYS_openat => self.open(call, at(1), call.integer(2)),
            SYS_mkdirat => self.make_folder(call, at(1)),
            SYS_linkat => self.link(call, at(1), at(3)),
            SYS_unlinkat => self.unlink(call, at(1)),
            SYS_fchmod => self.set_mode(call, PathArgument::descriptor(call), call.integer(1)),
            SYS_fchmodat => self.set_mode(call, at(1), call.integer(2)),
            SYS_fchown => self.set_owner(call, PathArgument::descriptor(call), 0),
            SYS_fchownat => self.set_owner(call, at(1), call.integer(4)),
            SYS_utimensat => self.set_times(call),
            SYS_truncate => self.truncate(call),

            SYS_socket | SYS_socketpair => self.create_socket(call),
            SYS_bind => self.bind(call),
            SYS_connect => self.connect(call),

            SYS_ioctl => Err(Errno::NOTTY),
            SYS_getxattr | SYS_lgetxattr | SYS_fgetxattr | SYS_listxattr | SYS_llistxattr
            | SYS_flistxattr | SYS_setxattr | SYS_lsetxattr | SYS_fsetxattr | SYS_removexattr
            | SYS_fremovexattr => Err(Errno::OPNOTSUPP),
            SYS_shmget | SYS_semget | SYS_msgget => self.refuse(Refusal::SystemV, Errno::NOSYS),
            SYS_ptrace | SYS_process_vm_readv | SYS_process_vm_writev | SYS_setpriority => {
                self.refuse(Refusal::OtherProcess, Errno::PERM)
            }
            number if TRIED_BY_LIBRARIES.contains(&number) => Err(Errno::NOSYS),
            number => self
                .decide_older_call(call)
                .unwrap_or_else(|| self.refuse(Refusal::Call(number), Errno::NOSYS)),
        }
    }

    /// Answers the older forms of some calls, which newer processors lack.
    #[cfg(target_arch = "x86_64")]
    #[allow(non_upper_case_globals, reason = "the libc crate names the calls so")]
    fn decide_older_call(&mut self, call: &Call) -> Option<Result> {
        let path = PathArgument::plain;
        Some(match call.number {
            SYS_fork | SYS_vfork => self.start_task(SIGCHLD as u64),
            SYS_getpgrp => self.group_of(call, 0),
            SYS_open => self.open(call, path(0), call.integer(1)),
            SYS_mkdir => self.make_folder(call, path(0)),
            SYS_link => self.link(call, path(0), path(1)),
            SYS_unlink => self.unlink(call, path(0)),
            SYS_chmod => self.set_mode(call, path(0), call.integer(1)),
            SYS_chown => self.set_owner(call, path(0), 0),
            SYS_lchown => self.set_owner(call, path(0), AT_SYMLINK_NOFOLLOW),
            SYS_creat => self.open(call, path(0), O_CREAT | O_WRONLY | O_TRUNC),
            _ => return None,
        })
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn decide_older_call(&mut self, _: &Call) -> Option<Result> {
        None
    }

    /// Answers a mapping that is shared and has no file, is past the limit on reserved memory, or is of a kind
    /// that this limit misses.
    fn map_memory(&self, call: &Call) -> Result {
        let (bytes, flags, limits) = (call.arguments[1], call.integer(3), &self.tree.limits);
        if flags & (MAP_GROWSDOWN | MAP_HUGETLB) != 0 {
            return Err(Errno::NOMEM);
        } else if bytes > limits.reserved_bytes() {
            // The call would fail anyway, but the crash that follows would look like any other.
            self.tree.kill_for(LimitExceeded::Memory(limits.memory_mb));
            return Err(Errno::NOMEM);
        }
        let mut notes = self.tree.notes.lock();
        let whole_pages = bytes.next_multiple_of(procfs::page_size());
        notes.new_shared_bytes = notes.new_shared_bytes.saturating_add(whole_pages);
        Ok(Answer::Run)
    }

    fn refuse<T>(&self, refusal: Refusal, error: Errno) -> Result<T> {
        self.tree.note_refusal(refusal);
        Err(error)
    }
}

/// Returns a path that leads to an open file, even one in another namespace or with no name.
pub(super) fn path_of(file: &impl AsFd) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_fd().as_raw_fd()).into()
}
