//! A match's console output, written in batches.
//!
//! Only the last line may be blank, since OpenBench stops reading at a blank line.

use std::collections::{BTreeMap, HashSet};
use std::fmt::{Display, Write as _};
use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use rookery_tournament::{GameRecord, Job, PlannedGame};
use rookery_worker::OnStart;
use tracing::Level;

use super::flags::Flags;
use super::game;
use super::log::Log;
use crate::Result;
use crate::output::{printable, write_failure};

/// The players of each game that has started but has no `Started game` line yet, by game index.
type StartedGames = Arc<Mutex<BTreeMap<u64, String>>>;

pub struct Console {
    screen: Box<dyn Write + Send>,
    unwritten: String,
    pub log: Log,
    pub games_planned: u64,
    pub slots: usize,
    started: StartedGames,
    /// The games that have a `Started game` line but no `Finished game` line.
    playing: HashSet<u64>,
}

impl Console {
    pub fn open(flags: &Flags) -> Result<Self> {
        Ok(Self {
            screen: flags.screen(),
            unwritten: String::new(),
            log: Log::open(flags)?,
            games_planned: 0,
            slots: flags.concurrency.unwrap_or(1),
            started: StartedGames::default(),
            playing: HashSet::new(),
        })
    }

    pub fn line(&mut self, text: impl Display) {
        self.log.write(Level::INFO, &text);
        // Writing to a string cannot fail.
        let _ = writeln!(self.unwritten, "{}", printable(&text.to_string()));
    }

    pub fn warn(&mut self, text: &str) -> Result<()> {
        self.flush()?;
        self.log.write(Level::WARN, text);
        note!("Warning; {text}");
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        let written = self.screen.write_all(self.unwritten.as_bytes());
        self.unwritten.clear();
        written.map_err(|cause| write_failure("the results", &cause))
    }

    /// Returns the worker's callback for the start of a game. The callback never waits for output.
    pub fn on_start(&self) -> OnStart {
        let started = self.started.clone();
        Arc::new(move |job: &Job, game: &PlannedGame| {
            let teams = job.opening.start.configuration().teams().iter();
            let seats = teams.filter_map(|team| team.first());
            let names: Vec<_> =
                seats.map(|&seat| job.player(game, seat).engine.name.as_str()).collect();
            started.lock().insert(game.index, names.join(" vs "));
        })
    }

    /// Prints `Started game` lines. A slot starts its next game before its last is stored, so at
    /// most one game per slot is announced, which keeps the lines in the order of events.
    pub fn announce(&mut self) {
        while self.playing.len() < self.slots {
            let Some((index, names)) = self.started.lock().pop_first() else { break };
            if self.playing.insert(index) {
                self.started(index, &names);
            }
        }
    }

    fn started(&mut self, index: u64, names: &str) {
        // A knockout's tie-breaks add games.
        self.games_planned = self.games_planned.max(index + 1);
        let planned = self.games_planned;
        self.line(format_args!("Started game {} of {planned} ({names})", index + 1));
    }

    pub fn finished(&mut self, record: &GameRecord) {
        self.announce();
        let names = game::sides(record).map(|(name, _)| name).collect::<Vec<_>>().join(" vs ");
        self.started.lock().remove(&record.index);
        if !self.playing.remove(&record.index) {
            self.started(record.index, &names);
        }
        let (number, result, reason) =
            (record.index + 1, game::result(record), game::reason(record));
        self.line(format_args!("Finished game {number} ({names}): {result} {{{reason}}}"));
    }
}
