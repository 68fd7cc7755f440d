//! Trying a tournament's engines before any game is played.

use std::{collections::HashMap, path::PathBuf, thread};

use rookery_files::{EngineProgramError, FileKind, FileScope, Launch, LoadedTournament, this_host};
use rookery_rules::Configuration;
use rookery_tournament::{BoardSettings, Engine, Program, Tournament};
use rookery_worker::{BundlePolicy, Programs, TrialPurpose, TrialRun, probe};

use crate::{EngineProblem, EngineWarning, PreflightReport};

/// How many engines start at once. Starting is mostly waiting, but each may take much memory.
const MAX_PARALLEL_PROBES: usize = 4;

/// Starts each engine once, and checks that it can play its configurations. Blocks.
pub fn preflight(tournament: &Tournament, programs: &Programs) -> PreflightReport {
    // Engines with the same key are tried once. This holds the names of the engines with each key.
    let mut names_by_key = HashMap::<_, Vec<_>>::new();
    let is_local = |it: &&Engine| {
        !it.settings.withdrawn
            && !it.is_built_by_workers()
            && !matches!(it.program, Program::Registered(_))
    };
    let mut engines: Vec<_> = tournament.engines.iter().filter(is_local).collect();
    engines.retain(|engine| {
        let names = names_by_key.entry(probe_key(engine, programs)).or_default();
        names.push(engine.name.clone());
        names.len() == 1
    });
    let try_out = |engine: &Engine| {
        probe(engine, &played_by(engine, &tournament.boards), &tournament.conditions, programs)
    };
    let mut findings = PreflightReport::default();
    let here = this_host();
    engines.retain(|engine| {
        let has_launch = launch_of(engine, programs).is_some();
        let Some(lack) = here.lacks(engine).filter(|_| !has_launch) else { return true };
        let (engine, platform) = (engine.name.clone(), here.platform.clone());
        findings.foreign.push(EngineProblem::NoBuild { engine, platform, lack });
        false
    });
    for batch in engines.chunks(MAX_PARALLEL_PROBES) {
        let results: Vec<_> = thread::scope(|scope| {
            let threads: Vec<_> = batch.iter().map(|it| scope.spawn(|| try_out(it))).collect();
            threads.into_iter().map(|thread| thread.join()).collect()
        });
        for (engine, result) in batch.iter().zip(results) {
            match result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Ok(probe) => {
                    let mismatches = probe.mismatches.into_iter();
                    findings.errors.extend(mismatches.map(EngineProblem::Mismatch));
                    if probe.lacks_threads_option {
                        findings.warnings.push(EngineWarning::NoThreadsOption(engine.name.clone()));
                    }
                    findings.option_problems.extend(probe.option_problems);
                    findings.options.insert(engine.name.clone(), probe.options);
                    findings.overridden_options.extend(probe.overridden_options);
                    let names =
                        names_by_key.remove(&probe_key(engine, programs)).unwrap_or_default();
                    findings.files.extend(names.into_iter().map(|it| (it, probe.files.clone())));
                }
                Err(it) if it.is_spawn_failure() => findings.foreign.push(EngineProblem::Start(it)),
                Err(error) => findings.errors.push(EngineProblem::Start(error)),
            }
        }
    }
    findings
}

/// Returns a key that is equal for engines whose probes would find the same. The seeds of built-in
/// bots are left out, since many entries differ in nothing else.
fn probe_key(engine: &Engine, programs: &Programs) -> (String, Option<PathBuf>) {
    (settings(engine), launch_of(engine, programs).map(|launch| launch.dir.clone()))
}

fn launch_of<'a>(engine: &Engine, programs: &'a Programs) -> Option<&'a Launch> {
    let BundlePolicy::Local(launches) = &programs.bundles else { return None };
    launches.get(&engine.name)
}

