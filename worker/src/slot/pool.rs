//! Keeping engines running between games, so that each game need not start its own.

use std::collections::VecDeque;

use crate::engine::{ProcessSpec, Running};

/// How many processes a slot keeps, unless one game needs more. Each may hold a large hash table.
pub const MAX_PROCESSES_PER_SLOT: usize = 6;

/// A slot's engines between their games.
#[derive(Default)]
pub(super) struct Pool {
    /// The longest idle first.
    idle: VecDeque<Running>,
}

impl Pool {
    /// Gives each seat of a game an idle process of its engine, if there is one, and makes room
    /// for those that must be started.
    pub fn seat<'a>(
        &mut self,
        specs: impl Iterator<Item = Option<&'a ProcessSpec>>,
    ) -> Vec<Option<Running>> {
        let take = |spec: Option<&ProcessSpec>| {
            let spec = spec?;
            self.idle.remove(self.idle.iter().rposition(|engine| engine.spec() == spec)?)
        };
        let seats: Vec<_> = specs.map(take).collect();
        let excess = (self.idle.len() + seats.len())
            .saturating_sub(MAX_PROCESSES_PER_SLOT)
            .min(self.idle.len());
        Running::dismiss(self.idle.drain(..excess));
        seats
    }

    pub fn take_back(&mut self, seats: Vec<Option<Running>>) {
        let (spent, kept): (Vec<_>, Vec<_>) =
            seats.into_iter().flatten().partition(|engine| engine.spec().engine.restart);
        Running::dismiss(spent);
        self.idle.extend(kept);
    }

    /// Lets go of the engines that declare their memory.
    pub fn dismiss_large(&mut self) {
        let (large, kept): (VecDeque<_>, _) =
            self.idle.drain(..).partition(|engine| engine.spec().engine.memory_mb.is_some());
        self.idle = kept;
        Running::dismiss(large);
    }

    pub fn clear(&mut self) {
        Running::dismiss(self.idle.drain(..));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.clear();
    }
}
