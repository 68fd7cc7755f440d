//! Opening, linking and removing files.
//!
//! Landlock decides what a program may open. The supervisor only notes what Landlock will refuse, and serves
//! what Landlock cannot grant: a private /dev/shm, each process's own files in /proc, and made-up files.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use libc::c_int;
use rustix::fs::{AtFlags, MemfdFlags, Mode, OFlags, linkat, memfd_create, openat, unlinkat};
use rustix::io::Errno;
use rustix::process::Pid;

use super::listener::{Answer, Call, Result, errno};
use super::processes::process_of;
use super::{Supervisor, machine, path_of};
use crate::sandbox::system::scratch::HOME;
use crate::sandbox::{Refusal, system::paths};

/// What a process may read in /proc of itself, and of the tree's other processes.
const PROCESS_FILES: [&str; 7] = ["auxv", "cmdline", "comm", "maps", "stat", "statm", "status"];
const PRIVATE: Mode = Mode::RUSR.union(Mode::WUSR);
const MAX_REMOVED_FILES: usize = 1_024;

/// How a call names a file.
#[derive(Clone, Copy)]
pub(super) struct PathArgument {
    /// The descriptor that a relative path starts from.
    start: c_int,
    /// The position of the path among the arguments. `None` if the descriptor itself is meant.
    position: Option<usize>,
}

impl PathArgument {
    /// A path that follows a folder's descriptor, as in `openat`.
    pub fn relative(call: &Call, position: usize) -> Self {
        Self { start: call.integer(position - 1), position: Some(position) }
    }

    pub fn plain(position: usize) -> Self {
        Self { start: libc::AT_FDCWD, position: Some(position) }
    }

    /// The descriptor in the first argument.
    pub fn descriptor(call: &Call) -> Self {
        Self { start: call.integer(0), position: None }
    }

    pub fn read(self, call: &Call) -> Result<PathBuf> {
        self.position.map_or(Ok(PathBuf::new()), |position| call.path(position))
    }

    /// Returns a path by which the worker reaches what the thread means by `path`.
    pub fn for_worker(self, call: &Call, path: &Path) -> PathBuf {
        let (start, rest) = match (path.strip_prefix("/proc/self"), path.strip_prefix("/")) {
            (Ok(rest), _) => (String::new(), rest),
            (_, Ok(rest)) => ("root".into(), rest),
            _ if self.start == libc::AT_FDCWD => ("cwd".into(), path),
            _ => (format!("fd/{}", self.start), path),
        };
        call.folder().join(start).components().chain(rest.components()).collect()
    }
}

impl Supervisor {
    pub(super) fn open(&self, call: &Call, argument: PathArgument, flags: c_int) -> Result {
        let flags = OFlags::from_bits_retain(flags.cast_unsigned());
        let (writes, close_on_exec) =
            (flags.intersects(OFlags::RWMODE), flags.contains(OFlags::CLOEXEC));
        // Before Linux 6.2, Landlock lets a file be truncated unless it is opened for writing.
        if flags.contains(OFlags::TRUNC)
            && (!writes || flags.contains(OFlags::WRONLY | OFlags::RDWR))
        {
            return Err(Errno::ACCESS);
        }
        let Ok(path) = argument.read(call) else { return Ok(Answer::Run) };
        if let Some(name) = shared_memory_name(&path) {
            let kept = flags
                & (OFlags::RWMODE | OFlags::CREATE | OFlags::EXCL | OFlags::TRUNC | OFlags::APPEND);
            let file = openat(
                &self.shared_memory,
                name,
                kept | OFlags::NOFOLLOW | OFlags::CLOEXEC,
                PRIVATE,
            )?;
            return Ok(Answer::Open { file, close_on_exec });
        }
        if writes || flags.contains(OFlags::CREATE) {
            self.note_if_unwritable(call, argument, &path);
        } else if let Some(file) = self.served_file(call, &path)? {
            return Ok(Answer::Open { file: file.into(), close_on_exec });
        } else if !flags.contains(OFlags::PATH) {
            self.note_if_unreadable(path);
        }
        Ok(Answer::Run)
    }

    pub(super) fn make_folder(&self, call: &Call, argument: PathArgument) -> Result {
        if let Some(path) = argument.read(call).ok().filter(|path| !path.is_dir()) {
            self.note_if_unwritable(call, argument, &path);
        }
        Ok(Answer::Run)
    }

    /// The C library makes a semaphore under another name, and then links it.
    pub(super) fn link(&self, call: &Call, from: PathArgument, to: PathArgument) -> Result {
        let [from, to] = [from, to].map(|argument| argument.read(call).unwrap_or_default());
        let Some((from, to)) = shared_memory_name(&from).zip(shared_memory_name(&to)) else {
            return Ok(Answer::Run);
        };
        linkat(&self.shared_memory, from, &self.shared_memory, to, AtFlags::empty())
            .map(|()| Answer::Return(0))
    }

