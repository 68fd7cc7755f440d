//! A principal variation search, for one team against all the others.
//!
//! Scores are relative to the side to move, and change sign only when the side changes. "Our" side
//! is the searching team. With three or more teams this is Best-Reply Search: in each round only
//! the most dangerous enemy moves, and the others pass unless they are in check.

mod deepening;
mod move_history;
mod node;
mod picker;
mod quiescence;
mod search;
mod table;
mod techniques;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;

use rookery_rules::{Move, PieceActivity};

use crate::eval::Evaluator;
use crate::history::History;
use crate::perspective::Perspective;
use crate::score::Score;
use crate::task::{SearchResult, SearchTask};
use move_history::MoveHistory;
use node::Frame;
use table::Table;
pub use techniques::{Technique, UnknownTechnique, Without};

/// The `Skill Level` at which the search is not weakened.
pub const FULL_SKILL: u32 = 20;
const MAX_PLY: usize = 128;

/// The UCI options `Threads`, `Skill Level` and `Without`.
#[derive(Clone, Copy)]
pub struct Settings {
    pub threads: usize,
    pub skill: u32,
    pub without: Without,
}

/// The tables that are kept from one search to the next within a game.
pub struct SearchTables {
    table: Table,
    /// One history table for each thread.
    move_history: Vec<MoveHistory>,
}

impl SearchTables {
    /// Returns `None` if the transposition table cannot be allocated.
    pub fn new(megabytes: usize) -> Option<Self> {
        Some(Self { table: Table::new(megabytes)?, move_history: Vec::new() })
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.move_history.iter_mut().for_each(MoveHistory::clear);
    }
}

/// The search has run out of time or nodes, or was told to stop.
struct Stopped;

type Searched<T = Score> = Result<T, Stopped>;

#[derive(Clone, Copy)]
struct Window {
    alpha: Score,
    beta: Score,
}

/// The state that the threads of one search share.
struct Shared<'a> {
    task: &'a SearchTask,
    settings: Settings,
    table: &'a Table,
    stop: &'a AtomicBool,
    /// Set when the main thread has finished, so that the helper threads stop.
    done: AtomicBool,
    helpers_nodes: AtomicU64,
}

/// One thread's search.
struct Search<'a> {
    shared: &'a Shared<'a>,
    is_helper: bool,
    history: History,
    evaluator: &'a Evaluator,
    pov: Perspective,
    move_history: &'a mut MoveHistory,
    /// XORed into position keys, so that searches for different teams share no table entry.
    team_key: u64,
    /// For the enemies and then for our team: whether the material makes zugzwang unlikely.
    is_zugzwang_safe: [bool; 2],
    /// By piece kind, its value in static exchanges.
    exchange_values: [Score; rookery_rules::Kind::COUNT],
    nodes: u64,
    depth: i32,
    frames: Vec<Frame>,
    /// Buffers that are reused at every node.
    moves: Vec<Move>,
    activity: Vec<PieceActivity>,
}

/// Searches until a limit or `stop`, and calls `progress` after each completed depth.
///
/// Helper threads search the same position and share the transposition table (Lazy SMP).
pub fn think(
    history: &History,
    task: &SearchTask,
    evaluator: &Evaluator,
    settings: Settings,
    tables: &mut SearchTables,
    stop: &AtomicBool,
    progress: impl FnMut(&SearchResult),
) -> SearchResult {
    tables.table.begin_search();
    tables.move_history.resize_with(settings.threads, MoveHistory::new);
    let (done, helpers_nodes) = Default::default();
    let shared = Shared { task, settings, table: &tables.table, stop, done, helpers_nodes };
    let (own, others) = tables.move_history.split_at_mut(1);
    thread::scope(|scope| {
        for (number, move_history) in (1..).zip(others) {
            let mut helper = Search::new(&shared, history, evaluator, move_history, true);
            // If a helper thread cannot start, the search goes on without it.
            let _ =
                thread::Builder::new().spawn_scoped(scope, move || helper.deepen(number, |_| {}));
        }
        let best = Search::new(&shared, history, evaluator, &mut own[0], false).deepen(0, progress);
        shared.done.store(true, Relaxed);
        best
    })
}
