//! Telling a book's format when nobody has named it.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use rookery_text::TextReader;

use super::{BookFormat, epd_line, error::Flaw, unpack::with_unpacked};

const SAMPLE_BYTES: u64 = 64 * 1024;

/// Text that is plainly EPD or PGN decides; otherwise the name does.
pub(super) fn format(file: &File, path: &Path) -> Result<BookFormat, Flaw> {
    with_unpacked(file, |unpacked| {
        let mut sample = Vec::new();
        unpacked.bytes.take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(Flaw::unpacking)?;
        let named = unpacked.name.and_then(by_name).or_else(|| by_name(&path.to_string_lossy()));
        let text = io::read_to_string(TextReader::new(&sample[..])).unwrap_or_default();
        let first = text.split(['\n', '\r']).find_map(epd_line::record_in);
        let unnamed = if sample.contains(&0) { BookFormat::Polyglot } else { BookFormat::Epd };
        Ok(first.and_then(by_line).or(named).unwrap_or(unnamed))
    })
}

pub(super) fn by_name(name: &str) -> Option<BookFormat> {
    let name = name.to_ascii_lowercase();
    let is_packing = |extension: &&str| ["gz", "zip", "zst", "xz", "bz2"].contains(extension);
    match name.split_once('.')?.1.rsplit('.').find(|extension| !is_packing(extension))? {
        "epd" | "fen" => Some(BookFormat::Epd),
        "pgn" => Some(BookFormat::Pgn),
        "bin" => Some(BookFormat::Polyglot),
        _ => None,
    }
}

pub(super) fn by_line(line: &str) -> Option<BookFormat> {
    if line.starts_with(['[', '{']) || line.starts_with("1.") {
        return Some(BookFormat::Pgn);
    }
    let word = line.split_whitespace().next()?;
    (word.is_ascii() && word.matches('/').count() >= 3).then_some(BookFormat::Epd)
}
