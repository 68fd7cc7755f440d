//! The worker's side of a confined program: preparing its sandbox, and watching its process tree.

use std::fs::File;
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Child, ChildStdin, Command, ExitStatus, Output};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::io::retry_on_intr;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::Pid;

use super::cgroup::Cgroup;
use super::launcher::LaunchRequest;
use super::monitor::{Folders, Monitor};
use super::paths::AllowedPaths;
use super::scratch::{GIVEN, HOME, SHARED_MEMORY, ScratchFolder, WORK};
use super::supervisor::{Supervisor, path_of};
use super::tree::Tree;
use super::usage::ProcessUsage;
use super::working_copy::copy_files;
use super::{Confinement, GivenFolder, LimitExceeded, Profile, Refusal};

/// How long killed processes may take to die, before their folders are removed anyway.
const DEATH_TIMEOUT: Duration = Duration::from_secs(2);

/// A sandbox whose launcher has yet to start.
pub(crate) struct PreparedSandbox {
    confinement: Confinement,
    /// The folder that holds the program's own files.
    source: PathBuf,
    request: LaunchRequest,
    worker_end: UnixStream,
    /// The launcher's standard input, until it has sent its descriptors over it.
    launcher_end: Option<UnixStream>,
    cgroup: Option<Cgroup>,
    scratch: ScratchFolder,
}

/// A confined program's processes, from their start until they are killed.
pub(crate) struct ConfinedTree {
    tree: Arc<Tree>,
    folders: Arc<Folders>,
    monitor: Option<JoinHandle<()>>,
    cgroup: Option<Arc<Cgroup>>,
    made_too_long_a_file: bool,
    scratch: ScratchFolder,
}

impl PreparedSandbox {
    /// `dir` holds the program's own files.
    pub fn new(confinement: &Confinement, dir: &Path) -> io::Result<Self> {
        let Confinement { sandbox, limits, profile } = confinement;
        let (source, scratch) = (dir.canonicalize()?, ScratchFolder::new(&sandbox.scratch_parent)?);
        let cgroup =
            sandbox.cgroups.as_ref().map(|it| it.create(scratch.path(), limits)).transpose()?;
        let (is_bot, part) = (*profile == Profile::Bot, |name| scratch.path().join(name));
        let work = if is_bot { part(WORK) } else { source.clone() };
        let has_own_file_system = is_bot && sandbox.has_namespaces;
        if is_bot && !has_own_file_system {
            copy_files(&source, &work, limits)?;
        }
        let mut paths = AllowedPaths::of_system(&sandbox.settings);
        paths.readable.extend([source.clone(), part(GIVEN)]);
        paths.writable.extend([work.clone(), part(HOME)]);
        let request = LaunchRequest {
            worker: process::id(),
            limits: *limits,
            cgroups: cgroup.iter().flat_map(Cgroup::folders).collect(),
            has_namespaces: sandbox.has_namespaces,
            has_own_file_system,
            scratch: scratch.path().to_owned(),
            work,
            paths,
        };
        let (worker_end, launcher_end) = UnixStream::pair()?;
        let confinement = confinement.clone();
        Ok(Self {
            confinement,
            source,
            request,
            worker_end,
            launcher_end: Some(launcher_end),
            cgroup,
            scratch,
        })
    }

    /// Returns the launcher's command for `program`. The caller may add the program's arguments, and must
    /// drop the command once it has been spawned.
    pub fn command(&mut self, program: &Path) -> io::Result<Command> {
        let program_in_work_folder =
            program.parent().and_then(|folder| folder.canonicalize().ok()).and_then(|folder| {
                Some(
                    self.request
                        .work
                        .join(folder.strip_prefix(&self.source).ok()?)
                        .join(program.file_name()?),
                )
            });
        let mut command = self.launcher()?;
        command.arg(program_in_work_folder.as_deref().unwrap_or(program));
        Ok(command)
    }

    pub(super) fn try_launcher(mut self) -> io::Result<Output> {
        self.launcher()?.output()
    }

    fn launcher(&mut self) -> io::Result<Command> {
        let Confinement { sandbox, limits, .. } = &self.confinement;
        let home = self.scratch.path().join(HOME);
        let search_path = std::env::join_paths(sandbox.search_path()).map_err(io::Error::other)?;
        // Java takes no notice of TMPDIR, and would keep statistics in /tmp.
        let java_options = format!("-XX:-UsePerfData -Djava.io.tmpdir=\"{}\"", home.display());
        let mut command = Command::new(&sandbox.settings.launcher);
        command
            .env_clear()
            .envs([("HOME", &home), ("TMPDIR", &home)])
            .env("PATH", search_path)
            .envs([
                ("LANG", "C.UTF-8"),
                ("MALLOC_ARENA_MAX", "1"),
                ("JAVA_TOOL_OPTIONS", &java_options),
            ])
            .env("OMP_NUM_THREADS", limits.cores.to_string())
            .args([crate::sandbox::SUBCOMMAND, "--", &serde_json::to_string(&self.request)?])
            .current_dir(&self.source);
        if let Some(socket) = self.launcher_end.take() {
            command.stdin(OwnedFd::from(socket));
        }
        Ok(command)
    }

