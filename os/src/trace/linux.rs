//! The records that the tracer writes, and starting it.

mod tracer;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::NamedTempFile;

use super::{FileUse, SUBCOMMAND};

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
pub struct Trace(NamedTempFile);

impl Trace {
    /// Changes a program and its arguments so that they run under the tracer in `rookery`.
    pub fn wrap(
        program: &mut PathBuf,
        arguments: &mut Vec<String>,
        rookery: &Path,
    ) -> io::Result<Self> {
        let records = NamedTempFile::with_prefix("rookery-trace-")?;
        let program = std::mem::replace(program, rookery.to_owned());
        let paths = [records.path(), &program].map(|path| path.display().to_string());
        arguments.splice(..0, [SUBCOMMAND.into(), "--".into()].into_iter().chain(paths));
        Ok(Self(records))
    }

    /// Returns the files that have been recorded so far.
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

/// Runs a program under the tracer. `arguments` are `RECORDS PROGRAM [ARGUMENT]...`, where
/// `RECORDS` is the file to write. Returns the program's exit code as a shell would.
pub fn run(arguments: &[OsString]) -> io::Result<u8> {
    match arguments {
        [records, program, arguments @ ..] => {
            tracer::run(fs::File::options().append(true).open(records)?, program, arguments)
        }
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}
