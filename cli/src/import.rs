//! `rookery import`: storing outside PGN, to be rated with the arena's own games.

use std::path::PathBuf;

use rookery_client::Client;
use serde_json::json;

use crate::connection::Connection;
use crate::{Output, Result};

/// Store the games of PGN files, to be rated with all the others
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery import games.pgn --data rookery-data")]
pub struct Arguments {
    /// PGN, plain or packed with gzip, zip, zstd, xz or bzip2; each file becomes one import
    #[arg(required = true, value_name = "FILE.pgn")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    connection: Connection,
    /// Store them in this data folder, which may be new, instead of sending them to an arbiter
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

pub async fn run(Arguments { files, connection, data }: Arguments, out: Output) -> Result<()> {
    for file in &files {
        // Opening a folder succeeds, and opening a pipe twice would lose its start.
        let found = file.metadata().and_then(|it| {
            if it.is_dir() { Err(std::io::ErrorKind::IsADirectory.into()) } else { Ok(()) }
        });
        found.map_err(|cause| bad_input!("cannot read {}: {cause}", file.display()))?;
    }
    let lab = match data {
        Some(data) => rookery_lab::Lab::open(&data, Default::default()).await?,
        None => {
            return connection
                .with_client(None, async |client| import(client, &files, out).await)
                .await;
        }
    };
    let imported = import(lab.client(), &files, out).await;
    lab.close().await?;
    imported
}

async fn import(client: &Client, files: &[PathBuf], out: Output) -> Result<()> {
    let (mut answers, mut lines) = (Vec::new(), Vec::new());
    for file in files {
        let answer = client.import(file).await?;
        let (skipped, name) = (answer.unfinished + answer.unreadable, file.display());
        if skipped > 0 {
            let more = if skipped > answer.problems.len() as u64 { "\n  …" } else { "" };
            warn!("games left out: {skipped}\n  {}{more}", answer.problems.join("\n  "));
        }
        let id = answer.id.as_ref().map(|id| format!(" as {id}")).unwrap_or_default();
        lines.push(format!(
            "{name}: {} games imported{id}, {} imported before, {} unfinished, {} unreadable",
            answer.imported, answer.duplicates, answer.unfinished, answer.unreadable
        ));
        answers.push(answer);
    }
    if answers.iter().all(|it| it.imported + it.duplicates == 0) {
        let names = Vec::from_iter(files.iter().map(|file| file.to_string_lossy()));
        return Err(bad_input!(
            "{}: no finished game to import; give PGN with White, Black and Result tags",
            names.join(", ")
        ));
    }
    let total = |count: fn(&rookery_proto::v1::ImportGamesResponse) -> u64| {
        answers.iter().map(count).sum::<u64>()
    };
    let document = json!({
        "imported": total(|it| it.imported),
        "duplicates": total(|it| it.duplicates),
        "unfinished": total(|it| it.unfinished),
        "unreadable": total(|it| it.unreadable),
        "files": answers,
    });
    out.either(&document, lines.join("\n"))
}
