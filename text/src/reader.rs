//! Decoding a stream into UTF-8.
//!
//! Each line is decoded by itself, because collections of games are joined from files in different
//! encodings, and because one stray byte must not change how the rest of a file is read.

use std::io::{self, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::{Damaged, TextError};

const CHUNK_BYTES: u64 = 64 << 10;
const MAX_LINE_BYTES: usize = 16 << 20;
/// A NUL among this many first bytes, with more text after it on its line, shows a binary file.
const START_BYTES: usize = 64;
/// One line is often too short to tell Western encodings from their neighbours. PGN's standard
/// prescribes Latin-1, so the detector is told to expect the text of a Western country.
const WESTERN_DOMAIN: &[u8] = b"fr";

/// Converts text in any encoding to UTF-8 without a byte-order mark. Line ends are kept.
pub struct TextReader<R> {
    /// Decodes UTF-16 that has a byte-order mark, and passes everything else through.
    source: DecodeReaderBytes<R, Vec<u8>>,
    /// The bytes of a line whose end has not been read yet.
    undecoded: Vec<u8>,
    decoded: io::Cursor<Vec<u8>>,
    /// An error of the source, which is reported after the lines that came before it.
    pending_error: Option<io::Error>,
    is_at_start: bool,
}

impl<R: Read> TextReader<R> {
    /// Creates a reader. It does its own buffering, so `source` can be a plain file.
    pub fn new(source: R) -> Self {
        let source =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source);
        let (undecoded, decoded) = Default::default();
        Self { source, undecoded, decoded, pending_error: None, is_at_start: true }
    }

    /// Decodes the next whole lines, or nothing at the end of the source.
    fn refill(&mut self) -> io::Result<()> {
        let end = loop {
            self.pending_error.take().map_or(Ok(()), Err)?;
            let searched = self.undecoded.len();
            let read = self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.undecoded);
            if std::mem::take(&mut self.is_at_start) && is_binary(&self.undecoded) {
                return Err(TextError::Binary.into());
            }
            let is_over = matches!(read, Ok(0));
            self.pending_error = read.err().map(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => Damaged(cause).into(),
                _ => cause,
            });
            match memchr::memrchr2(b'\n', b'\r', &self.undecoded[searched..]) {
                Some(at) => break searched + at + 1,
                None if is_over => break searched,
                None if self.undecoded.len() > MAX_LINE_BYTES => {
                    return Err(TextError::LongLine.into());
                }
                None => {}
            }
        };
        self.decoded.set_position(0);
        self.decoded.get_mut().clear();
        decode_lines(&self.undecoded[..end], self.decoded.get_mut());
        self.undecoded.drain(..end);
        Ok(())
    }
}

impl<R: Read> Read for TextReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.refill()?;
        }
        self.decoded.read(buffer)
    }
}

fn is_binary(start: &[u8]) -> bool {
    let mut pairs = start.windows(2).take(START_BYTES);
    pairs.any(|pair| pair[0] == 0 && !matches!(pair[1], 0 | b'\n' | b'\r'))
}

fn decode_lines(lines: &[u8], out: &mut Vec<u8>) {
    // The detector would also recognise valid UTF-8, but a hundred times more slowly.
    if str::from_utf8(lines).is_ok() {
        return out.extend(lines);
    }
    for line in lines.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        if line.is_ascii() {
            out.extend(line);
            continue;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(line, true);
        let encoding = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow);
        out.extend(encoding.decode_without_bom_handling(line).0.as_bytes());
    }
}
