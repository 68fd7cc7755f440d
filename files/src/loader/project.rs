//! An engine's repository, with its `rookery.toml`.

use rookery_tournament::Engine;
use serde::Deserialize;

use super::{Loader, SelfPlayRequest, StageRequest};
use crate::syntax::ProjectFile;
use crate::toml_file::TomlFile;
use crate::{
    BookLibrary, BuildSettings, EngineSource, GitError, LoadCause, LoadedTournament, Repository,
    Revision, TournamentBuilder, error::Result,
};

const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct EngineProject {
    pub repository: Repository,
    /// The books of all the stages that have been made.
    pub books: BookLibrary,
    toml: TomlFile,
    file: ProjectFile,
}

impl EngineProject {
    pub const FILE_NAME: &str = "rookery.toml";

    /// Reads the working tree's `rookery.toml`, if it has one.
    pub fn new(repository: Repository) -> Result<Self> {
        let path = repository.root().join(Self::FILE_NAME);
        let too_large = LoadCause::TooLarge { kind: Self::FILE_NAME, limit: "1 MiB" };
        let toml = match path.symlink_metadata() {
            Ok(_) => TomlFile::read(&path, MAX_FILE_BYTES, too_large)?,
            Err(_) => TomlFile { path, content: String::new() },
        };
        let file = toml.parse(&["base", "build"], |_| {})?;
        Ok(Self { repository, books: BookLibrary::default(), toml, file })
    }

    /// The branch that changes are compared with, if the file names one.
    pub fn base(&self) -> Option<&str> {
        self.file.base.as_deref()
    }

    /// The working tree. An edit of the committed `build` is a change, since it may give another program.
    pub fn working_tree(&self) -> Result<Revision, GitError> {
        let revision = self.repository.working_tree()?;
        let is_edited =
            self.committed_build(&revision).is_some_and(|build| Some(build) != self.file.build);
        Ok(if is_edited { revision.with_uncommitted_changes() } else { revision })
    }

    /// Returns how to build a revision: as its own commit says, or else as the working tree says.
    pub fn build_of(&self, revision: &Revision) -> BuildSettings {
        self.committed_build(revision).or_else(|| self.file.build.clone()).unwrap_or_default()
    }

    /// Reads only this key, since a commit's presets do not matter.
    fn committed_build(&self, revision: &Revision) -> Option<BuildSettings> {
        let mut file = self.repository.settings_of(revision)?.parse::<toml::Table>().ok()?;
        BuildSettings::deserialize(file.remove("build")?).ok()
    }

    /// Returns the tournament of one stage, in which the first engine is tested against the second.
    pub fn stage(
        &self,
        request: &StageRequest,
        name: String,
        engines: [Engine; 2],
    ) -> Result<LoadedTournament> {
        self.loader().stage(&self.file, request, name, engines.into())
    }

    /// Returns a tune or a datagen of an engine that is built from `source`.
    pub fn self_play(
        &self,
        request: SelfPlayRequest,
        engine: Engine,
        source: EngineSource,
    ) -> Result<LoadedTournament> {
        let mut loader = self.loader();
        loader.builder.keep(source);
        loader.self_play(&self.file, request, engine)
    }

    /// Returns the book that a preset gives to the engine's `genfens`.
    pub fn genfens_book(&self, preset: &str) -> Option<String> {
        let table = self.file.presets.get(preset)?.openings.as_ref()?.get_ref();
        table.genfens_arguments().and(table.file.as_ref()).map(|file| file.get_ref().clone())
    }

    fn loader(&self) -> Loader<'_> {
        let builder = TournamentBuilder::with_books(self.books.clone());
        Loader {
            is_confined: self.repository.is_confined(),
            ..Loader::new(&self.toml, self.repository.root(), &[], builder)
        }
    }
}
