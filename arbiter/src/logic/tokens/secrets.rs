//! Random secrets, and the private files that hold them.

use std::io::{self, Write};
use std::path::Path;

use rookery_text::TextError;

const MAX_TOKEN_FILE_BYTES: u64 = 4_096;

/// Returns 256 random bits in hexadecimal. That is too many to guess, so a fast hash is enough to store them.
pub fn random_secret() -> io::Result<String> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(io::Error::other)?;
    Ok(secret.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Returns the token in a file, without surrounding whitespace.
pub fn read_token(path: &Path) -> io::Result<String> {
    match rookery_text::read(path, MAX_TOKEN_FILE_BYTES) {
        Err(cause) if matches!(TextError::within(&cause), Some(TextError::TooLarge(_))) => {
            Err(io::Error::other("it is larger than 4 KiB, and so is no token"))
        }
        text => Ok(text?.trim().to_owned()),
    }
}

/// Returns the secret in a private file. Writes a new secret if the file is missing or empty.
pub fn read_or_create(path: &Path) -> io::Result<String> {
    match read_token(path) {
        Ok(token) if !token.is_empty() => return Ok(token),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let token = random_secret()?;
    let folder = path.parent().unwrap_or(path);
    rookery_os::private::create_folder(folder)?;
    // A temporary file has mode 0600 from the start, and nobody sees it half written.
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{token}")?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(token)
}
