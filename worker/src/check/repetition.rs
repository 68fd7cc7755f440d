//! Sending an engine the dialogue that led to a forfeit.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use rookery_files::Launch;
use tokio_util::sync::CancellationToken;

use super::dialogue::{Dialogue, WaitError, after};

const EXIT_GRACE: Duration = Duration::from_secs(2);
/// The first words of the lines that answer a request, in UCI and in XBoard.
const ANSWERS: [&str; 6] = ["bestmove", "readyok", "uciok", "move", "pong", "resign"];

#[derive(Debug)]
pub struct Repetition {
    pub end: RepetitionEnd,
    /// Whether the engine was sent the whole dialogue.
    pub is_complete: bool,
    /// The last lines exchanged.
    pub exchange: Vec<String>,
    pub stderr: String,
}

#[derive(Debug, PartialEq)]
pub enum RepetitionEnd {
    /// The engine's last answer.
    Answered(String),
    /// The engine exited, or with `None` closed its pipes.
    Ended(Option<ExitStatus>),
    Silent,
}

/// Sends each line of a [`dialogue`](rookery_tournament::Fault::dialogue), and waits where the worker
/// waited, for at most `timeout`. Blocks.
pub fn repeat(launch: &Launch, dialogue: &str, timeout: Duration) -> io::Result<Repetition> {
    let mut engine = Dialogue::start(launch, &CancellationToken::new())?;
    let (mut lines, mut last) = (dialogue.lines().peekable(), Ok(String::new()));
    while let (Ok(_), Some(line)) = (&last, lines.next()) {
        let awaited = match line.strip_prefix("> ") {
            Some(sent) => {
                engine.send(sent);
                // A crash leaves its last request with no answer.
                if lines.peek().is_some() { continue } else { ANSWERS.to_vec() }
            }
            None => Vec::from_iter(line.split_whitespace().nth(1)),
        };
        last = engine.listen(timeout, |received| {
            awaited
                .iter()
                .any(|word| after(word, received).is_some())
                .then(|| received.trim().to_owned())
        });
    }
    let mut exchange = engine.take_transcript();
    exchange.drain(..exchange.len().saturating_sub(8));
    let exit_report =
        engine.end(if matches!(last, Err(WaitError::Gone)) { EXIT_GRACE } else { Duration::ZERO });
    let end = match last {
        Ok(answer) => RepetitionEnd::Answered(answer),
        Err(WaitError::Gone) => RepetitionEnd::Ended(exit_report.status),
        Err(WaitError::Silent(_)) => RepetitionEnd::Silent,
    };
    Ok(Repetition {
        end,
        is_complete: lines.peek().is_none(),
        exchange,
        stderr: exit_report.stderr,
    })
}
