//! Building a `Tournament` from a match's flags.

use std::fs::File;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use rookery_files::{EngineBooks, Launch, LoadedTournament, TournamentBuilder, load_board};
use rookery_rules::{Configuration, Game};
use rookery_tournament::{
    BoardSettings, Book, BookFormat, BookOrder, Conditions, ContentHash, Engine, EngineBook,
    EngineSettings, Format, Openings, Protocol, Recording, Tournament,
};

use super::engine_flags::EngineFlags;
use super::file_flags::CommentField;
use super::flags::Flags;
use super::hints;
use super::schedule_flags::ScheduleKind;
use crate::{Result, bad_input};

/// How much of each engine's name goes into the tournament's name, so that two fit in any script.
const NAME_CHARS: usize = 24;
/// A limit that cutechess-cli lacks, since two equal engines may never decide a knockout match.
const TIEBREAK_ROUNDS: u32 = 10;

pub fn load(flags: &Flags, seed: u64) -> Result<LoadedTournament> {
    let mut builder = TournamentBuilder::default();
    let configuration = configuration(flags)?;
    let mut engines = Vec::new();
    for own in &flags.engines {
        let book = own.book.as_ref().filter(|_| shared_book(flags).is_none());
        let book = book.map(|file| own_book(own, file, &builder, &configuration)).transpose()?;
        engines.push(engine(own, book, &mut builder)?);
    }
    let name = format!("{:.NAME_CHARS$} vs {:.NAME_CHARS$}", engines[0].name, engines[1].name);
    let mut format = Format::RoundRobin;
    if flags.schedule.kind == ScheduleKind::Knockout {
        format = Format::Knockout { tiebreak_rounds: TIEBREAK_ROUNDS };
        // As in cutechess-cli, unseeded engines are placed at random.
        let unseeded = engines.get_mut(flags.schedule.seeds..).unwrap_or_default();
        unseeded.sort_by_cached_key(|engine| {
            ContentHash::of(format!("{seed} {}", engine.name).as_bytes()).to_string()
        });
    }
    let board = BoardSettings {
        book_name: None,
        configuration,
        rounds: flags.rounds,
        time_control: flags.engines[0].time_control()?,
        openings: openings(flags, &builder)?,
        opening_policy: flags.book.policy,
    };
    let tournament = Tournament {
        contest: None,
        event: Default::default(),
        name,
        seed,
        priority: 0,
        boards: vec![board],
        engines,
        conditions: conditions(flags),
        pairing: flags.pairing,
        format,
        sprt: flags.sprt,
        max_faults: 0,
        tolerance: Tournament::DEFAULT_TOLERANCE,
    };
    let mut loaded =
        builder.finish(tournament).map_err(|error| bad_input(hints::of_tournament(&error)))?;
    for own in &flags.engines {
        if let (Some(file), Some(launch)) = (&own.stderr, loaded.launches.get_mut(&own.name)) {
            redirect_stderr(launch, file).map_err(|cause| {
                own.error(format_args!("stderr={}: {cause}; choose another path", file.display()))
            })?;
        }
    }
    Ok(loaded)
}

/// Builds one engine. `book` is the engine's own opening book, with its file's absolute path.
fn engine(
    own: &EngineFlags,
    book: Option<(EngineBook, String)>,
    builder: &mut TournamentBuilder,
) -> Result<Engine> {
    let files = Vec::from_iter(book.iter().map(|(_, path)| path.as_str()));
    let program = builder.program(&own.name, &own.command_line()?, &own.options, &files, &own.dir);
    let debug = (own.debug && own.protocol == Protocol::Uci).then(|| "debug on".to_owned());
    let settings = EngineSettings {
        protocol: own.protocol,
        options: own.options.clone(),
        legal_moves: own.legal_moves,
        time_control: Some(own.time_control()?),
        ponder: own.ponder,
        restart: own.restart,
        time_margin: own.time_margin,
        init: own.init.iter().cloned().chain(debug).collect(),
        book: book.map(|(book, _)| book),
        white_pov: own.white_pov,
        ..EngineSettings::default()
    };
    let program = program.map_err(|error| own.error(hints::of_program(&error.cause)))?;
    Ok(Engine { settings, ..Engine::new(own.name.clone(), program) })
}

