//! The commands for an engine's repository: testing a change, and finding what went wrong.

pub mod bisect;
pub mod datagen;
mod engines;
pub mod network;
pub mod place;
pub mod reproduce;
mod self_play;
pub mod test;
pub mod tune;

/// The exit status of a test whose change has failed.
const FAILED: u8 = 3;
/// The exit status of a command that has ended with no answer.
const UNDECIDED: u8 = 4;
