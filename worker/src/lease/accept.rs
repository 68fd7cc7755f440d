//! Taking a job in: reading it, and fetching its programs before a slot gets it.

use std::sync::Arc;

use rookery_proto::v1;
use rookery_tournament::{Job, JobKey, TimeScale};

use super::Worker;
use crate::{
    Programs,
    cache::{FetchError, Fetcher},
    engine::{ProcessSpec, watch::Failure},
    programs::Source,
    slot::{Assignment, Ending},
};

impl Worker {
    pub(super) fn accept(&mut self, message: v1::Job) {
        let Some(Ok(key)) = message.key.clone().map(JobKey::try_from) else {
            return tracing::warn!("the arbiter sent a job with no name");
        };
        let stop = self.halt.child_token();
        let Some(lease_id) = self.ledger.lease(key, stop.clone()) else { return };
        if self.slots.is_none() {
            return self.ledger.ended(lease_id, Ending::Unfinished);
        }
        let mut job = match self.read(message) {
            Ok(job) => job,
            Err(reason) => return self.ledger.ended(lease_id, failed(reason)),
        };
        let time_scale = job
            .conditions
            .scale_time
            .then(|| TimeScale::for_speed(self.speed.unwrap_or_else(crate::speed)));
        if let Some(scale) = time_scale {
            job.scale_time(scale);
        }
        let room = job.room();
        let feed = self.feeds.open(key);
        self.ledger.weigh(lease_id, room, &self.host);
        let (programs, fetcher, closing) =
            (Arc::clone(&self.programs), self.fetcher.clone(), self.closing.clone());
        let fetch = async move {
            let specs = tokio::select! {
                specs = specs(&job, &programs, &fetcher) => specs,
                () = stop.cancelled() => Err(Ending::Unfinished),
                () = closing.cancelled() => Err(Ending::Unfinished),
            };
            specs
                .map(|specs| Assignment { lease_id, job, specs, room, time_scale, stop, feed })
                .map_err(|ending| (lease_id, ending))
        };
        self.fetching.push_back(Box::pin(fetch));
    }

    /// Reads a job, and chooses its builds for this machine.
    fn read(&mut self, message: v1::Job) -> Result<Job, String> {
        let mut job =
            self.boards.job(message).map_err(|cause| format!("cannot read the job: {cause}"))?;
        let lacking = job.players.iter().find_map(|player| self.host.lacks(&player.engine));
        let cramped = || job.games.iter().find_map(|game| self.host.lacks_room(job.seats(game)));
        if let Some(lack) = lacking.or_else(cramped) {
            return Err(format!("it needs a worker that {lack}"));
        }
        job.players.iter_mut().for_each(|player| self.host.choose_build(&mut player.engine));
        Ok(job)
    }
}

/// Finds or fetches the program of each of a job's players.
async fn specs(
    job: &Job,
    programs: &Programs,
    fetcher: &Fetcher,
) -> Result<Vec<Option<ProcessSpec>>, Ending> {
    let mut specs = Vec::new();
    for engine in job.players.iter().map(|player| &player.engine) {
        let spec = match programs.source(engine).map_err(failed)? {
            Source::Nowhere => {
                specs.push(None);
                continue;
            }
            Source::Here(launch) => ProcessSpec::new(engine, launch),
            Source::Arbiter { bundle, cache } => match fetcher.folder(bundle, cache).await {
                Ok((folder, hold)) => ProcessSpec {
                    hold: Some(hold),
                    ..ProcessSpec::new(
                        engine,
                        programs.confine(bundle.launch_in(&folder, &engine.options), engine),
                    )
                },
                Err(FetchError::Download { cause, .. }) if cause.is_transient() => {
                    return Err(Ending::Unfinished);
                }
                Err(error) => {
                    return Err(failed(format!("engine {:?}: {error}", engine.name)));
                }
            },
        };
        specs.push(Some(spec));
    }
    Ok(specs)
}

/// No engine has run yet, so whatever goes wrong here is the worker's.
fn failed(reason: String) -> Ending {
    Ending::Failed(Failure::of_the_worker(reason))
}
