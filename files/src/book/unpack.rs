//! Finding the one book in a file that may be packed.

use std::fs::File;
use std::io::{Read, Seek};

use rookery_text::Container;
use rookery_tournament::BookFormat;

use super::error::{BookCause, Result};

pub struct Unpacked<'a> {
    pub bytes: &'a mut dyn Read,
    /// The book's name within an archive.
    pub name: Option<&'a str>,
    /// Whether the file is compressed or an archive.
    pub is_packed: bool,
}

/// Calls `reader` with the one book in a file. An archive may also hold notes and a licence.
pub fn with_unpacked<T>(mut file: &File, reader: impl FnOnce(Unpacked) -> Result<T>) -> Result<T> {
    file.rewind()?;
    let mut container = Container::open(file.try_clone()?).map_err(BookCause::unpacking)?;
    let is_packed = container.is_packed();
    match &container.members(|name| format_by_name(name).is_some())[..] {
        [] => Err(BookCause::EmptyArchive.into()),
        [only] => {
            let bytes = &mut container.read(only).map_err(BookCause::unpacking)?;
            reader(Unpacked { bytes, name: only.name.as_deref(), is_packed })
        }
        [first, second, ..] => {
            let [first, second] =
                [first, second].map(|member| member.name.as_deref().unwrap_or_default());
            Err(BookCause::TwoBooks(first.into(), second.into()).into())
        }
    }
}

pub fn format_by_name(name: &str) -> Option<BookFormat> {
    let name = name.to_ascii_lowercase();
    let is_packing = |extension: &&str| ["gz", "zip", "zst", "xz", "bz2"].contains(extension);
    match name.split_once('.')?.1.rsplit('.').find(|extension| !is_packing(extension))? {
        "epd" | "fen" => Some(BookFormat::Epd),
        "pgn" => Some(BookFormat::Pgn),
        "bin" => Some(BookFormat::Polyglot),
        _ => None,
    }
}
