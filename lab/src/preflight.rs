//! Trying a tournament's engines before any game is played.

use std::{collections::HashMap, path::PathBuf, thread};

use rookery_files::{EngineProgramError, FileKind, FileScope, LoadedTournament, this_host};
use rookery_tournament::{Engine, Program, Tournament};
use rookery_worker::{BundlePolicy, Programs, TrialPurpose, TrialRun, probe};

use crate::{EngineProblem, EngineWarning, Findings};

/// Starting an engine is mostly waiting, but each may take much memory.
const AT_ONCE: usize = 4;

/// Starts each engine once and matches it with its configurations, before any game is played. This blocks.
pub fn preflight(tournament: &Tournament, programs: &Programs) -> Findings {
    // Engines that are set up alike are tried once. These are the names of each such set.
    let mut alike = HashMap::<_, Vec<_>>::new();
    let mut engines: Vec<_> = (tournament.engines.iter())
        .filter(|engine| {
            !engine.settings.withdrawn && !matches!(engine.program, Program::Registered(_))
        })
        .filter(|engine| {
            let names = alike.entry(setup(engine, programs)).or_default();
            names.push(engine.name.clone());
            names.len() == 1
        })
        .collect();

    let try_out = |engine: &Engine| {
        let configurations = tournament.boards.iter().map(|board| board.configuration.clone());
        let configurations: Vec<_> =
            configurations.filter(|configuration| engine.plays(configuration.name())).collect();
        probe(engine, &configurations, &tournament.conditions, programs)
    };
    let mut findings = Findings::default();
    let here = this_host();
    engines.retain(|engine| {
        let has_launch = matches!(&programs.bundles, BundlePolicy::Local(launches) if launches.contains_key(&engine.name));
        let Some(lack) = here.lacks(engine).filter(|_| !has_launch) else { return true };
        let (engine, platform) = (engine.name.clone(), here.platform.clone());
        findings.foreign.push(EngineProblem::NoBuild { engine, platform, lack });
        false
    });
    for some in engines.chunks(AT_ONCE) {
        thread::scope(|scope| {
            let probes: Vec<_> =
                some.iter().map(|engine| scope.spawn(|| try_out(engine))).collect();
            for (engine, probe) in some.iter().zip(probes) {
                match probe.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    Ok(probe) => {
                        findings
                            .errors
                            .extend(probe.mismatches.into_iter().map(EngineProblem::Mismatch));
                        if probe.lacks_threads_option {
                            findings
                                .warnings
                                .push(EngineWarning::NoThreadsOption(engine.name.clone()));
                        }
                        findings.option_problems.extend(probe.option_problems);
                        findings.overridden_options.extend(probe.overridden_options);
                        let names = alike.remove(&setup(engine, programs)).unwrap_or_default();
                        findings
                            .files
                            .extend(names.into_iter().map(|name| (name, probe.files.clone())));
                    }
                    Err(error) if error.is_spawn_failure() => {
                        findings.foreign.push(EngineProblem::Start(error))
                    }
                    Err(error) => findings.errors.push(EngineProblem::Start(error)),
                }
            }
        });
    }
    findings
}

/// All that a probe's findings depend on. Many entries of one built-in bot differ only in their seeds.
fn setup(engine: &Engine, programs: &Programs) -> (String, Option<PathBuf>) {
    let dir = match &programs.bundles {
        BundlePolicy::Local(launches) => {
            launches.get(&engine.name).map(|launch| launch.dir.clone())
        }
        BundlePolicy::Refuse | BundlePolicy::Download { .. } => None,
    };
    (settings(engine), dir)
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

/// Adds to each engine the files that it was seen to use. This blocks.
pub fn add_used_files(
    loaded: &mut LoadedTournament,
    findings: &Findings,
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

/// Marks the data files that engines write to themselves, and tells whether there are any. Each
/// engine with data files makes a few moves for this. This blocks.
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

/// The engines that are users' own programs, and that run on this machine.
pub(crate) fn own_programs(loaded: &LoadedTournament) -> Vec<Engine> {
    let runs_here =
        |engine: &&Engine| !engine.settings.withdrawn && loaded.launches.contains_key(&engine.name);
    loaded.tournament.engines.iter().filter(runs_here).cloned().collect()
}

/// On the first configuration that the engine plays.
pub(crate) fn run_trial(
    loaded: &LoadedTournament,
    engine: &Engine,
    programs: &Programs,
    purpose: TrialPurpose,
) -> TrialRun {
    let Tournament { boards, conditions, .. } = &loaded.tournament;
    let mut configurations = boards.iter().map(|board| &board.configuration);
    let configuration = configurations.find(|configuration| engine.plays(configuration.name()));
    configuration
        .map(|configuration| {
            rookery_worker::run_trial(engine, configuration, conditions, programs, purpose)
        })
        .unwrap_or_default()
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
