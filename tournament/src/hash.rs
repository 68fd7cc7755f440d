//! Naming a file by its content.

use std::{fmt, io, str::FromStr};

use serde::{Deserialize, Serialize};

/// The BLAKE3 hash of a file, by which it is stored, fetched and recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ContentHash(blake3::Hash);

#[derive(Debug, thiserror::Error)]
#[error("a content hash is 64 hexadecimal digits")]
pub struct BadHash;

impl ContentHash {
    pub fn of(content: &[u8]) -> Self {
        Self(blake3::hash(content))
    }

    /// Hashes a stream without holding it in memory.
    pub fn of_reader(content: impl io::Read) -> io::Result<Self> {
        Ok(Self(blake3::Hasher::new().update_reader(content)?.finalize()))
    }
}

impl From<blake3::Hash> for ContentHash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash)
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for ContentHash {
    type Err = BadHash;

    fn from_str(text: &str) -> Result<Self, BadHash> {
        blake3::Hash::from_hex(text).map(Self).map_err(|_| BadHash)
    }
}

crate::string_conversions!(ContentHash);
