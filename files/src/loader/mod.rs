//! Making a tournament of a tournament file.

mod contest;
mod engines;
mod event;
mod format;
mod git_engine;
mod presets;
mod project;
mod self_play;
mod upload;

use std::{path::Path, time::Duration};

use rookery_os::path::LIST_SEPARATOR;
use rookery_tournament::{
    Adjudication, BoardSettings, Book, BookOrder, Builtin, Conditions, Draw, Openings, Pairing,
    Resign, Syzygy, TimeControl, Tournament,
};
use toml::Spanned;

pub use self::presets::StageRequest;
pub use self::project::EngineProject;
pub use self::self_play::{SelfPlay, SelfPlayRequest};
pub use self::upload::load_upload;
use crate::builder::{LoadedTournament, Part, TournamentBuilder};
use crate::bundler::inside;
use crate::choices::{BOOK_FORMATS, FormatName, ORDERS, POLICIES};
use crate::syntax::{AdjudicationTable, BoardEntry, OpeningsTable, Scalar, TournamentFile};
use crate::{LoadCause, LoadError, error::Result, load_board, toml_file::TomlFile};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// Reads a tournament file and its boards, and hashes its programs. `builtins` are the bots that it may name.
pub fn load(path: &Path, builtins: &[Builtin]) -> Result<LoadedTournament> {
    load_from(path, builtins, false)
}

fn load_from(path: &Path, builtins: &[Builtin], is_confined: bool) -> Result<LoadedTournament> {
    let toml = read(path)?;
    let file = TournamentFile::parse(&toml)?;
    let base = path.parent().unwrap_or(Path::new(""));
    Loader { is_confined, ..Loader::new(&toml, base, builtins, TournamentBuilder::default()) }
        .load(&file)
}

fn read(path: &Path) -> Result<TomlFile> {
    TomlFile::read(
        path,
        MAX_FILE_BYTES,
        LoadCause::TooLarge { kind: "tournament file", limit: "4 MiB" },
    )
}

struct Loader<'a> {
    toml: &'a TomlFile,
    base: &'a Path,
    builtins: &'a [Builtin],
    builder: TournamentBuilder,
    format: FormatName,
    /// Files that the engine needs besides those of its own options.
    genfens_books: Vec<(String, String)>,
    /// The commit of the last engine from Git.
    commit: Option<String>,
    /// Whether the file is someone else's, and so may name no program, and no path outside `base`.
    is_confined: bool,
}

impl<'a> Loader<'a> {
    fn new(
        toml: &'a TomlFile,
        base: &'a Path,
        builtins: &'a [Builtin],
        builder: TournamentBuilder,
    ) -> Self {
        Self {
            toml,
            base,
            builtins,
            builder,
            format: FormatName::RoundRobin,
            genfens_books: Vec::new(),
            commit: None,
            is_confined: false,
        }
    }

