//! What the arbiter keeps: the database, uploaded files and the queue of jobs.

pub mod file_cache;
pub mod files;
pub mod folder;
pub mod opening;
pub mod queue;
pub mod store;
pub mod unneeded_files;
