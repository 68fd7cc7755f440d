//! Starting and signalling processes.
//!
//! Every process stays in the tree's one process group. A process that asks for a group of its own is told
//! that it has one, and signals to that group go to the process and its descendants.

use libc::*;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::Supervisor;
use super::listener::{Answer, Call, Result};
use crate::sandbox::system::usage::ProcessUsage;
use crate::sandbox::{LimitExceeded, Refusal};

/// What a thread must share with its process, so that the monitor finds it all in one place.
const THREAD: c_int = CLONE_THREAD | CLONE_VM | CLONE_FILES | CLONE_SIGHAND;
/// No namespaces, no other parent, and no tracing.
const ALLOWED_FLAGS: c_int = THREAD
    | CLONE_FS
    | CLONE_VFORK
    | CLONE_SYSVSEM
    | CLONE_SETTLS
    | CLONE_PARENT_SETTID
    | CLONE_CHILD_SETTID
    | CLONE_CHILD_CLEARTID
    | CLONE_DETACHED
    | CSIGNAL;

impl Supervisor {
    pub(super) fn start_task(&mut self, flags: u64) -> Result {
        let flags = flags as c_int;
        let is_thread = flags & CLONE_THREAD != 0;
        // A child's exit could otherwise send the `SIGCONT` that undoes a stop.
        let has_usual_signal = [0, SIGCHLD].contains(&(flags & CSIGNAL));
        if flags & !ALLOWED_FLAGS != 0 || !has_usual_signal || is_thread && flags & THREAD != THREAD
        {
            return Err(Errno::PERM);
        }
        let limit = self.tree.limits.tasks;
        if self.task_count_upper_bound >= limit {
            self.task_count_upper_bound = self
                .tree
                .processes()
                .into_iter()
                .filter_map(ProcessUsage::of)
                .map(|it| it.threads)
                .sum();
        }
        if self.task_count_upper_bound >= limit {
            self.tree.kill_for(LimitExceeded::Tasks(limit));
            return Err(Errno::AGAIN);
        }
        self.task_count_upper_bound += 1;
        if !is_thread {
            self.tree.note_fork();
        }
        Ok(Answer::Run)
    }

    pub(super) fn signal_task(&self, task: c_int, signal: c_int) -> Result {
        self.own_task(task)?;
        if signal == SIGCONT { self.refuse(Refusal::Resume, Errno::PERM) } else { Ok(Answer::Run) }
    }

    pub(super) fn kill(&self, call: &Call) -> Result {
        let (target, signal) = (call.integer(0), call.integer(1));
        let group = match target {
            1.. => return self.signal_task(target, signal),
            _ if signal == SIGCONT => return self.refuse(Refusal::Resume, Errno::PERM),
            0 => self.apparent_group(process_of(call)?),
            -1 => return self.refuse(Refusal::OtherProcess, Errno::PERM),
            _ => match Pid::from_raw(target.saturating_neg())
                .filter(|it| self.group_leaders.contains(it))
            {
                Some(leader) => leader,
                None => self.own_task(target.saturating_neg())?,
            },
        };
        let mut members = self.tree.processes();
        members.retain(|&process| self.apparent_group(process) == group);
        for &process in &members {
            // It may have just ended.
            let _ = Signal::from_named_raw(signal).map(|signal| kill_process(process, signal));
        }
        if members.is_empty() { Err(Errno::SRCH) } else { Ok(Answer::Return(0)) }
    }

    /// `process` is 0 for the caller.
    pub(super) fn start_group(&mut self, call: &Call, process: c_int) -> Result {
        let leader = if process == 0 { process_of(call)? } else { self.own_task(process)? };
        self.group_leaders.retain(|&known| self.tree.contains(known));
        self.group_leaders.insert(leader);
        Ok(Answer::Return(leader.as_raw_pid().into()))
    }

    pub(super) fn group_of(&self, call: &Call, process: c_int) -> Result {
        let process = if process == 0 { process_of(call)? } else { self.own_task(process)? };
        Ok(Answer::Return(self.apparent_group(process).as_raw_pid().into()))
    }

    /// Lets a call that would change one of the tree's tasks succeed with no effect. The worker chooses the
    /// tree's cores, and an engine that cannot choose its own may give up.
    pub(super) fn ignore_for_own(&self, task: c_int) -> Result {
        if task != 0 {
            self.own_task(task)?;
        }
        Ok(Answer::Return(0))
    }

    fn own_task(&self, task: c_int) -> Result<Pid> {
        let task = Pid::from_raw(task.max(0)).ok_or(Errno::INVAL)?;
        match self.tree.contains(task) {
            true => Ok(task),
            false if test_kill_process(task) == Err(Errno::SRCH) => Err(Errno::SRCH),
            false => self.refuse(Refusal::OtherProcess, Errno::PERM),
        }
    }

    /// The nearest of a process and its ancestors that has asked for a group, or else the tree's leader.
    fn apparent_group(&self, process: Pid) -> Pid {
        let parent = |&child: &Pid| {
            ProcessUsage::of(child)?.parent.filter(|&parent| self.tree.contains(parent))
        };
        let mut ancestors = std::iter::successors(Some(process), parent);
        ancestors.find(|ancestor| self.group_leaders.contains(ancestor)).unwrap_or(self.tree.leader)
    }
}

pub(super) fn process_of(call: &Call) -> Result<Pid> {
    let status = std::fs::read(call.folder().join("status")).map_err(super::listener::errno)?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("Tgid:")?.trim().parse().ok());
    id.and_then(Pid::from_raw).ok_or(Errno::SRCH)
}

/// Adds two flags to a handler of `SIGCHLD`. Without `SA_RESTART`, a child's exit would make a `fork` that waits for
/// the supervisor fail with `EINTR`, which no shell expects. Without `SA_NOCLDSTOP`, the handler would run at every move.
pub(super) fn handle_children_quietly(call: &Call) -> Result {
    // In the kernel's `struct sigaction`, the flags follow the handler.
    const FLAGS_AT: usize = size_of::<usize>();
    if let Ok(action) = call.read(1, 2 * FLAGS_AT)
        && let Some(Ok(flags)) = action.get(FLAGS_AT..).map(<[u8; 8]>::try_from)
    {
        let flags = u64::from_ne_bytes(flags) | (SA_RESTART | SA_NOCLDSTOP) as u64;
        // If the memory cannot be written, the handler is set as it is.
        let _ = call.write(1, FLAGS_AT, &flags.to_ne_bytes());
    }
    Ok(Answer::Run)
}
