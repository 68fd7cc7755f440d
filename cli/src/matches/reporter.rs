//! Handling each finished game of a match: its console lines, its PGN and EPD, and the score. Only
//! the arbiter decides an SPRT; this module prints that verdict.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rookery_proto::v1::{SprtStatus, TournamentStatus, Verdict};
use rookery_tournament::GameRecord;

use super::console::Console;
use super::flags::Flags;
use super::records::RecordFile;
use super::score::Scoreboard;
use super::state::MatchState;
use super::summary::{Overhead, TerminationSummary};
use super::{pgn, results, warnings};
use crate::Result;

/// The store has every game, so saving more often would gain nothing.
const SAVE_AT_MOST_EVERY: Duration = Duration::from_secs(1);

pub struct MatchReporter<'a> {
    flags: &'a Flags,
    pub state: MatchState,
    pub console: Console,
    /// Whether a warning has stopped the match, under `-strict`.
    pub is_halted: bool,
    /// The latest status of the arbiter's SPRT.
    test: SprtStatus,
    scoreboard: Scoreboard,
    summary: TerminationSummary,
    overhead: Overhead,
    pgn: Option<RecordFile>,
    epd: Option<RecordFile>,
    /// How many games earlier runs played. Those games are scored again, but not printed.
    earlier: u64,
    arrived: u64,
    /// The games that the SPRT has not counted yet, by index, each with whether this run played it.
    /// Games past the end of the test stay here.
    waiting: BTreeMap<u64, (GameRecord, bool)>,
    taken: u64,
    /// The count at the last results block, and at the last `Score of` line.
    shown: [Option<u64>; 2],
    last_save: (u64, Instant),
}

impl<'a> MatchReporter<'a> {
    pub fn new(
        flags: &'a Flags,
        state: MatchState,
        console: Console,
        teams: usize,
    ) -> Result<Self> {
        let open =
            |destination, kind| RecordFile::open(destination, kind, state.saved.files.get(kind));
        let names = flags.engines.iter().map(|engine| engine.name.clone());
        Ok(Self {
            pgn: flags.pgn.as_ref().map(|pgn| open(&pgn.destination, "pgn")).transpose()?,
            epd: flags.epd.as_ref().map(|epd| open(epd, "epd")).transpose()?,
            scoreboard: Scoreboard::new(names, flags.pentanomial && teams == 2),
            flags,
            state,
            console,
            is_halted: false,
            test: SprtStatus::default(),
            summary: TerminationSummary::default(),
            overhead: Overhead::start(),
            earlier: 0,
            arrived: 0,
            waiting: BTreeMap::new(),
            taken: 0,
            shown: [None; 2],
            last_save: (0, Instant::now()),
        })
    }

    pub fn begin(&mut self, status: &TournamentStatus) -> Result<()> {
        (self.earlier, self.console.games_planned) = (status.games, status.games_planned);
        if self.state.is_resumed() {
            let (stored, planned) = (status.games, status.games_planned);
            self.console.line(format_args!("Resuming: {stored} of {planned} games are played"));
        }
        self.state.saved.tournament = Some(status.id.clone());
        self.test = status.sprt.clone().unwrap_or_default();
        self.save()
    }

    /// Handles games in the order that they were stored, starting from the match's first.
    pub fn receive(&mut self, games: Vec<GameRecord>) -> Result<()> {
        for record in games {
            if self.is_halted {
                break;
            }
            self.arrived += 1;
            let is_new = self.arrived > self.earlier;
            if is_new && !self.is_past_the_test(&record) {
                self.overhead.moves += record.transcript.thoughts.len();
                self.console.finished(&record);
                self.warn_of(&record)?;
            }
            match self.flags.sprt {
                Some(_) => drop(self.waiting.insert(record.index, (record, is_new))),
                None => self.take(&record, is_new)?,
            }
        }
        self.catch_up()
    }

    /// Records a new status of the arbiter's SPRT.
    pub fn follow_test(&mut self, test: SprtStatus) -> Result<()> {
        self.test = test;
        self.catch_up()
    }

    fn is_past_the_test(&self, record: &GameRecord) -> bool {
        self.test.has_ended && record.index >= self.test.games.iter().sum()
    }

    /// Returns the arbiter's verdict, or `Continue` until the score includes every game of the test.
    fn verdict(&self) -> Verdict {
        let is_caught_up = self.taken == self.test.games.iter().sum::<u64>();
        if is_caught_up { self.test.verdict() } else { Verdict::Continue }
    }

