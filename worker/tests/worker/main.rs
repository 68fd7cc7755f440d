//! The worker between real child processes and an arbiter that each test scripts.
#![allow(clippy::unwrap_used, reason = "tests")]

mod arbiter;
mod bundles;
mod dialogue;
mod failover;
mod fairy;
mod faults;
mod hosts;
mod leases;
mod mock;
mod pondering;
mod probe;
mod recording;
mod settings;
mod xboard;
