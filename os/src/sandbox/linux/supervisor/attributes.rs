//! Changing a file's mode, owner, times or length. Landlock does not cover these, so the supervisor
//! finds the file, checks that it is the program's own, and makes the change itself.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use libc::c_int;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW, utimensat};
use rustix::io::Errno;

use super::files::PathArgument;
use super::listener::{Answer, Call, Result, errno};
use super::{Supervisor, path_of};
use crate::sandbox::Refusal;
use crate::sandbox::system::scratch::SHARED_MEMORY;

impl Supervisor {
    pub(super) fn set_mode(&self, call: &Call, argument: PathArgument, mode: c_int) -> Result {
        let file = self.locate_writable(call, argument, &argument.read(call)?, OFlags::empty())?;
        // The worker must be able to measure and remove everything.
        let kept = if file.metadata().map_err(errno)?.is_dir() { 0o700 } else { 0o400 };
        let mode = Permissions::from_mode(mode.cast_unsigned() & 0o777 | kept);
        fs::set_permissions(path_of(&file), mode).map(|()| Answer::Return(0)).map_err(errno)
    }

    /// Changes nothing, since the program has only one user. `cp -p` and `tar` ask anyway.
    pub(super) fn set_owner(&self, call: &Call, argument: PathArgument, flags: c_int) -> Result {
        self.locate_writable(call, argument, &argument.read(call)?, open_flags(flags))
            .map(|_| Answer::Return(0))
    }

    /// Answers `utimensat`.
    pub(super) fn set_times(&self, call: &Call) -> Result {
        let argument = match call.arguments[1] {
            0 => PathArgument::descriptor(call),
            _ => PathArgument::relative(call, 1),
        };
        let flags = open_flags(call.integer(3));
        let file = self.locate_writable(call, argument, &argument.read(call)?, flags)?;
        let numbers = match call.arguments[2] {
            0 => vec![0, UTIME_NOW, 0, UTIME_NOW],
            _ => call
                .read(2, 32)?
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| i64::from_ne_bytes(bytes))
                .collect(),
        };
        let [read_seconds, read_nanoseconds, seconds, nanoseconds] = numbers[..] else {
            return Err(Errno::FAULT);
        };
        let times = Timestamps {
            last_access: Timespec { tv_sec: read_seconds, tv_nsec: read_nanoseconds },
            last_modification: Timespec { tv_sec: seconds, tv_nsec: nanoseconds },
        };
        utimensat(CWD, path_of(&file), &times, AtFlags::empty()).map(|()| Answer::Return(0))
    }

    pub(super) fn truncate(&self, call: &Call) -> Result {
        let (argument, length) = (PathArgument::plain(0), call.arguments[1]);
        let file = self.locate_writable(call, argument, &argument.read(call)?, OFlags::empty())?;
        if length > self.tree.limits.disk_bytes() {
            return Err(Errno::FBIG);
        }
        // Opening a named pipe would otherwise wait for its reader.
        let file = rustix::fs::open(
            path_of(&file),
            OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        rustix::fs::ftruncate(file, length).map(|()| Answer::Return(0))
    }

    /// Opens a file as a location only. Fails unless it lies in a folder that the program may write.
    fn locate_writable(
        &self,
        call: &Call,
        argument: PathArgument,
        path: &Path,
        flags: OFlags,
    ) -> Result<File> {
        self.locate_writable_or(call, argument, path, flags, Refusal::Write)
    }

    /// As [`Self::locate_writable`]. `refusal` says what the program tried to do with another file.
    pub(super) fn locate_writable_or(
        &self,
        call: &Call,
        argument: PathArgument,
        path: &Path,
        flags: OFlags,
        refusal: fn(PathBuf) -> Refusal,
    ) -> Result<File> {
        let flags = flags | OFlags::PATH | OFlags::CLOEXEC;
        let file =
            File::from(rustix::fs::open(argument.for_worker(call, path), flags, Mode::empty())?);
        // The check is of the descriptor, so no link that changes meanwhile can lead elsewhere.
        let real = fs::read_link(path_of(&file)).map_err(errno)?;
        let is_shared_memory = real.parent() == Some(&self.request.scratch.join(SHARED_MEMORY));
        match self.request.paths.may_write(&real) || is_shared_memory {
            true => Ok(file),
            false => self.refuse(refusal(real), Errno::ACCESS),
        }
    }
}

/// Returns the flags that find the same file as a call's `AT_` flags do.
fn open_flags(at_flags: c_int) -> OFlags {
    if at_flags & libc::AT_SYMLINK_NOFOLLOW == 0 { OFlags::empty() } else { OFlags::NOFOLLOW }
}
