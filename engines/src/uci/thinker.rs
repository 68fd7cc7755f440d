//! Running a search beside the loop that reads commands.

use std::io;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super::output::{Info, Output};
use crate::history::History;
use crate::player::Player;
use crate::task::Task;

/// A search on its own thread.
pub struct Thinker {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<io::Result<Conclusion>>,
}

pub struct Conclusion {
    pub player: Player,
    /// The reply, if the search was told to hold it back.
    pub held: Option<String>,
}

impl Thinker {
    pub fn start(
        mut history: History,
        task: Task,
        mut player: Player,
        output: Output,
        holds_reply: bool,
    ) -> io::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let thread = thread::Builder::new().name("search".into()).spawn(move || {
            let seats = history.seats_in();
            let best = player.think((&mut history, &task), &stopped, |finding| {
                if output.send(&Info(finding, seats).to_string()).is_err() {
                    stopped.store(true, Relaxed);
                }
            });
            let reply = Info(&best, seats).with_best_move();
            if !holds_reply {
                output.send(&reply)?;
            }
            Ok(Conclusion { player, held: holds_reply.then_some(reply) })
        })?;
        Ok(Self { stop, thread })
    }

    /// Waits for the search to end, which it does at once if `interrupted`.
    pub fn finish(self, interrupted: bool) -> io::Result<Conclusion> {
        self.stop.fetch_or(interrupted, Relaxed);
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
