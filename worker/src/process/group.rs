//! Starting a child in a process group of its own, and killing that group.

use std::{
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, atomic::AtomicU64},
    thread,
    time::{Duration, Instant},
};

use rookery_tournament::Launch;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, waitid, waitpgid,
};

use crate::{
    busy_file::when_not_busy,
    sandbox::{ConfinedProcess, Scratch},
};

/// `program`, unless that is this process's own file and has since been replaced. The built-in bots
/// of a `rookery` that is rebuilt or upgraded while it runs must stay what they were.
fn as_first_started(program: &Path) -> PathBuf {
    let own_image = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    let replaced = PathBuf::from(format!("{} (deleted)", program.display()));
    if own_image.read_link().is_ok_and(|file| file == replaced) {
        own_image
    } else {
        program.into()
    }
}

/// A child and all that it starts. Dropping it kills them.
pub(super) struct Group {
    pub leader: Child,
    pub confined: Option<ConfinedProcess>,
    reaped: bool,
    #[cfg(target_os = "linux")]
    _kill_on_exit: Option<super::kill_on_exit::KillOnExit>,
}

impl Group {
    /// `output` counts what the child prints, which a sandbox limits.
    pub fn spawn(launch: &Launch, output: &Arc<AtomicU64>) -> io::Result<Self> {
        let Some(confinement) = &launch.confinement else {
            return Self::start(&mut Command::new(as_first_started(&launch.program)), launch);
        };
        let scratch = Scratch::new()?;
        let mut group = Self::start(scratch.launcher(confinement).arg(&launch.program), launch)?;
        group.confined =
            Some(ConfinedProcess::guard(group.id(), confinement, scratch, Arc::clone(output))?);
        Ok(group)
    }

    fn start(command: &mut Command, launch: &Launch) -> io::Result<Self> {
        command
            .args(&launch.arguments)
            .current_dir(&launch.dir)
            .env_remove("ROOKERY_TOKEN")
            .process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let leader = when_not_busy(|| command.spawn())?;
        Ok(Self {
            #[cfg(target_os = "linux")]
            _kill_on_exit: super::kill_on_exit::KillOnExit::tie(Pid::from_child(&leader))
                .inspect_err(|error| {
                    tracing::warn!("an engine may outlive this worker if it is killed: {error}")
                })
                .ok(),
            leader,
            confined: None,
            reaped: false,
        })
    }

    pub fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    pub fn resume(&self) {
        self.confined.iter().for_each(|confined| confined.monitor.resume());
    }

    /// Leaves the leader unreaped, so that the group's id cannot pass to a stranger.
    pub fn has_exited(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.reaped || !matches!(waitid(WaitId::Pid(self.id()), peek), Ok(None))
    }

    /// Kills the group at `deadline`, or once its leader has exited. Gives the leader's status if
    /// it ended by itself.
    pub fn end_by(&mut self, deadline: Instant) -> Option<ExitStatus> {
        if self.reaped {
            return None;
        }
        while !self.has_exited() && Instant::now() < deadline {
            self.resume();
            thread::sleep(Duration::from_millis(1));
        }
        let by_itself = self.has_exited();
        self.confined.iter().for_each(|confined| confined.monitor.dismiss());
        // These fail only if nothing is left to kill.
        let _ = kill_process_group(self.id(), Signal::KILL);
        let _ = self.leader.kill();
        let status = self.leader.wait().ok();
        self.reaped = true;
        // As a container's first process, we inherit the leader's orphans.
        while let Ok(Some(_)) = waitpgid(self.id(), WaitOptions::empty()) {}
        status.filter(|_| by_itself)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.end_by(Instant::now());
    }
}
