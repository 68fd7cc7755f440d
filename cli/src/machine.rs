//! How this machine plays games: the flags that `run` and `worker` share.

use std::{
    env,
    fs::File,
    path::{Path, PathBuf},
    str::FromStr,
};

use clap::builder::RangedU64ValueParser;
use rookery_os::sandbox::{Sandbox, SandboxError};
use rookery_tournament::{BoardSettings, Engine, Tournament};
use rookery_worker::{BundlePolicy, Programs, Tablebases, TrafficLog, WorkerSettings};

use crate::{connection::DEFAULT_DATA, failure::Failure, output::warn, runtime::cores};

const MAX_CORE: usize = 1_023;

#[derive(clap::Args)]
pub struct Machine {
    /// Folders of Syzygy tables, separated by colons
    #[arg(long, value_name = "DIR")]
    pub syzygy: Option<String>,
    /// Hold each game on cores of its own: of those listed, as in --pin=0,2,4-7, or else of all
    #[arg(long, value_name = "CORES", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pin: Option<CoreList>,
    /// Append every line to and from an engine to this file
    #[arg(long, value_name = "FILE")]
    pub engine_log: Option<PathBuf>,
}

impl Machine {
    pub fn settings(
        &self,
        name: String,
        slots: usize,
        programs: Programs,
    ) -> Result<WorkerSettings, Failure> {
        let log = |path: &PathBuf| {
            crate::output_files::check(path, None::<&Path>)?;
            let file = File::options().append(true).create(true).open(path);
            file.map(TrafficLog::new).map_err(|cause| {
                Failure::input(format_args!(
                    "--engine-log {}: {cause}; choose another path",
                    path.display()
                ))
            })
        };
        let mut settings = WorkerSettings::new(name, slots, programs);
        settings.tablebases =
            self.syzygy.as_deref().map(Tablebases::open).transpose().map_err(Failure::input)?;
        settings.pin = self.pin.clone().map(|list| list.0);
        settings.traffic = self.engine_log.as_ref().map(log).transpose()?;
        Ok(settings)
    }
}

/// Such as `0,2,4-7`. It may be empty.
#[derive(Clone)]
pub struct CoreList(pub Vec<usize>);

impl FromStr for CoreList {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut cores = Vec::new();
        for part in text.split(',').filter(|part| !part.is_empty()) {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last @ ..=MAX_CORE)) if first <= last => cores.extend(first..=last),
                _ => {
                    return Err(format!(
                        "{part:?} is not a core or a range of them; write a list such as 0,2,4-7"
                    ));
                }
            }
        }
        Ok(Self(cores))
    }
}

pub fn slot_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=1_024)
}

pub fn programs(bundles: BundlePolicy) -> Result<Programs, Failure> {
    let rookery = env::current_exe().map_err(|cause| {
        Failure::running(format_args!("cannot find this program's own file: {cause}"))
    })?;
    Ok(Programs { rookery, builtins: rookery_lab::builtins(), bundles, sandbox: None })
}

/// Tries the sandbox out. It hides `secrets`, and the data folder of an arbiter that runs here.
pub fn sandbox(programs: &Programs, secrets: &[&Path]) -> Result<Sandbox, SandboxError> {
    let secrets: Vec<_> =
        secrets.iter().chain([&Path::new(DEFAULT_DATA)]).map(PathBuf::from).collect();
    Sandbox::open(programs.rookery.clone(), &secrets)
}

/// The most cores that one of its games keeps busy.
fn cores_per_game(tournament: &Tournament) -> usize {
    let engines = || tournament.engines.iter().filter(|engine| !engine.settings.withdrawn);
    let ponderer =
        engines().filter(|engine| engine.settings.ponder).max_by_key(|engine| engine.cores());
    let others = || engines().filter(|engine| ponderer.is_none_or(|it| it.name != engine.name));
    // At worst, the widest that ponders plays every team but the smallest.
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

/// As many games as the cores have room for.
pub fn default_slots(tournament: &Tournament) -> usize {
    (cores() / cores_per_game(tournament)).max(1)
}

pub fn warn_if_crowded(tournament: &Tournament, slots: usize) {
    let (needed, cores) = (slots * cores_per_game(tournament), cores());
    if needed > cores {
        warn(format_args!(
            "a concurrency of {slots} needs {needed} cores and this machine has {cores}, so engines will slow each other down"
        ));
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
