//! A process group.

#[cfg(target_os = "linux")]
mod kill_on_exit;
#[cfg(any(not(target_os = "linux"), test))]
mod watchdog;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, waitid, waitpgid,
};

#[cfg(target_os = "linux")]
use self::kill_on_exit::KillOnExit;
#[cfg(not(target_os = "linux"))]
use self::watchdog::KillOnExit;
use crate::process::retry_while_busy;

/// Returns `program`, or a path to this process's own image if `program` is that image and has been
/// replaced. The built-in bots must not change when `rookery` is upgraded during a run.
pub(super) fn file_to_run(program: &Path) -> PathBuf {
    let own_image = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    let replaced = PathBuf::from(format!("{} (deleted)", program.display()));
    let is_replaced = own_image.read_link().is_ok_and(|file| file == replaced);
    if is_replaced { own_image } else { program.into() }
}

pub(super) struct Group {
    leader: Pid,
    _kill_on_exit: Option<KillOnExit>,
}

impl Group {
    pub fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        command.process_group(0);
        let child = retry_while_busy(|| command.spawn())?;
        let leader = Pid::from_child(&child);
        let _kill_on_exit = KillOnExit::new(leader)
            .inspect_err(|error| {
                tracing::warn!("an engine may outlive this worker if it is killed: {error}")
            })
            .ok();
        Ok((child, Self { leader, _kill_on_exit }))
    }

    pub fn leader_has_exited(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::Pid(self.leader), peek), Ok(None))
    }

    pub fn kill(&self) {
        // This fails only if nothing is left to kill.
        let _ = kill_process_group(self.leader, Signal::KILL);
    }

    /// Reaps the leader's orphans, which a container's first process inherits.
    pub fn wait_for_the_rest(&self) {
        while let Ok(Some(_)) = waitpgid(self.leader, WaitOptions::empty()) {}
    }
}
