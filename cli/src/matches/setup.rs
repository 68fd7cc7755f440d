//! Making a tournament of the flags.

use std::{
    fs::File,
    path::{self, Path},
};

use rookery_rules::Configuration;
use rookery_tournament::{
    Book, BookFormat, Conditions, Engine, Gatherer, Launch, Loaded, Openings, Order, Recording,
    Tournament, Venue, load_board,
};

use super::{engine_flags::EngineFlags, file_flags::Field, flags::Flags, mate_pv};
use crate::failure::Failure;

/// Short enough that two fit in a tournament's name, whatever their script.
const NAME_CHARS: usize = 24;

pub fn load(flags: &Flags, seed: u64) -> Result<Loaded, Failure> {
    let mut gatherer = Gatherer::default();
    let engines = flags.engines.iter().map(|own| engine(own, &mut gatherer));
    let engines = engines.collect::<Result<Vec<_>, _>>()?;
    let venue = Venue {
        configuration: configuration(flags)?,
        rounds: flags.rounds,
        time_control: flags.engines[0].time_control()?,
        openings: openings(flags, &gatherer)?,
        opening_policy: flags.book.policy,
    };
    let tournament = Tournament {
        name: format!("{:.NAME_CHARS$} vs {:.NAME_CHARS$}", engines[0].name, engines[1].name),
        seed,
        priority: 0,
        venues: vec![venue],
        engines,
        conditions: conditions(flags),
        pairing: flags.pairing,
        format: Default::default(),
        sprt: flags.sprt,
        max_faults: 0,
        tolerance: Tournament::DEFAULT_TOLERANCE,
    };
    let mut loaded = gatherer.finish(tournament).map_err(Failure::input)?;
    for own in &flags.engines {
        if let (Some(file), Some(launch)) = (&own.stderr, loaded.launches.get_mut(&own.name)) {
            redirect_stderr(launch, file).map_err(|cause| {
                own.error(format_args!("stderr={}: {cause}; choose another path", file.display()))
            })?;
        }
    }
    Ok(loaded)
}

fn engine(own: &EngineFlags, gatherer: &mut Gatherer) -> Result<Engine, Failure> {
    let program = gatherer.program(&own.name, &own.command_line()?, &own.options, &own.dir);
    Ok(Engine {
        protocol: own.protocol,
        options: own.options.clone(),
        legal_moves: own.legal_moves,
        time_control: Some(own.time_control()?),
        ponder: own.ponder,
        restart: own.restart,
        time_margin: own.time_margin,
        init: own.init.clone(),
        white_pov: own.white_pov,
        ..Engine::new(own.name.clone(), program.map_err(Failure::input)?)
    })
}

/// Starts the engine through a shell that opens the file and then becomes the engine.
fn redirect_stderr(launch: &mut Launch, file: &Path) -> std::io::Result<()> {
    File::options().append(true).create(true).open(file)?;
    let program = std::mem::replace(&mut launch.program, "/bin/sh".into());
    let paths = [path::absolute(file)?, program].map(|path| path.display().to_string());
    let script = ["-c", r#"exec "$@" 2>>"$0""#].map(String::from);
    launch.arguments.splice(..0, script.into_iter().chain(paths));
    Ok(())
}

fn configuration(flags: &Flags) -> Result<Configuration, Failure> {
    let name = match flags.variant.as_deref() {
        None | Some("standard") => "chess",
        Some("fischerandom") => "chess960",
        Some(other) => other,
    };
    let configuration = load_board(name, Path::new(""))
        .map_err(|cause| Failure::input(format_args!("-variant: {cause}")))?;
    let teams = configuration.teams().len();
    let for_two =
        [("-sprt", flags.sprt.is_some()), ("-resign", flags.adjudication.resign.is_some())];
    match for_two.iter().find(|(_, given)| *given && teams > 2) {
        Some((flag, _)) => Err(Failure::input(format_args!(
            "{flag} needs a game of two teams, and {name} has {teams}; drop it"
        ))),
        None => Ok(configuration),
    }
}

fn openings(flags: &Flags, gatherer: &Gatherer) -> Result<Openings, Failure> {
    let add = |file, format| gatherer.books().add(file, format).map_err(Failure::input);
    let (book, first) = (&flags.book, &flags.engines[0]);
    let differs =
        |own: &&EngineFlags| (&own.book, own.book_depth) != (&first.book, first.book_depth);
    if let Some(own) = flags.engines.iter().find(differs) {
        return Err(own.error("all engines share one book; give book= and bookdepth= to -each"));
    }
    Ok(match (&book.file, &first.book) {
        (None, None) => Openings::Start,
        (Some(file), None) => Openings::Book(Book {
            order: book.order.unwrap_or(Order::Sequential),
            plies: book.plies,
            skip: book.skip,
            ..add(file, book.format)?
        }),
        (None, Some(file)) => Openings::Book(Book {
            plies: first.book_depth.map(|moves| moves.saturating_mul(2)),
            ..add(file, Some(BookFormat::Polyglot))?
        }),
        (Some(_), Some(_)) => {
            return Err(Failure::input("openings come from -openings or from book=; drop one"));
        }
    })
}

fn conditions(flags: &Flags) -> Conditions {
    let defaults = Conditions::default();
    let scale = flags.engines.iter().filter_map(|own| own.timeout_scale).reduce(f64::max);
    let limit = flags.startup.unwrap_or(defaults.start_timeout).max(flags.readiness);
    let mut recording = Recording { counters: flags.show_latency, ..Recording::default() };
    if let Some(pgn) = flags.pgn.as_ref().filter(|pgn| !pgn.minimal) {
        recording.counters |= pgn.fields.range(Field::Latency..Field::Pv).next().is_some();
        recording.pv = pgn.fields.contains(&Field::Pv);
        recording.patterns.clone_from(&pgn.patterns);
    }
    recording.patterns.extend(flags.check_mate_pvs.then(|| mate_pv::PATTERN.to_owned()));
    Conditions {
        start_timeout: limit.mul_f64(scale.unwrap_or(1.0)),
        adjudication: flags.adjudication.clone(),
        recording,
        ..defaults
    }
}
