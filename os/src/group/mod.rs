//! Starting a child in a process group of its own, and killing that group.

mod kill_on_exit;

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, atomic::AtomicU64};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process_group, waitid, waitpgid,
};

use self::kill_on_exit::KillOnExit;
use crate::process::{ProcessId, retry_while_busy};
use crate::sandbox::{
    ConfinedTree, Confinement, GivenFolder, LimitExceeded, PreparedSandbox, Refusal,
};

/// Returns `program`, or a path to this process's own image if `program` is that image and has been
/// replaced. The built-in bots must not change when `rookery` is upgraded during a run.
fn original_executable(program: &Path) -> PathBuf {
    let own_image = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    let replaced = PathBuf::from(format!("{} (deleted)", program.display()));
    let is_replaced = own_image.read_link().is_ok_and(|file| file == replaced);
    if is_replaced { own_image } else { program.into() }
}

/// A child process and its descendants. All are killed on drop, and when this process ends.
pub struct ProcessGroup {
    leader: Child,
    confined: Option<ConfinedTree>,
    reaped: bool,
    _kill_on_exit: Option<KillOnExit>,
}

impl ProcessGroup {
    /// Starts `program` in `dir` with three pipes, in a sandbox if there is a `confinement`. `configure`
    /// adds the arguments. The caller counts the bytes that the child prints in `output`, which a sandbox limits.
    pub fn spawn(
        program: &Path,
        dir: &Path,
        confinement: Option<&Confinement>,
        output: &Arc<AtomicU64>,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> io::Result<Self> {
        let Some(confinement) = confinement else {
            let mut command = Command::new(original_executable(program));
            return Self::start(configure(&mut command).current_dir(dir).stdin(Stdio::piped()));
        };
        let mut sandbox = PreparedSandbox::new(confinement, dir)?;
        let mut group = Self::start(configure(&mut sandbox.command(program)?))?;
        let (tree, stdin) = sandbox.attach(group.pid(), output)?;
        (group.confined, group.leader.stdin) = (Some(tree), Some(stdin));
        Ok(group)
    }

    fn start(command: &mut Command) -> io::Result<Self> {
        command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
        let leader = retry_while_busy(|| command.spawn())?;
        let _kill_on_exit = KillOnExit::new(Pid::from_child(&leader))
            .inspect_err(|error| {
                tracing::warn!("an engine may outlive this worker if it is killed: {error}")
            })
            .ok();
        Ok(Self { leader, confined: None, reaped: false, _kill_on_exit })
    }

    /// Takes the child's pipes. Only the first call returns them.
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let Child { stdin, stdout, stderr, .. } = &mut self.leader;
        Some((stdin.take()?, stdout.take()?, stderr.take()?))
    }

    /// Returns the id of the child, which leads the group.
    pub fn id(&self) -> ProcessId {
        ProcessId(self.pid())
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    pub fn is_confined(&self) -> bool {
        self.confined.is_some()
    }

    /// Returns the folder for files that a sandboxed child must read, or `None` outside a sandbox.
    pub fn given_folder(&self) -> Option<GivenFolder> {
        self.confined.as_ref().map(ConfinedTree::given_folder)
    }

    /// Returns the last few things that the sandbox has refused the child.
    pub fn refusals(&self) -> Vec<Refusal> {
        self.confined.iter().flat_map(ConfinedTree::refusals).collect()
    }

    /// Stops a sandboxed child until [`Self::resume`]. Any other child runs on.
    #[inline]
    pub fn pause(&self) {
        self.confined.iter().for_each(ConfinedTree::pause);
    }

    /// Undoes [`Self::pause`].
    #[inline]
    pub fn resume(&self) {
        self.confined.iter().for_each(ConfinedTree::resume);
    }

    /// Returns the sandbox's limit that ended the child, if one did.
    pub fn exceeded_limit(&self) -> Option<LimitExceeded> {
        self.confined.as_ref()?.exceeded_limit()
    }

    /// Returns true once the child has exited. Does not reap it, so the group's id cannot be reused.
    pub fn has_exited(&self) -> bool {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.reaped || !matches!(waitid(WaitId::Pid(self.pid()), peek), Ok(None))
    }

    /// Kills the group at `deadline`, or once its leader has exited. Returns the leader's status if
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
        self.confined.iter_mut().for_each(ConfinedTree::kill);
        // These fail only if nothing is left to kill.
        let _ = kill_process_group(self.pid(), Signal::KILL);
        let _ = self.leader.kill();
        let status = self.leader.wait().ok();
        self.reaped = true;
        if let Some((confined, status)) = self.confined.as_mut().zip(status) {
            confined.note_exit(status);
        }
        // As a container's first process, we inherit the leader's orphans.
        while let Ok(Some(_)) = waitpgid(self.pid(), WaitOptions::empty()) {}
        status.filter(|_| by_itself)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end_by(Instant::now());
    }
}
