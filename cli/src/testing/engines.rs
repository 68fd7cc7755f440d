//! Making engines of revisions, and a worker that plays them on this machine.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use rookery_files::{
    EngineProject, EngineSource, LoadedTournament, NetworkFile, Repository, Revision, SourceRequest,
};
use rookery_tournament::{Engine, Program};
use rookery_worker::{BundlePolicy, WorkerSettings};

use crate::machine::{
    MachineArguments, default_slots, local_builds, programs, warn_if_oversubscribed,
};
use crate::{Result, bad_input, open_files, parsers};

pub const DEV: &str = "dev";
pub const BASE: &str = "base";

/// Opens the repository that the current folder is in.
pub fn open_project() -> Result<EngineProject> {
    EngineProject::new(Repository::open(Path::new(".")).map_err(bad_input)?).map_err(bad_input)
}

/// Packs a revision's source. The engine's files last as long as the source does.
pub fn engine_of(
    project: &EngineProject,
    name: &str,
    revision: &Revision,
    network: Option<&NetworkFile>,
    options: &[(String, String)],
) -> Result<(Engine, EngineSource)> {
    let (repository, build) = (&project.repository, &project.build_of(revision));
    let source = EngineSource::new(&SourceRequest {
        repository,
        revision,
        build,
        network,
        options,
        options_folder: Path::new(""),
    });
    let source =
        source.map_err(|cause| bad_input!("{name} ({}): {cause}", revision.short_commit()))?;
    for path in &source.untracked {
        note!("{name} gets the untracked network {}.", path.display());
    }
    let mut engine = Engine::new(name.to_owned(), Program::Bundle(source.bundle.clone()));
    engine.settings.options = options.to_vec();
    Ok((engine, source))
}

#[derive(clap::Args)]
#[command(next_help_heading = "On this machine")]
pub struct LocalWorkerArguments {
    /// How many games to play at once [default: as many as the cores have room for]
    #[arg(long, value_name = "N", value_parser = parsers::slot_count())]
    concurrency: Option<usize>,
    /// How long a build may take [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = parsers::timeout)]
    build_timeout: Option<Duration>,
    #[command(flatten)]
    machine: MachineArguments,
}

impl LocalWorkerArguments {
    /// Returns a worker that suits all of these tournaments. It takes their source from the local arbiter.
    pub fn settings(mut self, tournaments: &[LoadedTournament]) -> Result<WorkerSettings> {
        let mut slots = usize::MAX;
        for LoadedTournament { tournament, syzygy, .. } in tournaments {
            let wanted = self.concurrency.unwrap_or_else(|| default_slots(tournament));
            slots = slots.min(open_files::slots_for(tournament, wanted));
            self.machine.use_tables_of(tournament, syzygy.as_deref())?;
        }
        tournaments.iter().take(1).for_each(|it| warn_if_oversubscribed(&it.tournament, slots));
        let mut settings = WorkerSettings::new(
            "local".to_owned(),
            slots,
            programs(BundlePolicy::Local(HashMap::new()))?,
        );
        settings.local_builds = Some(local_builds(HashMap::new()));
        settings.build_time_limit = self.build_timeout.unwrap_or(settings.build_time_limit);
        self.machine.apply(settings)
    }
}
