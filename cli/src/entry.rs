//! Getting a tournament file ready to play: reading it, trying its engines, and the dry run.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    time::Duration,
};

use indicatif::HumanDuration;
use rookery_client::ClientError;
use rookery_files::{FileScope, LoadedTournament};
use rookery_lab::{EngineProblem, EngineWarning};
use rookery_proto::v1::TournamentStatus;
use rookery_tournament::{BoardSettings, Engine, Program, Tournament};
use rookery_worker::{BundlePolicy, OptionProblem, Programs};
use serde_json::json;
use tempfile::TempDir;

use crate::{
    failure::Failure,
    machine::{programs, sandbox},
    output::{Output, table, warn},
};

/// For estimates: about what engines play in a game of chess.
const MOVES_PER_SEAT: u32 = 60;

/// Where the games will be played.
#[derive(Clone, Copy, PartialEq)]
pub enum Site<'a> {
    Here,
    /// Here, out of reach of this data folder and all else.
    Sandbox {
        data: &'a Path,
    },
    Cluster,
}

/// A tournament whose engines have been tried on this machine.
pub struct Entry {
    pub loaded: LoadedTournament,
    pub programs: Programs,
    /// The tournament file, for messages. A match has none.
    file: Option<PathBuf>,
    /// Engines that cannot play what they are entered for.
    pub problems: Vec<EngineProblem>,
    /// Options that engines lack or refuse.
    pub option_problems: Vec<OptionProblem>,
    /// Options that a configuration would set to something else.
    pub overridden_options: Vec<OptionProblem>,
    /// The files that confined programs run from.
    _copies: Option<TempDir>,
}

impl Entry {
    /// Prints any warnings. This blocks while engines start.
    pub fn read(file: &Path, site: Site) -> Result<Self, Failure> {
        let mut loaded =
            rookery_files::load(file, &rookery_lab::builtins()).map_err(Failure::input)?;
        rookery_lab::inline_values(&mut loaded.tournament, file.parent().unwrap_or(Path::new("")))
            .map_err(|cause| Failure::input(format_args!("{}: {cause}", file.display())))?;
        let is_registered = |engine: &&Engine| matches!(engine.program, Program::Registered(_));
        if let (Site::Here, Some(engine)) =
            (site, loaded.tournament.engines.iter().find(is_registered))
        {
            return Err(Failure::input(format_args!(
                "{}: engine {:?} is `registered` with an arbiter, so it needs a cluster; \
                 use `rookery tournament submit`, or give its `command` instead",
                file.display(),
                engine.name
            )));
        }
        loaded.warnings.iter().for_each(warn);
        let (mut entry, warnings) = Self::try_out(loaded, site)?;
        warnings.iter().for_each(warn);
        entry.option_problems.append(&mut entry.overridden_options);
        entry.file = Some(file.to_owned());
        Ok(entry)
    }

    /// Starts each engine once, and gives what there is to warn of. This blocks.
    pub fn try_out(
        mut loaded: LoadedTournament,
        site: Site,
    ) -> Result<(Self, Vec<EngineWarning>), Failure> {
        let mut programs = programs(BundlePolicy::Local(loaded.launches.clone()))?;
        let mut _copies = None;
        let mut findings = match site {
            // No program that is to be confined may run unconfined, even once.
            Site::Sandbox { data } => {
                _copies = Some(confine(&mut programs, &loaded, data)?);
                rookery_lab::preflight(&loaded.tournament, &programs)
            }
            Site::Here | Site::Cluster => {
                let findings = rookery_lab::preflight(&loaded.tournament, &programs);
                let scope =
                    if site == Site::Here { FileScope::Anywhere } else { FileScope::Nearby };
                rookery_lab::add_used_files(&mut loaded, &findings, &programs, scope)
                    .map_err(Failure::input)?;
                programs.bundles = BundlePolicy::Local(loaded.launches.clone());
                findings
            }
        };
        match site {
            Site::Here | Site::Sandbox { .. } => findings.errors.append(&mut findings.foreign),
            Site::Cluster if findings.errors.is_empty() && findings.foreign.is_empty() => {
                findings.errors = rookery_lab::complete_bundles(&mut loaded, &programs)
                    .map_err(Failure::running)?;
            }
            Site::Cluster => findings
                .warnings
                .extend(findings.foreign.into_iter().map(EngineWarning::LeftToWorkers)),
        }
        let (problems, option_problems) = (findings.errors, findings.option_problems);
        Ok((
            Self {
                loaded,
                programs,
                file: None,
                problems,
                option_problems,
                overridden_options: findings.overridden_options,
                _copies,
            },
            findings.warnings,
        ))
    }

