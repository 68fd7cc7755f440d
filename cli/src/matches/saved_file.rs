//! The file that a match is resumed from, and writing it without overwriting any unrelated file.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rookery_files::move_to_numbered_backup;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{engine_flags::DefaultName, json::read_json, records::Checkpoint};
use crate::output::folder_of;

/// The content of `config.json`. The games are in the store, so this file may lag behind them.
#[derive(Default, Serialize, Deserialize)]
pub struct SavedMatch {
    pub arguments: Vec<String>,
    pub seed: u64,
    /// The folder of the store. There is none on a cluster, or once a temporary one is removed.
    pub data: Option<PathBuf>,
    /// The id of the tournament, once there is one.
    pub tournament: Option<String>,
    /// How far each output file has been written, by extension.
    pub files: BTreeMap<String, Checkpoint>,
    /// Whether the match has been played to its end.
    #[serde(default)]
    pub finished: bool,
    #[serde(default)]
    pub default_name: DefaultName,
}

/// What is already at the path where a match wants to save its state.
#[derive(PartialEq)]
enum ExistingFile {
    Nothing,
    /// A device, this match's own state, or the state of a finished match with the same arguments.
    Replaceable,
    FinishedMatch,
    /// The state of a match that was interrupted, or is still running.
    UnfinishedMatch,
    /// Any other file, which an engine may be reading.
    OtherFile,
}

fn existing_file(path: &Path, own: &SavedMatch) -> ExistingFile {
    match path.metadata() {
        Err(_) if !path.is_symlink() => return ExistingFile::Nothing,
        Ok(found) if found.is_file() && found.len() > 0 => {}
        _ => return ExistingFile::Replaceable,
    }
    match read_json::<SavedMatch>(path, "") {
        Err(_) => ExistingFile::OtherFile,
        Ok(old) if old.tournament == own.tournament => ExistingFile::Replaceable,
        Ok(old) if old.finished && old.arguments == own.arguments => ExistingFile::Replaceable,
        Ok(old) if old.finished => ExistingFile::FinishedMatch,
        Ok(_) => ExistingFile::UnfinishedMatch,
    }
}

/// Writes a match's state for the first time. If `path` is taken, `path` changes to a name such as
/// `config.1.json`; with `keeps_name`, the old file is moved aside instead.
pub fn write_first(path: &mut PathBuf, own: &SavedMatch, keeps_name: bool) -> io::Result<()> {
    let wanted = path.clone();
    let mut cause = None;
    for number in 1_u64.. {
        let found = existing_file(path, own);
        let is_movable = found == ExistingFile::FinishedMatch || keeps_name;
        match found {
            ExistingFile::Replaceable => {
                write(path, own)?;
                break;
            }
            ExistingFile::Nothing => match write_temporary(path, own)?.persist_noclobber(&path) {
                Err(lost) if lost.error.kind() == io::ErrorKind::AlreadyExists => continue,
                persisted => {
                    persisted?;
                    break;
                }
            },
            _ if is_movable && !rookery_arbiter::is_part_of_a_store(path) => {
                let backup = move_to_numbered_backup(path)?;
                note!("The old {} is kept as {}", path.display(), backup.display());
            }
            ExistingFile::UnfinishedMatch if cause.is_none() => {
                let flags = resume_flags(path);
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
        note!("{} {cause}. This match is saved as {}", wanted.display(), path.display());
    }
    Ok(())
}

pub fn numbered(path: &Path, number: u64) -> PathBuf {
    let numbered = path.with_extension(number.to_string());
    numbered.with_added_extension(path.extension().unwrap_or_default())
}

/// Replaces the file atomically. A device or a symbolic link is written through instead.
pub fn write(path: &Path, saved: &SavedMatch) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|kind| !kind.is_file()) {
        return fs::write(path, text(saved)?);
    }
    Ok(write_temporary(path, saved)?.persist(path).map(drop)?)
}

fn write_temporary(path: &Path, saved: &SavedMatch) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder_of(path))?;
    file.write_all(text(saved)?.as_bytes())?;
    Ok(file)
}

fn text(saved: &SavedMatch) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(saved)? + "\n")
}

/// Returns the flags that resume the match saved at `path`.
pub fn resume_flags(path: &Path) -> String {
    let setting = format!("file={}", path.display());
    let is_plain =
        setting.chars().all(|letter| letter.is_alphanumeric() || "=/._-".contains(letter));
    match is_plain {
        true => format!("-config {setting}"),
        false => format!("-config {}", rookery_os::path::quote_for_shell(&setting)),
    }
}
