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

    /// Returns the path with the capitals that its names have on disk. Windows finds a file by any, but
    /// a worker on Linux does not.
    fn with_case_as_on_disk(&self) -> PathBuf;
}

impl PathExt for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }

    fn with_slashes(&self) -> String {
        self.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    fn with_case_as_on_disk(&self) -> PathBuf {
        let differs_only_in_case = |real: &PathBuf| real.as_os_str().eq_ignore_ascii_case(self);
        let real = cfg!(windows).then(|| self.real_path().ok()).flatten();
        real.filter(differs_only_in_case).unwrap_or_else(|| self.into())
    }
}

/// Quotes a word for the user's shell, if it needs that.
pub fn quote_for_shell(word: &str) -> String {
    match cfg!(windows) {
        // A backslash before the closing quote would escape it.
        true if word.contains([' ', '&', '(', ')', ';', '^']) => {
            format!("\"{}\"", word.trim_end_matches('\\'))
        }
        true => word.into(),
        false => shlex::try_quote(word).unwrap_or_default().into(),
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

/// Returns the folder's path without a colon, since the Syzygy library splits its paths at colons.
#[cfg(unix)]
pub fn without_drive_letter(folder: &Path) -> io::Result<String> {
    Ok(folder.display().to_string())
}

/// Returns the folder's path without a colon, since the Syzygy library splits its paths at colons.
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
    // The library ignores a missing folder silently.
    match Path::new(&path).is_dir() {
        true => Ok(path),
        false => Err(io::Error::other("it must be on the drive of the current folder")),
    }
}
