//! The flags and helpers shared by `survey`, `train` and `search`, in which a bot plays itself.

use rookery_worker::WorkerSettings;
use tempfile::TempDir;

use crate::machine::builtin_worker;
use crate::runtime::cores;
use crate::{Result, parsers};

#[derive(clap::Args)]
pub struct SelfPlayArguments {
    /// The same seed gives the same games
    #[arg(long, value_name = "N", default_value = "1")]
    pub seed: u64,
    /// How many games to play at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = parsers::slot_count())]
    concurrency: Option<usize>,
}

impl SelfPlayArguments {
    pub fn settings(&self) -> Result<WorkerSettings> {
        builtin_worker(self.concurrency.unwrap_or_else(cores))
    }
}

pub fn temporary_data_folder() -> Result<TempDir> {
    tempfile::tempdir().map_err(|cause| failed!("cannot make a temporary folder: {cause}"))
}
