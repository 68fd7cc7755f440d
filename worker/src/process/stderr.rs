//! Keeping the tail of a process's standard error.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::process::ChildStderr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use parking_lot::Mutex;
use rookery_os::pipe::ErrorPipe;
use rookery_tournament::Transcript;

const MAX_TAIL_BYTES: usize = Transcript::MAX_STDERR_BYTES;
/// Enough reads to empty a pipe, and no more, since the process may be filling it.
const MAX_READS: usize = 8;

/// Drains standard error on a thread of its own, so that an engine never blocks on it.
pub(super) struct Stderr(Arc<Shared>);

struct Shared {
    pipe: ErrorPipe,
    /// Locked during each read, so that whoever takes the tail misses no bytes.
    tail: Mutex<VecDeque<u8>>,
    count: Arc<AtomicU64>,
}

impl Stderr {
    /// Starts the thread, which adds the number of bytes that it reads to `count`.
    pub fn drain(stderr: ChildStderr, count: Arc<AtomicU64>) -> io::Result<Self> {
        let shared =
            Arc::new(Shared { pipe: ErrorPipe::new(stderr)?, tail: Mutex::default(), count });
        let own = Arc::clone(&shared);
        thread::Builder::new().name("stderr".into()).stack_size(128 * 1024).spawn(move || {
            while own.read_available() {
                own.pipe.wait_for_bytes();
            }
        })?;
        Ok(Self(shared))
    }

    /// Waits until all that a dead process wrote can be taken.
    pub fn wait_for_last_bytes(&self) {
        self.0.pipe.wait_for_last_bytes();
    }

    /// Returns the end of what the process has written since the last call.
    pub fn take_tail(&self) -> String {
        self.0.read_available();
        let bytes = Vec::from(std::mem::take(&mut *self.0.tail.lock()));
        let text = String::from_utf8_lossy(&bytes);
        let text = text
            .trim()
            .replace("\r\n", "\n")
            .replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ");
        // Each byte that is not UTF-8 has become three.
        text[text.ceil_char_boundary(text.len().saturating_sub(MAX_TAIL_BYTES))..].to_owned()
    }
}

impl Shared {
    /// Returns false once the pipe is closed.
    fn read_available(&self) -> bool {
        let (mut tail, mut buffer) = (self.tail.lock(), [0; 8 << 10]);
        for _ in 0..MAX_READS {
            let length = match self.pipe.read(&mut buffer) {
                Ok(0) => return false,
                Ok(length) => length,
                Err(error) => {
                    return matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted);
                }
            };
            self.count.fetch_add(length as u64, Ordering::Relaxed);
            tail.extend(&buffer[..length]);
            let excess = tail.len().saturating_sub(MAX_TAIL_BYTES);
            tail.drain(..excess);
        }
        true
    }
}
