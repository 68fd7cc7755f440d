//! Starting a child in a group of its own, and killing that group.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, atomic::AtomicU64};
use std::time::{Duration, Instant};
use std::{io, thread};

use self::system::{Group, file_to_run};
use crate::process::ProcessId;
use crate::sandbox::{
    ConfinedTree, Confinement, GivenFolder, LimitExceeded, PreparedSandbox, Refusal,
};

/// A child process and its descendants. All are killed on drop, and when this process ends.
pub struct ProcessGroup {
    leader: Child,
    confined: Option<ConfinedTree>,
    reaped: bool,
    group: Group,
}

impl ProcessGroup {
    /// Starts `program` in `dir` with three pipes, in a sandbox if there is a `confinement`. `configure`
    /// adds the arguments, and may redirect the output. The caller counts the bytes that the child prints in `output`, which a sandbox limits.
    pub fn spawn(
        program: &Path,
        dir: &Path,
        confinement: Option<&Confinement>,
        output: &Arc<AtomicU64>,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> io::Result<Self> {
        let start = |command: &mut Command| {
            configure(command.stdout(Stdio::piped()).stderr(Stdio::piped()));
            let (leader, group) = Group::start(command)?;
            io::Result::Ok(Self { leader, confined: None, reaped: false, group })
        };
        let Some(confinement) = confinement else {
            return start(
                Command::new(file_to_run(program)).current_dir(dir).stdin(Stdio::piped()),
            );
        };
        let mut sandbox = PreparedSandbox::new(confinement, dir)?;
        let mut group = start(&mut sandbox.command(program)?)?;
        let (tree, stdin) = sandbox.attach(&group.leader, output)?;
        (group.confined, group.leader.stdin) = (Some(tree), Some(stdin));
        Ok(group)
    }

    /// Takes the child's standard input and output, unless they are taken or redirected.
    pub fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout)> {
        self.leader.stdin.take().zip(self.leader.stdout.take())
    }

    /// Takes the child's standard error, unless it is taken or redirected.
    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.leader.stderr.take()
    }

    /// Returns the id of the child, which leads the group.
    pub fn id(&self) -> ProcessId {
        ProcessId(self.leader.id())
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
        self.reaped || self.group.leader_has_exited()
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
        self.group.kill();
        // This fails only if nothing is left to kill.
        let _ = self.leader.kill();
        let status = self.leader.wait().ok();
        self.reaped = true;
        if let Some((confined, status)) = self.confined.as_mut().zip(status) {
            confined.note_exit(status);
        }
        self.group.wait_for_the_rest();
        status.filter(|_| by_itself)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.end_by(Instant::now());
    }
}