    /// Scores the games that the SPRT has counted, and saves the match if a save is due.
    fn catch_up(&mut self) -> Result<()> {
        while self.taken < self.test.games.iter().sum()
            && let Some((next, is_new)) = self.waiting.remove(&self.taken)
        {
            self.take(&next, is_new)?;
        }
        let (games, time) = self.last_save;
        if self.taken - games >= self.flags.autosave_interval
            && time.elapsed() >= SAVE_AT_MOST_EVERY
        {
            self.save()?;
        }
        self.flush()
    }

    /// Flushes the files and then the console, so that a printed game is already in the files.
    pub fn flush(&mut self) -> Result<()> {
        self.pgn.iter_mut().chain(&mut self.epd).try_for_each(RecordFile::flush)?;
        if !self.is_halted && !self.test.has_ended {
            self.console.announce();
        }
        self.console.flush()
    }

    fn warn_of(&mut self, record: &GameRecord) -> Result<()> {
        let separator = if self.flags.test_environment { " :: " } else { "\n" };
        let warnings = warnings::of_game(record, separator);
        if self.flags.strict && !warnings.is_empty() {
            self.is_halted = true;
        }
        warnings.iter().try_for_each(|warning| self.console.warn(warning))
    }

    /// Writes and scores a game. `is_new` is true if the game was played in this run.
    fn take(&mut self, record: &GameRecord, is_new: bool) -> Result<()> {
        let flags = self.flags;
        self.taken += 1;
        if let (Some(file), Some(own)) = (&mut self.pgn, &flags.pgn) {
            file.add(|| pgn::pgn(record, flags, own))?;
        }
        if is_new {
            self.show_crc()?;
        }
        self.epd.iter_mut().try_for_each(|file| file.add(|| pgn::epd(record)))?;
        self.summary.add(record);
        if flags.show_latency {
            self.summary.add_latencies(record);
        }
        let is_counted = self.scoreboard.add(record);
        if is_new {
            let block = is_counted && self.scoreboard.counted.is_multiple_of(flags.rating_interval);
            self.show_score([block, self.taken.is_multiple_of(flags.score_interval)]);
        }
        if is_new && self.taken.is_multiple_of(flags.outcome_interval) {
            self.show_summary();
        }
        Ok(())
    }

    /// Shows the results block and the score line, if each is due and has changed.
    fn show_score(&mut self, [block, line]: [bool; 2]) {
        let has_changed = |shown: &mut Option<u64>, count| shown.replace(count) != Some(count);
        if line && self.flags.score_lines && has_changed(&mut self.shown[1], self.taken) {
            self.console.line(results::score_line(self.flags, &self.scoreboard));
        }
        if block && has_changed(&mut self.shown[0], self.scoreboard.counted) {
            self.console.line(results::block(self.flags, &self.scoreboard, self.verdict()));
        }
    }

    /// Prints the PGN's checksum. It precedes the score, since Fishtest may stop at any results block.
    fn show_crc(&mut self) -> Result<()> {
        if let Some(pgn) = self.pgn.as_mut().filter(|_| self.flags.crc) {
            self.console.line(pgn.crc_line()?);
        }
        Ok(())
    }

    fn show_summary(&mut self) {
        self.summary.lines().into_iter().for_each(|line| self.console.line(line));
    }

    fn save(&mut self) -> Result<()> {
        for (kind, file) in [("pgn", &mut self.pgn), ("epd", &mut self.epd)] {
            if let Some(file) = file {
                self.state.saved.files.insert(kind.to_owned(), file.checkpoint()?);
            }
        }
        self.state.save();
        self.last_save = (self.taken, Instant::now());
        Ok(())
    }

    /// Saves the match, and prints its final score and summary.
    pub fn conclude(&mut self) -> Result<()> {
        self.save()?;
        self.show_score([self.scoreboard.counted > 0; 2]);
        if let (Some(test), verdict @ (Verdict::H0 | Verdict::H1)) =
            (&self.flags.sprt, self.verdict())
        {
            self.console.line(results::verdict_line(self.flags, test, verdict));
        }
        self.show_summary();
        if let Some(line) = self.overhead.line().filter(|_| self.flags.arbiter.is_none()) {
            self.console.line(line);
        }
        if self.arrived > self.earlier { Ok(()) } else { self.show_crc() }
    }
}
