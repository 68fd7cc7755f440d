//! The one way in which Rookery turns a user's file into text.
//!
//! [`read`] takes a small file whole. A book or a PGN file may be large and packed: a [`Container`]
//! unpacks it, and a [`TextReader`] decodes it as it goes.

mod container;
mod reader;

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

pub use container::{Container, Member};
pub use reader::TextReader;
use unicode_normalization::UnicodeNormalization;

/// Why a file gives no text. A reader reports it inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The file is past its caller's limit.
    #[error("it is larger than {0} bytes")]
    TooLarge(u64),
    /// The file starts with bytes that no text has.
    #[error("this is not text; save the file as UTF-8")]
    Binary,
    /// A line is past the limit.
    #[error("a line may take at most 16 MiB; break it into shorter lines")]
    LongLine,
}

impl TextError {
    /// The one that `error` holds, if any.
    pub fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl From<TextError> for io::Error {
    fn from(error: TextError) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}

/// A whole file of at most `max_bytes`, with `\n` for every kind of line end.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(TextError::TooLarge(max_bytes).into());
    }
    Ok(io::read_to_string(TextReader::new(&bytes[..]))?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A name in Unicode's composed form (NFC), so that two ways to write "José" are equal.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}
