//! Detecting a book's format.

use std::io::{self, Read};
use std::{fs::File, path::Path};

use rookery_text::TextReader;
use rookery_tournament::BookFormat;

use super::epd_line;
use super::error::{BookCause, Result};
use super::unpack::{format_by_name, with_unpacked};

const SAMPLE_BYTES: u64 = 64 * 1024;

/// Returns the format that the first line shows, or else the one that the file's name suggests.
pub(super) fn format(file: &File, path: &Path) -> Result<BookFormat> {
    with_unpacked(file, |unpacked| {
        let mut sample = Vec::new();
        unpacked.bytes.take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(BookCause::unpacking)?;
        let named =
            unpacked.name.and_then(format_by_name).or(format_by_name(&path.to_string_lossy()));
        let text = io::read_to_string(TextReader::new(&sample[..])).unwrap_or_default();
        let first = text.split(['\n', '\r']).find_map(epd_line::record_in);
        let unnamed = if sample.contains(&0) { BookFormat::Polyglot } else { BookFormat::Epd };
        Ok(first.and_then(by_line).or(named).unwrap_or(unnamed))
    })
}

pub(super) fn by_line(line: &str) -> Option<BookFormat> {
    if line.starts_with(['[', '{']) || line.starts_with("1.") {
        return Some(BookFormat::Pgn);
    }
    let word = line.split_whitespace().next()?;
    (word.is_ascii() && word.matches('/').count() >= 3).then_some(BookFormat::Epd)
}
