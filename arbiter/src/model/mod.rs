//! Schedules, replays and roles. Nothing here reads or writes anything but opening books.

pub mod pgn_results;
pub mod role;
pub mod schedule;
pub mod verify;
pub mod work;
