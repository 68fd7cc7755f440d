//! `rookery engine check`.

use std::{env, path::Path, time::Duration};

use rookery_files::{Launch, find_engine};
use rookery_tournament::{
    CheckReport, CheckStep, CheckVerdict, Conditions, Engine, EngineSettings, Protocol,
};
use rookery_worker::BundlePolicy;

use super::copy::EngineCopy;
use crate::machine::{RuntimeArguments, programs, sandbox};
use crate::{CommandError, Output, Result, bad_input, failed, parsers};

#[derive(clap::Args, Default)]
pub struct CheckSettings {
    /// The protocol to check [default: the one that the engine answers in]
    #[arg(long, value_parser = parsers::protocol())]
    protocol: Option<Protocol>,
    /// Set one of the engine's options; may be repeated
    #[arg(long = "option", value_name = "NAME=VALUE", value_parser = parsers::option)]
    options: Vec<(String, String)>,
    /// How long the engine may take to start or to get ready [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parsers::timeout)]
    timeout: Option<Duration>,
    /// Build and run the engine in the sandbox, from a copy of its files, as a worker would
    #[arg(long)]
    sandbox: bool,
    #[command(flatten)]
    runtimes: RuntimeArguments,
}

/// Checks the engine that `command` starts, and prints the report. Fails if any step fails.
pub fn check(command: &[String], settings: CheckSettings, out: Output) -> Result<()> {
    let CheckSettings { protocol, options, timeout, runtimes, .. } = settings;
    if !settings.sandbox && !runtimes.runtimes.is_empty() {
        return Err(bad_input("--runtime only applies in the sandbox; add --sandbox"));
    }
    let confine =
        || sandbox(&programs(BundlePolicy::Refuse)?, &[], &runtimes.runtimes).map_err(failed);
    let sandbox = settings.sandbox.then(confine).transpose()?;
    if let Some(path) = bot_named_by(command) {
        let copy =
            EngineCopy::of_bot(path, &EngineSettings { options, ..Default::default() }, sandbox)?;
        let protocol = protocol.unwrap_or(copy.engine.settings.protocol);
        return report(&copy.engine, &copy.launch, Some(protocol), timeout, out);
    }
    let (engine, launch) = find(command, options)?;
    if sandbox.is_none() {
        return report(&engine, &launch, protocol, timeout, out);
    }
    let sources = launch.sources.into_iter().map(|file| (file.hash, file.path)).collect();
    let copy = EngineCopy::new(engine, &sources, sandbox)?;
    report(&copy.engine, &copy.launch, protocol, timeout, out)
}

/// Returns the path of a bot with a `bot.toml`, if `command` is that and not a program.
fn bot_named_by(command: &[String]) -> Option<&Path> {
    let [typed] = command else { return None };
    let is_named_as_bot =
        ["bot.toml", ".tar", ".tar.gz", ".tgz", ".zip"].iter().any(|end| typed.ends_with(end));
    Some(Path::new(typed)).filter(|path| path.is_dir() || is_named_as_bot && path.is_file())
}

fn report(
    engine: &Engine,
    launch: &Launch,
    protocol: Option<Protocol>,
    timeout: Option<Duration>,
    out: Output,
) -> Result<()> {
    let timeout = timeout.unwrap_or(Conditions::default().start_timeout);
    let report = rookery_worker::check(engine, launch, protocol, timeout).map_err(|cause| {
        bad_input!(
            "cannot run {}: {cause}; check that it is built for this machine, \
             or that its first line names an interpreter that is installed",
            launch.program.display()
        )
    })?;
    out.either(&rookery_web::documents::Check::from(&report), as_text(&report))?;
    if report.verdict() == CheckVerdict::Fail { Err(CommandError::Silent) } else { Ok(()) }
}

/// Finds the program as a tournament would. `rookery` falls back to the running binary.
fn find(command: &[String], options: Vec<(String, String)>) -> Result<(Engine, Launch)> {
    let mut command = command.to_vec();
    find_engine(&command, &options).or_else(|error| {
        let is_rookery = command.first().is_some_and(|typed| typed == "rookery");
        let own = env::current_exe().ok().filter(|_| is_rookery);
        command[0] = own.ok_or(bad_input(error))?.display().to_string();
        find_engine(&command, &options).map_err(bad_input)
    })
}

pub(super) fn steps_as_text(report: &CheckReport) -> String {
    let width = report.steps.iter().map(|step| step.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for CheckStep { name, verdict, finding, hint, exchange, stderr, .. } in &report.steps {
        text += &format!("{}  {name:width$}  {finding}\n", verdict.name());
        let Some(hint) = hint else { continue };
        text.extend(exchange.iter().map(|line| format!("        {line}\n")));
        text.extend(stderr.lines().map(|line| format!("        stderr: {line}\n")));
        text += &format!("      Hint: {hint}.\n");
    }
    text
}

fn as_text(report: &CheckReport) -> String {
    let text = steps_as_text(report);
    let count = |verdict| report.steps.iter().filter(|step| step.verdict == verdict).count();
    let [passed, warned, failed] =
        [CheckVerdict::Pass, CheckVerdict::Warn, CheckVerdict::Fail].map(count);
    let name = report.name.as_deref().unwrap_or("The engine");
    let conclusion = match report.protocol {
        _ if failed > 0 => "would forfeit games",
        Protocol::Xboard => "can play, with `protocol = \"xboard\"`",
        Protocol::Usi => "can play, with `protocol = \"usi\"`",
        Protocol::Uci if report.needs_legal_moves => "can play, with `legal_moves = true`",
        Protocol::Uci => "can play",
    };
    format!("{text}\n{name} {conclusion}: {passed} passed, {warned} warned, {failed} failed.")
}
