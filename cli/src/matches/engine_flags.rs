//! The settings of `-engine` and `-each`.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rookery_os::{path::split_command, program::names_a_file};
use rookery_tournament::{Protocol, TimeControl};
use serde::{Deserialize, Serialize};

use super::syntax::Setting;
use crate::{CommandError, Result};

pub const TIMEOUT_SCALES: RangeInclusive<f64> = 0.01..=1_000.0;
const PROTOCOLS: [(&str, Protocol); 3] =
    [("uci", Protocol::Uci), ("xboard", Protocol::Xboard), ("usi", Protocol::Usi)];

#[derive(Clone, Default)]
pub struct EngineFlags {
    pub name: String,
    pub command: String,
    pub arguments: Vec<String>,
    pub dir: PathBuf,
    pub protocol: Protocol,
    pub options: Vec<(String, String)>,
    pub init: Vec<String>,
    /// Whether a UCI engine is sent `debug on`.
    pub debug: bool,
    pub stderr: Option<PathBuf>,
    pub clock: Option<String>,
    pub move_time: Option<String>,
    /// The node limit. For `nodes` and `depth`, 0 means no limit.
    pub nodes: u64,
    pub depth: u64,
    pub time_margin: Option<Duration>,
    pub timeout_scale: Option<f64>,
    pub book: Option<PathBuf>,
    pub book_depth: Option<u32>,
    pub restart: bool,
    pub ponder: bool,
    pub white_pov: bool,
    pub legal_moves: bool,
}

impl EngineFlags {
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        match setting.key {
            "name" => self.name = setting.text()?.into(),
            "cmd" => self.command = setting.text()?.into(),
            "dir" => self.dir = setting.text()?.into(),
            "arg" => self.arguments.push(setting.text()?.into()),
            "args" => {
                let words = split_command(setting.text()?);
                self.arguments = words.ok_or_else(|| setting.error("close its quote"))?;
            }
            "proto" => self.protocol = setting.one_of(&PROTOCOLS)?,
            "initstr" => self.init.extend(setting.text()?.split("\\n").map(String::from)),
            "debug" => self.debug = setting.boolean()?,
            "stderr" => self.stderr = setting.owned()?,
            "tc" => self.clock = setting.owned()?,
            "st" => self.move_time = setting.owned()?,
            "nodes" => self.nodes = setting.number()?,
            "depth" | "plies" => self.depth = setting.number()?,
            "timemargin" => {
                self.time_margin = Some(Duration::from_millis(setting.number::<u32>()?.into()));
            }
            "tscale" => match setting.number()? {
                scale if TIMEOUT_SCALES.contains(&scale) => self.timeout_scale = Some(scale),
                _ => return Err(setting.error("it must be from 0.01 to 1000")),
            },
            "book" => self.book = setting.owned()?,
            "bookdepth" => self.book_depth = Some(setting.count()?),
            "restart" => {
                self.restart = setting.one_of(&[("on", true), ("off", false), ("auto", false)])?;
            }
            "ponder" => self.ponder = setting.boolean()?,
            "whitepov" => self.white_pov = setting.boolean()?,
            "legal_moves" => self.legal_moves = setting.boolean()?,
            "trust" => {
                return Err(setting
                    .error("results come from the rules, never from an engine's claim; drop it"));
            }
            key => {
                let name = key.strip_prefix("option.").ok_or_else(|| setting.unknown())?;
                // A button option has no value.
                self.set_option(name, setting.text().unwrap_or("true"));
            }
        }
        Ok(())
    }

    pub fn set_option(&mut self, name: &str, value: &str) {
        match self.options.iter_mut().find(|(old, _)| old.eq_ignore_ascii_case(name)) {
            Some((_, old)) => value.clone_into(old),
            None => self.options.push((name.to_owned(), value.to_owned())),
        }
    }

    pub fn option(&self, name: &str) -> Option<&str> {
        let option = self.options.iter().find(|(set, _)| set.eq_ignore_ascii_case(name));
        option.map(|(_, value)| value.as_str())
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> CommandError {
        bad_input!("engine {:?}: {cause}", self.name)
    }

    /// Returns the program and its arguments. A `cmd` that names no file may hold arguments too.
    pub fn command_line(&self) -> Result<Vec<String>> {
        let is_file =
            names_a_file(&self.dir, &self.command) || names_a_file(Path::new(""), &self.command);
        let words =
            if is_file { Some(vec![self.command.clone()]) } else { split_command(&self.command) };
        let words = words.ok_or_else(|| self.error("close the quote in its cmd="))?;
        Ok([words, self.arguments.clone()].concat())
    }

    pub fn time_control(&self) -> Result<TimeControl> {
        let is_set = |time: &&str| {
            !time.starts_with("inf") && !time.chars().all(|c| matches!(c, '0' | '.' | '+'))
        };
        let clock = self.clock.as_deref().map(|clock| match clock.split_once('/') {
            Some((moves, time)) if !is_set(&moves) => time,
            _ => clock,
        });
        let limits = [
            clock.filter(is_set).map(|clock| format!("tc={clock}")),
            self.move_time.as_deref().filter(is_set).map(|time| format!("st={time}")),
            (self.nodes > 0).then(|| format!("nodes={}", self.nodes)),
            (self.depth > 0).then(|| format!("depth={}", self.depth)),
        ];
        let limits: Vec<_> = limits.into_iter().flatten().collect();
        if limits.is_empty() {
            return Err(
                self.error("nothing limits its thinking; give it tc=, st=, nodes= or depth=")
            );
        }
        limits.join(" ").parse().map_err(|cause| self.error(cause))
    }
}

/// How an engine without `name=` is named. A resumed match keeps the rule that it began with.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DefaultName {
    /// By the first word of the command, even if that is an interpreter.
    #[default]
    FirstWord,
    /// By the program, or by the script that an interpreter runs.
    ProgramOrScript,
}

/// Names each engine that has no name, and appends `_2`, `_3` and so on to duplicate names.
pub fn name_all(engines: &mut [EngineFlags], default_name: DefaultName) -> Result<()> {
    let mut taken = HashSet::new();
    for (number, engine) in (1..).zip(engines) {
        if engine.command.is_empty() {
            return Err(bad_input!(
                "-engine number {number} has no program; give it cmd=PATH or conf=NAME"
            ));
        }
        if engine.name.is_empty() {
            let command = engine.command_line()?;
            let program = match default_name {
                DefaultName::FirstWord => command.into_iter().next().unwrap_or_default(),
                DefaultName::ProgramOrScript => rookery_files::default_name(&command),
            };
            engine.name = Path::new(&program).file_stem().unwrap_or_default().display().to_string();
        }
        let plain = engine.name.clone();
        for copy in 2.. {
            if taken.insert(engine.name.clone()) {
                break;
            }
            engine.name = format!("{plain}_{copy}");
        }
    }
    Ok(())
}
