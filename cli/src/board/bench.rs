//! What `survey`, `train` and `search` share: this machine's cores, and a limit on time.

use std::time::Duration;

use rookery_worker::{BundlePolicy, WorkerSettings};
use tempfile::TempDir;

use crate::{
    failure::Failure,
    machine::{programs, slot_count},
    runtime::cores,
};

/// A year.
const MAX_MINUTES: f64 = 525_600.0;

#[derive(clap::Args)]
pub struct SelfPlay {
    /// The same seed gives the same games
    #[arg(long, value_name = "N", default_value = "1")]
    pub seed: u64,
    /// How many games to play at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    concurrency: Option<usize>,
}

impl SelfPlay {
    pub fn settings(&self) -> Result<WorkerSettings, Failure> {
        let slots = self.concurrency.unwrap_or_else(cores);
        Ok(WorkerSettings::new("local".to_owned(), slots, programs(BundlePolicy::Refuse)?))
    }
}

/// A data folder for games that are not kept.
pub fn scratch() -> Result<TempDir, Failure> {
    tempfile::tempdir()
        .map_err(|cause| Failure::running(format_args!("cannot make a temporary folder: {cause}")))
}

pub fn minutes(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(minutes @ 0.0..=MAX_MINUTES) => Ok(Duration::from_secs_f64(60.0 * minutes)),
        _ => Err("give a number of minutes, such as 10 or 0.5".to_owned()),
    }
}