    fn load(mut self, file: &TournamentFile) -> Result<LoadedTournament> {
        let format = self.format(file)?;
        (self.format, self.genfens_books) = (format, self_play::genfens_books(file));
        let boards = file.configurations.iter().map(|entry| self.board(file, entry));
        let boards = boards.collect::<Result<Vec<_>>>()?;
        let engines =
            file.engines.iter().map(|entry| Ok((self.engine(file, &boards, entry)?, entry)));
        let mut engines = engines.collect::<Result<Vec<_>>>()?;
        let challengers = self.challengers(file, format, &mut engines)?;
        let (engines, engine_entries): (_, Vec<_>) = engines.into_iter().unzip();
        let (mut adjudication, syzygy) = self.adjudication(&file.adjudication);
        adjudication.max_first_score =
            (format == FormatName::Datagen).then(|| self.max_first_score(file)).transpose()?;
        let parameter_request =
            file.tune.as_ref().map(|table| self.parameter_request(table)).transpose()?;
        let stem = self.toml.path.file_stem().unwrap_or_default();
        let name = file.name.clone().unwrap_or_else(|| stem.to_string_lossy().into_owned());
        let tournament = Tournament {
            event: self.event(file, &name)?,
            name,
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
            format: self.settings_of(file, format)?,
            pairing: Pairing { challengers, ..Pairing::default() },
            sprt: self.sprt(file, format)?,
            max_faults: file.max_faults.unwrap_or(Tournament::DEFAULT_MAX_FAULTS),
            tolerance: file.fairness.tolerance.unwrap_or(Tournament::DEFAULT_TOLERANCE),
            contest: file.contest.as_ref().map(|table| self.contest(table)).transpose()?,
        };
        let loaded = self.builder.finish_with(tournament, |part, cause| match part {
            Part::Whole => LoadError::whole(&self.toml.path, cause),
            Part::Board(index) => self.toml.error(&file.configurations[index], cause),
            Part::Engine(index) => self.toml.error(engine_entries[index], cause),
        })?;
        let board_paths =
            file.configurations.iter().map(|entry| self.base.join(&entry.get_ref().0.board));
        let board_files = board_paths.filter(|path| path.is_file()).collect();
        Ok(LoadedTournament {
            board_files,
            syzygy,
            seed_is_drawn: file.seed.is_none(),
            parameter_request,
            ..loaded
        })
    }

    /// Refuses a path that a confined file may not name. `at` is where the file names it.
    fn check_path<T>(&self, path: &str, at: &Spanned<T>) -> Result<()> {
        match self.is_confined && inside(Path::new(path)).is_err() {
            true => Err(self.toml.error(at, LoadCause::OutsideUpload(path.to_owned()))),
            false => Ok(()),
        }
    }

    /// Returns a random seed of 32 bits, which is short to type and exact as a JSON number.
    fn draw_seed(&self) -> Result<u64> {
        let seed = getrandom::u32().map_err(LoadCause::NoSeed);
        seed.map(u64::from).map_err(|cause| LoadError::whole(&self.toml.path, cause))
    }

