//! Keeping a slot's thread and engines on one core while they answer at once.
//!
//! Only one of them runs at a time, and waking another core costs more than an instant move does.
//! An engine that thinks longer gains nothing, and could be stuck on a core that is in demand.

use std::time::Duration;

use super::cores::CoreClaims;
use crate::{JobError, engine::RunningEngine};

/// A reply that takes longer unpins the slot.
const QUICK_REPLY: Duration = Duration::from_millis(1);
/// The number of quick replies in a row after which the slot is pinned.
const STREAK: u32 = 32;
/// After this many quick replies the slot is unpinned anyway, so that the kernel can separate two
/// workers that have chosen the same core.
const LONGEST_STREAK: u32 = 20_000;

pub(super) struct Placement<'a> {
    cores: &'a CoreClaims,
    core: Option<usize>,
    streak: u32,
    /// The slot's cores under `--pin`. Empty without that flag.
    pinned: Vec<usize>,
}

impl<'a> Placement<'a> {
    pub fn new(cores: &'a CoreClaims) -> Self {
        Self { cores, core: None, streak: 0, pinned: Vec::new() }
    }

    pub fn pinned(&self) -> &[usize] {
        &self.pinned
    }

    /// Pins the slot to its share of the cores of `--pin`. Returns true if the share has changed.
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
        if reply > QUICK_REPLY || self.streak == LONGEST_STREAK {
            self.release();
        } else if self.streak == STREAK && self.pinned.is_empty() {
            self.core = self.cores.claim();
        }
    }

    /// Unpins the slot's thread. Each engine follows at its next [`Self::move_engine`].
    pub fn release(&mut self) {
        self.streak = 0;
        if let Some(core) = self.core.take() {
            self.cores.release(core);
        }
    }

    /// Moves a single-threaded engine to the same cores as the slot's thread.
    pub fn move_engine(&self, engine: &mut RunningEngine) {
        if engine.core != self.core && !engine.spec().is_threaded() {
            self.cores.move_process(engine.id(), engine.core, self.core);
            engine.core = self.core;
        }
    }
}
