//! Keeping the tail of a process's standard error.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::process::ChildStderr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

const MAX_TAIL_BYTES: usize = 4 * 1024;
/// A process that has left the engine's group may hold the pipe open for ever.
const TAIL_TIMEOUT: Duration = Duration::from_millis(500);

/// Drains standard error on a thread of its own, so that an engine never blocks on it.
pub(super) struct Stderr {
    tail: Arc<Mutex<VecDeque<u8>>>,
    /// Disconnects at end of file.
    open: mpsc::Receiver<()>,
}

impl Stderr {
    /// Starts the thread, which adds the number of bytes that it reads to `count`.
    pub fn drain(pipe: ChildStderr, count: Arc<AtomicU64>) -> io::Result<Self> {
        let tail = Arc::default();
        let (while_open, open) = mpsc::sync_channel(0);
        let sink = Arc::clone(&tail);
        thread::Builder::new().name("stderr".into()).stack_size(128 * 1024).spawn(move || {
            let _while_open = while_open;
            keep_tail(pipe, &sink, &count);
        })?;
        Ok(Self { tail, open })
    }

    /// Returns the end of the standard error of a process that has ended.
    pub fn tail(&self) -> String {
        let _ = self.open.recv_timeout(TAIL_TIMEOUT);
        let mut bytes = self.tail.lock();
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        text.trim().replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
    }
}

fn keep_tail(mut pipe: ChildStderr, tail: &Mutex<VecDeque<u8>>, count: &AtomicU64) {
    let mut buffer = [0; 8 << 10];
    loop {
        let length = match pipe.read(&mut buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => return,
            Ok(length) => length,
        };
        count.fetch_add(length as u64, Ordering::Relaxed);
        let mut tail = tail.lock();
        tail.extend(&buffer[..length]);
        let excess = tail.len().saturating_sub(MAX_TAIL_BYTES);
        tail.drain(..excess);
    }
}
