//! Keeping the tail of a process's standard error.

use std::{
    collections::VecDeque,
    io::{self, Write},
    process::ChildStderr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread,
    time::Duration,
};

use parking_lot::Mutex;

const MAX_TAIL_BYTES: usize = 4 * 1024;
/// A process that has left the engine's group may hold the pipe open for ever.
const TAIL_TIMEOUT: Duration = Duration::from_millis(500);

/// Drains standard error on a thread of its own, so that an engine never blocks on it.
pub(super) struct Stderr {
    tail: Tail,
    /// Disconnects at end of file.
    open: mpsc::Receiver<()>,
}

impl Stderr {
    /// Adds the number of bytes to `count`.
    pub fn drain(mut pipe: ChildStderr, count: Arc<AtomicU64>) -> io::Result<Self> {
        let tail = Tail { bytes: Arc::default(), count };
        let (while_open, open) = mpsc::sync_channel(0);
        let mut sink = tail.clone();
        thread::Builder::new().name("stderr".into()).stack_size(128 * 1024).spawn(move || {
            let _while_open = while_open;
            io::copy(&mut pipe, &mut sink)
        })?;
        Ok(Self { tail, open })
    }

    /// The last of what an engine that has ended wrote.
    pub fn tail(&self) -> String {
        let _ = self.open.recv_timeout(TAIL_TIMEOUT);
        let mut bytes = self.tail.bytes.lock();
        let text = String::from_utf8_lossy(bytes.make_contiguous());
        text.trim().replace(|c: char| c.is_control() && c != '\n' && c != '\t', " ")
    }
}

#[derive(Clone)]
struct Tail {
    bytes: Arc<Mutex<VecDeque<u8>>>,
    count: Arc<AtomicU64>,
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.count.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let mut tail = self.bytes.lock();
        tail.extend(bytes);
        let excess = tail.len().saturating_sub(MAX_TAIL_BYTES);
        tail.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
