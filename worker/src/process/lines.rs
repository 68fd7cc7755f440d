//! Reading a process's output as lines, in bounded memory.

use std::io::{self, Read};

/// A longer line is cut here, and the rest of it is dropped.
const MAX_LINE_BYTES: usize = 64 * 1024;

/// Splits a stream into lines, in one buffer that never grows.
pub(super) struct LineBuffer {
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
    /// Whether the bytes up to the next newline belong to a line that was cut.
    skipping: bool,
}

impl LineBuffer {
    pub fn new() -> Self {
        Self { buffer: vec![0; MAX_LINE_BYTES].into(), start: 0, end: 0, skipping: false }
    }

    /// Reads once, and returns the number of bytes. Take every line first, to make room.
    pub fn fill(&mut self, mut source: impl Read) -> io::Result<usize> {
        self.buffer.copy_within(self.start..self.end, 0);
        self.end -= self.start;
        self.start = 0;
        let count = source.read(&mut self.buffer[self.end..])?;
        self.end += count;
        Ok(count)
    }

    /// Returns the next whole line that has been read, without its newline.
    pub fn take(&mut self) -> Option<&[u8]> {
        loop {
            let start = self.start;
            let newline = memchr::memchr(b'\n', &self.buffer[start..self.end]);
            match (newline, self.skipping) {
                (Some(length), false) => {
                    self.start += length + 1;
                    return Some(&self.buffer[start..start + length]);
                }
                (Some(length), true) => {
                    self.start += length + 1;
                    self.skipping = false;
                }
                (None, false) if self.end - start == MAX_LINE_BYTES => {
                    self.start = self.end;
                    self.skipping = true;
                    return Some(&self.buffer);
                }
                (None, false) => return None,
                (None, true) => {
                    self.start = self.end;
                    return None;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(mut source: impl Read) -> Vec<Vec<u8>> {
        let (mut lines, mut all) = (LineBuffer::new(), Vec::new());
        while lines.fill(&mut source).unwrap() > 0 {
            while let Some(line) = lines.take() {
                all.push(line.to_vec());
            }
        }
        all
    }

    #[test]
    fn a_line_may_arrive_in_pieces() {
        assert_eq!(split(b"one\ntw".chain(&b"o\n\nthr"[..])), [&b"one"[..], b"two", b""]);
    }

    #[test]
    fn the_rest_of_a_long_line_is_never_taken_for_a_line() {
        for length in [65_535, 65_536, 65_537, 200_000] {
            let lines = split(b"a\n".chain(io::repeat(b'x').take(length)).chain(&b"\nnext\n"[..]));
            let lengths: Vec<_> = lines.iter().map(|line| line.len() as u64).collect();
            assert_eq!(lengths, [1, length.min(65_536), 4]);
        }
    }
}
