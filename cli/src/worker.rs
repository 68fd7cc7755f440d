//! `rookery worker`: playing games for an arbiter.

use std::{path::PathBuf, process, time::Duration};

use rookery_arbiter::Role;
use rookery_client::{Client, retry_through_outage};
use rookery_os::machine::host_name;
use rookery_worker::{BundlePolicy, MAX_PROCESSES_PER_SLOT, Shutdown, WorkerSettings};

use crate::connection::Connection;
use crate::machine::{MachineArguments, RuntimeArguments, programs, sandbox, search_path};
use crate::open_files::slots_within_limit;
use crate::runtime::{cores, stop_signals};
use crate::{Result, failed, parsers};

/// Play games for an arbiter
///
/// On Ctrl-C or SIGTERM the worker finishes its games in progress; on a second signal, it hands them back.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rookery worker --arbiter http://arena:7400 --token-file worker.token"
)]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    /// How many games to play at once [default: the number of cores]
    #[arg(long, value_name = "N", value_parser = parsers::slot_count())]
    slots: Option<usize>,
    /// The name kept with each game [default: the host's name and the process id]
    #[arg(long)]
    name: Option<String>,
    /// Run uploaded programs outside the sandbox, with all the rights of this user
    #[arg(long, conflicts_with = "runtimes")]
    no_sandbox: bool,
    #[command(flatten)]
    runtimes: RuntimeArguments,
    /// How long an engine's build may take [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = parsers::timeout)]
    build_timeout: Option<Duration>,
    /// The folder for downloaded programs
    #[arg(long, value_name = "DIR", default_value = "rookery-cache")]
    cache: PathBuf,
    /// Remove the least recently used programs once the cache holds more than this
    #[arg(long, value_name = "MIB", default_value_t = WorkerSettings::CACHE_MB)]
    cache_mb: u64,
    #[command(flatten)]
    machine: MachineArguments,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let Arguments { connection, slots, name, no_sandbox, cache, cache_mb, machine, .. } = arguments;
    let runtimes = arguments.runtimes.runtimes;
    if connection.given_token()?.is_none() {
        // An arbiter that is starting at the same time may not have written its token files yet.
        wait_for(&connection.client_with(None)?).await;
    }
    let client = connection.client(Role::Worker)?;
    let mut programs = programs(BundlePolicy::Download { cache: cache.clone() })?;
    if !no_sandbox {
        let secrets = [Some(&*cache), connection.token_file.as_deref()];
        match sandbox(&programs, &secrets.into_iter().flatten().collect::<Vec<_>>(), &runtimes) {
            Ok(sandbox) => programs.sandbox = Some(sandbox),
            Err(cause) => {
                tracing::warn!(
                    "{cause}. This worker plays only built-in bots; --no-sandbox runs uploaded programs unconfined"
                );
                programs.bundles = BundlePolicy::Refuse;
            }
        }
    }
    let search_path = search_path(programs.sandbox.as_ref());
    let slots = slots_within_limit(slots.unwrap_or_else(cores), MAX_PROCESSES_PER_SLOT);
    let name = name.unwrap_or_else(|| format!("{}-{}", host_name(), process::id()));
    let mut settings = machine.apply(WorkerSettings::new(name, slots, programs))?;
    settings.host = rookery_worker::host(settings.slots);
    settings.host.runtimes = rookery_worker::find_runtimes(&search_path, &runtimes);
    settings.build_time_limit = arguments.build_timeout.unwrap_or(settings.build_time_limit);
    settings.speed = Some(rookery_worker::speed());
    settings.cache_mb = cache_mb;

    let (mut signals, shutdown) = (stop_signals()?, Shutdown::default());
    let work = rookery_worker::work(client, settings, shutdown.clone());
    tokio::spawn(async move {
        signals.next().await;
        tracing::info!("finishing the games in progress; signal again to hand them back");
        shutdown.drain.cancel();
        signals.next().await;
        shutdown.abort.cancel();
    });
    work.await.map_err(failed)
}

async fn wait_for(client: &Client) {
    let ask = || client.tournaments(Some(""));
    let _ = retry_through_outage(ask, |error| tracing::warn!("{error}. Still trying")).await;
}
