//! Turning one tournament's numbers for engines and boards into those of the merged results.

use std::collections::{BTreeMap, BTreeSet};

use rookery_stats::JobTally;

use crate::logic::fit::entries::Entries;
use crate::model::schedule::Schedule;
use crate::storage::store::Results;

/// Maps a tournament's engine and board to the number of the entry that played there.
pub(super) type EntryNumbers = BTreeMap<(usize, usize), usize>;

pub(super) fn number_entries(
    entries: &mut Entries,
    schedule: &Schedule,
    results: &Results,
) -> EntryNumbers {
    let played = results.tallies().flat_map(|tally| {
        tally.games.iter().flat_map(|game| &game.engines).map(|&engine| (engine, tally.layout))
    });
    let number = |(engine, board): (usize, usize)| {
        let time_control = schedule.time_control(board, engine);
        ((engine, board), entries.number(&schedule.tournament.engines[engine], time_control))
    };
    BTreeSet::from_iter(played).into_iter().map(number).collect()
}

pub(super) fn entries_of(numbers: &EntryNumbers, engine: usize) -> BTreeSet<usize> {
    numbers.range((engine, 0)..(engine + 1, 0)).map(|(_, &entry)| entry).collect()
}

/// Replaces a tally's board and engine numbers with their numbers in the merged ratings. Returns `None` if
/// its board or an engine is left out.
pub(super) fn renumber(
    tally: JobTally,
    boards: &[Option<usize>],
    numbers: &EntryNumbers,
) -> Option<JobTally> {
    let board = tally.layout;
    with_engines(JobTally { layout: boards[board]?, ..tally }, |engine| {
        numbers.get(&(engine, board)).copied()
    })
}

pub(super) fn with_engines(
    mut tally: JobTally,
    number: impl Fn(usize) -> Option<usize>,
) -> Option<JobTally> {
    for engine in tally.games.iter_mut().flat_map(|game| &mut game.engines) {
        *engine = number(*engine)?;
    }
    Some(tally)
}
