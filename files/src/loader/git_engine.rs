//! Making an engine of an `[[engines]]` table that has `git`.

use rookery_tournament::{BenchCheck, Engine, Program};
use toml::Spanned;

use super::Loader;
use crate::syntax::EngineTable;
use crate::{EngineProject, EngineSource, LoadCause, Repository, SourceRequest, error::Result};

impl Loader<'_> {
    /// Returns the engine with the default settings.
    pub(super) fn git_engine(
        &mut self,
        table: &EngineTable,
        git: &Spanned<String>,
    ) -> Result<Engine> {
        let has_program =
            table.command.is_some() || table.builtin.is_some() || table.registered.is_some();
        if has_program || !table.builds.is_empty() || !table.files.is_empty() || table.dir.is_some()
        {
            return Err(self.toml.error(git, LoadCause::GitWithProgram));
        }
        let at_git = |cause| self.toml.error(git, LoadCause::Git(cause));
        let (address, rev) = (git.get_ref(), table.rev.as_deref().unwrap_or("HEAD"));
        let folder = self.base.join(address);
        let repository = match folder.is_dir() {
            true if folder.join(".git").exists() => Repository::open(&folder),
            true => Repository::clone_from(
                &std::path::absolute(&folder).unwrap_or(folder).to_string_lossy(),
                rev,
            ),
            false => Repository::clone_from(address, rev),
        };
        let project = EngineProject::new(repository.map_err(at_git)?)?;
        let revision = project.repository.revision(rev).map_err(at_git)?;
        let build = table.build.clone().unwrap_or_else(|| project.build_of(&revision));
        let request = SourceRequest {
            repository: &project.repository,
            revision: &revision,
            build: &build,
            network: None,
            options: &[&table.options.0[..], &self.genfens_books].concat(),
            options_folder: self.base,
        };
        let source = EngineSource::new(&request).map_err(at_git)?;
        let mut bundle = source.bundle.clone();
        bundle.bench =
            table.bench.or(revision.bench).map(|nodes| BenchCheck { nodes: Some(nodes) });
        self.builder.keep(source);
        self.commit = Some(revision.commit.clone());
        let name =
            table.name.clone().or(table.rev.clone()).unwrap_or_else(|| default_name(address));
        Ok(Engine::new(name, Program::Bundle(bundle)))
    }
}

fn default_name(address: &str) -> String {
    let last = address.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(address);
    last.trim_end_matches(".git").to_owned()
}
