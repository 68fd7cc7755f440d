//! Writing the files that users name, without losing what is there.
//!
//! Scripts reuse file names, so an existing output is not an error: it is moved to a numbered backup.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use rookery_files::move_to_numbered_backup;
use rookery_os::file::FileId;

use crate::Result;
use crate::output::{unwritable, write_failure};

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// Refuses an output that is a store or one of the files in `in_use`, by whatever path.
pub fn check(path: &Path, in_use: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    let identity = |path: &Path| path.is_file().then(|| FileId::of(path).ok()).flatten();
    let own = identity(path);
    let mut start = [0; SQLITE_MAGIC.len()];
    let is_a_database = own.is_some()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *SQLITE_MAGIC;
    let is_the_same = |other: &Path| match own {
        Some(_) => identity(other) == own,
        None => other == path && !path.exists(),
    };
    let cause = if is_a_database || rookery_arbiter::is_part_of_a_store(path) {
        "is part of a store; choose another path"
    } else if in_use.into_iter().any(|other| is_the_same(other.as_ref())) {
        "is in use already; give each output a file of its own"
    } else {
        return Ok(());
    };
    Err(bad_input!("{} {cause}", path.display()))
}

/// An existing file that has been moved to a numbered backup to make way for an output.
#[must_use = "the user must be told where it is"]
pub struct OldFile {
    output: PathBuf,
    backup: PathBuf,
}

/// Moves the file at `path` to a numbered backup, if there is one with anything in it.
pub fn set_aside(path: &Path) -> Result<Option<OldFile>> {
    if !path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0) {
        return Ok(None);
    }
    let backup = move_to_numbered_backup(path).map_err(|cause| unwritable(path, &cause))?;
    Ok(Some(OldFile { output: path.to_owned(), backup }))
}

impl OldFile {
    pub fn keep(self) {
        note!("The old {} is kept as {}", self.output.display(), self.backup.display());
    }

    /// Call once the output is complete. Deletes the backup if the output has all its lines, as
    /// after a resumed run.
    pub fn keep_unless_rewritten(self) {
        if !self.is_rewritten().unwrap_or(false) || fs::remove_file(&self.backup).is_err() {
            self.keep();
        }
    }

    fn is_rewritten(&self) -> io::Result<bool> {
        let [mut old, mut new] =
            [File::open(&self.backup)?, File::open(&self.output)?].map(BufReader::new);
        let (mut old_line, mut new_line) = (Vec::new(), Vec::new());
        while new.read_until(b'\n', &mut new_line)? > 0 {
            if old_line.is_empty() {
                old.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut old_line)?;
            }
            // A run that was killed may have written only the start of its last line.
            if new_line.starts_with(&old_line) {
                old_line.clear();
            }
            new_line.clear();
        }
        Ok(old_line.is_empty() && old.fill_buf()?.is_empty())
    }
}

/// The most that is read as one line of the old file, which may have no line ends at all.
const MAX_LINE_BYTES: u64 = 64 << 20;

/// Writes a whole file. An existing file with other content is kept as a numbered backup.
pub fn write(path: &Path, content: &str) -> Result<()> {
    let is_same = |found: fs::Metadata| found.is_file() && found.len() == content.len() as u64;
    if path.metadata().is_ok_and(is_same)
        && fs::read(path).is_ok_and(|old| old == content.as_bytes())
    {
        return Ok(());
    }
    check(path, None::<&Path>)?;
    set_aside(path)?.into_iter().for_each(OldFile::keep);
    let mut file = File::create(path).map_err(|cause| unwritable(path, &cause))?;
    file.write_all(content.as_bytes()).map_err(|cause| write_failure(path.display(), &cause))
}
