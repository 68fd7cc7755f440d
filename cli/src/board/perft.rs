//! `board perft`: counting move sequences.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rookery_rules::{Move, Position};
use serde_json::{Value, json};

use crate::{Output, Result};

pub fn run(start: &Position, depth: u32, divide: bool, threads: usize, out: Output) -> Result<()> {
    let counts = count_by_first_move(start, depth, threads);
    let nodes: u64 = if depth == 0 { 1 } else { counts.iter().map(|(_, count)| count).sum() };
    if out.json {
        let by_move =
            || counts.iter().map(|(mv, count)| (mv.to_string(), *count)).collect::<Value>();
        return out
            .json(&json!({ "depth": depth, "nodes": nodes, "divide": divide.then(by_move) }));
    }
    let shown = counts.iter().filter(|_| divide);
    let lines: String = shown.map(|(mv, count)| format!("{mv}: {count}\n")).collect();
    out.text(format_args!("{lines}{nodes}"))
}

fn count_by_first_move(position: &Position, depth: u32, threads: usize) -> Vec<(Move, u64)> {
    let Some(below) = depth.checked_sub(1) else { return Vec::new() };
    let mut moves = position.legal_moves();
    moves.sort_unstable();
    let counts: Vec<_> = moves.into_iter().map(|mv| (mv, AtomicU64::new(0))).collect();
    let taken = AtomicUsize::new(0);
    let work = || {
        while let Some((mv, count)) = counts.get(taken.fetch_add(1, Relaxed)) {
            let mut next = position.clone();
            next.make(*mv);
            count.store(next.perft(below), Relaxed);
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..threads.min(counts.len()) {
            // If a thread cannot start, the threads that did start take over its share.
            if std::thread::Builder::new().spawn_scoped(scope, work).is_err() {
                break;
            }
        }
        work();
    });
    counts.into_iter().map(|(mv, count)| (mv, count.into_inner())).collect()
}
