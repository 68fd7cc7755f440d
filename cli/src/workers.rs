//! `rookery workers`: listing and barring a cluster's workers.

use std::collections::BTreeMap;

use rookery_arbiter::Role;
use rookery_proto::v1::WorkerStatus;
use rookery_web::{documents, wording};
use serde_json::json;

use crate::connection::Connection;
use crate::output::{align_right, known, table};
use crate::{Output, Result};

/// List the workers of a cluster, or bar one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery workers list")]
pub struct Arguments {
    #[command(flatten)]
    connection: Connection,
    #[command(subcommand)]
    action: WorkersCommand,
}

#[derive(clap::Subcommand)]
enum WorkersCommand {
    /// List workers with their counts, and flag those whose results are outliers
    #[command(after_help = "Example:\n  rookery workers list --json")]
    List,
    /// Disconnect a worker, and refuse it from now on
    #[command(after_help = "Example:\n  rookery workers bar attic --void")]
    Bar {
        /// The worker's name
        name: String,
        /// Discard all the worker's games, in every tournament, and have them played again
        #[arg(long)]
        void: bool,
    },
    /// Let a barred worker connect again; voided games stay void
    #[command(after_help = "Example:\n  rookery workers unbar attic")]
    Unbar {
        /// The worker's name
        name: String,
    },
}

pub async fn run(Arguments { connection, action }: Arguments, out: Output) -> Result<()> {
    let client = connection.client(Role::Admin)?;
    let (document, words) = match action {
        WorkersCommand::List => {
            let workers = client.workers().await?;
            let items: Vec<documents::Worker> = documents::all(&workers);
            (json!(documents::List::whole(items)), text(&workers))
        }
        WorkersCommand::Bar { name, void } => {
            let voided = client.bar(&name, void).await?;
            let games = match void {
                true => format!("Games voided: {voided}."),
                false => "Its stored games still count; --void has them played again.".to_owned(),
            };
            let document = json!({"name": name, "barred": true, "voided": voided});
            (document, format!("{name} is barred. {games}"))
        }
        WorkersCommand::Unbar { name } => {
            client.unbar(&name).await?;
            (json!({"name": name, "barred": false}), format!("{name} may connect again."))
        }
    };
    out.either(&document, words)
}

fn text(workers: &[WorkerStatus]) -> String {
    let mut table = table([
        "Name",
        "State",
        "Platform",
        "Slots",
        "Speed",
        "Games",
        "Faults",
        "Failures",
        "Refused",
        "Last seen",
        "Sandbox",
    ]);
    let mut reasons = String::new();
    for worker in workers {
        let mut state = wording::worker_state(worker).to_owned();
        if let Some(reason) = &worker.flagged {
            state += ", flagged";
            reasons += &format!("\n\n{} is flagged: {reason}", worker.name);
        }
        table.add_row([
            worker.name.clone(),
            state,
            known(worker.platform.clone(), |platform| platform),
            worker.slots.to_string(),
            known(worker.speed, |speed| format!("{speed:.2}")),
            worker.games.to_string(),
            worker.faults.to_string(),
            worker.failures.to_string(),
            worker.refused.to_string(),
            documents::time(worker.last_seen_ms),
            wording::sandbox(worker),
        ]);
    }
    align_right(table, &[3, 4, 5, 6, 7, 8]).trim_fmt() + &runtimes(workers) + &reasons
}

/// Returns a line for each set of runtimes that connected workers have.
fn runtimes(workers: &[WorkerStatus]) -> String {
    let mut names = BTreeMap::<_, Vec<_>>::new();
    for worker in workers.iter().filter(|worker| worker.connected && !worker.runtimes.is_empty()) {
        names.entry(&worker.runtimes).or_default().push(&*worker.name);
    }
    let line = |(runtimes, names): (&Vec<String>, Vec<&str>)| {
        let others =
            if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        format!("\n\nRuntimes of {}{others}: {}", names[0], runtimes.join(" "))
    };
    names.into_iter().map(line).collect()
}
