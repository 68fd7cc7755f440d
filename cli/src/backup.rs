//! `rookery backup` and `rookery restore`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rookery_arbiter::{BackupError, OldTokens, Role, has_store};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::connection::{Connection, DEFAULT_ADDRESS, DEFAULT_DATA};
use crate::output::{folder_of, write_failure};
use crate::output_files::{self, OldFile};
use crate::runtime::{stop_signals, stop_token};
use crate::{CommandError, Output, Result, bad_input, failed};

/// Write an arbiter's games, programs and tokens to one file, even while it runs
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery backup arena.tar.zst")]
pub struct BackupArguments {
    /// The archive to write; an earlier backup of the same folder is replaced
    file: PathBuf,
    /// Read this data folder, and ask no arbiter [default: ./rookery-data, if it holds a store and no arbiter is named]
    #[arg(long, value_name = "DIR", conflicts_with = "arbiter")]
    data: Option<PathBuf>,
    /// Ask the arbiter at this address [default: ROOKERY_ARBITER, or 127.0.0.1:7400]
    #[arg(long, value_name = "URL")]
    arbiter: Option<String>,
    /// A file that holds the admin's token [default: ROOKERY_TOKEN, or for an arbiter on this machine the one in ./rookery-data]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Use TLS, and trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE", conflicts_with = "data")]
    tls_ca: Option<PathBuf>,
}

/// Check a backup, and make a data folder of it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rookery restore arena.tar.zst --data restored")]
pub struct RestoreArguments {
    /// An archive that `rookery backup` wrote
    file: PathBuf,
    /// The folder to fill, which must hold no store
    #[arg(long, value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// Let the backup's tokens work, even any that were revoked since; for a planned move
    #[arg(long)]
    keep_tokens: bool,
}

pub async fn back_up(arguments: BackupArguments, out: Output) -> Result<()> {
    let BackupArguments { file, data, arbiter, token_file, tls_ca } = arguments;
    let arbiter =
        arbiter.or_else(|| std::env::var("ROOKERY_ARBITER").ok().filter(|url| !url.is_empty()));
    let data = data.or_else(|| {
        Some(DEFAULT_DATA.into()).filter(|data: &PathBuf| arbiter.is_none() && has_store(data))
    });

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
    // A temporary file has mode 0600 from the start.
    let archive = NamedTempFile::new_in(&scratch).map_err(cannot_write)?;
    let (writer, scratch_path) =
        (archive.reopen().map_err(cannot_write)?, scratch.path().to_owned());
    let write = async {
        if let Some(data) = data {
            let copy = move || rookery_arbiter::back_up(&data, &scratch_path, writer);
            return Ok(tokio::task::spawn_blocking(copy).await.map_err(failed)??);
        }
        let arbiter = arbiter.unwrap_or_else(|| DEFAULT_ADDRESS.into());
        let client = Connection { arbiter, token_file, tls_ca }.client(Role::Admin)?;
        Ok::<_, CommandError>(client.back_up(writer, &file).await?)
    };
    tokio::select! {
        written = write => written?,
        () = signals.next() => return Err(failed("interrupted; no backup was written")),
    }

    if !rookery_arbiter::are_of_one_folder([&file, archive.path()]) {
        output_files::set_aside(&file)?.into_iter().for_each(OldFile::keep);
    }
    let bytes = put_in_place(archive, &file, folder).map_err(cannot_write)?;
    let document = json!({ "file": file.to_string_lossy(), "bytes": bytes });
    let file = file.display();
    let text = format!("Wrote {file}, {bytes} bytes. It holds the tokens: keep it private.");
    out.either(&document, text)
}

fn put_in_place(archive: NamedTempFile, file: &Path, folder: &Path) -> io::Result<u64> {
    archive.as_file().sync_all()?;
    let bytes = archive.persist(file)?.metadata()?.len();
    File::open(folder)?.sync_all()?;
    Ok(bytes)
}

pub async fn restore(arguments: RestoreArguments, out: Output) -> Result<()> {
    let RestoreArguments { file, data, keep_tokens } = arguments;
    let old_tokens = if keep_tokens { OldTokens::Keep } else { OldTokens::Revoke };
    let stop = stop_token()?;
    let accounts =
        tokio::task::block_in_place(|| rookery_arbiter::restore(&file, &data, old_tokens, &stop))?;
    if out.json {
        let accounts = accounts.iter().map(|(name, role)| json!({"name": name, "role": role}));
        let accounts: Vec<_> = accounts.collect();
        return out
            .json(&json!({"data": data.to_string_lossy(), "accounts_without_tokens": accounts}));
    }
    let path = data.to_string_lossy();
    let quoted = shlex::try_quote(&path).unwrap_or_default();
    let mut text = format!("Restored {path}. Start `rookery arbiter --data {quoted}`.");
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
            _ => failed(error),
        }
    }
}
