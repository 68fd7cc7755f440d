//! How this machine plays games: the flags that `run` and `worker` share.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use rookery_os::sandbox::{Sandbox, SandboxError, SandboxSettings};
use rookery_tournament::{BoardSettings, ContentHash, Engine, Tournament};
use rookery_worker::{BundlePolicy, LocalBuilds, Programs, Tablebases, TrafficLog, WorkerSettings};

use crate::connection::DEFAULT_DATA;
use crate::parsers::{self, CoreList};
use crate::runtime::cores;
use crate::{Result, bad_input};

#[derive(clap::Args)]
pub struct MachineArguments {
    /// Folders of Syzygy tables, separated by colons, or on Windows by semicolons
    #[arg(long, value_name = "DIR")]
    pub syzygy: Option<String>,
    /// Pin each game to its own cores, out of those listed (as in --pin=0,2,4-7) or else out of all
    #[arg(long, value_name = "CORES", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pin: Option<CoreList>,
    /// Append every line to and from an engine to this file
    #[arg(long, value_name = "FILE")]
    pub engine_log: Option<PathBuf>,
}

impl MachineArguments {
    /// Takes the folders of tables that a tournament's file names, unless the command line names some.
    pub fn use_tables_of(&mut self, tournament: &Tournament, folders: Option<&str>) -> Result<()> {
        self.syzygy = self.syzygy.take().or(folders.map(str::to_owned));
        if tournament.conditions.adjudication.syzygy.is_some() && self.syzygy.is_none() {
            return Err(bad_input(
                "the tournament adjudicates by Syzygy tables; name their folder in its `syzygy` key, or with --syzygy",
            ));
        }
        Ok(())
    }

    pub fn apply(&self, mut settings: WorkerSettings) -> Result<WorkerSettings> {
        let log = |path: &PathBuf| {
            crate::output_files::check(path, None::<&Path>)?;
            let file = File::options().append(true).create(true).open(path);
            file.map(TrafficLog::new).map_err(|cause| {
                bad_input!("--engine-log {}: {cause}; choose another path", path.display())
            })
        };

        settings.tablebases =
            self.syzygy.as_deref().map(Tablebases::open).transpose().map_err(bad_input)?;
        settings.pin = self.pin.clone().map(|list| list.0);
        settings.traffic = self.engine_log.as_ref().map(log).transpose()?;
        Ok(settings)
    }
}

pub fn programs(bundles: BundlePolicy) -> Result<Programs> {
    let rookery = env::current_exe()
        .map_err(|cause| failed!("cannot find this program's own file: {cause}"))?;
    Ok(Programs { rookery, builtins: rookery_lab::builtins(), bundles, sandbox: None })
}

/// Lets an in-process worker build engines from `files`, in a cache that all of this user's projects share.
pub fn local_builds(files: HashMap<ContentHash, PathBuf>) -> LocalBuilds {
    LocalBuilds { files, cache: rookery_os::machine::cache_folder().join("rookery") }
}

/// Returns the settings of an in-process worker that plays only built-in bots.
pub fn builtin_worker(slots: usize) -> Result<WorkerSettings> {
    Ok(WorkerSettings::new("local".to_owned(), slots, programs(BundlePolicy::Refuse)?))
}

/// Tests the sandbox and returns it. Engines in it see neither `secrets` nor the default data folder. The
/// first secret is a folder of this process's own.
pub fn sandbox(
    programs: &Programs,
    secrets: &[&Path],
    runtimes: &[PathBuf],
) -> Result<Sandbox, SandboxError> {
    Sandbox::open(SandboxSettings {
        launcher: programs.rookery.clone(),
        secrets: secrets.iter().chain([&Path::new(DEFAULT_DATA)]).map(PathBuf::from).collect(),
        runtimes: runtimes.iter().cloned().chain(rookery_worker::rust_toolchain()).collect(),
        spare_folder: secrets.first().map(|folder| folder.join("scratch")),
    })
}

/// Returns the folders in which an engine's interpreter is looked for.
pub fn search_path(sandbox: Option<&Sandbox>) -> Vec<PathBuf> {
    let own = || env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    sandbox.map_or_else(own, Sandbox::search_path)
}

/// The flag for the folders that confined engines may use besides the system's.
#[derive(clap::Args, Default)]
pub struct RuntimeArguments {
    /// Let engines in the sandbox use this folder, such as a JDK or a Python environment; may be repeated
    #[arg(long = "runtime", value_name = "DIR", value_parser = parsers::folder)]
    pub runtimes: Vec<PathBuf>,
}

/// Returns the most cores that one game of the tournament can keep busy.
fn cores_per_game(tournament: &Tournament) -> usize {
    let engines = || tournament.engines.iter().filter(|engine| !engine.settings.withdrawn);
    let ponderer =
        engines().filter(|engine| engine.settings.ponder).max_by_key(|engine| engine.cores());
    let others = || engines().filter(|engine| ponderer.is_none_or(|it| it.name != engine.name));
    // In the worst case, the pondering engine with the most cores plays all teams but the smallest.
    let most_at = |board: &BoardSettings| {
        let configuration = &board.configuration;
        let few = configuration.teams().iter().map(|team| team.len()).min().unwrap_or(1);
        let own = |engine: &Engine| {
            engine.cores() as usize * if engine.settings.ponder { few } else { 1 }
        };
        let pondering =
            ponderer.map_or(0, |it| it.cores() as usize * (configuration.seats() - few));
        pondering + others().map(own).max().unwrap_or(1)
    };
    tournament.boards.iter().map(most_at).max().unwrap_or(1)
}

/// Returns how many games this machine's cores can play at once.
pub fn default_slots(tournament: &Tournament) -> usize {
    (cores() / cores_per_game(tournament)).max(1)
}

pub fn warn_if_oversubscribed(tournament: &Tournament, slots: usize) {
    let (needed, cores) = (slots * cores_per_game(tournament), cores());
    if needed > cores {
        warn!(
            "a concurrency of {slots} needs {needed} cores and this machine has {cores}, so engines will slow each other down"
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_game_needs_the_cores_of_those_that_ponder_and_of_the_widest_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.toml");
        for (board, first, second, cores) in [
            ("chess", "threads = 4", "", 4),
            ("chess", "threads = 4", "ponder = true", 5),
            ("chess", "threads = 4\nponder = true", "", 5),
            ("chess", "threads = 4\nponder = true", "threads = 2\nponder = true", 6),
            ("cross-2v2", "threads = 4", "ponder = true", 6),
        ] {
            let engine =
                |name, own| format!("[[engines]]\nname = '{name}'\nbuiltin = 'alphabeta'\n{own}\n");
            let head = format!("configurations = ['{board}']\ntime_control = '1+0'\n");
            std::fs::write(&path, head + &engine("a", first) + &engine("b", second)).unwrap();
            let loaded = rookery_files::load(&path, &rookery_lab::builtins()).unwrap();
            assert_eq!(cores_per_game(&loaded.tournament), cores, "{first}; {second}");
        }
    }
}
