//! What a bot says.

use std::fmt::{self, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::error::BadCommand;
use crate::score::plies_to_end;
use crate::task::Finding;

/// A complaint quotes its input, which may be huge.
const MAX_COMPLAINT_CHARS: usize = 300;
/// UCI's null move.
pub const NO_MOVE: &str = "bestmove 0000\n";

/// The output, shared with the thread that searches.
#[derive(Clone)]
pub struct Output(Arc<Mutex<dyn Write + Send>>);

impl Output {
    pub fn new(writer: impl Write + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(writer)))
    }

    /// Sends whole lines in one write.
    pub fn send(&self, lines: &str) -> io::Result<()> {
        let mut writer = self.0.lock();
        writer.write_all(lines.as_bytes())?;
        writer.flush()
    }

    pub fn complain(&self, fault: &BadCommand) -> io::Result<()> {
        let text = fault.to_string().replace(char::is_control, " ");
        self.send(&format!("info string {text:.MAX_COMPLAINT_CHARS$}\n"))
    }
}

/// A finding as an `info` line, in a game with this many seats left.
pub struct Info<'a>(pub &'a Finding, pub usize);

impl Info<'_> {
    /// The line, and the `bestmove` after it.
    pub fn with_best_move(&self) -> String {
        let mut text = String::with_capacity(128);
        // Writing to a string cannot fail.
        let _ = writeln!(text, "{self}bestmove {}", self.0.line[0]);
        text
    }
}

impl fmt::Display for Info<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(Finding { depth, score, nodes, time, line }, seats) = self;
        let rounds = |plies| (plies as usize).div_ceil(*seats) as i32 * score.signum();
        let (unit, value) = plies_to_end(*score).map_or(("cp", *score), |p| ("mate", rounds(p)));
        let time = time.as_millis();
        write!(f, "info depth {depth} score {unit} {value} nodes {nodes} time {time} pv")?;
        line.iter().try_for_each(|mv| write!(f, " {mv}"))?;
        writeln!(f)
    }
}