    pub(super) fn unlink(&self, call: &Call, argument: PathArgument) -> Result {
        let Ok(path) = argument.read(call) else { return Ok(Answer::Run) };
        let Some(name) = shared_memory_name(&path) else {
            self.keep_for_monitor(&argument.for_worker(call, &path), OFlags::NOFOLLOW);
            return Ok(Answer::Run);
        };
        self.keep_for_monitor(&path_of(&self.shared_memory).join(name), OFlags::NOFOLLOW);
        unlinkat(&self.shared_memory, name, AtFlags::empty()).map(|()| Answer::Return(0))
    }

    /// Answers `memfd_create` with a removed file among the tree's own, which the limit on disk space covers.
    pub(super) fn create_memory_file(&self, call: &Call) -> Result {
        let file = tempfile::tempfile_in(path_of(&self.shared_memory)).map_err(errno)?;
        self.keep_for_monitor(&path_of(&file), OFlags::empty());
        let close_on_exec = call.integer(1).cast_unsigned() & libc::MFD_CLOEXEC != 0;
        Ok(Answer::Open { file: file.into(), close_on_exec })
    }

    /// Keeps a descriptor of a file that is losing its name, so that the monitor can learn its size while it is mapped.
    fn keep_for_monitor(&self, path: &Path, flags: OFlags) {
        if self.request.has_own_file_system {
            return;
        }
        let file = rustix::fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
            .map(File::from);
        let removed = &mut self.tree.notes.lock().removed_files;
        if let Ok(file) = file
            && let Some(found) =
                file.metadata().ok().filter(|it| it.is_file() && removed.len() < MAX_REMOVED_FILES)
        {
            removed.insert(found.ino(), (file, Instant::now()));
        }
    }

    fn served_file(&self, call: &Call, path: &Path) -> Result<Option<File>> {
        if let Some(text) =
            machine::made_up_file(path, &self.tree.limits, &self.request.scratch.join(HOME))
        {
            let mut file = File::from(memfd_create("made up", MemfdFlags::CLOEXEC)?);
            file.write_all(text.as_bytes()).and_then(|()| file.rewind()).map_err(errno)?;
            // Opened again, so that the program cannot fill memory by writing to it.
            return File::open(path_of(&file)).map(Some).map_err(errno);
        }
        let parts: Vec<_> =
            path.strip_prefix("/proc").into_iter().flatten().map(OsStr::to_str).collect();
        let [Some(process), Some(name)] = parts[..] else { return Ok(None) };
        let process = match process.parse().ok().filter(|&id| id > 0).and_then(Pid::from_raw) {
            _ if !PROCESS_FILES.contains(&name) => return Ok(None),
            None if process == "self" => process_of(call)?,
            None => return Ok(None),
            Some(other) => other,
        };
        // Opened before the check, since the id may pass to another process in between.
        let file = File::open(format!("/proc/{}/{name}", process.as_raw_pid()));
        if self.tree.contains(process) { file.map(Some).map_err(errno) } else { Ok(None) }
    }

    fn note_if_unwritable(&self, call: &Call, argument: PathArgument, path: &Path) {
        let start = || fs::read_link(argument.for_worker(call, Path::new("")));
        let Ok(whole) = (if path.is_absolute() {
            Ok(path.to_owned())
        } else {
            start().map(|it| it.join(path))
        }) else {
            return;
        };
        // /dev/null is allowed, and any program may try the terminal.
        let is_probe = ["/dev", "/proc"].iter().any(|folder| whole.starts_with(folder));
        if !is_probe && !self.request.paths.may_write(&paths::resolve(&whole)) {
            self.tree.note_refusal(Refusal::Write(whole));
        }
    }

    fn note_if_unreadable(&self, path: PathBuf) {
        // Runtimes try many files about the machine, and do without them.
        let is_probe = ["/dev", "/etc/pki", "/etc/ssl", "/proc", "/sys"]
            .iter()
            .any(|folder| path.starts_with(folder));
        let allowed = &self.request.paths;
        if path.is_absolute()
            && !is_probe
            && !allowed.may_read(&path)
            && path.canonicalize().is_ok_and(|real| !allowed.may_read(&real))
        {
            self.tree.note_refusal(Refusal::Read(path));
        }
    }
}

fn shared_memory_name(path: &Path) -> Option<&OsStr> {
    path.file_name().filter(|_| path.parent() == Some(Path::new("/dev/shm")))
}
