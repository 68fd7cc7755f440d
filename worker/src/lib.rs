//! Rookery's worker: it leases jobs, plays their games between engine processes, and reports them.
//!
//! [`work`] runs the lease loop on the async runtime and one blocking thread for each slot. An
//! engine's misbehaviour is a result of its game. The worker's own trouble is never scored.

mod busy_file;
mod cache;
mod check;
mod engine;
mod feed;
mod lease;
mod machine;
mod pauses;
mod probe;
mod process;
mod programs;
mod protocol;
mod sandbox;
mod settings;
mod slot;
mod tablebases;
mod text;
mod trace;
mod traffic;

pub use check::check;
pub use lease::{Shutdown, WorkerError, work};
pub use machine::{host, speed};
pub use probe::{Probe, Purpose, StartError, TrialRun, probe, run_trial};
pub use process::wait_for_quitting_engines;
pub use programs::{Bundles, Programs};
pub use protocol::{OptionError, OptionProblem};
pub use sandbox::{Sandbox, SandboxError, enter_sandbox};
pub use settings::{OnStart, Settings};
pub use slot::MAX_PROCESSES_PER_SLOT;
pub use tablebases::{Tablebases, TablebasesError};
pub use trace::{FileUse, TRACE_SUBCOMMAND, trace};
pub use traffic::Traffic;
