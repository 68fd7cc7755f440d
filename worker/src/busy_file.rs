//! Starting a program that has only just been written.

use std::{
    io, thread,
    time::{Duration, Instant},
};

/// How long a program may stay "busy" after it was written.
const BUSY_FILE_TIMEOUT: Duration = Duration::from_secs(5);

/// Tries again while another thread's child, which has yet to run its own program, holds a copy of
/// the descriptor that wrote this one.
pub(crate) fn when_not_busy<T>(mut run: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let began = Instant::now();
    loop {
        match run() {
            Err(error)
                if error.kind() == io::ErrorKind::ExecutableFileBusy
                    && began.elapsed() < BUSY_FILE_TIMEOUT =>
            {
                thread::sleep(Duration::from_millis(5));
            }
            done => return done,
        }
    }
}
