//! A list of offsets that moves to disk as it grows.

use std::fs::File;
use std::io::{self, Read, Write};

use rookery_os::file::read_from;

/// Most books have fewer openings, and so need no file.
const MAX_IN_MEMORY: usize = 1 << 16;

#[derive(Debug, Default)]
pub(super) struct Offsets {
    /// An anonymous temporary file with the first `written` offsets.
    file: Option<File>,
    written: u64,
    rest: Vec<[u8; 4]>,
}

impl Offsets {
    pub fn push(&mut self, offset: u64) -> io::Result<()> {
        if self.rest.len() == MAX_IN_MEMORY {
            let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
            self.file.insert(file).write_all(self.rest.as_flattened())?;
            self.written += self.rest.len() as u64;
            self.rest.clear();
        }
        self.rest.push(u32::try_from(offset).map_err(io::Error::other)?.to_le_bytes());
        Ok(())
    }

    pub fn count(&self) -> u64 {
        self.written + self.rest.len() as u64
    }

    /// Returns the offset at `place`, which must be below the count.
    pub fn get(&self, place: u64) -> io::Result<u64> {
        let mut bytes = [0; 4];
        match &self.file {
            Some(file) if place < self.written => {
                read_from(file, place * 4).read_exact(&mut bytes)?
            }
            _ => bytes = self.rest[(place - self.written) as usize],
        }
        Ok(u32::from_le_bytes(bytes).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_come_back_from_disk_and_from_memory() {
        let mut offsets = Offsets::default();
        (0..150_000).for_each(|place| offsets.push(place * 10).unwrap());
        let got = [0, 65_535, 65_536, 131_071, 131_072, 149_999].map(|at| offsets.get(at).unwrap());
        assert_eq!(got, [0, 655_350, 655_360, 1_310_710, 1_310_720, 1_499_990]);
        assert_eq!((offsets.count(), offsets.rest.len()), (150_000, 18_928));
    }
}
