//! Reading a PEM file of certificates or a key.

use std::{io, path::Path};

const MAX_PEM_BYTES: u64 = 4 << 20;

pub fn read_pem(path: &Path) -> io::Result<Vec<u8>> {
    rookery_text::read(path, MAX_PEM_BYTES).map(Vec::from)
}
