//! Setting an engine up in a temporary folder as a worker would: with its packages, built, and perhaps confined.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rookery_files::{Launch, lay_out, load_bot};
use rookery_os::sandbox::Sandbox;
use rookery_tournament::{BundledFile, ContentHash, Engine, EngineSettings};
use rookery_worker::Builder;
use tempfile::TempDir;

use super::packages::add_packages;
use crate::machine::search_path;
use crate::{Result, bad_input};

pub struct EngineCopy {
    pub engine: Engine,
    pub launch: Launch,
    _folder: TempDir,
}

impl EngineCopy {
    /// Copies what `engine submit` would upload from `path`.
    pub fn of_bot(path: &Path, flags: &EngineSettings, sandbox: Option<Sandbox>) -> Result<Self> {
        let mut bot = load_bot(path, "bot", None, flags).map_err(bad_input)?;
        if bot.may_need_packages() {
            add_packages(&mut bot, &[], &search_path(sandbox.as_ref()))?;
        }
        let hashes = bot.engine.bundles().flat_map(|bundle| &bundle.files).map(|file| file.hash);
        let sources = hashes.zip(bot.sources.iter().map(|(path, _)| path.clone())).collect();
        Self::new(bot.engine.clone(), &sources, sandbox)
    }

    pub fn new(
        engine: Engine,
        sources: &HashMap<ContentHash, PathBuf>,
        sandbox: Option<Sandbox>,
    ) -> Result<Self> {
        let cannot_copy = |cause| failed!("cannot copy the engine to a temporary folder: {cause}");
        let folder = TempDir::with_prefix("rookery-engine-").map_err(cannot_copy)?;
        let bundle = engine.bundles().next().cloned().unwrap_or_default();
        let source_of = |file: &BundledFile| sources.get(&file.hash).cloned().unwrap_or_default();
        lay_out(&bundle.files, source_of, folder.path()).map_err(cannot_copy)?;
        if let Some(script) = &bundle.build {
            let builder = Builder { sandbox: sandbox.clone(), time_limit: Builder::TIME_LIMIT };
            builder
                .build(script, folder.path(), || false)
                .map_err(|error| failed!("{error}:\n{}", error.log()))?;
        }
        let mut launch = Launch::in_folder(&bundle, folder.path());
        if bundle.build.is_some()
            && launch.program.starts_with(folder.path())
            && !launch.program.exists()
        {
            let program = bundle.command.first().map_or("", String::as_str);
            return Err(failed!(
                "its build did not make {program}, and a bot with `build` is uploaded without its own copy of that program; make it in `build`, or remove `build`"
            ));
        }
        launch.confinement =
            sandbox.map(|it| it.confinement(engine.memory_limit_mb(), engine.cores()));
        Ok(Self { engine, launch, _folder: folder })
    }
}
