//! The cores that a worker may use, and holding threads on them.
//!
//! Unless a user asks for it, this only saves time, so a step that fails is skipped, and systems
//! other than Linux skip them all.

#[cfg(not(target_os = "linux"))]
pub(super) use elsewhere::Cores;
#[cfg(target_os = "linux")]
pub(super) use linux::Cores;

#[cfg(target_os = "linux")]
mod linux {
    use std::{
        fs,
        sync::atomic::{AtomicBool, Ordering},
    };

    use rustix::{
        process::Pid,
        thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity},
    };

    /// The most processes of one engine that are moved.
    const MAX_FAMILY: usize = 16;

    pub struct Cores {
        allowed: CpuSet,
        /// Each allowed core, and whether a slot has it.
        claims: Vec<(usize, AtomicBool)>,
    }

    impl Cores {
        pub fn allowed() -> Self {
            let allowed = sched_getaffinity(None).unwrap_or_default();
            let cores = (0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core));
            Self { allowed, claims: cores.map(|core| (core, AtomicBool::new(false))).collect() }
        }

        /// Holds this thread on a core that no other slot has: if it can, the one that the kernel
        /// has just found room on.
        pub fn claim(&self) -> Option<usize> {
            let current = sched_getcpu();
            let mut choices =
                self.claims.iter().filter(|(core, _)| *core == current).chain(&self.claims);
            let &(core, _) = choices.find(|(_, claimed)| !claimed.swap(true, Ordering::Relaxed))?;
            let _ = sched_setaffinity(None, &self.set(Some(core)));
            Some(core)
        }

        pub fn all(&self) -> Vec<usize> {
            self.claims.iter().map(|&(core, _)| core).collect()
        }

        /// Holds this thread, and all that it starts from now on, on these cores.
        pub fn hold(&self, cores: &[usize]) -> std::io::Result<()> {
            let mut set = CpuSet::new();
            cores.iter().filter(|&&core| core < CpuSet::MAX_CPU).for_each(|&core| set.set(core));
            Ok(sched_setaffinity(None, &set)?)
        }

        pub fn give_up(&self, core: usize) {
            let _ = sched_setaffinity(None, &self.allowed);
            if let Some((_, claimed)) = self.claims.iter().find(|(other, _)| *other == core) {
                claimed.store(false, Ordering::Relaxed);
            }
        }

        /// Moves the threads of a process and of its descendants, but for any that has chosen its
        /// own cores. `None` is every allowed core.
        pub fn move_process(&self, process: Pid, from: Option<usize>, to: Option<usize>) {
            let (from, to) = (self.set(from), self.set(to));
            let mut family = vec![process];
            for _ in 0..MAX_FAMILY {
                let Some(process) = family.pop() else { return };
                for task in fs::read_dir(format!("/proc/{}/task", process.as_raw_nonzero()))
                    .into_iter()
                    .flatten()
                    .flatten()
                {
                    let Some(thread) = task.file_name().to_str().and_then(pid) else { continue };
                    if sched_getaffinity(Some(thread)) == Ok(from) {
                        let _ = sched_setaffinity(Some(thread), &to);
                    }
                    let children =
                        fs::read_to_string(task.path().join("children")).unwrap_or_default();
                    family.extend(children.split_whitespace().filter_map(pid));
                }
            }
        }

        fn set(&self, core: Option<usize>) -> CpuSet {
            let Some(core) = core else { return self.allowed };
            let mut set = CpuSet::new();
            set.set(core);
            set
        }
    }

    fn pid(text: &str) -> Option<Pid> {
        Pid::from_raw(text.parse().ok()?)
    }

    #[cfg(test)]
    mod tests {
        use std::process::{Command, Stdio};

        use super::*;

        #[test]
        fn no_two_slots_have_one_core() {
            let cores = Cores::allowed();
            let mut claimed: Vec<_> = std::iter::from_fn(|| cores.claim()).collect();
            claimed.sort_unstable();
            assert_eq!(claimed, cores.claims.iter().map(|&(core, _)| core).collect::<Vec<_>>());
            cores.give_up(claimed[0]);
            assert_eq!(sched_getaffinity(None), Ok(cores.allowed));
            assert_eq!(cores.claim(), Some(claimed[0]));
        }

        #[test]
        fn a_process_is_held_on_a_core_and_set_free_again() {
            let cores = Cores::allowed();
            let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
            let (id, core) = (Pid::from_child(&child), Some(sched_getcpu()));
            cores.move_process(id, None, core);
            assert_eq!(sched_getaffinity(Some(id)).unwrap().count(), 1);
            cores.move_process(id, core, None);
            assert_eq!(sched_getaffinity(Some(id)), Ok(cores.allowed));
            child.wait().unwrap();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    pub struct Cores;

    impl Cores {
        pub fn allowed() -> Self {
            Self
        }

        pub fn claim(&self) -> Option<usize> {
            None
        }

        pub fn all(&self) -> Vec<usize> {
            vec![0]
        }

        pub fn hold(&self, _: &[usize]) -> std::io::Result<()> {
            Err(std::io::ErrorKind::Unsupported.into())
        }

        pub fn give_up(&self, _: usize) {}

        pub fn move_process(&self, _: rustix::process::Pid, _: Option<usize>, _: Option<usize>) {}
    }
}
