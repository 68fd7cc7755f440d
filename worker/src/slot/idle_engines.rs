//! Keeping engines running between games, so that each game need not start its own.

use std::collections::VecDeque;

use crate::engine::{ProcessSpec, RunningEngine};

/// How many processes a slot keeps, unless one game needs more. Each may hold a large hash table.
pub const MAX_PROCESSES_PER_SLOT: usize = 6;

/// A slot's engines between their games.
#[derive(Default)]
pub(super) struct IdleEngines {
    /// The longest idle first.
    idle: VecDeque<RunningEngine>,
}

impl IdleEngines {
    /// Returns an idle process for each seat, where there is one. Quits the longest idle of the
    /// rest, to make room for those that must be started.
    pub fn seat<'a>(
        &mut self,
        specs: impl Iterator<Item = Option<&'a ProcessSpec>>,
    ) -> Vec<Option<RunningEngine>> {
        let take = |spec: Option<&ProcessSpec>| {
            let spec = spec?;
            self.idle.remove(self.idle.iter().rposition(|engine| engine.spec() == spec)?)
        };
        let seats: Vec<_> = specs.map(take).collect();
        let room = MAX_PROCESSES_PER_SLOT.saturating_sub(seats.len());
        let excess = self.idle.len().saturating_sub(room);
        RunningEngine::quit_in_background(self.idle.drain(..excess));
        seats
    }

    pub fn take_back(&mut self, seats: Vec<Option<RunningEngine>>) {
        let (spent, kept): (Vec<_>, Vec<_>) =
            seats.into_iter().flatten().partition(|engine| engine.settings().restart);
        RunningEngine::quit_in_background(spent);
        self.idle.extend(kept);
    }

    /// Quits the engines that declare `memory_mb`.
    pub fn quit_large(&mut self) {
        let is_large = |engine: &RunningEngine| engine.settings().memory_mb.is_some();
        let (large, kept): (VecDeque<_>, _) = self.idle.drain(..).partition(is_large);
        self.idle = kept;
        RunningEngine::quit_in_background(large);
    }

    pub fn clear(&mut self) {
        RunningEngine::quit_in_background(self.idle.drain(..));
    }
}

impl Drop for IdleEngines {
    fn drop(&mut self) {
        self.clear();
    }
}
