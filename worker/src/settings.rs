//! What a worker is started with.

use std::{sync::Arc, time::Duration};

use rookery_tournament::{Host, Job, PlannedGame};

use crate::{Programs, Tablebases, TrafficLog};

/// Called on a slot's thread as it begins a game.
pub type OnStart = Arc<dyn Fn(&Job, &PlannedGame) + Send + Sync>;

/// What a worker is.
#[derive(Clone)]
#[non_exhaustive]
pub struct WorkerSettings {
    /// Kept with each game that it plays.
    pub name: String,
    /// How many games it plays at once.
    pub slots: usize,
    /// What it tells the arbiter that it has, and keeps its games within.
    pub host: Host,
    /// What it tells the arbiter, and scales clocks by. If unset, it is measured when first needed.
    pub speed: Option<f64>,
    /// The size in MiB past which downloaded programs that are not in use are removed.
    pub cache_mb: u64,
    /// What it can run.
    pub programs: Programs,
    /// Without them, it is given no tournament that adjudicates by tables.
    pub tablebases: Option<Tablebases>,
    /// Holds each slot and its engines on their own share of these cores, or of all if none is listed.
    pub pin: Option<Vec<usize>>,
    /// Where to write every line to and from an engine.
    pub traffic: Option<TrafficLog>,
    /// How long a slot waits after each game.
    pub rest: Duration,
    /// Told of each game as it begins.
    pub on_start: Option<OnStart>,
}

impl WorkerSettings {
    /// The default of `cache_mb`.
    pub const CACHE_MB: u64 = 10_240;

    /// A worker with no limits, tables, pinning, log or rest.
    pub fn new(name: String, slots: usize, programs: Programs) -> Self {
        Self {
            name,
            slots,
            host: Host::default(),
            speed: None,
            cache_mb: Self::CACHE_MB,
            programs,
            tablebases: None,
            pin: None,
            traffic: None,
            rest: Duration::ZERO,
            on_start: None,
        }
    }
}
