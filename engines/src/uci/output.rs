//! The lines that a bot sends.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;

use super::error::CommandError;
use crate::{score::plies_to_end, task::SearchResult};

/// Error messages are cut to this length, since they quote input that may be huge.
const MAX_ERROR_CHARS: usize = 300;
/// The reply to `go` when there is no move to play.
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

    pub fn report(&self, error: &CommandError) -> io::Result<()> {
        let text = error.to_string().replace(char::is_control, " ");
        self.send(&format!("info string {text:.MAX_ERROR_CHARS$}\n"))
    }
}

/// Formats an `info` line. `seats`, the number still in the game, converts mate plies to moves.
pub fn info_line(result: &SearchResult, seats: usize) -> String {
    let SearchResult { depth, score, nodes, time, line } = result;
    let rounds = |plies| (plies as usize).div_ceil(seats) as i32 * score.signum();
    let (unit, value) = plies_to_end(*score).map_or(("cp", *score), |p| ("mate", rounds(p)));
    let (mut text, time) = (String::with_capacity(128), time.as_millis());
    // Writing to a string cannot fail.
    let _ = write!(text, "info depth {depth} score {unit} {value} nodes {nodes} time {time} pv");
    let _ = line.iter().try_for_each(|mv| write!(text, " {mv}"));
    text + "\n"
}

/// Formats the reply to `go`: the last `info` line, then `bestmove`.
pub fn final_reply(result: &SearchResult, seats: usize) -> String {
    let mut text = info_line(result, seats);
    let _ = writeln!(text, "bestmove {}", result.line[0]);
    text
}
