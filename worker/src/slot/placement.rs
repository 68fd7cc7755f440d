//! Keeping a slot's thread and engines on one core while they answer at once.
//!
//! Only one of them runs at a time, and waking another core costs more than an instant move does.
//! An engine that thinks gains nothing by it, and could be held on a core that another program wants.

use std::time::Duration;

use super::cores::Cores;
use crate::{JobError, engine::RunningEngine};

/// A reply that takes longer sets the slot free.
const QUICK: Duration = Duration::from_millis(1);
/// The quick replies in a row after which the slot is held.
const STREAK: u32 = 32;
/// After this many it is set free all the same, so that the kernel can part two workers that have
/// chosen one core.
const LONGEST_STREAK: u32 = 20_000;

pub(super) struct Placement<'a> {
    cores: &'a Cores,
    core: Option<usize>,
    streak: u32,
    /// The cores that the user holds the slot on. Empty unless asked.
    pinned: Vec<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(cores: &'a Cores) -> Self {
        Self { cores, core: None, streak: 0, pinned: Vec::new() }
    }

    pub fn pinned(&self) -> &[usize] {
        &self.pinned
    }

    /// Holds the slot on these cores, and tells whether that moved it.
    pub fn pin(&mut self, share: &[usize]) -> Result<bool, JobError> {
        if share == self.pinned {
            return Ok(false);
        }
        rookery_os::cores::pin_thread(share)
            .map_err(|cause| JobError::Pin { cores: share.into(), cause })?;
        self.pinned = share.into();
        Ok(true)
    }

    pub fn observe(&mut self, reply: Duration) {
        self.streak += 1;
        if reply > QUICK || self.streak == LONGEST_STREAK {
            self.release();
        } else if self.streak == STREAK && self.pinned.is_empty() {
            self.core = self.cores.claim();
        }
    }

    /// Frees the slot's thread. Its engines follow when they are next gathered.
    pub fn release(&mut self) {
        self.streak = 0;
        if let Some(core) = self.core.take() {
            self.cores.give_up(core);
        }
    }

    /// Brings an engine to where the slot's thread is.
    pub fn move_engine(&self, engine: &mut RunningEngine) {
        if engine.core != self.core && !engine.spec().is_threaded() {
            self.cores.move_process(engine.id(), engine.core, self.core);
            engine.core = self.core;
        }
    }
}
