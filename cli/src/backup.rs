//! `rookery backup` and `rookery restore`.

use std::io;
use std::path::{Path, PathBuf};

use rookery_arbiter::{
    BackupError, DatabaseError, OldTokens, Role, back_up_database, has_store, has_unused_store,
    restore_to_database,
};
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::task::spawn_blocking;

use crate::connection::{Connection, DEFAULT_ADDRESS, DEFAULT_DATA};
use crate::output::{folder_of, write_failure};
use crate::output_files::{self, OldFile};
use crate::runtime::{stop_signals, stop_token};
use crate::{CommandError, Output, Result, bad_input, failed};

/// Write an arbiter's games, programs and tokens to one file, even while it runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery backup arena.tar.zst")]
pub struct BackupArguments {
    /// The archive to write; an earlier backup of the same arena is replaced
    file: PathBuf,
    /// Read this data folder, and ask no arbiter [default: ./rookery-data, if it holds a store and no arbiter is named]
    #[arg(long, value_name = "DIR", conflicts_with = "arbiter")]
    data: Option<PathBuf>,
    /// Read this PostgreSQL database, and ask no arbiter [default: ROOKERY_DATABASE, if no arbiter is named]
    #[arg(long, value_name = "URL", conflicts_with_all = ["arbiter", "data", "tls_ca"])]
    database: Option<String>,
    /// Ask the arbiter at this address, or one of several that commas separate [default: ROOKERY_ARBITER, or 127.0.0.1:7400]
    #[arg(long, value_name = "URL")]
    arbiter: Option<String>,
    /// A file that holds the admin's token [default: ROOKERY_TOKEN, or for an arbiter on this machine the one in ./rookery-data]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    tls_ca: Option<PathBuf>,
}

/// Check a backup, and make a data folder or a PostgreSQL database of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery restore arena.tar.zst --data restored")]
pub struct RestoreArguments {
    /// An archive that `rookery backup` wrote
    file: PathBuf,
    /// Fill this empty PostgreSQL database: postgres://USER:PASSWORD@HOST:PORT/NAME
    #[arg(long, value_name = "URL")]
    database: Option<String>,
    /// The folder to fill, which must hold no store; with --database, the folder for the token files
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Let the backup's tokens work, even any that were revoked since; for a planned move
    #[arg(long)]
    keep_tokens: bool,
}

/// What a backup is read from.
enum Source {
    Folder(PathBuf),
    Database(String),
    Arbiter(String),
}

impl Source {
    fn choose(data: Option<PathBuf>, database: Option<String>, arbiter: Option<String>) -> Self {
        if let Some(folder) = data.as_ref().filter(|data| has_unused_store(data)) {
            tracing::warn!(
                "an arbiter on PostgreSQL has used {}, and this backs up only the SQLite store there; for the database, use --database or --arbiter",
                folder.display()
            );
        }
        let variable = |name| std::env::var(name).ok().filter(|url| !url.is_empty());
        let default = Path::new(DEFAULT_DATA);
        let is_in_default = || has_store(default) && !has_unused_store(default);
        (data.map(Self::Folder).or(database.map(Self::Database)).or(arbiter.map(Self::Arbiter)))
            .or_else(|| variable("ROOKERY_ARBITER").map(Self::Arbiter))
            .or_else(|| variable("ROOKERY_DATABASE").map(Self::Database))
            .or_else(|| is_in_default().then(|| Self::Folder(default.into())))
            .unwrap_or_else(|| Self::Arbiter(DEFAULT_ADDRESS.into()))
    }
}

