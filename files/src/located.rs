//! Saying in which file, and on which line, something is wrong.

use std::fmt;
use std::path::{Path, PathBuf};

/// An error or a warning with its place. It displays as `FILE:LINE: cause`.
#[derive(Clone, Debug, thiserror::Error)]
pub struct Located<C> {
    /// The file, or `None` for what was given on the command line.
    pub file: Option<PathBuf>,
    /// The line, from 1, or `None` if the cause is about the whole file.
    pub line: Option<usize>,
    pub cause: Box<C>,
}

impl<C> Located<C> {
    pub(crate) fn at(line: usize, cause: C) -> Self {
        Self { line: Some(line), ..cause.into() }
    }

    pub(crate) fn whole(file: &Path, cause: impl Into<C>) -> Self {
        Self::from(cause.into()).in_file(file)
    }

    pub(crate) fn in_file(self, file: &Path) -> Self {
        Self { file: Some(file.to_owned()), ..self }
    }
}

impl<C> From<C> for Located<C> {
    fn from(cause: C) -> Self {
        Self { file: None, line: None, cause: Box::new(cause) }
    }
}

impl<C: fmt::Display> fmt::Display for Located<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: {}", file.display(), self.cause),
            (Some(file), None) => write!(f, "{}: {}", file.display(), self.cause),
            (None, _) => self.cause.fmt(f),
        }
    }
}