    /// Fails if any engine cannot play what it is entered for.
    pub fn check(&self) -> Result<(), Failure> {
        fail_with(self.problems.iter().map(|mismatch| self.with_file(mismatch)))
    }

    fn with_file(&self, problem: impl Display) -> String {
        match &self.file {
            Some(file) => format!("{}: {problem}", file.display()),
            None => problem.to_string(),
        }
    }

    /// Fails if an engine does not take its options. Those that `stored` has already are only warned
    /// of, since no edit may change their options.
    pub fn check_options(&self, stored: Option<&TournamentStatus>) -> Result<(), Failure> {
        let standings = stored.map_or(&[][..], |stored| &stored.standings);
        let (old, new): (Vec<_>, Vec<_>) = (self.option_problems.iter()).partition(|problem| {
            standings.iter().any(|standing| standing.engine == problem.engine)
        });
        old.into_iter().for_each(|problem| warn(self.with_file(problem)));
        fail_with(new.into_iter().map(|problem| self.with_file(problem)))
    }

    /// Makes an edit of a stored tournament. If the arbiter refuses it, that may be for a file that
    /// an engine has written to, so it is tried again with such files marked.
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
    pub fn dry_run(&self, slots: usize, out: Output) -> Result<(), Failure> {
        let tournament = &self.loaded.tournament;
        let games = rookery_arbiter::games_by_board(tournament).map_err(Failure::input)?;
        let boards = || tournament.boards.iter().zip(&games);
        let seconds = boards().map(|(board, &games)| {
            Some(game_seconds(tournament, board)? * games as f64 / slots as f64)
        });
        let (seconds, total): (Option<f64>, u64) = (seconds.sum(), games.iter().sum());

        if out.json {
            let configurations: Vec<_> = boards()
                .map(|(board, games)| json!({"name": board.configuration.name(), "games": games}))
                .collect();
            let mismatches = self.problems.iter().map(|mismatch| self.with_file(mismatch));
            let option_problems =
                self.option_problems.iter().map(|problem| self.with_file(problem));
            out.json(&json!({
                "name": tournament.name,
                "games_planned": total,
                "configurations": configurations,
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
            let estimate =
                match seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
                    Some(time) => format!(
                        "about {}, {slots} at a time, if each seat makes {MOVES_PER_SEAT} moves",
                        HumanDuration(time)
                    ),
                    None => "their time depends on the engines' speed".to_owned(),
                };
            out.text(format_args!("{}\n\n{total} games: {estimate}.", table.trim_fmt()))?;
        }
        self.check().and_then(|()| self.check_options(None))
    }
}

pub fn fail_with(errors: impl Iterator<Item = String>) -> Result<(), Failure> {
    match Vec::from_iter(errors).join("\nerror: ") {
        text if text.is_empty() => Ok(()),
        text => Err(Failure::Input(text)),
    }
}

/// Has each program run in the sandbox, from a copy of its files: its own folder may hold anything.
fn confine(
    programs: &mut Programs,
    loaded: &LoadedTournament,
    data: &Path,
) -> Result<TempDir, Failure> {
    programs.sandbox = Some(sandbox(programs, &[data]).map_err(Failure::running)?);
    let cannot_copy = |cause| {
        Failure::running(format_args!("cannot copy the engines to a temporary folder: {cause}"))
    };
    let copies = TempDir::with_prefix("rookery-engines-").map_err(cannot_copy)?;
    programs.bundles =
        BundlePolicy::Local(rookery_lab::lay_out(loaded, copies.path()).map_err(cannot_copy)?);
    Ok(copies)
}

/// How long a game lasts if its engines use all their time.
fn game_seconds(tournament: &Tournament, board: &BoardSettings) -> Option<f64> {
    let control = |engine: usize| {
        tournament.engines[engine].settings.time_control.as_ref().unwrap_or(&board.time_control)
    };
    let times: Vec<_> = tournament
        .entrants(board)
        .map(|engine| control(engine).allowance(MOVES_PER_SEAT))
        .collect::<Option<_>>()?;
    Some(
        times.iter().sum::<Duration>().as_secs_f64() / times.len().max(1) as f64
            * board.configuration.seats() as f64,
    )
}