pub async fn back_up(arguments: BackupArguments, out: Output) -> Result<()> {
    let BackupArguments { file, data, database, arbiter, token_file, tls_ca } = arguments;
    let source = Source::choose(data, database, arbiter);
    output_files::check(&file, token_file.iter().chain(&tls_ca))?;
    if file.metadata().is_ok_and(|found| !found.is_file()) {
        return Err(bad_input!("{} is no plain file; name one", file.display()));
    }
    let mut signals = stop_signals()?;
    let folder = folder_of(&file);
    // Every partial file goes in this folder, which is removed after a failure or a signal.
    let scratch = tempfile::tempdir_in(folder).map_err(|cause| {
        let (folder, cause) = (folder.display(), cause.kind());
        bad_input!("cannot write in {folder}: {cause}; choose another place for the backup")
    })?;
    let cannot_write = |cause| write_failure(file.display(), &cause);
    let archive = NamedTempFile::new_in(&scratch).map_err(cannot_write)?;
    rookery_os::private::restrict(archive.path()).map_err(cannot_write)?;
    let (writer, scratch_path) =
        (archive.reopen().map_err(cannot_write)?, scratch.path().to_owned());
    let write = async {
        let copy = match source {
            Source::Folder(data) => {
                spawn_blocking(move || rookery_arbiter::back_up(&data, &scratch_path, writer))
            }
            Source::Database(url) => {
                spawn_blocking(move || back_up_database(&url, &scratch_path, writer))
            }
            Source::Arbiter(arbiter) => {
                let client = Connection { arbiter, token_file, tls_ca }.client(Role::Admin)?;
                return Ok::<_, CommandError>(client.back_up(writer, &file).await?);
            }
        };
        Ok(copy.await.map_err(failed)??)
    };
    tokio::select! {
        written = write => written?,
        () = signals.next() => return Err(failed("interrupted; no backup was written")),
    }

    if !rookery_arbiter::are_of_one_arena([&file, archive.path()]) {
        output_files::set_aside(&file)?.into_iter().for_each(OldFile::keep);
    }
    let bytes = put_in_place(archive, &file, folder).map_err(cannot_write)?;
    let document = json!({ "file": file.to_string_lossy(), "bytes": bytes });
    let file = file.display();
    let text = format!(
        "Wrote {file}, {bytes} bytes. Keep it private: it holds the bots, and may hold tokens."
    );
    out.either(&document, text)
}

fn put_in_place(archive: NamedTempFile, file: &Path, folder: &Path) -> io::Result<u64> {
    archive.as_file().sync_all()?;
    let bytes = archive.persist(file)?.metadata()?.len();
    rookery_os::file::sync_folder(folder)?;
    Ok(bytes)
}

pub async fn restore(arguments: RestoreArguments, out: Output) -> Result<()> {
    let RestoreArguments { file, database, data, keep_tokens } = arguments;
    let old_tokens = if keep_tokens { OldTokens::Keep } else { OldTokens::Revoke };
    let stop = stop_token()?;
    let restored = tokio::task::block_in_place(|| match &database {
        Some(url) => restore_to_database(&file, url, &data, old_tokens, &stop),
        None => rookery_arbiter::restore(&file, &data, old_tokens, &stop),
    });
    let accounts = restored?.accounts_without_tokens;
    if out.json {
        let accounts = accounts.iter().map(|(name, role)| json!({"name": name, "role": role}));
        let accounts: Vec<_> = accounts.collect();
        return out
            .json(&json!({"data": data.to_string_lossy(), "accounts_without_tokens": accounts}));
    }
    let path = data.to_string_lossy();
    let quoted = rookery_os::path::quote_for_shell(&path);
    let mut text = match database {
        Some(_) => {
            "Restored the database. Start `rookery arbiter` with the same --database.".into()
        }
        None => format!("Restored {path}. Start `rookery arbiter --data {quoted}`."),
    };
    if !keep_tokens {
        text += &format!(
            "\nThe backup's tokens no longer work. The new ones of the admin and the workers are in {}.",
            data.join("tokens").display()
        );
    }
    if !accounts.is_empty() {
        text += "\nTo give an account that you still trust a new token:";
    }
    for (name, role) in accounts {
        text += &format!("\n  rookery token create --existing-account --role {role} --name {name}");
    }
    out.text(text)
}

impl From<BackupError> for CommandError {
    fn from(error: BackupError) -> Self {
        match error {
            BackupError::NoStore(_) | BackupError::HasStore(_) | BackupError::Archive { .. } => {
                bad_input(error)
            }
            BackupError::Database(error) => error.into(),
            _ => failed(error),
        }
    }
}

impl From<DatabaseError> for CommandError {
    fn from(error: DatabaseError) -> Self {
        if error.is_bad_input() { bad_input(error) } else { failed(error) }
    }
}
