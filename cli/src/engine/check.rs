//! `rookery engine check`.

use std::{env, time::Duration};

use rookery_files::{Launch, find_engine};
use rookery_tournament::{CheckReport, CheckStep, CheckVerdict, Conditions, Engine, Protocol};
use serde_json::{Value, json};

use crate::{CommandError, Output, Result, bad_input, parsers};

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
}

/// Checks the engine that `command` starts, and prints the report. Fails if any step fails.
pub fn check(command: &[String], settings: CheckSettings, out: Output) -> Result<()> {
    let (engine, launch) = find(command, settings.options)?;
    let timeout = settings.timeout.unwrap_or(Conditions::default().start_timeout);
    let report =
        rookery_worker::check(&engine, &launch, settings.protocol, timeout).map_err(|cause| {
            bad_input!(
                "cannot run {}: {cause}; check that it is built for this machine, \
             or that its first line names an interpreter that is installed",
                launch.program.display()
            )
        })?;
    out.either(&as_json(&report), as_text(&report))?;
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

pub(super) fn as_json(report: &CheckReport) -> Value {
    let step = |step: &CheckStep| {
        json!({
            "name": step.name,
            "verdict": step.verdict.name(),
            "finding": step.finding,
            "cure": step.hint,
            "exchange": step.exchange,
            "stderr": step.stderr,
        })
    };
    json!({
        "name": report.name,
        "protocol": report.protocol,
        "verdict": report.verdict().name(),
        "needs_legal_moves": report.needs_legal_moves,
        "steps": report.steps.iter().map(step).collect::<Vec<_>>(),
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
        Protocol::Uci if report.needs_legal_moves => "can play, with `legal_moves = true`",
        Protocol::Uci => "can play",
    };
    format!("{text}\n{name} {conclusion}: {passed} passed, {warned} warned, {failed} failed.")
}