    /// Waits until the launcher has confined itself, and starts supervising it. Also returns the program's
    /// standard input. `output` counts the bytes that the program has printed since it was last sent any.
    pub fn attach(
        self,
        leader: &Child,
        output: &Arc<AtomicU64>,
    ) -> io::Result<(ConfinedTree, ChildStdin)> {
        let leader = Pid::from_child(leader);
        let Self { request, worker_end, cgroup, scratch, .. } = self;
        let (tree, cgroup) = (Arc::new(Tree::new(leader, request.limits)), cgroup.map(Arc::new));
        let mut folders = Folders {
            all: Vec::new(),
            are_own_file_system: request.has_own_file_system,
            at_start: Default::default(),
        };
        let Ok([input, listener, scratch_inside]) =
            <[OwnedFd; 3]>::try_from(receive_descriptors(&worker_end)?)
        else {
            // The launcher has failed, and its standard error says why.
            let confined = ConfinedTree {
                tree,
                folders: folders.into(),
                monitor: None,
                cgroup,
                made_too_long_a_file: false,
                scratch,
            };
            return Ok((confined, OwnedFd::from(io::pipe()?.1).into()));
        };
        let shared_memory = File::open(path_of(&scratch_inside).join(SHARED_MEMORY))?;
        folders.all.push((request.scratch.clone(), scratch_inside.into()));
        if !request.work.starts_with(&request.scratch) {
            folders.all.push((request.work.clone(), File::open(&request.work)?));
        }
        // The program cannot have written yet, since it opens no file until the supervisor runs.
        folders.at_start = folders.usage(u64::MAX);
        let folders = Arc::new(folders);
        let supervisor = Supervisor::new(listener, tree.clone(), request, shared_memory);
        let monitor = Monitor::new(tree.clone(), folders.clone(), cgroup.clone(), output.clone());
        let mut confined = ConfinedTree {
            tree,
            folders,
            monitor: None,
            cgroup,
            made_too_long_a_file: false,
            scratch,
        };
        thread::Builder::new().name("supervisor".into()).spawn(move || supervisor.run())?;
        confined.monitor =
            Some(thread::Builder::new().name("monitor".into()).spawn(move || monitor.run())?);
        Ok((confined, input.into()))
    }
}

fn receive_descriptors(socket: &UnixStream) -> io::Result<Vec<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    retry_on_intr(|| {
        recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    match control.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(descriptors)) => Ok(descriptors.collect()),
        _ => Ok(Vec::new()),
    }
}

impl ConfinedTree {
    pub fn pause(&self) {
        self.tree.pause();
    }

    pub fn resume(&self) {
        self.tree.resume();
    }

    pub fn given_folder(&self) -> GivenFolder {
        let path_for_program = self.scratch.path().join(GIVEN);
        let inside = self.folders.all.first().map(|(_, scratch)| path_of(scratch).join(GIVEN));
        GivenFolder {
            path_for_worker: inside.unwrap_or_else(|| path_for_program.clone()),
            path_for_program,
        }
    }

    pub fn refusals(&self) -> Vec<Refusal> {
        self.tree.notes.lock().refusals.clone()
    }

    /// Kills every process, and waits until none can write any more. This must be called before the leader is reaped.
    pub fn kill(&mut self) {
        if self.tree.has_ended() {
            return;
        }
        self.tree.end();
        if let Some(monitor) = self.monitor.take() {
            monitor.thread().unpark();
            let _ = monitor.join();
        }
        let (others, deadline) = (self.tree.processes(), Instant::now() + DEATH_TIMEOUT);
        let is_alive = |&id: &Pid| {
            id != self.tree.leader && ProcessUsage::of(id).and_then(|it| it.memory()).is_some()
        };
        while others.iter().any(is_alive) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Takes note of how the leader has ended. The kernel kills one that makes a file longer than the limit.
    pub fn note_exit(&mut self, status: ExitStatus) {
        self.made_too_long_a_file = status.signal() == Some(libc::SIGXFSZ);
    }

    /// Returns the limit that ended the tree, if one did.
    pub fn exceeded_limit(&self) -> Option<LimitExceeded> {
        let limits = self.tree.limits;
        let was_killed_for_memory =
            || self.cgroup.as_ref().is_some_and(|cgroup| cgroup.has_run_out_of_memory());
        (self.tree.exceeded_limit())
            .or_else(|| was_killed_for_memory().then_some(LimitExceeded::Memory(limits.memory_mb)))
            .or_else(|| {
                (self.made_too_long_a_file || self.folders.exceed_limit(&self.tree, 0))
                    .then(|| limits.exceeded_disk())
            })
    }
}

impl Drop for ConfinedTree {
    fn drop(&mut self) {
        self.kill();
    }
}
