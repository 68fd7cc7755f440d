//! Times Rookery against bare pipes and other runners; `scripts/bench runner` runs it.

mod book;
mod endurance;
mod engine;
mod pipes;
mod runners;
mod usage;

use std::env;
use std::error::Error;
use std::path::{self, PathBuf};
use std::process::ExitCode;

use clap::Parser;

use crate::engine::{Engine, PLIES};
use crate::runners::{Runner, RunnerKind};

const GAMES: usize = 1_000;
const MATCH: RunnerKind = RunnerKind::Fastchess(&["match"]);
/// The most that `rookery run` may take, as a multiple of bare pipes on one core.
const LIMIT: f64 = 1.15;
/// The most that the sandbox may add to a move, in exchanges over bare pipes.
const SANDBOX_LIMIT: f64 = 2.0;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Parser)]
struct Arguments {
    #[arg(value_parser = absolute)]
    rookery: PathBuf,
    /// Also time this fastchess
    #[arg(long, value_parser = absolute)]
    fastchess: Option<PathBuf>,
    /// Also time this c-chess-cli
    #[arg(long, value_parser = absolute)]
    c_chess_cli: Option<PathBuf>,
    /// How often to time each
    #[arg(long, default_value = "5", value_parser = clap::value_parser!(u8).range(1..))]
    runs: u8,
    /// Instead, watch memory and open files over 100,000 games
    #[arg(long)]
    endurance: bool,
    /// Instead, time the start from a book of 2.6 million lines
    #[arg(long, conflicts_with = "endurance")]
    book: bool,
}

fn absolute(text: &str) -> std::io::Result<PathBuf> {
    path::absolute(text)
}

/// A row of the results table: one runner to time.
struct Row<'a> {
    name: &'static str,
    concurrency: usize,
    /// How many times as long as `rookery match` this runner must take.
    least: Option<f64>,
    time: Box<dyn Fn() -> Result<f64> + 'a>,
    seconds: Vec<f64>,
}

impl Row<'_> {
    fn median(&self) -> f64 {
        self.seconds[self.seconds.len() / 2]
    }
}

fn main() -> ExitCode {
    let done =
        match env::args().nth(1).as_ref().and_then(|first| first.strip_prefix(engine::PREFIX)) {
            Some(moves) => engine::serve(moves),
            None => Engine::new().and_then(|engine| match Arguments::parse() {
                Arguments { endurance: true, rookery, .. } => endurance::watch(&rookery, &engine),
                Arguments { book: true, rookery, fastchess, .. } => {
                    book::start(&rookery, fastchess.as_deref())
                }
                arguments => compare(&arguments, &engine),
            }),
        };
    done.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn rows<'a>(arguments: &'a Arguments, engine: &'a Engine) -> Vec<Row<'a>> {
    let bare = |name, time| Row { name, concurrency: 1, least: None, time, seconds: Vec::new() };
    let mut rows = vec![
        bare("bare pipes", Box::new(|| pipes::bare_pipes(engine))),
        bare(
            "bare pipes on one core",
            Box::new(|| pipes::on_one_core(|| pipes::bare_pipes(engine))),
        ),
    ];
    let runners = [
        ("rookery run", Some(&arguments.rookery), RunnerKind::Run(""), None),
        ("rookery run --sandbox", Some(&arguments.rookery), RunnerKind::Run("--sandbox"), None),
        ("rookery match", Some(&arguments.rookery), MATCH, None),
        ("fastchess", arguments.fastchess.as_ref(), RunnerKind::Fastchess(&[]), Some(3.0)),
        (
            "fastchess -use-affinity",
            arguments.fastchess.as_ref(),
            RunnerKind::Fastchess(&["-use-affinity"]),
            None,
        ),
        ("c-chess-cli", arguments.c_chess_cli.as_ref(), RunnerKind::CChessCli, Some(1.5)),
    ];
    for concurrency in [1, 2] {
        rows.extend(runners.iter().filter_map(|&(name, program, dialect, least)| {
            let runner = Runner { program: program?, dialect, concurrency, games: GAMES };
            Some(Row {
                name,
                concurrency,
                least,
                time: Box::new(move || runner.time(engine)),
                seconds: Vec::new(),
            })
        }));
    }
    rows
}

fn compare(arguments: &Arguments, engine: &Engine) -> Result<()> {
    let mut rows = rows(arguments, engine);
    for _ in 0..arguments.runs {
        for row in &mut rows {
            row.seconds.push((row.time)()?);
            row.seconds.sort_by(f64::total_cmp);
        }
    }
    let median = |name, concurrency| {
        rows.iter()
            .find(|row| (row.name, row.concurrency) == (name, concurrency))
            .map_or(f64::NAN, Row::median)
    };

    println!(
        "{GAMES} games of {PLIES} plies, with PGN; medians of {} interleaved runs",
        arguments.runs
    );
    println!("{:<25}{:>7}{:>10}{:>18}{:>12}", "", "at once", "median", "range", "over match");
    let mut short = false;
    for row @ Row { name, concurrency, seconds, least, .. } in &rows {
        let (range, ratio) = (
            format!("{:.2} to {:.2}", seconds[0], seconds[seconds.len() - 1]),
            row.median() / median("rookery match", *concurrency),
        );
        let bound = least.map(|least| format!("  (at least {least}x)")).unwrap_or_default();
        println!(
            "{name:<25}{concurrency:>7}{:>8.2} s{range:>18}{ratio:>11.2}x{bound}",
            row.median()
        );
        short |= least.is_some_and(|least| ratio < least);
    }
    let over = |name| median("rookery run", 1) / median(name, 1);
    println!("run / bare pipes: {:.2}x", over("bare pipes"));
    println!(
        "run / bare pipes on one core: {:.2}x (at most {LIMIT}x)",
        over("bare pipes on one core")
    );
    let added = median("rookery run --sandbox", 1) - median("rookery run", 1);
    let exchanges = added / median("bare pipes", 1);
    println!(
        "the sandbox adds {:.1} µs to a move: {exchanges:.2} bare-pipe exchanges (at most {SANDBOX_LIMIT})",
        added * 1e6 / (GAMES * PLIES) as f64
    );
    if short || over("bare pipes on one core") > LIMIT || exchanges > SANDBOX_LIMIT {
        Err("Rookery is past a limit".into())
    } else {
        Ok(())
    }
}
