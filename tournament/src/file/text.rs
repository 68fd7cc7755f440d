//! Reading a small text file, so that errors can name its lines.

use std::path::{Path, PathBuf};

use rookery_text::TextError;
use toml::Spanned;

use super::LoadError;

/// A small text file, read whole, that can name the line of any of its parts.
pub(super) struct Text {
    path: PathBuf,
    content: String,
}

impl Text {
    /// `too_large` names the limit.
    pub fn read(path: &Path, max_bytes: u64, too_large: &str) -> Result<Self, LoadError> {
        let content = rookery_text::read(path, max_bytes).map_err(|cause| {
            let message = match TextError::within(&cause) {
                Some(TextError::TooLarge(_)) => format!("too large: {too_large}"),
                Some(cause) => cause.to_string(),
                None => format!("cannot read it: {cause}; check the path"),
            };
            LoadError::in_file(path, None, message)
        })?;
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

fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count()
}
