//! macOS has no CPU affinity.

use std::{io, thread};

pub fn allowed() -> Vec<usize> {
    (0..thread::available_parallelism().map_or(1, usize::from)).collect()
}

pub fn pin_thread(_: &[usize]) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "macOS cannot pin a thread to a core"))
}
