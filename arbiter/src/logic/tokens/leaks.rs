//! Keeping tokens out of uploads, which workers and organisers can read.

use std::path::Path;

use super::Tokens;
use crate::logic::error::{Invalid, Result};

/// People keep tokens in small files, such as notes and shell scripts.
const MAX_SEARCHED_BYTES: u64 = 64 << 10;

impl Tokens {
    /// Refuses an uploaded file that has anyone's live token in it. The refusal calls the file `name`.
    pub async fn check_upload(&self, file: &Path, name: &str) -> Result<()> {
        if !file.metadata().is_ok_and(|file| file.len() <= MAX_SEARCHED_BYTES) {
            return Ok(());
        }
        let content = tokio::fs::read(file).await?;
        let live = self.0.live.lock();
        let mut words =
            content.split(|byte| !byte.is_ascii_hexdigit()).filter(|word| word.len() >= 32);
        let has_token = words.any(|word| live.contains_key(&blake3::hash(word)));
        if has_token { Err(Invalid::TokenInUpload(name.to_owned()).into()) } else { Ok(()) }
    }
}
