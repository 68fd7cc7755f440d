//! Preparing a tournament for play: reading its file, probing its engines, and the dry run.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::HumanDuration;
use rookery_client::ClientError;
use rookery_files::{FileScope, LoadedTournament};
use rookery_lab::{EngineWarning, PreflightReport};
use rookery_proto::v1::TournamentStatus;
use rookery_tournament::{BoardSettings, Engine, Format, Program, Tournament};
use rookery_worker::{BundlePolicy, Programs};
use serde_json::json;
use tempfile::TempDir;

use crate::engine::EngineCopy;
use crate::machine::{programs, sandbox};
use crate::output::table;
use crate::testing::tune::TuneOutlook;
use crate::{CommandError, Output, Result, bad_input, failed, warn};

/// The typical length of a chess game between engines, for estimates of time.
const MOVES_PER_SEAT: u32 = 60;

/// Where the games will be played.
#[derive(Clone, Copy, PartialEq)]
pub enum Location<'a> {
    Here,
    /// On this machine, in a sandbox that also hides the `data` folder.
    Sandbox {
        data: &'a Path,
        runtimes: &'a [PathBuf],
    },
    Cluster,
}

/// A loaded tournament whose engines have each been started once on this machine.
pub struct PreparedTournament {
    pub loaded: LoadedTournament,
    pub programs: Programs,
    /// The tournament file, for messages. A match has none.
    file: Option<PathBuf>,
    /// What starting the engines showed.
    pub findings: PreflightReport,
    /// The folder of copies that sandboxed programs run from. Dropping it removes them.
    _copies: Option<TempDir>,
}

impl PreparedTournament {
    /// Loads a tournament file, probes its engines and prints any warnings. Blocks while engines start.
    pub fn read(file: &Path, location: Location) -> Result<Self> {
        let mut loaded = rookery_files::load(file, &rookery_lab::builtins()).map_err(bad_input)?;
        rookery_lab::inline_values(&mut loaded.tournament, file.parent().unwrap_or(Path::new("")))
            .map_err(|cause| bad_input!("{}: {cause}", file.display()))?;
        let is_registered = |engine: &&Engine| matches!(engine.program, Program::Registered(_));
        if let (Location::Here, Some(engine)) =
            (location, loaded.tournament.engines.iter().find(is_registered))
        {
            return Err(bad_input!(
                "{}: engine {:?} is `registered` with an arbiter, so it needs a cluster; \
                 use `rookery tournament submit`, or give its `command` instead",
                file.display(),
                engine.name
            ));
        }
        loaded.warnings.iter().for_each(warn);
        let mut prepared = Self::probe_engines(loaded, location)?;
        prepared.file = Some(file.to_owned());
        prepared.find_parameters()?;
        let findings = &mut prepared.findings;
        findings.warnings.iter().for_each(warn);
        findings.option_problems.append(&mut findings.overridden_options);
        Ok(prepared)
    }

    /// Fills in a tune's parameters from its engine's options. An engine from Git is built here to read them.
    pub fn find_parameters(&mut self) -> Result<()> {
        if self.loaded.parameter_request.is_none() {
            return Ok(());
        }
        self.check()?;
        let Tournament { engines, conditions, .. } = &self.loaded.tournament;
        let engine = &engines[0];
        let options = match self.findings.options.get(&engine.name) {
            Some(options) => options.clone(),
            None if engine.is_built_by_workers() => {
                note!("Building {} to read its options.", engine.name);
                let copy = EngineCopy::new(engine.clone(), &self.loaded.sources, self.programs.sandbox.clone())?;
                let bundles = BundlePolicy::Local([(engine.name.clone(), copy.launch.clone())].into());
                rookery_worker::probe(engine, &[], conditions, &Programs { bundles, ..self.programs.clone() }).map_err(failed)?.options
            }
            None => return Err(bad_input(self.with_file("a tune reads its engine's options on this machine, so it needs a `command` or `git` that runs here"))),
        };
        let found = self.loaded.find_parameters(&options);
        found.map_err(|error| {
            if error.file.is_some() { bad_input(error) } else { bad_input(self.with_file(error)) }
        })
    }

    /// Starts each engine once, to find its problems. Blocks meanwhile.
    pub fn probe_engines(mut loaded: LoadedTournament, location: Location) -> Result<Self> {
        let mut programs = programs(BundlePolicy::Local(loaded.launches.clone()))?;
        let mut _copies = None;
        let mut findings = match location {
            // A program that is meant for the sandbox must never run outside it, even to be probed.
            Location::Sandbox { data, runtimes } => {
                _copies = Some(confine(&mut programs, &loaded, data, runtimes)?);
                rookery_lab::preflight(&loaded.tournament, &programs)
            }
            Location::Here | Location::Cluster => {
                let findings = rookery_lab::preflight(&loaded.tournament, &programs);
                let is_here = location == Location::Here;
                let scope = if is_here { FileScope::Anywhere } else { FileScope::Nearby };
                rookery_lab::add_used_files(&mut loaded, &findings, &programs, scope)
                    .map_err(bad_input)?;
                programs.bundles = BundlePolicy::Local(loaded.launches.clone());
                findings
            }
        };
        match location {
            Location::Here | Location::Sandbox { .. } => {
                findings.errors.append(&mut findings.foreign)
            }
            Location::Cluster if findings.errors.is_empty() && findings.foreign.is_empty() => {
                findings.errors =
                    rookery_lab::complete_bundles(&mut loaded, &programs).map_err(failed)?;
            }
            Location::Cluster => findings
                .warnings
                .extend(findings.foreign.drain(..).map(EngineWarning::LeftToWorkers)),
        }
        Ok(Self { loaded, programs, file: None, findings, _copies })
    }

