//! Accepting a job: reading it, and having its programs prepared before a slot gets it.

use std::sync::Arc;

use rookery_proto::v1;
use rookery_tournament::{BuildReport, Job, JobKey, TimeScale};

use super::Worker;
use super::preparation::Prepared;
use crate::JobError;
use crate::slot::{Assignment, JobEnding};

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
        let resources = job.resources();
        let feed = self.feeds.open(key);
        self.ledger.set_width(lease_id, resources, &self.host);
        let (preparer, closing, speed) =
            (Arc::clone(&self.preparer), self.closing.clone(), self.speed);
        let fetch = async move {
            let prepared = tokio::select! {
                prepared = preparer.prepare(&mut job) => prepared,
                () = stop.cancelled() => Err(JobEnding::Unfinished),
                () = closing.cancelled() => Err(JobEnding::Unfinished),
            };
            let Prepared { specs, builds } = prepared.map_err(|ending| (lease_id, ending))?;
            let time_scale = time_scale(&job, &builds, speed);
            time_scale.into_iter().for_each(|scale| job.scale_time(scale));
            Ok(Assignment { lease_id, job, specs, builds, resources, time_scale, stop, feed })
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

/// Returns the factor for the job's clocks, if they are to be scaled.
fn time_scale(job: &Job, builds: &[BuildReport], own_speed: Option<f64>) -> Option<TimeScale> {
    let by_bench = || Some(builds.last()?.nps()? / job.conditions.reference_nps? as f64);
    let speed = || by_bench().or(own_speed).unwrap_or_else(crate::speed);
    job.conditions.scale_time.then(|| TimeScale::for_speed(speed()))
}
