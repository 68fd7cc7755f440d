//! All that a process has been sent, so that a crash can be repeated.

use rookery_tournament::Fault;

/// Earlier games may matter to a crash, so they are kept until they take this much.
const MAX_BYTES_OF_EARLIER_GAMES: usize = 128 << 10;
/// The first byte of a line that is an answer. No line that is sent starts with it.
const ANSWER: u8 = 0;

#[derive(Default)]
pub(super) struct History {
    lines: Vec<u8>,
    /// The length of the handshake and the options, once the first game has begun.
    setup_bytes: Option<usize>,
}

impl History {
    pub fn sent(&mut self, lines: &[u8]) {
        if self.lines.len() <= Fault::MAX_DIALOGUE_BYTES {
            self.lines.extend_from_slice(lines);
        }
    }

    pub fn answered(&mut self, line: &[u8]) {
        [&[ANSWER], line, b"\n"].into_iter().for_each(|part| self.sent(part));
    }

    pub fn begin_game(&mut self) {
        let setup_bytes = *self.setup_bytes.get_or_insert(self.lines.len());
        if self.lines.len() - setup_bytes > MAX_BYTES_OF_EARLIER_GAMES {
            self.lines.truncate(setup_bytes);
        }
    }

    /// Returns the value of [`Fault::dialogue`].
    pub fn dialogue(&self) -> String {
        let mark = |line: &str| match line.strip_prefix(char::from(ANSWER)) {
            Some(answer) => format!("< {}\n", answer.trim().replace(char::is_control, " ")),
            None => format!("> {line}\n"),
        };
        let dialogue: String = String::from_utf8_lossy(&self.lines).lines().map(mark).collect();
        if dialogue.len() <= Fault::MAX_DIALOGUE_BYTES { dialogue } else { String::new() }
    }
}
