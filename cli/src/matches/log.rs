//! The file of `-log`, and the engines' traffic that `-debug` prints.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use flate2::{Compression, write::GzEncoder};
use jiff::Timestamp;
use parking_lot::Mutex;
use rookery_worker::TrafficLog;
use tracing::Level;

use super::file_flags::stamp;
use super::flags::Flags;
use super::records;
use crate::{Result, bad_input};

type Writer = Option<Box<dyn Write + Send>>;

pub struct Log {
    file: SharedFile,
    /// The least severe level that is written, or `None` without a log file.
    level: Option<Level>,
}

#[derive(Clone, Default)]
struct SharedFile(Arc<Mutex<Writer>>);

impl SharedFile {
    /// Writes to the log. After a write error, the match goes on without a log.
    fn append(&self, bytes: &[u8]) {
        let mut writer = self.0.lock();
        if let Some(Err(cause)) = writer.as_mut().map(|writer| writer.write_all(bytes)) {
            warn!("the log ends here: {cause}");
            *writer = None;
        }
    }
}

impl Log {
    pub fn open(flags: &Flags) -> Result<Self> {
        let Some(log) = &flags.log else {
            return Ok(Self { file: SharedFile::default(), level: None });
        };
        let path = log.destination.file.as_ref();
        let path = path.ok_or_else(|| bad_input("-log: name its file with file=FILE"))?;
        let writer: Box<dyn Write + Send> = if log.compress {
            let mut path = path.clone().into_os_string();
            path.push(format!("_{}.gz", stamp()));
            Box::new(GzEncoder::new(records::create(path.as_ref(), true)?, Compression::fast()))
        } else {
            let file = records::create(path, log.destination.append)?;
            if log.realtime { Box::new(file) } else { Box::new(BufWriter::new(file)) }
        };
        Ok(Self { file: SharedFile(Arc::new(Mutex::new(Some(writer)))), level: Some(log.level) })
    }

    pub fn write(&self, level: Level, text: impl std::fmt::Display) {
        if self.level.is_some_and(|least| level <= least) {
            self.file.append(format!("{:.3} {level} {text}\n", Timestamp::now()).as_bytes());
        }
    }

    pub fn traffic(&self, flags: &Flags) -> Option<TrafficLog> {
        let file = flags.log.as_ref().filter(|log| log.engines).map(|_| self.file.clone());
        let console = flags.debug.then(|| flags.screen());
        match (file, console) {
            (None, None) => None,
            (file, None) => Some(TrafficLog::new(Tee { file, console: None })),
            (file, console) => Some(TrafficLog::in_milliseconds(Tee { file, console })),
        }
    }
}

impl Drop for Log {
    /// Closes the file, even if a slot's thread still holds a handle to it.
    fn drop(&mut self) {
        *self.file.0.lock() = None;
    }
}

struct Tee {
    file: Option<SharedFile>,
    console: Writer,
}

impl Write for Tee {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.iter().for_each(|file| file.append(bytes));
        self.console.iter_mut().try_for_each(|console| console.write_all(bytes))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.console.iter_mut().try_for_each(|console| console.flush())
    }
}
