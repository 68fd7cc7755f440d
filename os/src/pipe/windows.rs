//! Pipes that threads serve, since Windows cannot poll a pipe.
//!
//! Each pipe has a thread that blocks on it, and a queue of bytes between that thread and the caller.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::io::AsHandle;
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::Ready;

/// As much as a pipe holds on Linux.
const QUEUE_BYTES: usize = 64 << 10;
/// A process outside the child's job may hold the pipe open for ever.
const LAST_BYTES_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Default)]
struct Queue {
    bytes: VecDeque<u8>,
    /// Whether either end has gone.
    is_closed: bool,
}

impl Queue {
    fn has_bytes_or_is_closed(&self) -> bool {
        !self.bytes.is_empty() || self.is_closed
    }

    fn has_room_or_is_closed(&self) -> bool {
        self.bytes.len() < QUEUE_BYTES || self.is_closed
    }
}

#[derive(Default)]
struct Queues {
    to_child: Queue,
    /// Whether bytes have left `to_child` that the child has not read yet.
    is_sending: bool,
    from_child: Queue,
}

/// Both directions share a lock, so that [`wait`] can wait for either.
#[derive(Default)]
struct Shared {
    queues: Mutex<Queues>,
    /// Wakes the caller, and the thread that reads from the child.
    changed: Condvar,
    /// Wakes the thread that writes to the child.
    has_input: Condvar,
}

/// The child's standard input. Dropping it closes it, once all that was written has been sent.
pub struct InputPipe(Arc<Shared>);

/// The child's standard output.
pub struct OutputPipe(Arc<Shared>);

/// The child's standard error, which several threads can share.
pub struct ErrorPipe(OutputPipe);

pub fn connect(stdin: ChildStdin, stdout: ChildStdout) -> io::Result<(InputPipe, OutputPipe)> {
    let output = OutputPipe::new(stdout)?;
    let (shared, as_file) = (Arc::clone(&output.0), stdin.as_handle().try_clone_to_owned()?.into());
    start_thread(move || shared.write_to_child(stdin, as_file))?;
    Ok((InputPipe(Arc::clone(&output.0)), output))
}

/// Waits until `stdout` can be read or `stdin` written. Returns `None` after `timeout`.
pub fn wait(
    stdout: &OutputPipe,
    stdin: Option<&InputPipe>,
    timeout: Duration,
) -> io::Result<Option<Ready>> {
    let ready = |queues: &Queues| {
        let readable = queues.from_child.has_bytes_or_is_closed();
        let writable = stdin.is_some() && queues.to_child.has_room_or_is_closed();
        (readable || writable).then_some(Ready { readable, writable })
    };
    let mut queues = stdout.0.queues.lock();
    stdout.0.changed.wait_while_for(&mut queues, |queues| ready(queues).is_none(), timeout);
    Ok(ready(&queues))
}

fn start_thread(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("pipe".into()).stack_size(128 << 10).spawn(work).map(drop)
}

impl Shared {
    fn write_to_child(&self, mut pipe: ChildStdin, as_file: File) {
        let mut bytes = Vec::new();
        loop {
            let mut queues = self.queues.lock();
            queues.is_sending = false;
            self.has_input
                .wait_while(&mut queues, |queues| !queues.to_child.has_bytes_or_is_closed());
            if !queues.to_child.has_room_or_is_closed() {
                self.changed.notify_all();
            }
            bytes.clear();
            bytes.extend(queues.to_child.bytes.drain(..));
            queues.is_sending = true;
            drop(queues);
            if bytes.is_empty() || pipe.write_all(&bytes).is_err() {
                break;
            }
            // On a pipe, this waits until the child has read the bytes.
            let _ = as_file.sync_all();
        }
        self.queues.lock().to_child.is_closed = true;
        self.changed.notify_all();
    }

    fn read_from_child(&self, mut pipe: impl Read) {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            let mut queues = self.queues.lock();
            queues.from_child.bytes.extend(&buffer[..length]);
            self.changed.notify_all();
            self.changed
                .wait_while(&mut queues, |queues| !queues.from_child.has_room_or_is_closed());
            if queues.from_child.is_closed {
                return;
            }
        }
        self.close_output();
    }

    fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let queue = &mut self.queues.lock().from_child;
        if !queue.has_bytes_or_is_closed() {
            return Err(ErrorKind::WouldBlock.into());
        }
        if !queue.has_room_or_is_closed() {
            self.changed.notify_all();
        }
        queue.bytes.read(buffer)
    }

    fn close_output(&self) {
        self.queues.lock().from_child.is_closed = true;
        self.changed.notify_all();
    }
}

impl InputPipe {
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let queue = &mut self.0.queues.lock().to_child;
        match QUEUE_BYTES - queue.bytes.len() {
            _ if queue.is_closed => Err(ErrorKind::BrokenPipe.into()),
            0 => Err(ErrorKind::WouldBlock.into()),
            room => {
                self.0.has_input.notify_one();
                queue.bytes.write(&bytes[..room.min(bytes.len())])
            }
        }
    }

    /// Returns true if the child has read all that was written, or reads no more.
    pub fn is_empty(&self) -> bool {
        let Queues { to_child, is_sending, .. } = &*self.0.queues.lock();
        to_child.is_closed || to_child.bytes.is_empty() && !is_sending
    }
}

impl Drop for InputPipe {
    fn drop(&mut self) {
        self.0.queues.lock().to_child.is_closed = true;
        self.0.has_input.notify_one();
    }
}

impl OutputPipe {
    fn new(pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let shared = Arc::<Shared>::default();
        let own = Arc::clone(&shared);
        start_thread(move || own.read_from_child(pipe)).map(|()| Self(shared))
    }
}

impl Read for OutputPipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Drop for OutputPipe {
    fn drop(&mut self) {
        self.0.close_output();
    }
}

impl ErrorPipe {
    pub fn new(stderr: ChildStderr) -> io::Result<Self> {
        OutputPipe::new(stderr).map(Self)
    }

    pub fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.0.read(buffer)
    }

    /// Waits until the pipe has bytes or has been closed.
    pub fn wait_for_bytes(&self) {
        let Shared { queues, changed, .. } = &*self.0.0;
        changed
            .wait_while(&mut queues.lock(), |queues| !queues.from_child.has_bytes_or_is_closed());
    }

    /// Waits until all that a dead child wrote can be read.
    pub fn wait_for_last_bytes(&self) {
        let Shared { queues, changed, .. } = &*self.0.0;
        let is_open = |queues: &mut Queues| !queues.from_child.is_closed;
        changed.wait_while_for(&mut queues.lock(), is_open, LAST_BYTES_TIMEOUT);
    }
}
