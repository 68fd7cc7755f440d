//! Privacy by file modes.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

const RIGHTS_OF_OTHERS: u32 = 0o077;

/// Creates a private folder and its missing parents. A folder that exists is left as it is.
pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Creates a private file for writing. Fails if the file exists.
pub fn create_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Takes away all rights of other users to a file or folder.
pub fn restrict(path: &Path) -> io::Result<()> {
    match path.metadata()?.permissions().mode() {
        mode if mode & RIGHTS_OF_OTHERS == 0 => Ok(()),
        mode => fs::set_permissions(path, Permissions::from_mode(mode & !RIGHTS_OF_OTHERS)),
    }
}
