//! A log of all that is said to engines and by them.

use std::{
    fmt::Write as _,
    io::Write,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Instant,
};

use parking_lot::Mutex;

/// Writes lines such as `12.345678 >stockfish(3): go depth 5`: seconds since the log began, `>` to or
/// `<` from an engine, and the number of its process.
#[derive(Clone)]
pub struct TrafficLog(Arc<Log>);

/// How the time of a line is written.
#[derive(Clone, Copy)]
enum Stamps {
    Seconds,
    Milliseconds,
}

struct Log {
    /// `None` once it has failed.
    writer: Mutex<Option<Box<dyn Write + Send>>>,
    began: Instant,
    stamps: Stamps,
    processes: AtomicU64,
}

/// One process's way into the log.
pub(crate) struct ProcessLog {
    log: Arc<Log>,
    label: String,
}

impl TrafficLog {
    /// Logs to `writer`, with one write for each line or request. If that fails, play goes on without it.
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self::with_stamps(writer, Stamps::Seconds)
    }

    /// As [`Self::new`], with times in whole milliseconds, as cutechess-cli's `-debug` has them.
    pub fn in_milliseconds(writer: impl Write + Send + 'static) -> Self {
        Self::with_stamps(writer, Stamps::Milliseconds)
    }

    fn with_stamps(writer: impl Write + Send + 'static, stamps: Stamps) -> Self {
        Self(Arc::new(Log {
            stamps,
            writer: Mutex::new(Some(Box::new(writer))),
            began: Instant::now(),
            processes: 0.into(),
        }))
    }

    pub(crate) fn process_log(&self, engine: &str) -> ProcessLog {
        ProcessLog {
            log: self.0.clone(),
            label: format!("{engine}({})", self.0.processes.fetch_add(1, Ordering::Relaxed)),
        }
    }
}

impl ProcessLog {
    pub fn log(&self, direction: char, lines: &[u8]) {
        let (elapsed, mut text) = (self.log.began.elapsed(), String::new());
        let stamp = match self.log.stamps {
            Stamps::Seconds => format!("{:.6}", elapsed.as_secs_f64()),
            Stamps::Milliseconds => elapsed.as_millis().to_string(),
        };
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
