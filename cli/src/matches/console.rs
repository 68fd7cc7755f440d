//! The lines of a match, written in batches.
//!
//! None is blank before the end, since OpenBench stops reading there.

use std::{
    collections::{BTreeMap, HashSet},
    fmt::{Display, Write as _},
    io::{self, Write},
    sync::Arc,
};

use parking_lot::{Mutex, MutexGuard};
use rookery_tournament::{GameRecord, Job, PlannedGame};
use rookery_worker::OnStart;
use tracing::Level;

use super::{flags::Flags, game, log::Log};
use crate::{
    failure::Failure,
    output::{note, printable, write_failure},
};

/// With `--json`, stdout is kept for the document.
pub fn screen(flags: &Flags) -> Box<dyn Write + Send> {
    if flags.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) }
}

/// The games that have begun and are not yet announced, with who plays them.
#[derive(Clone, Default)]
struct Begun(Arc<Mutex<BTreeMap<u64, String>>>);

impl Begun {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<u64, String>> {
        self.0.lock()
    }
}

pub struct Console {
    screen: Box<dyn Write + Send>,
    unwritten: String,
    pub log: Log,
    pub games_planned: u64,
    pub slots: usize,
    begun: Begun,
    /// Announced, and not yet finished.
    playing: HashSet<u64>,
}

impl Console {
    pub fn open(flags: &Flags) -> Result<Self, Failure> {
        Ok(Self {
            screen: screen(flags),
            unwritten: String::new(),
            log: Log::open(flags)?,
            games_planned: 0,
            slots: flags.concurrency.unwrap_or(1),
            begun: Begun::default(),
            playing: HashSet::new(),
        })
    }

    pub fn line(&mut self, text: impl Display) {
        self.log.write(Level::INFO, &text);
        // Writing to a string cannot fail.
        let _ = writeln!(self.unwritten, "{}", printable(&text.to_string()));
    }

    pub fn warn(&mut self, text: &str) -> Result<(), Failure> {
        self.flush()?;
        self.log.write(Level::WARN, text);
        note(format_args!("Warning; {text}"));
        Ok(())
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        let written = self.screen.write_all(self.unwritten.as_bytes());
        self.unwritten.clear();
        written.map_err(|cause| write_failure("the results", &cause))
    }

    /// For the worker. A slot never waits for the console.
    pub fn on_start(&self) -> OnStart {
        let begun = self.begun.clone();
        Arc::new(move |job: &Job, game: &PlannedGame| {
            let teams = job.opening.start.configuration().teams().iter();
            let seats = teams.filter_map(|team| team.first());
            let names: Vec<_> =
                seats.map(|&seat| job.player(game, seat).engine.name.as_str()).collect();
            begun.lock().insert(game.index, names.join(" vs "));
        })
    }

    /// A slot begins its next game before its last is stored. Announcing no more games than there
    /// are slots keeps the lines in the order that things happened.
    pub fn announce(&mut self) {
        while self.playing.len() < self.slots {
            let Some((index, names)) = self.begun.lock().pop_first() else { break };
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
        self.begun.lock().remove(&record.index);
        if !self.playing.remove(&record.index) {
            self.started(record.index, &names);
        }
        let (number, result, reason) =
            (record.index + 1, game::result(record), game::reason(record));
        self.line(format_args!("Finished game {number} ({names}): {result} {{{reason}}}"));
    }
}
