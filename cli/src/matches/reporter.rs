//! What becomes of each game as it comes in: its lines, its records, and its part in the score.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use rookery_proto::v1::{SprtStatus, TournamentStatus, Verdict};
use rookery_tournament::GameRecord;

use super::{
    console::Console,
    flags::Flags,
    pgn,
    records::RecordFile,
    results,
    score::Scoreboard,
    state::State,
    summary::{Overhead, Summary},
    warnings,
};
use crate::failure::Failure;

/// The store has every game, so saving more often would gain nothing.
const SAVE_AT_MOST_EVERY: Duration = Duration::from_secs(1);

pub struct MatchReporter<'a> {
    flags: &'a Flags,
    pub state: State,
    pub console: Console,
    /// Whether a warning has stopped the match, under `-strict`.
    pub is_halted: bool,
    /// How the arbiter's sequential test stood when last heard of.
    test: SprtStatus,
    board: Scoreboard,
    summary: Summary,
    overhead: Overhead,
    pgn: Option<RecordFile>,
    epd: Option<RecordFile>,
    /// How many games earlier runs played. They are counted again, silently.
    earlier: u64,
    arrived: u64,
    /// Under a sequential test, the games that it has yet to take. Those past its end stay here.
    /// Each comes with whether this run played it.
    waiting: BTreeMap<u64, (GameRecord, bool)>,
    taken: u64,
    /// The score's count at the last results block, and the games taken at the last score line.
    shown: [Option<u64>; 2],
    last_save: (u64, Instant),
}

impl<'a> MatchReporter<'a> {
    pub fn new(
        flags: &'a Flags,
        state: State,
        console: Console,
        teams: usize,
    ) -> Result<Self, Failure> {
        let open =
            |destination, kind| RecordFile::open(destination, kind, state.saved.files.get(kind));
        let names = flags.engines.iter().map(|engine| engine.name.clone());
        Ok(Self {
            pgn: flags.pgn.as_ref().map(|pgn| open(&pgn.destination, "pgn")).transpose()?,
            epd: flags.epd.as_ref().map(|epd| open(epd, "epd")).transpose()?,
            board: Scoreboard::new(names, flags.pentanomial && teams == 2),
            flags,
            state,
            console,
            is_halted: false,
            test: SprtStatus::default(),
            summary: Summary::default(),
            overhead: Overhead::start(),
            earlier: 0,
            arrived: 0,
            waiting: BTreeMap::new(),
            taken: 0,
            shown: [None; 2],
            last_save: (0, Instant::now()),
        })
    }

    pub fn begin(&mut self, status: &TournamentStatus) -> Result<(), Failure> {
        (self.earlier, self.console.games_planned) = (status.games, status.games_planned);
        if self.state.is_resumed() {
            let (stored, planned) = (status.games, status.games_planned);
            self.console.line(format_args!("Resuming: {stored} of {planned} games are played"));
        }
        self.state.saved.tournament = Some(status.id.clone());
        self.test = status.sprt.clone().unwrap_or_default();
        self.save()
    }

    /// Takes games in the order that they were stored, from the match's first.
    pub fn receive(&mut self, games: Vec<GameRecord>) -> Result<(), Failure> {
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

    /// Hears how the arbiter's sequential test stands.
    pub fn follow_test(&mut self, test: SprtStatus) -> Result<(), Failure> {
        self.test = test;
        self.catch_up()
    }

    fn is_past_the_test(&self, record: &GameRecord) -> bool {
        self.test.has_ended && record.index >= self.test.games.iter().sum()
    }

    /// The test's verdict, once the score has all the games that it rests on.
    fn verdict(&self) -> Verdict {
        let is_level = self.taken == self.test.games.iter().sum::<u64>();
        if is_level { self.test.verdict() } else { Verdict::Continue }
    }

    /// Takes the games that the test has taken, and saves if that is due.
    fn catch_up(&mut self) -> Result<(), Failure> {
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

    /// A game is in its files before its line is on the screen.
    pub fn flush(&mut self) -> Result<(), Failure> {
        self.pgn.iter_mut().chain(&mut self.epd).try_for_each(RecordFile::flush)?;
        if !self.is_halted && !self.test.has_ended {
            self.console.announce();
        }
        self.console.flush()
    }

    fn warn_of(&mut self, record: &GameRecord) -> Result<(), Failure> {
        let separator = if self.flags.test_environment { " :: " } else { "\n" };
        let warnings = warnings::of_game(record, separator);
        if self.flags.strict && !warnings.is_empty() {
            self.is_halted = true;
        }
        warnings.iter().try_for_each(|warning| self.console.warn(warning))
    }

    /// A game that `is_new` was played in this run.
    fn take(&mut self, record: &GameRecord, is_new: bool) -> Result<(), Failure> {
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
        let is_counted = self.board.add(record);
        if is_new {
            let block = is_counted && self.board.counted.is_multiple_of(flags.rating_interval);
            self.show_score([block, self.taken.is_multiple_of(flags.score_interval)]);
        }
        if is_new && self.taken.is_multiple_of(flags.outcome_interval) {
            self.show_summary();
        }
        Ok(())
    }

    /// Shows the results block and the score line, if each is due and has changed.
    fn show_score(&mut self, [block, line]: [bool; 2]) {
        let is_news = |shown: &mut Option<u64>, count| shown.replace(count) != Some(count);
        if line && self.flags.score_lines && is_news(&mut self.shown[1], self.taken) {
            self.console.line(results::score_line(self.flags, &self.board));
        }
        if block && is_news(&mut self.shown[0], self.board.counted) {
            self.console.line(results::block(self.flags, &self.board, self.verdict()));
        }
    }

    /// Before the score, since Fishtest may stop reading at any results block.
    fn show_crc(&mut self) -> Result<(), Failure> {
        if let Some(pgn) = self.pgn.as_mut().filter(|_| self.flags.crc) {
            self.console.line(pgn.crc_line()?);
        }
        Ok(())
    }

    fn show_summary(&mut self) {
        self.summary.lines().into_iter().for_each(|line| self.console.line(line));
    }

    fn save(&mut self) -> Result<(), Failure> {
        for (kind, file) in [("pgn", &mut self.pgn), ("epd", &mut self.epd)] {
            if let Some(file) = file {
                self.state.saved.files.insert(kind.to_owned(), file.checkpoint()?);
            }
        }
        self.state.save();
        self.last_save = (self.taken, Instant::now());
        Ok(())
    }

    /// Saves, and shows how the match stands at its end.
    pub fn conclude(&mut self) -> Result<(), Failure> {
        self.save()?;
        self.show_score([self.board.counted > 0; 2]);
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
