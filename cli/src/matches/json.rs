//! Reading the JSON files of a match: its saved state, and `engines.json`.

use std::{io, path::Path};

use serde::de::DeserializeOwned;

use crate::Result;

const MAX_JSON_BYTES: u64 = 16 << 20;

pub fn read_json<T: DeserializeOwned>(path: &Path, hint: &str) -> Result<T> {
    let read = || -> io::Result<T> {
        Ok(serde_json::from_str(&rookery_text::read(path, MAX_JSON_BYTES)?)?)
    };
    read().map_err(|cause| bad_input!("{}: {cause}; {hint}", path.display()))
}
