//! CPU affinity on Linux.

use std::io;

use procfs::process::{Process, Task};
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

use crate::process::ProcessId;

/// The most processes of one engine that [`move_process`] moves.
const MAX_DESCENDANTS: usize = 16;

/// Returns the cores that this thread may run on, in order.
pub fn allowed() -> Vec<usize> {
    allowed_for(None)
}

/// Returns the core that this thread is running on.
pub fn current() -> Option<usize> {
    Some(sched_getcpu())
}

/// Pins this thread, and the threads and processes that it starts later, to these cores.
pub fn pin_thread(cores: &[usize]) -> io::Result<()> {
    Ok(sched_setaffinity(None, &set_of(cores))?)
}

/// Pins the threads of a process and of its descendants to the cores `to`. A thread that is not
/// pinned to `from` has chosen its own cores, and is left alone.
pub fn move_process(process: ProcessId, from: &[usize], to: &[usize]) {
    let (from, to) = (set_of(from), set_of(to));
    let mut pending = vec![process.0.cast_signed()];
    for _ in 0..MAX_DESCENDANTS {
        let Some(process) = pending.pop() else { return };
        for (thread, task) in threads_of(process) {
            if sched_getaffinity(Some(thread)) == Ok(from) {
                let _ = sched_setaffinity(Some(thread), &to);
            }
            pending.extend(task.children().into_iter().flatten().map(u32::cast_signed));
        }
    }
}

/// Pins every thread of a process to these cores.
pub(crate) fn pin_process(process: Pid, cores: &[usize]) {
    for (thread, _) in threads_of(process.as_raw_pid()) {
        // This fails for a thread that has just ended.
        let _ = sched_setaffinity(Some(thread), &set_of(cores));
    }
}

pub(crate) fn allowed_for(process: Option<Pid>) -> Vec<usize> {
    let allowed = sched_getaffinity(process).unwrap_or_default();
    (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)).collect()
}

fn threads_of(process: i32) -> impl Iterator<Item = (Pid, Task)> {
    let tasks = Process::new(process).and_then(|process| process.tasks());
    tasks.into_iter().flatten().flatten().filter_map(|task| Some((Pid::from_raw(task.tid)?, task)))
}

fn set_of(cores: &[usize]) -> CpuSet {
    let mut set = CpuSet::new();
    cores.iter().filter(|&&core| core < CpuSet::MAX_CPU).for_each(|&core| set.set(core));
    set
}

#[test]
fn a_process_is_pinned_to_a_core_and_set_free_again() {
    use std::process::{Command, Stdio};

    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let (id, all, one) = (Pid::from_child(&child), allowed(), [sched_getcpu()]);
    move_process(ProcessId(child.id()), &all, &one);
    assert_eq!(allowed_for(Some(id)), one);
    move_process(ProcessId(child.id()), &one, &all);
    assert_eq!(allowed_for(Some(id)), all);
    child.wait().unwrap();
}
