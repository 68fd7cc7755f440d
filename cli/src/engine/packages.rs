//! Choosing the machines for which a Python bot's packages are fetched.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rookery_files::{LoadedBot, PythonTarget, this_host};
use rookery_proto::v1::WorkerStatus;
use rookery_tournament::python_minor_version;

use crate::{Result, bad_input};

/// Adds the bot's packages, for the kind of worker that has the most slots. With no such worker, they
/// are for this machine and the Python in `search_path`.
pub fn add_packages(
    bot: &mut LoadedBot,
    workers: &[WorkerStatus],
    search_path: &[PathBuf],
) -> Result<()> {
    let wanted = bot.python_minor_version();
    let version_among = |runtimes: &[String]| {
        let versions = runtimes.iter().filter_map(|name| python_minor_version(name));
        versions.filter(|&version| wanted.is_none_or(|wanted| wanted == version)).max()
    };
    // Connected workers count for more than any number of those that have left.
    let mut slots = BTreeMap::<_, (u64, u64)>::new();
    for worker in workers.iter().filter(|worker| !worker.barred) {
        let Some((platform, minor_version)) =
            worker.platform.clone().zip(version_among(&worker.runtimes))
        else {
            continue;
        };
        let (connected, gone) = slots.entry(PythonTarget { platform, minor_version }).or_default();
        *(if worker.connected { connected } else { gone }) += u64::from(worker.slots);
    }
    let this_machine = || {
        let minor_version =
            wanted.or_else(|| version_among(&rookery_worker::find_runtimes(search_path, &[])))?;
        Some(PythonTarget { platform: this_host().platform, minor_version })
    };
    let target = slots
        .into_iter()
        .max_by_key(|&(_, slots)| slots)
        .map(|(target, _)| target)
        .or_else(this_machine);
    let target = target.ok_or_else(|| {
        bad_input("cannot tell which Python the bot's packages are for; name it in `command`, as in `python3.12 bot.py`")
    })?;
    note!(
        "Fetching the bot's packages for Python 3.{} on {}.",
        target.minor_version,
        target.platform
    );
    bot.add_packages(&target).map(drop).map_err(bad_input)
}
