//! The last lines to and from a process, kept for a fault's report.

use crate::{text::one_line, traffic::ProcessLog};

/// A longer entry keeps only its two ends, which say the most in a `position` command.
const MAX_ENTRY_BYTES: usize = 1_000;
const MAX_WRITES_SENT: usize = 3;
const MAX_LINES_RECEIVED: usize = 8;
const MAX_LINES: usize = 16;

/// The last lines in each direction. Each direction has its own ring buffer, so that an engine's
/// output cannot push out the request that it failed on.
#[derive(Default)]
pub(super) struct Exchange {
    sent: Ring<MAX_WRITES_SENT>,
    received: Ring<MAX_LINES_RECEIVED>,
    count: u64,
    /// The traffic log, which gets every line.
    process_log: Option<ProcessLog>,
}

impl Exchange {
    pub fn new(process_log: Option<ProcessLog>) -> Self {
        Self { process_log, ..Self::default() }
    }

    /// Records one write, which may hold several lines.
    pub fn sent(&mut self, lines: &[u8]) {
        self.count += 1;
        self.sent.push(self.count, lines);
        self.process_log.iter().for_each(|process_log| process_log.log('>', lines));
    }

    pub fn received(&mut self, line: &[u8]) {
        self.count += 1;
        self.received.push(self.count, line);
        self.process_log.iter().for_each(|process_log| process_log.log('<', line));
    }

    pub fn last_received(&self) -> &[u8] {
        &self.received.entries[(self.received.next + MAX_LINES_RECEIVED - 1) % MAX_LINES_RECEIVED].1
    }

    /// Returns the lines, oldest first, marked `> ` if sent and `< ` if received.
    pub fn lines(&self) -> Vec<String> {
        let mut entries: Vec<_> = self.sent.marked('>').chain(self.received.marked('<')).collect();
        entries.sort_by_key(|&(number, _)| number);
        let excess = entries.len().saturating_sub(MAX_LINES);
        entries.into_iter().skip(excess).map(|(_, line)| line).collect()
    }
}

/// A ring buffer of numbered entries, whose allocations are reused.
struct Ring<const N: usize> {
    entries: [(u64, Vec<u8>); N],
    next: usize,
}

impl<const N: usize> Default for Ring<N> {
    fn default() -> Self {
        Self { entries: std::array::from_fn(|_| (0, Vec::new())), next: 0 }
    }
}

impl<const N: usize> Ring<N> {
    fn push(&mut self, number: u64, bytes: &[u8]) {
        let (slot, kept) = &mut self.entries[self.next];
        self.next = (self.next + 1) % N;
        *slot = number;
        kept.clear();
        if bytes.len() <= MAX_ENTRY_BYTES {
            kept.extend_from_slice(bytes);
        } else {
            let end = MAX_ENTRY_BYTES / 2 - 3;
            kept.extend_from_slice(&bytes[..end]);
            kept.extend_from_slice(b" ... ");
            kept.extend_from_slice(&bytes[bytes.len() - end..]);
        }
    }

    fn marked(&self, mark: char) -> impl Iterator<Item = (u64, String)> {
        self.entries.iter().flat_map(move |(number, bytes)| {
            let lines = bytes.split_inclusive(|&byte| byte == b'\n');
            lines.map(move |line| (*number, format!("{mark} {}", one_line(line, MAX_ENTRY_BYTES))))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_request_is_kept_after_any_amount_of_output() {
        let mut exchange = Exchange::default();
        exchange.sent(b"position startpos\ngo\n");
        for depth in 1..=100 {
            exchange.received(format!("info depth {depth}\r").as_bytes());
        }
        let lines = exchange.lines();
        assert_eq!(lines[..3], ["> position startpos", "> go", "< info depth 93"]);
        assert_eq!(lines[9], "< info depth 100");
    }
}