/// Returns the configurations of the boards that an engine is entered for.
pub(crate) fn played_by(engine: &Engine, boards: &[BoardSettings]) -> Vec<Configuration> {
    let configurations = boards.iter().map(|board| &board.configuration);
    configurations.filter(|configuration| engine.plays(configuration.name())).cloned().collect()
}

fn settings(engine: &Engine) -> String {
    let mut engine = Engine { name: String::new(), ..engine.clone() };
    if matches!(engine.program, Program::Builtin(_)) {
        for (name, value) in &mut engine.settings.options {
            if name.eq_ignore_ascii_case("seed") && value.parse().is_ok_and(|seed: i32| seed >= 0) {
                *value = "0".into();
            }
        }
    }
    format!("{engine:?}")
}

/// Adds to each engine the files that it was seen to use. Blocks.
pub fn add_used_files(
    loaded: &mut LoadedTournament,
    findings: &PreflightReport,
    programs: &Programs,
    scope: FileScope,
) -> Result<(), EngineProgramError> {
    for engine in own_programs(loaded) {
        let Some((name, files)) = findings.files.iter().find(|(name, _)| *name == engine.name)
        else {
            continue;
        };
        let mut read = files.read.clone();
        // A file that an engine keeps its own notes in would give it a new identity in each run.
        if scope == FileScope::Anywhere && loaded.has_unnamed_data(name, &read) {
            read = &read
                - &run_trial(loaded, &engine, programs, TrialPurpose::FilesWritten).files.written;
        }
        loaded.add_used_files(name, &files.executed, &read, scope)?;
    }
    Ok(())
}

/// Has each engine with data files make a few moves, and marks the files that it writes. Returns
/// whether any file is marked. Blocks.
pub fn mark_written_files(loaded: &mut LoadedTournament, programs: &Programs) -> bool {
    let mut any = false;
    for engine in own_programs(loaded) {
        let sources = loaded.launches.get(&engine.name).map_or(&[][..], |launch| &launch.sources);
        if sources.iter().any(|file| file.kind == FileKind::Data) {
            let written =
                run_trial(loaded, &engine, programs, TrialPurpose::FilesWritten).files.written;
            any |= loaded.mark_written_files(&engine.name, &written);
        }
    }
    any
}

/// Returns the engines that are users' own programs, and that run on this machine.
pub(crate) fn own_programs(loaded: &LoadedTournament) -> Vec<Engine> {
    let runs_here =
        |engine: &&Engine| !engine.settings.withdrawn && loaded.launches.contains_key(&engine.name);
    loaded.tournament.engines.iter().filter(runs_here).cloned().collect()
}

/// Has the engine make trial moves on the first configuration that it plays.
pub(crate) fn run_trial(
    loaded: &LoadedTournament,
    engine: &Engine,
    programs: &Programs,
    purpose: TrialPurpose,
) -> TrialRun {
    let Tournament { boards, conditions, .. } = &loaded.tournament;
    let run = |first| rookery_worker::run_trial(engine, first, conditions, programs, purpose);
    played_by(engine, boards).first().map(run).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rookery_tournament::Builtin;

    use super::*;

    #[test]
    fn a_built_in_bot_is_tried_once_for_all_good_seeds_and_again_for_any_other_option() {
        let setups = |options: &[(&str, &str)]| {
            let entry = |&(name, value): &(&str, &str)| {
                let random = Program::Builtin(Builtin { name: "random".into(), version: 1 });
                let mut engine = Engine::new(value.into(), random);
                engine.settings.options = vec![(name.into(), value.into())];
                settings(&engine)
            };
            options.iter().map(entry).collect::<HashSet<_>>().len()
        };
        assert_eq!(setups(&[("Seed", "1"), ("Seed", "2"), ("Seed", "1000")]), 1);
        assert_eq!(setups(&[("Seed", "1"), ("Seed", "-1"), ("Seed", "x"), ("Sead", "1")]), 4);
    }
}
