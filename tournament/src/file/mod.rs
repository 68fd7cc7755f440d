//! Reading the files that users write: tournaments, boards and bots.

mod board;
mod bot;
mod builds;
mod format;
mod gather;
mod layout;
mod named_files;
mod program;
mod schema;
mod syntax;
mod text;
mod used_files;

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

pub use board::load_board;
pub use bot::{BotFlags, Submission, load_bot};
pub use gather::{Gatherer, Loaded};
pub use program::default_name;
use rookery_rules::nearest_name;
pub use schema::schemas;
use toml::Spanned;

use self::text::Text;
pub use self::used_files::Reach;
use crate::{
    Adjudication, BoardSettings, Book, BookFormat, Builtin, Conditions, Draw, Engine,
    OpeningPolicy, Openings, Order, Pairing, Program, Protocol, Resign, Syzygy, TimeControl,
    Tournament, tournament::Part,
};

const MAX_FILE_BYTES: u64 = 4 << 20;
const PROTOCOLS: [(&str, Protocol); 2] = [("uci", Protocol::Uci), ("xboard", Protocol::Xboard)];
const ORDERS: [(&str, Order); 3] =
    [("sequential", Order::Sequential), ("random", Order::Random), ("shuffled", Order::Random)];
const POLICIES: [(&str, OpeningPolicy); 2] =
    [("encounter", OpeningPolicy::Encounter), ("round", OpeningPolicy::Round)];
const BOOK_FORMATS: [(&str, BookFormat); 3] =
    [("epd", BookFormat::Epd), ("pgn", BookFormat::Pgn), ("polyglot", BookFormat::Polyglot)];

/// Why a file cannot be used: the place, the cause and what to do.
#[derive(Debug, thiserror::Error)]
pub struct LoadError {
    place: Option<(PathBuf, Option<usize>)>,
    message: String,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some((file, Some(line))) => write!(f, "{}:{line}: {}", file.display(), self.message),
            Some((file, None)) => write!(f, "{}: {}", file.display(), self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl LoadError {
    fn in_file(file: &Path, line: Option<usize>, message: impl ToString) -> Self {
        Self { place: Some((file.to_owned(), line)), message: message.to_string() }
    }
}

/// Reads a tournament file and its boards, and hashes its programs. `builtins` are the bots that it may name.
pub fn load(path: &Path, builtins: &[Builtin]) -> Result<Loaded, LoadError> {
    let text = Text::read(path, MAX_FILE_BYTES, "a tournament file is at most 4 MiB")?;
    let file = syntax::parse(&text)?;
    let base = path.parent().unwrap_or(Path::new(""));
    Loader { text: &text, base, builtins, gatherer: Gatherer::default() }.load(&file)
}

struct Loader<'a> {
    text: &'a Text,
    base: &'a Path,
    builtins: &'a [Builtin],
    gatherer: Gatherer,
}

impl Loader<'_> {
    fn load(mut self, file: &syntax::File) -> Result<Loaded, LoadError> {
        let format = self.format(file)?;
        let boards = file
            .configurations
            .iter()
            .map(|entry| self.board(file, entry))
            .collect::<Result<Vec<_>, _>>()?;
        let engines =
            file.engines.iter().map(|entry| Ok((self.engine(file, &boards, entry)?, entry)));
        let mut engines = engines.collect::<Result<Vec<_>, _>>()?;
        let challengers = self.challengers(file, format, &mut engines)?;
        let (engines, engine_entries): (_, Vec<_>) = engines.into_iter().unzip();
        let (adjudication, syzygy) = self.adjudication(&file.adjudication);
        let stem = self.text.path().file_stem().unwrap_or_default();
        let tournament = Tournament {
            name: file.name.clone().unwrap_or_else(|| stem.to_string_lossy().into_owned()),
            seed: file.seed.map_or_else(|| self.draw_seed(), Ok)?,
            priority: file.priority,
            boards,
            engines,
            conditions: Conditions {
                time_margin: self.seconds(file.time_margin.as_ref())?,
                start_timeout: self
                    .seconds(file.start_timeout.as_ref())?
                    .unwrap_or(Conditions::default().start_timeout),
                adjudication,
                scale_time: file.scale_time,
                strict_options: true,
                ..Conditions::default()
            },
            format: self.planning(file, format)?,
            pairing: Pairing { challengers, ..Pairing::default() },
            sprt: self.sprt(file, format)?,
            max_faults: file.max_faults.unwrap_or(Tournament::DEFAULT_MAX_FAULTS),
            tolerance: file.fairness.tolerance.unwrap_or(Tournament::DEFAULT_TOLERANCE),
        };
        let loaded = self.gatherer.finish_with(tournament, |part, message| match part {
            Part::Whole => LoadError::in_file(self.text.path(), None, message),
            Part::Board(index) => self.text.error(&file.configurations[index], message),
            Part::Engine(index) => self.text.error(engine_entries[index], message),
        })?;
        let board_paths =
            file.configurations.iter().map(|entry| self.base.join(&entry.get_ref().0.board));
        let board_files = board_paths.filter(|path| path.is_file()).collect();
        Ok(Loaded { board_files, syzygy, seed_is_drawn: file.seed.is_none(), ..loaded })
    }

