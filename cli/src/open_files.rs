//! The limit on open files. Each engine takes several, and the usual soft limit is only 1,024.

use rookery_os::machine::open_file_limit;
use rookery_tournament::Tournament;

/// Three pipes for stdio, and both ends of the pipe that kills the engine if its worker dies.
const FILES_PER_ENGINE: u64 = 5;
/// Starting an engine also needs the pipes' other ends, and a pipe that reports a failed `exec`.
const FILES_TO_START_ONE: u64 = 5;
/// For the store, the outputs, the runtime and the connections.
const OTHER_FILES: u64 = 40;

/// Returns `wanted`, or warns and returns fewer slots if the limit on open files demands it.
pub fn slots_within_limit(wanted: usize, engines_per_slot: usize) -> usize {
    let Some(limit) = open_file_limit() else { return wanted };
    let per_slot = FILES_PER_ENGINE * engines_per_slot as u64 + FILES_TO_START_ONE;
    let room =
        usize::try_from(limit.saturating_sub(OTHER_FILES) / per_slot).unwrap_or(usize::MAX).max(1);
    if room < wanted {
        let needed = per_slot * wanted as u64 + OTHER_FILES;
        warn!(
            "{wanted} games at once need {needed} open files and the limit is {limit}, so {room} are played \
             at once; raise the hard limit (`ulimit -Hn`)"
        );
    }
    room.min(wanted)
}

/// Like [`slots_within_limit`], for slots that play only `tournament`.
pub fn slots_for(tournament: &Tournament, wanted: usize) -> usize {
    let seats = tournament.boards.iter().map(|board| board.configuration.seats());
    let seats = seats.max().unwrap_or(2);
    // The most engine processes that one slot has at once.
    let processes = tournament.engines.len() * (seats - 1);
    slots_within_limit(wanted, processes.min(rookery_worker::MAX_PROCESSES_PER_SLOT).max(seats))
}
