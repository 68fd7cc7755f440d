//! The `rookery` binary: arguments and printing.

#[macro_use]
mod error;
#[macro_use]
mod output;

mod account;
mod arbiter;
mod backup;
mod board;
mod bot;
mod connection;
mod engine;
mod export;
mod import;
mod init;
mod launchers;
mod machine;
mod manual;
mod matches;
mod open_files;
mod output_files;
mod parsers;
mod prepare;
mod progress;
mod rate;
mod ratings;
mod run;
mod runtime;
mod serving;
mod sprt;
mod status;
mod testing;
mod token;
mod tournament;
mod training_data;
mod worker;
mod workers;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing::Level;

// Nearly every module needs these, and imports them from here.
use crate::error::{CommandError, Result, bad_input, failed};
use crate::output::{Output, note, warn};
use crate::runtime::block_on;

/// A distributed arena for game engines
#[derive(Parser)]
#[command(
    name = "rookery",
    version,
    after_help = "Example:\n  rookery init && rookery run tournament.toml"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Arguments),
    Run(run::Arguments),
    Match(matches::Arguments),
    Test(testing::test::Arguments),
    Bisect(testing::bisect::Arguments),
    Tune(testing::tune::Arguments),
    Datagen(testing::datagen::Arguments),
    Reproduce(testing::reproduce::Arguments),
    Network(testing::network::Arguments),
    Arbiter(arbiter::Arguments),
    Worker(worker::Arguments),
    Workers(workers::Arguments),
    Tournament(tournament::Arguments),
    Ratings(ratings::Arguments),
    Import(import::Arguments),
    Account(account::Arguments),
    Token(token::Arguments),
    Backup(backup::BackupArguments),
    Restore(backup::RestoreArguments),
    /// Work with an engine of your own
    #[command(subcommand, after_help = "Example:\n  rookery engine check ./my-engine")]
    Engine(engine::EngineCommand),
    /// Look at boards, survey them, search for better ones and train the bots on them
    #[command(subcommand, after_help = "Example:\n  rookery board show cross-4p")]
    Board(board::BoardCommand),
    Bot(bot::Arguments),
    Rate(rate::Arguments),
    Sprt(sprt::Arguments),
    Completions(manual::Completions),
    Manual(manual::Manual),
    #[command(name = rookery_os::sandbox::SUBCOMMAND, hide = true)]
    Confine(launchers::Arguments),
    #[command(name = rookery_os::trace::SUBCOMMAND, hide = true)]
    Trace(launchers::Arguments),
}

fn main() -> ExitCode {
    rookery_os::process::run_main(run_command)
}

fn run_command() -> ExitCode {
    if let Some(result) = matches::run_if_aliased() {
        return exit_status(result);
    }
    let Cli { command, json } = match Cli::try_parse_from(rookery_os::process::arguments()) {
        Ok(parsed) => parsed,
        // clap's message echoes what was typed, so control characters must be escaped.
        Err(misuse) if misuse.use_stderr() => {
            note(misuse.to_string().trim_end());
            return ExitCode::from(2);
        }
        Err(help) => help.exit(),
    };
    let out = Output { json };
    let result = match command {
        Command::Init(arguments) => init::run(arguments, out),
        Command::Run(arguments) => block_on(Level::WARN, run::run(arguments, out)),
        Command::Match(arguments) => matches::run(arguments, out),
        Command::Test(arguments) => {
            block_on(arguments.place.log_level(), testing::test::run(arguments, out))
        }
        Command::Bisect(arguments) => {
            block_on(arguments.place.log_level(), testing::bisect::run(arguments, out))
        }
        Command::Tune(arguments) => {
            block_on(arguments.common.place.log_level(), testing::tune::run(arguments, out))
        }
        Command::Datagen(arguments) => {
            block_on(arguments.common.place.log_level(), testing::datagen::run(arguments, out))
        }
        Command::Reproduce(arguments) => {
            block_on(Level::WARN, testing::reproduce::run(arguments, out))
        }
        Command::Network(arguments) => block_on(Level::WARN, testing::network::run(arguments, out)),
        Command::Arbiter(arguments) => block_on(Level::INFO, arbiter::run(arguments)),
        Command::Worker(arguments) => block_on(Level::INFO, worker::run(arguments)),
        Command::Workers(arguments) => block_on(Level::WARN, workers::run(arguments, out)),
        Command::Tournament(arguments) => block_on(Level::WARN, tournament::run(arguments, out)),
        Command::Ratings(arguments) => block_on(Level::WARN, ratings::run(arguments, out)),
        Command::Import(arguments) => block_on(Level::WARN, import::run(arguments, out)),
        Command::Account(arguments) => block_on(Level::WARN, account::run(arguments, out)),
        Command::Token(arguments) => block_on(Level::WARN, token::run(arguments, out)),
        Command::Backup(arguments) => block_on(Level::WARN, backup::back_up(arguments, out)),
        Command::Restore(arguments) => block_on(Level::WARN, backup::restore(arguments, out)),
        Command::Engine(command) => engine::run(command, out),
        Command::Board(command) => board::run(command, out),
        Command::Bot(arguments) => bot::run(arguments),
        Command::Rate(arguments) => rate::run(&arguments, out),
        Command::Sprt(arguments) => sprt::run(&arguments, out),
        Command::Completions(arguments) => manual::completions(arguments, Cli::command(), out),
        Command::Manual(arguments) => manual::pages(arguments, Cli::command(), out),
        Command::Confine(arguments) => return launchers::sandbox(&arguments),
        Command::Trace(arguments) => return launchers::trace(&arguments),
    };
    exit_status(result)
}

/// Prints a command's error, if it has one, and returns the status for scripts.
fn exit_status(result: Result<()>) -> ExitCode {
    let Err(error) = result else { return ExitCode::SUCCESS };
    if let CommandError::BadInput(message)
    | CommandError::Failed(message)
    | CommandError::Unreachable(message) = &error
    {
        note!("error: {message}");
    }
    ExitCode::from(match error {
        CommandError::Failed(_) | CommandError::Unreachable(_) | CommandError::Silent => 1,
        CommandError::BadInput(_) => 2,
        CommandError::Verdict(status) => status,
    })
}
