//! A book's unpacked bytes, which are UTF-8 if it is text, for any number of readers at once.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::{path::Path, time::SystemTime};

use parking_lot::Mutex;
use rookery_os::file::read_from;
use rookery_text::TextReader;
use rookery_tournament::{BookFormat, ContentHash};

use super::error::{BookCause, Result};
use super::unpack::{Unpacked, with_unpacked};

/// The limit both before and after unpacking, which lets an offset fit in 32 bits.
const MAX_BOOK_BYTES: u64 = 2 << 30;

#[derive(Debug)]
pub(super) struct Content {
    file: File,
    /// For a file that is read in place, and so may change: its hash, and its modification time
    /// when the hash was last checked.
    watched: Option<(ContentHash, Mutex<SystemTime>)>,
}

impl Content {
    /// Opens a book and checks its hash. A book that needs unpacking or decoding is copied to an
    /// anonymous temporary file.
    pub fn open(path: &Path, hash: ContentHash, format: BookFormat) -> Result<Self> {
        let file = open_file(path)?;
        let modified = file.metadata()?.modified()?;
        let is_usable_in_place = with_unpacked(&file, |Unpacked { bytes, is_packed, .. }| {
            let mut hash_of_text = || ContentHash::of_reader(decoded(bytes, format));
            Ok(!is_packed && hash_of_text().map_err(BookCause::unpacking)? == hash)
        })?;
        if is_usable_in_place {
            return Ok(Self { file, watched: Some((hash, Mutex::new(modified))) });
        }
        check_hash(&file, hash)?;
        let file = with_unpacked(&file, |it| copy(&mut decoded(it.bytes, format), MAX_BOOK_BYTES))?;
        Ok(Self { file, watched: None })
    }

    pub fn read_from(&self, offset: u64) -> impl Read {
        read_from(&self.file, offset)
    }

    /// Fails if the bytes are no longer those that were hashed.
    pub fn check_unchanged(&self) -> Result<()> {
        let Some((hash, known)) = &self.watched else { return Ok(()) };
        let (modified, mut known) = (self.file.metadata()?.modified()?, known.lock());
        if modified != *known {
            check_hash(&self.file, *hash)?;
            *known = modified;
        }
        Ok(())
    }
}

pub(super) fn open_file(path: &Path) -> Result<File> {
    // Checked first, since opening a pipe would wait for its writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(BookCause::NotAFile.into());
    }
    if metadata.len() > MAX_BOOK_BYTES {
        return Err(BookCause::TooLarge.into());
    }
    Ok(File::open(path)?)
}

pub(super) fn hash_of(file: &File) -> io::Result<ContentHash> {
    ContentHash::of_reader(read_from(file, 0))
}

fn decoded(bytes: &mut dyn Read, format: BookFormat) -> Box<dyn Read + '_> {
    match format {
        BookFormat::Polyglot => Box::new(bytes),
        BookFormat::Epd | BookFormat::Pgn => Box::new(TextReader::new(bytes)),
    }
}

fn check_hash(file: &File, hash: ContentHash) -> Result<()> {
    if hash_of(file)? == hash { Ok(()) } else { Err(BookCause::Changed.into()) }
}

fn copy(source: &mut dyn Read, limit: u64) -> Result<File> {
    let mut copy = BufWriter::new(tempfile::tempfile().map_err(BookCause::TemporaryFile)?);
    let (mut buffer, mut total) = (vec![0; 64 * 1024], 0);
    loop {
        let length = source.read(&mut buffer).map_err(BookCause::unpacking)?;
        total += length as u64;
        if length == 0 {
            let file = copy.into_inner().map_err(|it| BookCause::TemporaryFile(it.into_error()));
            return Ok(file?);
        } else if total > limit {
            return Err(BookCause::TooLargeUnpacked.into());
        }
        copy.write_all(&buffer[..length]).map_err(BookCause::TemporaryFile)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_stops_at_the_limit() {
        let whole = copy(&mut io::repeat(b'a').take(100_000), 100_000).unwrap();
        assert_eq!(whole.metadata().unwrap().len(), 100_000);
        let refusal = copy(&mut io::repeat(b'a'), 100_000).unwrap_err().in_file(Path::new("b.gz"));
        let expected = "b.gz: a book may take at most 2 GiB unpacked; use a part of it";
        assert_eq!(refusal.to_string(), expected);
    }
}
