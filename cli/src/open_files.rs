//! The limit on open files. Each engine takes several, and the usual soft limit is only 1,024.

use rookery_os::machine::open_file_limit;
use rookery_tournament::Tournament;

use crate::output::warn;

/// Three pipes, and both ends of the one that kills the engine if its worker dies.
const FILES_PER_ENGINE: u64 = 5;
/// A start needs the other ends of the pipes too, and one that reports a failure to execute.
const FILES_TO_START_ONE: u64 = 5;
/// For the store, the outputs, the runtime and the connections.
const OTHER_FILES: u64 = 40;

/// The most processes that a slot has at once in this tournament.
pub fn engines_per_slot(tournament: &Tournament) -> usize {
    let seats =
        tournament.boards.iter().map(|board| board.configuration.seats()).max().unwrap_or(2);
    let processes = tournament.engines.len() * (seats - 1);
    processes.min(rookery_worker::MAX_PROCESSES_PER_SLOT).max(seats)
}

/// `wanted`, or with a warning as many slots as the limit has room for.
pub fn slots_within_limit(wanted: usize, engines_per_slot: usize) -> usize {
    let Some(limit) = open_file_limit() else { return wanted };
    let per_slot = FILES_PER_ENGINE * engines_per_slot as u64 + FILES_TO_START_ONE;
    let room =
        usize::try_from(limit.saturating_sub(OTHER_FILES) / per_slot).unwrap_or(usize::MAX).max(1);
    if room < wanted {
        let needed = per_slot * wanted as u64 + OTHER_FILES;
        warn(format_args!(
            "{wanted} games at once need {needed} open files and the limit is {limit}, so {room} are played \
             at once; raise the hard limit (`ulimit -Hn`)"
        ));
    }
    room.min(wanted)
}