    /// 32 bits, so that the seed is short to type and exact as a JSON number.
    fn draw_seed(&self) -> Result<u64, LoadError> {
        getrandom::u32().map(u64::from).map_err(|cause| {
            let message = format!("cannot draw a seed: {cause}; set `seed`");
            LoadError::in_file(self.text.path(), None, message)
        })
    }

    /// The rules, and the folders of tables.
    fn adjudication(&self, own: &syntax::Adjudication) -> (Adjudication, Option<String>) {
        let tables = own.syzygy.as_ref().filter(|tables| tables.get_ref().0 != "false");
        let folders = tables.filter(|tables| tables.get_ref().0 != "true").map(|folders| {
            let from_base = |folder| self.base.join(folder).display().to_string();
            folders.get_ref().0.split(':').map(from_base).collect::<Vec<_>>().join(":")
        });
        let moves = |count: Option<std::num::NonZeroU32>| count.map_or(1, u32::from);
        let rules = Adjudication {
            resign: own.resign.as_ref().map(|rule| Resign {
                score: rule.score,
                moves: moves(rule.moves),
                two_sided: rule.two_sided,
            }),
            draw: own.draw.as_ref().map(|rule| Draw {
                score: rule.score,
                moves: moves(rule.moves),
                after: rule.after,
            }),
            max_moves: own.max_moves.map(u32::from),
            syzygy: tables.map(|_| Syzygy {
                pieces: own.syzygy_pieces.unwrap_or(Syzygy::default().pieces),
                ignore_fifty: own.syzygy_ignore_fifty,
                ..Syzygy::default()
            }),
        };
        (rules, folders)
    }

    fn openings(&self, table: &Spanned<syntax::Openings>) -> Result<Openings, LoadError> {
        let own = table.get_ref();
        let for_a_book = own.format.is_some()
            || own.order.is_some()
            || own.plies.is_some()
            || own.start.is_some();
        let file = match (&own.file, own.random_plies) {
            (Some(file), None) => file,
            (Some(_), Some(_)) => {
                return Err(self
                    .text
                    .error(table, "openings come from `file` or from `random_plies`; drop one"));
            }
            (None, _) if for_a_book => {
                return Err(self.text.error(table, "`format`, `order`, `plies` and `start` are for a book; add its `file`, or use `random_plies` alone"));
            }
            (None, None | Some(0)) => return Ok(Openings::Start),
            (None, Some(plies)) => return Ok(Openings::Random { plies }),
        };
        let format = self.one_of("format", own.format.as_ref(), &BOOK_FORMATS)?;
        let book = self.gatherer.books().add(&self.base.join(file.get_ref()), format);
        Ok(Openings::Book(Book {
            order: self.one_of("order", own.order.as_ref(), &ORDERS)?.unwrap_or(Order::Sequential),
            plies: own.plies,
            skip: own.start.map_or(0, |start| start.get() - 1),
            ..book.map_err(|cause| self.text.error(file, cause))?
        }))
    }

    fn board(
        &self,
        file: &syntax::File,
        entry: &Spanned<syntax::BoardSettings>,
    ) -> Result<BoardSettings, LoadError> {
        let own = &entry.get_ref().0;
        let configuration =
            load_board(&own.board, self.base).map_err(|error| match error.place {
                Some((_, Some(_))) => error,
                _ => self.text.error(entry, error),
            })?;
        let Some(time_control) = own.time_control.as_ref().or(file.time_control.as_ref()) else {
            let message = "`time_control` is missing; add it above the first table, as in `time_control = \"10+0.1\"`";
            return Err(LoadError::in_file(self.text.path(), None, message));
        };
        let rounds = own.rounds.as_ref().or(file.rounds.as_ref());
        if let Some(rounds) = rounds.filter(|rounds| *rounds.get_ref() == 0) {
            return Err(self.text.error(rounds, "`rounds` must be at least 1"));
        }
        let openings = own.openings.as_ref().or(file.openings.as_ref());
        let policy = openings.and_then(|table| table.get_ref().policy.as_ref());
        Ok(BoardSettings {
            configuration,
            rounds: format::rounds(file, rounds.map(|rounds| *rounds.get_ref())),
            time_control: self.time_control(time_control)?,
            openings: openings.map_or(Ok(Openings::Start), |table| self.openings(table))?,
            opening_policy: self.one_of("policy", policy, &POLICIES)?.unwrap_or_default(),
        })
    }