/// Creates the file now, so that a bad path is reported before any game.
fn redirect_stderr(launch: &mut Launch, file: &Path) -> std::io::Result<()> {
    File::options().append(true).create(true).open(file)?;
    path::absolute(file).map(|file| launch.stderr = Some(file))
}

fn configuration(flags: &Flags) -> Result<Configuration> {
    let name = flags.variant.as_deref().unwrap_or("chess");
    let configuration =
        load_board(name, Path::new("")).map_err(|cause| bad_input!("-variant: {cause}"))?;
    let teams = configuration.teams().len();
    let for_two =
        [("-sprt", flags.sprt.is_some()), ("-resign", flags.adjudication.resign.is_some())];
    match for_two.iter().find(|(_, given)| *given && teams > 2) {
        Some((flag, _)) => {
            Err(bad_input!("{flag} needs a game of two teams, and {name} has {teams}; drop it"))
        }
        None => Ok(configuration),
    }
}

/// Returns the `book=` that all engines share, which supplies the openings if `-openings` is absent.
fn shared_book(flags: &Flags) -> Option<&PathBuf> {
    let first = &flags.engines[0];
    let is_alike =
        |own: &EngineFlags| (&own.book, own.book_depth) == (&first.book, first.book_depth);
    first.book.as_ref().filter(|_| flags.book.file.is_none() && flags.engines.iter().all(is_alike))
}

fn own_book(
    own: &EngineFlags,
    file: &Path,
    builder: &TournamentBuilder,
    configuration: &Configuration,
) -> Result<(EngineBook, String)> {
    let added = builder.books().add(file, Some(BookFormat::Polyglot));
    let hash = added.map_err(|cause| own.error(cause))?.hash;
    let book = EngineBook { hash, plies: own.book_depth.unwrap_or(u32::MAX).saturating_mul(2) };
    // Probe the book once, so that a file which is not a book is refused before the first game.
    let tried = EngineBooks::default().choose(book, file, &Game::new(configuration.start()), 0);
    tried.map_err(|cause| own.error(cause))?;
    Ok((book, path::absolute(file).map_err(|cause| own.error(cause))?.display().to_string()))
}

fn openings(flags: &Flags, builder: &TournamentBuilder) -> Result<Openings> {
    let add = |file, format| builder.books().add(file, format).map_err(bad_input);
    let book = &flags.book;
    Ok(match (&book.file, shared_book(flags)) {
        (Some(file), _) => Openings::Book(Book {
            order: book.order.unwrap_or(BookOrder::Sequential),
            plies: book.plies,
            skip: book.skip,
            ..add(file, book.format)?
        }),
        (None, Some(file)) => Openings::Book(Book {
            plies: flags.engines[0].book_depth.map(|moves| moves.saturating_mul(2)),
            ..add(file, Some(BookFormat::Polyglot))?
        }),
        (None, None) => Openings::Start,
    })
}

fn conditions(flags: &Flags) -> Conditions {
    let defaults = Conditions::default();
    let scale = flags.engines.iter().filter_map(|own| own.timeout_scale).reduce(f64::max);
    let scaled = |limit: Duration| limit.mul_f64(scale.unwrap_or(1.0));
    // An engine may apply its options only at the first `isready`, so startup gets that long too.
    let readiness = flags.new_game_timeout.max(flags.ping_timeout).unwrap_or_default();
    let mut recording = Recording { counters: flags.show_latency, ..Recording::default() };
    if let Some(pgn) = flags.pgn.as_ref().filter(|pgn| !pgn.minimal) {
        recording.counters |=
            pgn.fields.range(CommentField::Latency..CommentField::Pv).next().is_some();
        recording.pv = pgn.fields.contains(&CommentField::Pv);
        recording.patterns.clone_from(&pgn.patterns);
    }
    Conditions {
        start_timeout: scaled(flags.startup.unwrap_or(defaults.start_timeout).max(readiness)),
        new_game_timeout: flags.new_game_timeout.map(scaled),
        ping_timeout: flags.ping_timeout.map(scaled),
        check_output: true,
        check_mate_pvs: flags.check_mate_pvs,
        adjudication: flags.adjudication.clone(),
        recording,
        ..defaults
    }
}
