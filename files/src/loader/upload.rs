//! Reading a tournament file that someone has uploaded, alone or in an archive with its books and boards.

use std::path::{Path, PathBuf};

use rookery_tournament::{Builtin, MAX_BUNDLE_BYTES};
use tempfile::TempDir;

use super::{load_from, read};
use crate::{LoadCause, LoadError, LoadedTournament, archive, error::Result, git::files_in};

/// The file must be alone in its folder, since it may name the files beside it. Returns the tournament, and the folder
/// that its books were unpacked into. An error names its file as the uploader knows it.
pub fn load_upload(
    path: &Path,
    builtins: &[Builtin],
) -> Result<(LoadedTournament, Option<TempDir>)> {
    let name = Path::new(path.file_name().unwrap_or_default());
    let unpacked =
        archive::unpack(path, MAX_BUNDLE_BYTES).map_err(|cause| LoadError::whole(name, cause))?;
    let file = match &unpacked {
        Some(folder) => {
            tournament_file_in(folder.path()).map_err(|cause| LoadError::whole(name, cause))?
        }
        None => path.to_owned(),
    };
    let loaded = load_from(&file, builtins, true)
        .map_err(|error| error.within(file.parent().unwrap_or(&file)))?;
    Ok((loaded, unpacked))
}

fn tournament_file_in(folder: &Path) -> Result<PathBuf, LoadCause> {
    let is_tournament = |path: &PathBuf| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
            && read(path).is_ok_and(|file| file.content.contains("configurations"))
    };
    let files = files_in(folder).map_err(LoadCause::Unreadable)?;
    let found = Vec::from_iter(files.iter().map(|file| folder.join(file)).filter(is_tournament));
    <[_; 1]>::try_from(found)
        .map(|[only]| only)
        .map_err(|found| LoadCause::TournamentFiles(found.len()))
}

impl LoadError {
    /// Names the error's file from `folder`, for someone who does not know where that is.
    pub fn within(mut self, folder: &Path) -> Self {
        self.file = self.file.map(|file| file.strip_prefix(folder).unwrap_or(&file).to_owned());
        self
    }
}