    /// Fails if any engine cannot play what it is entered for.
    pub fn check(&self) -> Result<()> {
        fail_with(self.findings.errors.iter().map(|mismatch| self.with_file(mismatch)))
    }

    fn with_file(&self, problem: impl Display) -> String {
        match &self.file {
            Some(file) => format!("{}: {problem}", file.display()),
            None => problem.to_string(),
        }
    }

    /// Fails if an engine refuses its options. Engines already in `stored` only cause a warning,
    /// since an edit cannot change their options.
    pub fn check_options(&self, stored: Option<&TournamentStatus>) -> Result<()> {
        let standings = stored.map_or(&[][..], |stored| &stored.standings);
        let is_old = |it: &&rookery_worker::OptionProblem| {
            standings.iter().any(|own| own.engine == it.engine)
        };
        let (old, new): (Vec<_>, Vec<_>) = self.findings.option_problems.iter().partition(is_old);
        old.into_iter().for_each(|problem| warn(self.with_file(problem)));
        fail_with(new.into_iter().map(|problem| self.with_file(problem)))
    }

    /// Sends this tournament as an edit of a stored one. A refusal may be due to a file that an
    /// engine has written to, so the edit is then sent again with such files marked.
    pub async fn edit(
        &mut self,
        stored_seed: u64,
        send: impl AsyncFn(&Tournament) -> Result<TournamentStatus, ClientError>,
    ) -> Result<TournamentStatus, ClientError> {
        match send(&self.loaded.as_edit(stored_seed)).await {
            Err(ClientError::Refused { .. })
                if rookery_lab::mark_written_files(&mut self.loaded, &self.programs) =>
            {
                send(&self.loaded.as_edit(stored_seed)).await
            }
            sent => sent,
        }
    }

    /// Prints what would be played with this many games at once, then fails as [`Self::check`] does.
    pub fn dry_run(&self, slots: usize, out: Output) -> Result<()> {
        let tournament = &self.loaded.tournament;
        let games = rookery_arbiter::games_by_board(tournament).map_err(bad_input)?;
        let boards = || tournament.boards.iter().zip(&games);
        let seconds = boards().map(|(board, &games)| {
            Some(game_seconds(tournament, board)? * games as f64 / slots as f64)
        });
        let (seconds, total): (Option<f64>, u64) = (seconds.sum(), games.iter().sum());

        let outlook = if let Format::Tune(tune) = &tournament.format {
            Some(TuneOutlook::of(tune))
        } else {
            None
        };
        if out.json {
            let configurations: Vec<_> = boards()
                .map(|(board, games)| json!({"name": board.configuration.name(), "games": games}))
                .collect();
            let mismatches = self.findings.errors.iter().map(|mismatch| self.with_file(mismatch));
            let option_problems =
                self.findings.option_problems.iter().map(|problem| self.with_file(problem));
            out.json(&json!({
                "name": tournament.name,
                "games_planned": total,
                "configurations": configurations,
                "tune": outlook,
            "slots": slots,
                "estimated_seconds": seconds,
                "mismatches": Vec::from_iter(mismatches.chain(option_problems)),
            }))?;
        } else {
            let mut table = table(["Configuration", "Rounds", "Time control", "Games"]);
            for (board, games) in boards() {
                table.add_row([
                    board.configuration.name(),
                    &board.rounds.to_string(),
                    &board.time_control.to_string(),
                    &games.to_string(),
                ]);
            }
            let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let estimate = match time {
                Some(time) => format!(
                    "about {}, {slots} at a time, if each player makes {MOVES_PER_SEAT} moves",
                    HumanDuration(time)
                ),
                None => "their time depends on the engines' speed".to_owned(),
            };
            out.text(format_args!("{}\n\n{total} games: {estimate}.", table.trim_fmt()))?;
            outlook.iter().try_for_each(|outlook| out.text(format_args!("\n{outlook}")))?;
        }
        self.check().and_then(|()| self.check_options(None))
    }
}

pub fn fail_with(errors: impl Iterator<Item = String>) -> Result<()> {
    match Vec::from_iter(errors).join("\nerror: ") {
        text if text.is_empty() => Ok(()),
        text => Err(CommandError::BadInput(text)),
    }
}

/// Makes each program run in the sandbox, from a copy of its files, since its own folder may hold secrets.
fn confine(
    programs: &mut Programs,
    loaded: &LoadedTournament,
    data: &Path,
    runtimes: &[PathBuf],
) -> Result<TempDir> {
    programs.sandbox = Some(sandbox(programs, &[data], runtimes).map_err(failed)?);
    let cannot_copy = |cause| failed!("cannot copy the engines to a temporary folder: {cause}");
    let copies = TempDir::with_prefix("rookery-engines-").map_err(cannot_copy)?;
    programs.bundles =
        BundlePolicy::Local(rookery_lab::lay_out(loaded, copies.path()).map_err(cannot_copy)?);
    Ok(copies)
}

/// Estimates how many seconds a game lasts if its engines use all their time.
fn game_seconds(tournament: &Tournament, board: &BoardSettings) -> Option<f64> {
    let control = |engine: usize| {
        tournament.engines[engine].settings.time_control.as_ref().unwrap_or(&board.time_control)
    };
    let times: Vec<_> = tournament
        .entrants(board)
        .map(|engine| control(engine).max_total_time(MOVES_PER_SEAT))
        .collect::<Option<_>>()?;
    let mean = times.iter().sum::<Duration>().as_secs_f64() / times.len().max(1) as f64;
    Some(mean * board.configuration.seats() as f64)
}
