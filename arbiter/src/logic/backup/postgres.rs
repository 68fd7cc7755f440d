//! Backing PostgreSQL up, and restoring to it. Both block, and need a Tokio runtime.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tokio_util::sync::CancellationToken;

use super::restore::{Restored, move_folder, stage};
use super::{
    BackupError, OldTokens, append_file, begin_archive, finish_archive, names_in, private_folder,
};
use crate::storage::folder::{DATABASE, FILES, TOKENS, unusable};
use crate::storage::store::postgres::{DatabaseError, Postgres, Session};
use crate::storage::store::{StoreError, transfer};

/// Writes an archive of a database that arbiters may be using. `scratch` needs room for the store.
pub fn back_up_database(url: &str, scratch: &Path, to: impl Write) -> Result<(), BackupError> {
    back_up_from(&Postgres::new(url)?, scratch, to)
}

pub(super) fn back_up_from(
    postgres: &Postgres,
    scratch: &Path,
    to: impl Write,
) -> Result<(), BackupError> {
    let scratch = private_folder(scratch)?;
    let (store, upload) = (scratch.path().join(DATABASE), scratch.path().join("upload"));
    let mut session = Session::new(postgres);
    transfer::to_sqlite(&mut session, &store)?;
    let mut archive = begin_archive(to, &session.arena_id()?, &store)?;
    for hash in session.file_hashes()? {
        session.read_file(hash, File::create(&upload)?)?;
        append_file(&mut archive, &format!("{FILES}/{hash}"), &upload)?;
    }
    Ok(finish_archive(archive)?)
}

/// Restores `archive` into an empty database, and its token files into the folder `data`. A failure, or
/// `stop`, leaves the database empty.
pub fn restore_to_database(
    archive: &Path,
    url: &str,
    data: &Path,
    old_tokens: OldTokens,
    stop: &CancellationToken,
) -> Result<Restored, BackupError> {
    let postgres = Postgres::new(url)?.cancelled_by(stop);
    let restored = (|| {
        let mut session = Session::new(&postgres);
        transfer::begin_on_empty(&mut session)?;
        rookery_os::private::create_folder(data).map_err(unusable(data))?;
        let staging = private_folder(data).map_err(unusable(data))?;
        let restored = stage(archive, staging.path(), old_tokens, stop)?;
        fill(&mut session, staging.path()).map_err(DatabaseError::from)?;
        // Before the commit, since an arena whose admin's token is lost is of little use.
        move_folder(TOKENS, staging.path(), data, &mut Vec::new()).map_err(unusable(data))?;
        session.commit().map_err(DatabaseError::from)?;
        Ok(restored)
    })();
    restored.map_err(|error| if stop.is_cancelled() { BackupError::Interrupted } else { error })
}

fn fill(session: &mut Session, staging: &Path) -> Result<(), StoreError> {
    transfer::to_postgres(&staging.join(DATABASE), session)?;
    for name in names_in(&staging.join(FILES))? {
        let (path, hash) =
            (staging.join(FILES).join(&name), name.parse().map_err(StoreError::damaged)?);
        session.add_file(hash, fs::metadata(&path)?.len(), File::open(&path)?)?;
    }
    Ok(())
}