    /// Returns the rules of adjudication, and the folders of the Syzygy tables.
    fn adjudication(&self, own: &AdjudicationTable) -> (Adjudication, Option<String>) {
        let tables = own.syzygy.as_ref().filter(|tables| tables.get_ref().0 != "false");
        let folders = tables.filter(|tables| tables.get_ref().0 != "true").map(|folders| {
            let from_base = |folder| self.base.join(folder).display().to_string();
            folders
                .get_ref()
                .0
                .split(LIST_SEPARATOR)
                .map(from_base)
                .collect::<Vec<_>>()
                .join(LIST_SEPARATOR)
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
            max_first_score: None,
            syzygy: tables.map(|_| Syzygy {
                pieces: own.syzygy_pieces.unwrap_or(Syzygy::default().pieces),
                ignore_fifty: own.syzygy_ignore_fifty,
                ..Syzygy::default()
            }),
        };
        (rules, folders)
    }

    fn openings(&self, table: &Spanned<OpeningsTable>) -> Result<Openings> {
        let own = table.get_ref();
        let OpeningsTable { format, order, plies, start, .. } = own;
        own.file.iter().try_for_each(|file| self.check_path(file.get_ref(), file))?;
        let for_a_book = format.is_some() || order.is_some() || plies.is_some() || start.is_some();
        if let Some(arguments) = own.genfens_arguments() {
            if for_a_book || own.random_plies.is_some() {
                return Err(self.toml.error(table, LoadCause::KeysBesideGenfens));
            }
            let book = own.file.as_ref().map(|file| {
                let found = self.base.join(file.get_ref()).metadata();
                found
                    .map(|_| file.get_ref().clone())
                    .map_err(|cause| self.toml.error(file, LoadCause::Unreadable(cause)))
            });
            return Ok(Openings::Genfens {
                book: book.transpose()?,
                arguments: arguments.to_owned(),
            });
        }
        // A datagen drops a lopsided opening after its first move, and draws no other in its place.
        let max_score = own.max_score.filter(|_| self.format != FormatName::Datagen);
        if max_score.is_some() && own.random_plies.is_none_or(|plies| plies == 0) {
            return Err(self.toml.error(table, LoadCause::MaxScoreWithoutRandomPlies));
        }
        let file = match (&own.file, own.random_plies) {
            (Some(file), None) => file,
            (Some(_), Some(_)) => {
                return Err(self.toml.error(table, LoadCause::TwoKindsOfOpenings));
            }
            (None, _) if for_a_book => {
                return Err(self.toml.error(table, LoadCause::BookKeysWithoutBook));
            }
            (None, None) => return Ok(self_play::default_openings(self.format)),
            (None, Some(0)) => return Ok(Openings::Start),
            (None, Some(plies)) => {
                let balanced = |max_score| Openings::Balanced { plies, max_score };
                return Ok(max_score.map_or(Openings::Random { plies }, balanced));
            }
        };
        let format = self.toml.choose("format", &own.format, &BOOK_FORMATS)?;
        let book = self.builder.books().add(&self.base.join(file.get_ref()), format);
        Ok(Openings::Book(Book {
            order: self.toml.choose("order", &own.order, &ORDERS)?.unwrap_or(BookOrder::Sequential),
            plies: own.plies,
            skip: own.start.map_or(0, |start| start.get() - 1),
            ..book.map_err(|cause| self.toml.error(file, cause))?
        }))
    }

    fn board(&self, file: &TournamentFile, entry: &Spanned<BoardEntry>) -> Result<BoardSettings> {
        let own = &entry.get_ref().0;
        self.check_path(&own.board, entry)?;
        let configuration =
            load_board(&own.board, self.base).map_err(|error| match error.line {
                Some(_) => error,
                None => self.toml.error(entry, LoadCause::BoardFile(error)),
            })?;
        let Some(time_control) = own.time_control.as_ref().or(file.time_control.as_ref()) else {
            return Err(LoadError::whole(&self.toml.path, LoadCause::NoTimeControl));
        };
        let rounds = own.rounds.as_ref().or(file.rounds.as_ref());
        if let Some(rounds) = rounds.filter(|rounds| *rounds.get_ref() == 0) {
            return Err(self.toml.error(rounds, LoadCause::NoRounds));
        }
        let is_self_play = matches!(self.format, FormatName::Tune | FormatName::Datagen);
        if let Some(rounds) = rounds.filter(|_| is_self_play) {
            return Err(self.toml.error(rounds, LoadCause::RoundsInSelfPlay));
        }
        let openings = own.openings.as_ref().or(file.openings.as_ref());
        let policy = openings.map_or(&None, |table| &table.get_ref().policy);
        Ok(BoardSettings {
            configuration,
            rounds: if is_self_play {
                1
            } else {
                format::rounds(file, rounds.map(|rounds| *rounds.get_ref()))
            },
            time_control: self.time_control(time_control)?,
            openings: openings.map_or(Ok(self_play::default_openings(self.format)), |table| {
                self.openings(table)
            })?,
            opening_policy: self.toml.choose("policy", policy, &POLICIES)?.unwrap_or_default(),
            book_name: openings.and_then(book_name),
        })
    }

    fn time_control(&self, text: &Spanned<Scalar>) -> Result<TimeControl> {
        text.get_ref().0.parse::<TimeControl>().map_err(|cause| self.toml.error(text, cause))
    }

    fn seconds(&self, value: Option<&Spanned<f64>>) -> Result<Option<Duration>> {
        let read = |value: &Spanned<f64>| match *value.get_ref() {
            seconds @ 0.0..=86_400.0 => Ok(Duration::from_millis((seconds * 1e3).round() as u64)),
            seconds => Err(self.toml.error(value, LoadCause::BadSeconds(seconds))),
        };
        value.map(read).transpose()
    }
}

fn book_name(table: &Spanned<OpeningsTable>) -> Option<String> {
    Some(
        Path::new(table.get_ref().file.as_ref()?.get_ref())
            .file_name()?
            .to_string_lossy()
            .into_owned(),
    )
}