    fn engine(
        &mut self,
        file: &syntax::File,
        boards: &[BoardSettings],
        entry: &Spanned<syntax::Engine>,
    ) -> Result<Engine, LoadError> {
        let own = entry.get_ref();

        let options = own.options.0.clone();
        let plain = match (&own.builtin, self.user_engine(own)?) {
            (None, None) if let Some(typed) = &own.registered => self.registered(own, typed)?,
            _ if own.registered.is_some() => {
                return Err(self
                    .text
                    .error(entry, "a `registered` engine takes no `command` or `builtin`"));
            }
            (Some(bot), None) if own.files.is_empty() && own.dir.is_none() => {
                let bots: Vec<_> =
                    self.builtins.iter().map(|builtin| (builtin.name.as_str(), builtin)).collect();
                let builtin = choose(self.text, "builtin", bot, &bots)?.clone();
                Engine::new(
                    own.name.clone().unwrap_or_else(|| builtin.name.clone()),
                    Program::Builtin(builtin),
                )
            }
            (Some(bot), None) => {
                return Err(self.text.error(bot, "a built-in engine takes no `files` or `dir`"));
            }
            (None, Some(engine)) => engine,
            _ => {
                let message = "an engine needs exactly one of `command = \"./program\"`, `builtin = \"alphabeta\"` and `registered = \"mine@3\"`";
                return Err(self.text.error(entry, message));
            }
        };

        // An engine may name a board as the tournament does, by its path.
        let by_name = |typed: &String| {
            let listed =
                file.configurations.iter().position(|entry| entry.get_ref().0.board == *typed);
            listed.map_or(typed.as_str(), |index| boards[index].configuration.name()).to_owned()
        };
        if own.configurations.as_ref().is_some_and(Vec::is_empty) {
            return Err(self
                .text
                .error(entry, "`configurations` is empty; leave it out to play them all"));
        }
        Ok(Engine {
            options,
            legal_moves: own.legal_moves,
            time_control: own
                .time_control
                .as_ref()
                .map(|text| self.time_control(text))
                .transpose()?,
            configurations: own.configurations.iter().flatten().map(by_name).collect(),
            withdrawn: own.withdrawn,
            protocol: self
                .one_of("protocol", own.protocol.as_ref(), &PROTOCOLS)?
                .unwrap_or_default(),
            ponder: own.ponder,
            threads: own.threads.map(u32::from),
            restart: own.restart,
            time_margin: self.seconds(own.time_margin.as_ref())?,
            init: own.init.clone(),
            white_pov: own.white_pov,
            memory_mb: own.memory_mb.map(|size| u32::from(size).into()),
            ..plain
        })
    }

    fn time_control(&self, text: &Spanned<syntax::Scalar>) -> Result<TimeControl, LoadError> {
        text.get_ref().0.parse().map_err(|cause| self.text.error(text, cause))
    }

    fn seconds(&self, value: Option<&Spanned<f64>>) -> Result<Option<Duration>, LoadError> {
        let read = |value: &Spanned<f64>| match *value.get_ref() {
            seconds @ 0.0..=86_400.0 => Ok(Duration::from_millis((seconds * 1e3).round() as u64)),
            seconds => Err(self.text.error(
                value,
                format_args!("{seconds} is not a number of seconds from 0 to 86400"),
            )),
        };
        value.map(read).transpose()
    }

    fn one_of<T: Copy>(
        &self,
        key: &str,
        value: Option<&Spanned<String>>,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, LoadError> {
        value.map(|value| choose(self.text, key, value, choices)).transpose()
    }
}

fn choose<T: Copy>(
    text: &Text,
    key: &str,
    value: &Spanned<String>,
    choices: &[(&str, T)],
) -> Result<T, LoadError> {
    let typed = value.get_ref().trim();
    let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed));
    chosen.map(|&(_, choice)| choice).ok_or_else(|| {
        let hint = suggest(typed, &choices.iter().map(|&(name, _)| name).collect::<Vec<_>>());
        text.error(value, format_args!("`{key}` cannot be {typed:?}; {hint}"))
    })
}

/// Names the choice nearest to what was typed, or all of them if none is near.
fn suggest(typed: &str, choices: &[&str]) -> String {
    match nearest_name(typed, choices) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("use one of `{}`", choices.join("`, `")),
    }
}
