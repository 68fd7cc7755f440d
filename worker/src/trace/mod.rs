//! Seeing which files an engine uses.
//!
//! The engine is started under `rookery trace`, which writes a record for each file that it or a
//! child of it names in a system call. Tracing is slow, so no game is ever played under it.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tracer;

use std::{
    collections::BTreeSet,
    ffi::{OsStr, OsString},
    fs, io,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use rookery_tournament::Launch;
use tempfile::NamedTempFile;

/// The subcommand of `rookery` that must call [`trace`].
pub const TRACE_SUBCOMMAND: &str = "trace";

/// The files that a process used, by their absolute paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileUse {
    /// The programs that it ran.
    pub executed: BTreeSet<PathBuf>,
    /// What it opened, but never for writing.
    pub read: BTreeSet<PathBuf>,
    /// What it opened for writing, or renamed another file to.
    pub written: BTreeSet<PathBuf>,
    /// What it looked for, and did not find.
    pub missing: BTreeSet<PathBuf>,
}

/// The first byte of a record. A path and a NUL follow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(u8)]
enum Access {
    Executed = b'x',
    Read = b'r',
    Written = b'w',
    Missing = b'?',
}

/// The file that a tracer writes its records to.
pub(crate) struct Trace(NamedTempFile);

impl Trace {
    /// Changes `launch` so that it runs under the tracer in `rookery`.
    pub fn of(launch: &mut Launch, rookery: &Path) -> io::Result<Self> {
        let records = NamedTempFile::with_prefix("rookery-trace-")?;
        let program = std::mem::replace(&mut launch.program, rookery.to_owned());
        let [records_path, program] =
            [records.path(), &program].map(|path| path.display().to_string());
        launch.arguments.splice(..0, [TRACE_SUBCOMMAND.into(), "--".into(), records_path, program]);
        Ok(Self(records))
    }

    pub fn read(&self) -> FileUse {
        let (records, mut files) = (fs::read(&self.0).unwrap_or_default(), FileUse::default());
        for (access, paths) in [
            (Access::Executed, &mut files.executed),
            (Access::Read, &mut files.read),
            (Access::Written, &mut files.written),
            (Access::Missing, &mut files.missing),
        ] {
            let own =
                records.split(|&byte| byte == 0).filter_map(|it| it.strip_prefix(&[access as u8]));
            paths.extend(own.map(|path| Path::new(OsStr::from_bytes(path)).components().collect()));
        }
        files.read.retain(|path| !files.written.contains(path));
        files
    }
}

/// Runs `PROGRAM [ARGUMENT]...` and records its files in `RECORDS`, from those arguments in the
/// order `RECORDS PROGRAM [ARGUMENT]...`. Gives the program's exit code as a shell would.
pub fn trace(arguments: &[OsString]) -> io::Result<u8> {
    match arguments {
        #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
        [records, program, arguments @ ..] => {
            tracer::run(fs::File::options().append(true).open(records)?, program, arguments)
        }
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}
