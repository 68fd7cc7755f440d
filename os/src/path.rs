//! How this system spells paths.

use std::io;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

/// What stands between the folders of a list, as in `PATH`.
pub const LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub trait PathExt {
    /// Returns the absolute path with its links resolved. On Windows, [`Path::canonicalize`] would put
    /// `\\?\` before it, which engines and Git do not understand.
    fn real_path(&self) -> io::Result<PathBuf>;

    /// Returns the path as every system reads it: with `/` between its parts.
    fn with_slashes(&self) -> String;
}

impl PathExt for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }

    fn with_slashes(&self) -> String {
        self.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }
}

/// Splits a command into words as `sh` would, except that a backslash on Windows is part of a path.
/// Returns `None` if a quote is not closed.
pub fn split_command(line: &str) -> Option<Vec<String>> {
    if MAIN_SEPARATOR != '\\' {
        return shlex::split(line);
    }
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.into_iter().map(|word| word.replace('\0', "\\")).collect())
}

/// Returns a path to a folder that has no drive letter, for a library that splits its paths at colons.
#[cfg(unix)]
pub fn without_drive_letter(folder: &Path) -> io::Result<String> {
    Ok(folder.display().to_string())
}

/// Returns a path to a folder that has no drive letter, for a library that splits its paths at colons.
#[cfg(windows)]
#[allow(unsafe_code, reason = "std has no names of volumes")]
pub fn without_drive_letter(folder: &Path) -> io::Result<String> {
    use windows_sys::Win32::Storage::FileSystem::GetVolumeNameForVolumeMountPointW;

    let folder = folder.real_path()?.display().to_string();
    let Some((letter, rest)) = folder.split_once(":\\") else { return Ok(folder) };
    let from_the_root = format!("\\{rest}");
    if Path::new(&from_the_root).real_path().is_ok_and(|same| same == Path::new(&folder)) {
        return Ok(from_the_root);
    }
    let (drive, mut name) = (Vec::from_iter(format!("{letter}:\\\0").encode_utf16()), [0; 64]);
    // SAFETY: `drive` ends with NUL, and `name` has this length.
    crate::succeeded(unsafe {
        GetVolumeNameForVolumeMountPointW(drive.as_ptr(), name.as_mut_ptr(), name.len() as u32)
    })?;
    // After `\\.\`, unlike `\\?\`, the library may use `/` too.
    let path = String::from_utf16_lossy(&name).trim_end_matches('\0').replacen('?', ".", 1) + rest;
    // The library would not say that it finds nothing there.
    match Path::new(&path).is_dir() {
        true => Ok(path),
        false => Err(io::Error::other("it must be on the drive of the current folder")),
    }
}
