//! The flags that name files: `-openings`, `-pgnout`, `-epdout` and `-log`.

use std::{collections::BTreeSet, path::PathBuf};

use jiff::Timestamp;
use rookery_rules::pgn::Notation;
use rookery_tournament::{BookFormat, BookOrder, OpeningPolicy};
use tracing::Level;

use super::syntax::{Flag, Setting};
use crate::Result;

/// Returns the current time, for use in a file name.
pub fn stamp() -> String {
    Timestamp::now().strftime("%Y%m%d_%H%M%S").to_string()
}

#[derive(Default)]
pub struct BookFlags {
    pub file: Option<PathBuf>,
    pub format: Option<BookFormat>,
    pub order: Option<BookOrder>,
    pub plies: Option<u32>,
    pub skip: u64,
    pub policy: OpeningPolicy,
    /// Whether `policy=encounter` asks for one opening for all the games of an encounter.
    pub one_opening_per_encounter: bool,
}

impl BookFlags {
    pub fn set(&mut self, flag: Flag) -> Result<()> {
        use BookFormat::{Epd, Pgn, Polyglot};
        for setting in flag.some_settings()? {
            match setting.key {
                "file" => self.file = setting.owned()?,
                "format" => {
                    let formats = [("epd", Epd), ("pgn", Pgn), ("polyglot", Polyglot)];
                    self.format = Some(setting.one_of(&formats)?);
                }
                "order" => {
                    let orders =
                        [("sequential", BookOrder::Sequential), ("random", BookOrder::Random)];
                    self.order = Some(setting.one_of(&orders)?);
                }
                // A negative number is no limit.
                "plies" => self.plies = setting.number::<i32>()?.try_into().ok(),
                "start" => self.skip = setting.count::<u64>()? - 1,
                "policy" => {
                    self.policy = setting.one_of(&[
                        ("round", OpeningPolicy::Round),
                        ("encounter", OpeningPolicy::Encounter),
                        ("default", OpeningPolicy::Encounter),
                    ])?;
                    self.one_opening_per_encounter = setting.one_of(&[("encounter", ())]).is_ok();
                }
                _ => return Err(setting.unknown()),
            }
        }
        self.file.as_ref().map(drop).ok_or_else(|| flag.error("name the book with file=FILE"))
    }
}

/// The file that `-pgnout`, `-epdout` or `-log` writes to.
pub struct Destination {
    /// If `None`, the file is named after the current time.
    pub file: Option<PathBuf>,
    pub append: bool,
}

impl Default for Destination {
    fn default() -> Self {
        Self { file: None, append: true }
    }
}

impl Destination {
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        match setting.key {
            name if setting.is_bare() && self.file.is_none() => self.file = Some(name.into()),
            "file" => self.file = setting.owned()?,
            "append" => self.append = setting.boolean()?,
            _ => return Err(setting.unknown()),
        }
        Ok(())
    }
}

/// The optional fields of a move's PGN comment, in the order that they are written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommentField {
    TimeLeft,
    Latency,
    Nodes,
    Seldepth,
    Nps,
    Hashfull,
    Tbhits,
    Pv,
}

const FIELDS: [(&str, CommentField); 8] = [
    ("timeleft", CommentField::TimeLeft),
    ("latency", CommentField::Latency),
    ("nodes", CommentField::Nodes),
    ("seldepth", CommentField::Seldepth),
    ("nps", CommentField::Nps),
    ("hashfull", CommentField::Hashfull),
    ("tbhits", CommentField::Tbhits),
    ("pv", CommentField::Pv),
];

#[derive(Default)]
pub struct PgnFlags {
    pub destination: Destination,
    pub notation: Notation,
    pub minimal: bool,
    pub fields: BTreeSet<CommentField>,
    pub patterns: Vec<String>,
}

impl PgnFlags {
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        use Notation::{Lan, San, Uci};
        let field = FIELDS.iter().find(|(key, _)| *key == setting.key && !setting.is_bare());
        match (setting.key, field) {
            (_, Some(&(_, field))) if setting.boolean()? => drop(self.fields.insert(field)),
            (_, Some((_, field))) => drop(self.fields.remove(field)),
            ("notation", _) => {
                self.notation = setting.one_of(&[("san", San), ("lan", Lan), ("uci", Uci)])?;
            }
            ("min", _) => self.minimal = setting.boolean()?,
            // Only finished games are ever written.
            ("fi", _) if setting.is_bare() => {}
            ("match_line", _) => self.patterns.push(setting.text()?.into()),
            _ => self.destination.set(setting)?,
        }
        Ok(())
    }
}

pub struct LogFlags {
    pub destination: Destination,
    pub level: Level,
    pub compress: bool,
    pub realtime: bool,
    pub engines: bool,
}

impl Default for LogFlags {
    fn default() -> Self {
        let destination = Destination::default();
        Self { destination, level: Level::WARN, compress: false, realtime: true, engines: false }
    }
}

impl LogFlags {
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        match setting.key {
            "level" => {
                self.level = setting.one_of(&[
                    ("trace", Level::TRACE),
                    ("info", Level::INFO),
                    ("warn", Level::WARN),
                    ("err", Level::ERROR),
                    ("fatal", Level::ERROR),
                ])?;
            }
            "compress" => self.compress = setting.boolean()?,
            "realtime" => self.realtime = setting.boolean()?,
            "engine" => self.engines = setting.boolean()?,
            _ => self.destination.set(setting)?,
        }
        Ok(())
    }
}
