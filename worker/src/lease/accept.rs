//! Accepting a job: reading it, and fetching its programs before a slot gets it.

use std::sync::Arc;

use rookery_files::Launch;
use rookery_proto::v1;
use rookery_tournament::{Job, JobKey, TimeScale};

use super::Worker;
use crate::cache::{CachedBuilds, FetchError, Fetcher};
use crate::engine::ProcessSpec;
use crate::programs::ProgramSource;
use crate::slot::{Assignment, JobEnding};
use crate::{JobError, Programs};

impl Worker {
    pub(super) fn accept(&mut self, message: v1::Job) {
        let Some(Ok(key)) = message.key.clone().map(JobKey::try_from) else {
            return tracing::warn!("the arbiter sent a job with no valid key");
        };
        let stop = self.stop_jobs.child_token();
        let Some(lease_id) = self.ledger.lease(key, stop.clone()) else { return };
        if self.slots.is_none() {
            return self.ledger.ended(lease_id, JobEnding::Unfinished);
        }
        let mut job = match self.read(message) {
            Ok(job) => job,
            Err(error) => return self.ledger.ended(lease_id, JobEnding::Failed(error)),
        };
        let scale = || TimeScale::for_speed(self.speed.unwrap_or_else(crate::speed));
        let time_scale = job.conditions.scale_time.then(scale);
        if let Some(scale) = time_scale {
            job.scale_time(scale);
        }
        let resources = job.resources();
        let feed = self.feeds.open(key);
        self.ledger.set_width(lease_id, resources, &self.host);
        let (programs, fetcher, builds, closing) = (
            Arc::clone(&self.programs),
            self.fetcher.clone(),
            self.builds.clone(),
            self.closing.clone(),
        );
        let fetch = async move {
            let specs = tokio::select! {
                specs = specs(&job, &programs, &fetcher, &builds) => specs,
                () = stop.cancelled() => Err(JobEnding::Unfinished),
                () = closing.cancelled() => Err(JobEnding::Unfinished),
            };
            specs
                .map(|specs| Assignment { lease_id, job, specs, resources, time_scale, stop, feed })
                .map_err(|ending| (lease_id, ending))
        };
        self.fetching.push(Box::pin(fetch));
    }

    /// Reads a job, and chooses its builds for this machine.
    fn read(&mut self, message: v1::Job) -> Result<Job, JobError> {
        let mut job = self.configurations.job(message).map_err(JobError::BadJob)?;
        let lacking = job.players.iter().find_map(|player| self.host.lacks(&player.engine));
        let too_large =
            || job.games.iter().find_map(|game| self.host.lacks_resources(job.seats(game)));
        if let Some(missing_option) = lacking.or_else(too_large) {
            return Err(JobError::Unsuited(missing_option));
        }
        job.players.iter_mut().for_each(|player| self.host.choose_build(&mut player.engine));
        Ok(job)
    }
}

/// Finds, or fetches and builds, the program of each of a job's players.
async fn specs(
    job: &Job,
    programs: &Programs,
    fetcher: &Fetcher,
    builds: &CachedBuilds,
) -> Result<Vec<Option<ProcessSpec>>, JobEnding> {
    let mut specs = Vec::new();
    for engine in job.players.iter().map(|player| &player.engine) {
        let spec = match programs.source(engine).map_err(JobEnding::Failed)? {
            ProgramSource::Nowhere => {
                specs.push(None);
                continue;
            }
            ProgramSource::Here(launch) => ProcessSpec::new(engine, *launch),
            ProgramSource::Arbiter { bundle, cache } => match fetcher.folder(bundle, cache).await {
                Ok((mut folder, mut cache_lock)) => {
                    if let Some(script) = &bundle.build {
                        let failed = |cause| {
                            JobEnding::Failed(JobError::Build {
                                engine: engine.name.clone(),
                                cause,
                            })
                        };
                        (folder, cache_lock) =
                            builds.folder(bundle, script, &folder).await.map_err(failed)?;
                    }
                    let launch = programs.confine(Launch::in_folder(bundle, &folder), engine);
                    ProcessSpec { cache_lock: Some(cache_lock), ..ProcessSpec::new(engine, launch) }
                }
                Err(FetchError::Download { cause, .. }) if cause.is_transient() => {
                    return Err(JobEnding::Unfinished);
                }
                Err(error) => {
                    let (engine, cause) = (engine.name.clone(), error.into());
                    return Err(JobEnding::Failed(JobError::Fetch { engine, cause }));
                }
            },
        };
        specs.push(Some(spec));
    }
    Ok(specs)
}
