//! Reading a small text file, so that errors can name its lines.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use toml::Spanned;

use super::LoadError;

/// A small text file, read whole, that can name the line of any of its parts.
pub(super) struct Text {
    path: PathBuf,
    content: String,
}

impl Text {
    /// Reads UTF-8, or the UTF-16 that Windows tools write. `too_large` names the limit.
    pub fn read(path: &Path, max_bytes: u64, too_large: &str) -> Result<Self, LoadError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
            .map_err(|cause| {
                LoadError::in_file(
                    path,
                    None,
                    format_args!("cannot read it: {cause}; check the path"),
                )
            })?;
        if bytes.len() as u64 > max_bytes {
            return Err(LoadError::in_file(path, None, format_args!("too large: {too_large}")));
        }
        let content = decode(bytes).map_err(|line| {
            LoadError::in_file(path, Some(line), "this is not UTF-8 text; save the file as UTF-8")
        })?;
        // Old Mac editors end lines with a bare carriage return, which TOML forbids.
        let content =
            content.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { path: path.to_owned(), content })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn content(&self) -> &str {
        &self.content
    }

    pub fn line_at(&self, offset: usize) -> &str {
        self.content.lines().nth(line_of(self.content.as_bytes(), offset) - 1).unwrap_or_default()
    }

    pub fn error<T>(&self, at: &Spanned<T>, message: impl ToString) -> LoadError {
        self.error_at(at.span().start, message)
    }

    pub fn error_at(&self, offset: usize, message: impl ToString) -> LoadError {
        LoadError::in_file(&self.path, Some(line_of(self.content.as_bytes(), offset)), message)
    }
}

/// On failure, gives the line at which decoding stopped.
fn decode(bytes: Vec<u8>) -> Result<String, usize> {
    let unit: fn([u8; 2]) -> u16 = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            return String::from_utf8(bytes)
                .map_err(|bad| line_of(bad.as_bytes(), bad.utf8_error().valid_up_to()));
        }
    };
    let units: Vec<_> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16(&units).map_err(|_| 1)
}

fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
