//! A principal variation search, for one team against all the others.
//!
//! Scores inside it are for the side to move, so they change sign only when the side does. Among
//! three teams or more it searches the best reply: in each round one enemy moves, whichever can
//! hurt us most, and the others pass unless they are in check.

mod deepening;
mod merits;
mod node;
mod picker;
mod quiescence;
mod search;
mod table;
mod techniques;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use rookery_rules::{Activity, Move};

use crate::eval::Evaluator;
use crate::history::History;
use crate::score::Score;
use crate::stakes::Stakes;
use crate::task::{Finding, Task};
use merits::Merits;
use node::Frame;
use table::Table;
pub use techniques::{Technique, UnknownTechnique, Without};

/// The skill of a search that is not held back.
pub const FULL_SKILL: u32 = 20;
const MAX_PLY: usize = 128;

/// How to search.
#[derive(Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    pub skill: u32,
    pub without: Without,
}

/// What one search leaves to the next in its game.
pub struct Memory {
    table: Table,
    /// By thread.
    merits: Vec<Merits>,
}

impl Memory {
    /// `None` if there is not that much memory.
    pub fn new(megabytes: usize) -> Option<Self> {
        Some(Self { table: Table::new(megabytes)?, merits: Vec::new() })
    }

    pub fn forget(&mut self) {
        self.table.clear();
        self.merits.iter_mut().for_each(Merits::clear);
    }
}

/// The search has run out of time or nodes, or was told to stop.
struct Stopped;

/// The scores between which the exact one matters.
#[derive(Clone, Copy)]
struct Window {
    alpha: Score,
    beta: Score,
}

/// What all the threads of one search see.
struct Shared<'a> {
    task: &'a Task,
    settings: Settings,
    table: &'a Table,
    stop: &'a AtomicBool,
    /// The first thread has its answer.
    done: AtomicBool,
    helpers_nodes: AtomicU64,
}

/// One thread's search.
struct Search<'a> {
    shared: &'a Shared<'a>,
    is_helper: bool,
    history: History,
    evaluator: &'a Evaluator,
    stakes: Stakes,
    merits: &'a mut Merits,
    /// Keeps apart the entries of searches for different teams.
    salt: u64,
    /// For them and for us, whether having to move is unlikely to hurt.
    has_spare_moves: [bool; 2],
    nodes: u64,
    depth: i32,
    frames: Vec<Frame>,
    /// Scratch space.
    moves: Vec<Move>,
    activity: Vec<Activity>,
}

/// Searches until a limit or `stop`, and shows `progress` each depth that it completes.
///
/// Further threads search the same position, and help only by what they leave in the table.
pub fn think(
    (history, task): (&History, &Task),
    (evaluator, settings, memory): (&Evaluator, Settings, &mut Memory),
    stop: &AtomicBool,
    progress: impl FnMut(&Finding),
) -> Finding {
    memory.table.begin_search();
    memory.merits.resize_with(settings.threads, Merits::new);
    let (done, helpers_nodes) = Default::default();
    let shared = Shared { task, settings, table: &memory.table, stop, done, helpers_nodes };
    let (own, others) = memory.merits.split_at_mut(1);
    thread::scope(|scope| {
        for (number, merits) in (1..).zip(others) {
            let mut helper = Search::new(&shared, history, evaluator, merits, true);
            // With fewer helpers than asked for, the search is only weaker.
            let _ =
                thread::Builder::new().spawn_scoped(scope, move || helper.deepen(number, |_| {}));
        }
        let best = Search::new(&shared, history, evaluator, &mut own[0], false).deepen(0, progress);
        shared.done.store(true, Relaxed);
        best
    })
}
