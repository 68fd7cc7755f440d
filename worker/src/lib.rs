//! Rookery's worker: it leases jobs, plays their games between engine processes, and reports them.
//!
//! [`work`] runs the lease loop on the async runtime, and one blocking thread for each slot. An
//! engine's fault loses its game. If the worker itself fails, the game is played again.

mod bench;
mod build;
mod cache;
mod check;
mod engine;
mod error;
mod feed;
mod genfens;
mod lease;
mod machine;
mod pauses;
mod probe;
mod process;
mod programs;
mod protocol;
mod runtimes;
mod settings;
mod slot;
mod start_error;
mod tablebases;
mod text;
mod traffic;

pub use build::{BuildError, Builder};
pub use check::{Repetition, RepetitionEnd, check, repeat};
pub use error::JobError;
pub use lease::{Shutdown, WorkerError, work};
pub use machine::{host, speed};
pub use probe::{ProbeReport, TrialPurpose, TrialRun, probe, run_trial};
pub use process::wait_for_quitting_engines;
pub use programs::{BundlePolicy, Programs};
pub use protocol::{Mismatch, MismatchCause, OptionError, OptionProblem};
pub use runtimes::{find_runtimes, rust_toolchain};
pub use settings::{LocalBuilds, OnStart, WorkerSettings};
pub use slot::MAX_PROCESSES_PER_SLOT;
pub use start_error::{StartError, StartFault};
pub use tablebases::{Tablebases, TablebasesError};
pub use traffic::TrafficLog;
