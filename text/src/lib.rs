//! The one way in which Rookery turns a user's file into text.
//!
//! [`read`] loads a small file whole. A book or a PGN file may be large and compressed: a
//! [`Container`] unpacks it, and a [`TextReader`] decodes it as a stream.

mod container;
mod reader;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub use container::{Container, Member};
pub use reader::TextReader;
use unicode_normalization::UnicodeNormalization;

/// Why a file cannot be read as text. This crate reports it inside an [`io::Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    #[error("the file is larger than {0} bytes")]
    TooLarge(u64),
    /// The file's first bytes show that it is binary.
    #[error("this is not text; save the file as UTF-8")]
    Binary,
    #[error("a line may take at most 16 MiB; break it into shorter lines")]
    LongLine,
}

impl TextError {
    /// Returns the `TextError` inside an I/O error, if there is one.
    pub fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl From<TextError> for io::Error {
    fn from(error: TextError) -> Self {
        Self::new(io::ErrorKind::InvalidData, error)
    }
}

/// Says in plain words what a decompressor's error means.
#[derive(Debug, thiserror::Error)]
#[error("the file is cut short or damaged ({0})")]
struct Damaged(io::Error);

impl From<Damaged> for io::Error {
    fn from(error: Damaged) -> Self {
        Self::new(error.0.kind(), error)
    }
}

/// Reads a text file of at most `max_bytes`, in any encoding. Every line end becomes `\n`.
pub fn read(path: &Path, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        return Err(TextError::TooLarge(max_bytes).into());
    }
    Ok(io::read_to_string(TextReader::new(&bytes[..]))?.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Returns a name in Unicode's composed form (NFC), so that both spellings of "José" are equal.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}
