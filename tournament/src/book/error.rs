//! What can be wrong with a book.

use std::{fmt, io, path::Path};

use rookery_text::TextError;

/// Why a book is refused. It displays as `FILE:LINE: cause; hint`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct BookError(String);

/// A fault or a warning, before it is known by which name the book goes.
#[derive(Debug)]
pub(super) struct Flaw {
    line: Option<usize>,
    message: String,
}

impl Flaw {
    pub fn at(line: usize, message: impl fmt::Display) -> Self {
        Self { line: Some(line), message: message.to_string() }
    }

    pub fn whole(message: impl fmt::Display) -> Self {
        Self { line: None, message: message.to_string() }
    }

    /// A line that cannot be an opening of the configuration.
    pub fn misfit(line: usize, cause: impl fmt::Display, configuration: &str) -> Self {
        let cause = format!("{:.200}", cause.to_string());
        let hint = if cause.contains("; ") { "" } else { "; fix the line" };
        Self::at(line, format!("{cause}{hint}, or give a book for {configuration}"))
    }

    pub fn changed() -> Self {
        Self::whole("the book has changed since it was given; put it back, or start afresh")
    }

    pub fn unpacking(cause: io::Error) -> Self {
        match TextError::within(&cause) {
            Some(cause) => Self::whole(cause),
            None => Self::whole(format!(
                "cannot unpack the book: {cause}; fetch it again, or give it unpacked"
            )),
        }
    }

    pub fn no_room(cause: io::Error) -> Self {
        Self::whole(format!("cannot write a temporary file: {cause}; make room, or set TMPDIR"))
    }

    pub fn in_file(self, file: &Path) -> BookError {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        // The message may quote the book, whose bytes must not steer a terminal.
        let message = self.message.replace(char::is_control, "\u{fffd}");
        BookError(format!("{}{line}: {message}", file.display()))
    }
}

impl From<io::Error> for Flaw {
    fn from(error: io::Error) -> Self {
        Self::whole(format!("cannot read the book: {error}; check the path and its permissions"))
    }
}
