//! What a worker is started with.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use rookery_tournament::{ContentHash, Host, Job, PlannedGame};

use crate::{Builder, Programs, Tablebases, TrafficLog};

/// Called on a slot's thread as it begins a game.
pub type OnStart = Arc<dyn Fn(&Job, &PlannedGame) + Send + Sync>;

/// Where a worker finds the source of the engines that it builds, and where it builds them.
#[derive(Clone, Debug)]
pub struct LocalBuilds {
    pub files: HashMap<ContentHash, PathBuf>,
    pub cache: PathBuf,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct WorkerSettings {
    /// The worker's name, which is stored with each game that it plays.
    pub name: String,
    /// How many games the worker plays at once.
    pub slots: usize,
    /// The resources that the worker reports to the arbiter, and keeps its games within.
    pub host: Host,
    /// The machine's speed, by which clocks are scaled. If unset, it is measured when first needed.
    pub speed: Option<f64>,
    /// The size in MiB past which downloaded programs that are not in use are removed.
    pub cache_mb: u64,
    pub build_time_limit: Duration,
    pub programs: Programs,
    /// Set for a worker in the arbiter's own process, which has no uploads to download.
    pub local_builds: Option<LocalBuilds>,
    /// Syzygy tables. A worker without them gets no tournament that adjudicates by tables.
    pub tablebases: Option<Tablebases>,
    /// Pins each slot and its engines to a share of these cores, or of all if the list is empty.
    pub pin: Option<Vec<usize>>,
    /// Where to write every line to and from an engine.
    pub traffic: Option<TrafficLog>,
    /// How long a slot waits after each game.
    pub rest: Duration,
    pub on_start: Option<OnStart>,
}

impl WorkerSettings {
    pub const CACHE_MB: u64 = 10_240;

    /// Returns the settings of a worker with no limits, tables, pinning, log or rest.
    pub fn new(name: String, slots: usize, programs: Programs) -> Self {
        Self {
            name,
            slots,
            host: Host::default(),
            speed: None,
            cache_mb: Self::CACHE_MB,
            build_time_limit: Builder::TIME_LIMIT,
            programs,
            local_builds: None,
            tablebases: None,
            pin: None,
            traffic: None,
            rest: Duration::ZERO,
            on_start: None,
        }
    }
}
