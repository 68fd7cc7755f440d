//! Running a search on its own thread, so that `stop` and `isready` are still read.

use std::io;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super::output::{Output, final_reply, info_line};
use crate::{history::History, player::Player, task::SearchTask};

pub struct SearchThread {
    stop: Arc<AtomicBool>,
    thread: JoinHandle<io::Result<Finished>>,
}

/// The player, and the reply if the search was told to hold it back.
type Finished = (Player, Option<String>);

impl SearchThread {
    pub fn start(
        mut history: History,
        task: SearchTask,
        mut player: Player,
        output: Output,
        holds_reply: bool,
    ) -> io::Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = Arc::clone(&stop);
        let thread = thread::Builder::new().name("search".into()).spawn(move || {
            let seats = history.seats_in();
            let best = player.think(&mut history, &task, &stopped, |result| {
                if output.send(&info_line(result, seats)).is_err() {
                    stopped.store(true, Relaxed);
                }
            });
            let reply = final_reply(&best, seats);
            if !holds_reply {
                output.send(&reply)?;
            }
            Ok((player, holds_reply.then_some(reply)))
        })?;
        Ok(Self { stop, thread })
    }

    /// Waits for the search to end, after telling it to stop if `interrupted`.
    pub fn finish(self, interrupted: bool) -> io::Result<Finished> {
        self.stop.fetch_or(interrupted, Relaxed);
        self.thread.join().unwrap_or_else(|panic| resume_unwind(panic))
    }
}
