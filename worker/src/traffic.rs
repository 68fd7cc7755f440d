//! A log of all that is said to engines and by them.

use std::fmt::Write as _;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// Writes lines such as `12.345678 >stockfish(3): go depth 5`: seconds since the log began, `>` to or
/// `<` from an engine, and the number of its process.
#[derive(Clone)]
pub struct TrafficLog(Arc<Log>);

struct Log {
    /// `None` after a write has failed.
    writer: Mutex<Option<Box<dyn Write + Send>>>,
    began: Instant,
    /// Formats the time since `began`.
    stamp: fn(Duration) -> String,
    processes: AtomicU64,
}

/// A handle that writes one process's lines to the [`TrafficLog`].
pub(crate) struct ProcessLog {
    log: Arc<Log>,
    label: String,
}

impl TrafficLog {
    /// Logs to `writer`, with one write for each line read and each batch of commands sent. After a failed
    /// write, logging stops and the games go on.
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self::with_stamps(writer, |time| format!("{:.6}", time.as_secs_f64()))
    }

    /// As [`Self::new`], with times in whole milliseconds, as cutechess-cli's `-debug` has them.
    pub fn in_milliseconds(writer: impl Write + Send + 'static) -> Self {
        Self::with_stamps(writer, |time| time.as_millis().to_string())
    }

    fn with_stamps(writer: impl Write + Send + 'static, stamp: fn(Duration) -> String) -> Self {
        let writer = Mutex::new(Some(Box::new(writer) as _));
        Self(Arc::new(Log { writer, began: Instant::now(), stamp, processes: 0.into() }))
    }

    pub(crate) fn process_log(&self, engine: &str) -> ProcessLog {
        let number = self.0.processes.fetch_add(1, Ordering::Relaxed);
        ProcessLog { log: self.0.clone(), label: format!("{engine}({number})") }
    }
}

impl ProcessLog {
    pub fn log(&self, direction: char, lines: &[u8]) {
        let (stamp, mut text) = ((self.log.stamp)(self.log.began.elapsed()), String::new());
        for line in String::from_utf8_lossy(lines).lines() {
            let _ = writeln!(text, "{stamp} {direction}{}: {}", self.label, line.trim_end());
        }
        let mut writer = self.log.writer.lock();
        if let Some(Err(cause)) = writer.as_mut().map(|writer| writer.write_all(text.as_bytes())) {
            tracing::warn!("the log of engine traffic ends here: {cause}");
            *writer = None;
        }
    }
}
