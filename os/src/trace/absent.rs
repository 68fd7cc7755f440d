//! Tracing, on a system that has no tracer. No [`Trace`] can be made, so engines run untraced.

use std::path::{Path, PathBuf};
use std::{convert::Infallible, ffi::OsString, io};

use super::FileUse;

pub struct Trace(Infallible);

impl Trace {
    pub fn wrap(_: &mut PathBuf, _: &mut Vec<String>, _rookery: &Path) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn read(&self) -> FileUse {
        match self.0 {}
    }
}

pub fn run(_: &[OsString]) -> io::Result<u8> {
    Err(io::ErrorKind::Unsupported.into())
}
