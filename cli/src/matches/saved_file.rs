//! Writing a match's saved state, without harm to another match's or to any other file.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use rookery_files::move_to_numbered_backup;
use tempfile::NamedTempFile;

use super::state::{Saved, read_json};
use crate::output::{folder_of, note};

/// What a path holds already.
#[derive(PartialEq)]
enum Occupant {
    Nothing,
    /// A device, this match, or this same command played to its end.
    Replaceable,
    FinishedMatch,
    /// It may be interrupted, or still playing and saving here.
    UnfinishedMatch,
    /// An engine may be reading it.
    OtherFile,
}

fn occupant(path: &Path, own: &Saved) -> Occupant {
    match path.metadata() {
        Err(_) if !path.is_symlink() => return Occupant::Nothing,
        Ok(found) if found.is_file() && found.len() > 0 => {}
        _ => return Occupant::Replaceable,
    }
    match read_json::<Saved>(path, "") {
        Err(_) => Occupant::OtherFile,
        Ok(old) if old.tournament == own.tournament => Occupant::Replaceable,
        Ok(old) if old.finished && old.arguments == own.arguments => Occupant::Replaceable,
        Ok(old) if old.finished => Occupant::FinishedMatch,
        Ok(_) => Occupant::UnfinishedMatch,
    }
}

/// Writes a match's state for the first time. If `path` is taken it becomes another, such as
/// `config.1.json`, unless the match `must_have_the_name`.
pub fn claim(path: &mut PathBuf, own: &Saved, must_have_the_name: bool) -> io::Result<()> {
    let wanted = path.clone();
    let mut cause = None;
    for number in 1_u64.. {
        let found = occupant(path, own);
        let is_movable = found == Occupant::FinishedMatch || must_have_the_name;
        match found {
            Occupant::Replaceable => {
                write(path, own)?;
                break;
            }
            Occupant::Nothing => match draft(path, own)?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => continue,
                persisted => {
                    persisted?;
                    break;
                }
            },
            _ if is_movable && !rookery_arbiter::is_part_of_a_store(path) => {
                let backup = move_to_numbered_backup(path)?;
                note(format_args!("The old {} is kept as {}", path.display(), backup.display()));
            }
            Occupant::UnfinishedMatch if cause.is_none() => {
                let flags = resumed_by(path);
                cause = Some(format!("has another match, which `rookery match {flags}` resumes"));
                *path = numbered(&wanted, number);
            }
            _ => {
                cause.get_or_insert_with(|| "is not a match's".to_owned());
                *path = numbered(&wanted, number);
            }
        }
    }
    if let Some(cause) = cause {
        note(format_args!(
            "{} {cause}. This match is saved as {}",
            wanted.display(),
            path.display()
        ));
    }
    Ok(())
}

pub fn numbered(path: &Path, number: u64) -> PathBuf {
    let numbered = path.with_extension(number.to_string());
    numbered.with_added_extension(path.extension().unwrap_or_default())
}

/// Replaces a file all at once. A device or a link is written through instead.
pub fn write(path: &Path, saved: &Saved) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|kind| !kind.is_file()) {
        return fs::write(path, text(saved)?);
    }
    Ok(draft(path, saved)?.persist(path).map(drop)?)
}

fn draft(path: &Path, saved: &Saved) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(text(saved)?.as_bytes())?;
    Ok(file)
}

fn text(saved: &Saved) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(saved)? + "\n")
}

/// The flags that go on with the match in this file.
pub fn resumed_by(path: &Path) -> String {
    let setting = format!("file={}", path.display());
    let is_plain =
        setting.chars().all(|letter| letter.is_alphanumeric() || "=/._-".contains(letter));
    match shlex::try_quote(&setting) {
        Ok(quoted) if !is_plain => format!("-config {quoted}"),
        _ => format!("-config {setting}"),
    }
}
