//! Making room for a new file without losing the old one.

use rookery_os::path::PathExt;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// Renames `games.pgn` to `games.pgn.~1~`, or to the first such name that is free, and returns the
/// new path, which `*.pgn` does not match. If the path is a link, its target is moved.
pub fn move_to_numbered_backup(path: &Path) -> io::Result<PathBuf> {
    let file = if path.is_symlink() { path.real_path()? } else { path.to_owned() };
    let mut number = 1_u64;
    loop {
        let backup = file.with_added_extension(format!("~{number}~"));
        // Creating it first keeps two processes from choosing one name. It is closed at once, since
        // Windows cannot replace an open file.
        match File::create_new(&backup).map(drop) {
            Ok(()) => {
                let moved =
                    fs::rename(&file, &backup).inspect_err(|_| drop(fs::remove_file(&backup)));
                return moved.map(|()| backup);
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(error),
        }
    }
}
