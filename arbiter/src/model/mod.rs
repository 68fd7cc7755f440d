//! Schedules, replays and roles. Nothing here reads or writes anything but opening books and PGN files.

pub mod pgn_results;
pub mod role;
pub mod schedule;
pub mod verify;
pub mod work;
