//! Getting a job's programs ready: fetching their files, building them, and checking their benches.

use std::path::Path;

use rookery_files::Launch;
use rookery_tournament::{BuildReport, Bundle, Engine, Job};

use crate::bench::Benches;
use crate::cache::{Built, CachedBuilds, FetchError, Fetcher};
use crate::engine::ProcessSpec;
use crate::genfens::Genfens;
use crate::programs::ProgramSource;
use crate::slot::JobEnding;
use crate::{JobError, LocalBuilds, Programs};

pub(super) struct Preparer {
    pub programs: Programs,
    pub local_builds: Option<LocalBuilds>,
    pub fetcher: Fetcher,
    pub builds: CachedBuilds,
    pub benches: Benches,
    pub genfens: Genfens,
}

pub(super) struct Prepared {
    /// One for each of the job's players, and none for a person.
    pub specs: Vec<Option<ProcessSpec>>,
    /// One for each player that has a bench check.
    pub builds: Vec<BuildReport>,
}

impl Preparer {
    /// Also fills in the job's start position, if its engine is to choose it.
    pub async fn prepare(&self, job: &mut Job) -> Result<Prepared, JobEnding> {
        let mut prepared = self.prepare_programs(job).await?;
        for spec in prepared.specs.iter_mut().flatten() {
            spec.tuned_by = job.tune_values.as_ref().map(|_| job.key.tournament);
            if let Some(call) = &job.opening.genfens {
                let start = self
                    .genfens
                    .position(job.key.tournament, call, spec, job.opening.start.configuration())
                    .await;
                let failed = |cause| {
                    JobEnding::Failed(JobError::Genfens { engine: spec.engine.name.clone(), cause })
                };
                job.opening.start = start.map_err(failed)?;
            }
        }
        Ok(prepared)
    }

    async fn prepare_programs(&self, job: &Job) -> Result<Prepared, JobEnding> {
        let (mut specs, mut builds) = (Vec::new(), Vec::new());
        for engine in job.players.iter().map(|player| &player.engine) {
            let (spec, log) = self.spec(engine).await?;
            specs.push(spec);
            builds.extend(engine.bench_check().map(|_| BuildReport {
                engine: engine.name.clone(),
                log,
                runs: Vec::new(),
            }));
        }
        let checked = Vec::from_iter(
            specs.iter().flatten().filter_map(|spec| Some((spec, spec.engine.bench_check()?))),
        );
        if checked.is_empty() {
            return Ok(Prepared { specs, builds });
        }
        let runs =
            self.benches.get(checked.iter().map(|(spec, _)| spec.launch.clone()).collect()).await;
        let runs = runs.map_err(|cause| JobEnding::Failed(JobError::BenchNotRun(cause)))?;
        builds.iter_mut().zip(runs).for_each(|(build, runs)| build.runs = runs);
        let mut verdicts = checked
            .iter()
            .zip(&builds)
            .map(|((_, check), build)| (&build.engine, build.check(*check)));
        match verdicts.find_map(|(engine, verdict)| Some((engine.clone(), verdict.err()?))) {
            Some((engine, cause)) => {
                Err(JobEnding::Failed(JobError::Bench { engine, cause, builds }))
            }
            None => Ok(Prepared { specs, builds }),
        }
    }

    /// Also returns the log of the engine's build.
    async fn spec(&self, engine: &Engine) -> Result<(Option<ProcessSpec>, String), JobEnding> {
        let to_build = engine.bundles().find(|bundle| bundle.build.is_some());
        let source = match to_build.zip(self.local_builds.as_ref()) {
            Some((bundle, LocalBuilds { cache, .. })) => ProgramSource::Cache { bundle, cache },
            None => self.programs.source(engine).map_err(JobEnding::Failed)?,
        };
        match source {
            ProgramSource::Nowhere => Ok((None, String::new())),
            ProgramSource::Here(launch) => {
                Ok((Some(ProcessSpec::new(engine, *launch)), String::new()))
            }
            ProgramSource::Cache { bundle, cache } => {
                let Built { folder, cache_lock, log } =
                    self.fetch_and_build(engine, bundle, cache).await?;
                let launch = self.programs.confine(Launch::in_folder(bundle, &folder), engine);
                Ok((
                    Some(ProcessSpec {
                        cache_lock: Some(cache_lock),
                        ..ProcessSpec::new(engine, launch)
                    }),
                    log,
                ))
            }
        }
    }

    async fn fetch_and_build(
        &self,
        engine: &Engine,
        bundle: &Bundle,
        cache: &Path,
    ) -> Result<Built, JobEnding> {
        let name = || engine.name.clone();
        let (folder, cache_lock) =
            self.fetcher.folder(bundle, cache).await.map_err(|error| match error {
                FetchError::Download { cause, .. } if cause.is_transient() => JobEnding::Unfinished,
                error => JobEnding::Failed(JobError::Fetch { engine: name(), cause: error.into() }),
            })?;
        let Some(script) = &bundle.build else {
            return Ok(Built { folder, cache_lock, log: String::new() });
        };
        let built = self.builds.get(bundle, script, &folder).await;
        built.map_err(|cause| JobEnding::Failed(JobError::Build { engine: name(), cause }))
    }
}
