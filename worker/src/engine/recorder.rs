//! The details of a search that are kept with its move.

use std::mem;

use regex_lite::Regex;
use rookery_tournament::{Recording, SearchDetails};

use crate::{JobError, text::one_line};

const MAX_LINE_BYTES: usize = 4 * 1024;

/// Keeps the details of each search that the tournament's `Recording` asks for.
#[derive(Default)]
pub(crate) struct Recorder {
    recording: Recording,
    /// Each pattern, and the last line of this search that matched it.
    matches: Vec<(Regex, Vec<u8>)>,
}

impl Recorder {
    pub fn new(recording: &Recording) -> Result<Self, JobError> {
        let compile = |pattern: &String| match Regex::new(pattern) {
            Ok(regex) => Ok((regex, Vec::new())),
            Err(cause) => Err(JobError::BadPattern { pattern: pattern.clone(), cause }),
        };
        let matches = recording.patterns.iter().map(compile).collect::<Result<_, _>>()?;
        Ok(Self { recording: recording.clone(), matches })
    }

    pub(super) fn is_for(&self, recording: &Recording) -> bool {
        self.recording == *recording
    }

    pub(super) fn begin(&mut self) {
        self.matches.iter_mut().for_each(|(_, kept)| kept.clear());
    }

    pub(super) fn handle_line(&mut self, line: &[u8]) {
        for (regex, kept) in &mut self.matches {
            if regex.is_match(&String::from_utf8_lossy(line.trim_ascii_end())) {
                line.clone_into(kept);
            }
        }
    }

    /// Returns the wanted part of the details that the driver `found`, and the matched lines.
    pub(super) fn finish(&self, found: Option<Box<SearchDetails>>) -> Option<Box<SearchDetails>> {
        let mut details = found.or_else(|| (!self.matches.is_empty()).then(Box::default))?;
        let pv = mem::take(&mut details.pv);
        if !self.recording.counters {
            *details = SearchDetails::default();
        }
        if self.recording.pv {
            details.pv = pv;
        }
        let lines = self.matches.iter().map(|(_, line)| line).filter(|line| !line.is_empty());
        details.lines = lines.map(|line| one_line(line, MAX_LINE_BYTES)).collect();
        (*details != SearchDetails::default()).then_some(details)
    }
}
