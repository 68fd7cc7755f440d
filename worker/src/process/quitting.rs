//! Processes that have been told to quit. Some engines save what they have learnt only then.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::{Process, ReadOutcome};

/// As long as fastchess and cutechess-cli wait.
const QUIT_TIMEOUT: Duration = Duration::from_secs(10);
/// Nothing that a confined process writes is kept, and it must not compute beside the next game.
const CONFINED_QUIT_TIMEOUT: Duration = Duration::from_millis(500);
/// With this many processes quitting at once, the next caller waits until one has exited.
const MAX_QUITTING: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

static QUITTING: Mutex<usize> = Mutex::new(0);
static ONE_HAS_EXITED: Condvar = Condvar::new();

/// Counts as one in [`QUITTING`] while it exists.
struct QuitPermit;

impl QuitPermit {
    fn acquire() -> Self {
        let mut count = QUITTING.lock();
        ONE_HAS_EXITED.wait_while(&mut count, |count| *count >= MAX_QUITTING);
        *count += 1;
        Self
    }
}

impl Drop for QuitPermit {
    fn drop(&mut self) {
        *QUITTING.lock() -= 1;
        ONE_HAS_EXITED.notify_all();
    }
}

/// Blocks until every engine that was told to quit has exited, or has been killed after ten seconds.
/// A program must call this before it exits, since its engines die with it.
pub fn wait_for_quitting_engines() {
    ONE_HAS_EXITED.wait_while(&mut QUITTING.lock(), |count| *count > 0);
}

impl Process {
    /// Waits for the process to exit on another thread, so that the next game can start.
    pub fn wait_in_background(self) {
        if self.group.is_confined() {
            return self.wait_for_exit();
        }
        let permit = QuitPermit::acquire();
        let wait = move || {
            self.wait_for_exit();
            drop(permit);
        };
        // Without a thread the closure is dropped, which kills the process.
        let _ = thread::Builder::new().name("quitting".into()).stack_size(128 << 10).spawn(wait);
    }

    /// Waits for the process to exit. Keeps reading, since a full pipe would block the process.
    pub fn wait_for_exit(mut self) {
        let timeout = if self.group.is_confined() { CONFINED_QUIT_TIMEOUT } else { QUIT_TIMEOUT };
        let deadline = Instant::now() + timeout;
        while !self.group.has_exited() && Instant::now() < deadline {
            while self.lines.take().inspect(|line| self.exchange.received(line)).is_some() {}
            // With its input closed, a quiet process is reported as closed too.
            if !matches!(self.wait(POLL_INTERVAL), Ok(ReadOutcome::Read(_))) {
                thread::sleep(Duration::from_millis(1));
            }
        }
        self.group.end_by(Instant::now());
    }
}
