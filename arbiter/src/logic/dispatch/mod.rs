//! Deciding which worker plays which job.
//!
//! `decisions` is a pure state machine: events go in, and actions come out. `task` performs the
//! actions on the store, the queue and the workers' streams, and turns their results into events.

mod abilities;
mod decisions;
mod feeder;
mod handle;
mod held_jobs;
mod live_games;
mod lookup;
mod messages;
mod obstacle;
mod running;
#[cfg(test)]
mod simulation;
mod subscription;
mod summary;
mod task;
mod workers;

pub use self::abilities::Abilities;
pub use self::handle::{DispatcherHandle, WorkerStream};
pub use self::live_games::GameUpdate;
pub use self::messages::{Command, WorkerEvent, WorkerInfo};
pub use self::obstacle::Obstacle;
pub use self::subscription::{GameSnapshot, Subscription, WatchAnswer, game_header};
pub use self::summary::Summary;
pub use self::task::Dependencies;
