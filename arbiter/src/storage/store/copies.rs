//! Copying a store, and checking a copy.

use std::path::Path;

use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
};

use super::{MIGRATIONS, StoreError, now_ms};

/// Copies the store as it is at one moment, and holds up no writer.
pub fn snapshot(store: &Path, to: &Path) -> Result<(), StoreError> {
    let source = Connection::open_with_flags(store, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut copy = Connection::open(to)?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    // Unlike VACUUM INTO, this keeps rowids, which clients hold as cursors. It takes one step,
    // since a commit between two would start it again.
    if Backup::new(&source, &mut copy)?.step(-1)? != StepResult::Done {
        let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
        return Err(rusqlite::Error::SqliteFailure(busy, None).into());
    }
    copy.close().map_err(|(_, cause)| cause.into())
}

/// Fails unless this is a sound store that this version can open.
pub fn inspect(store: &Path) -> Result<(), StoreError> {
    let store = Connection::open(store)?;
    match store.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0))? {
        0 => return Err(StoreError::damaged("no tables of Rookery's")),
        version if version > MIGRATIONS.len() => return Err(StoreError::TooNew),
        _ => {}
    }
    let verdict: String = store.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(StoreError::Damaged(verdict)) }
}

/// Revokes every token in a copy, and gives the name and role of each. Their accounts stay.
pub fn revoke_all_tokens(store: &Path) -> Result<Vec<(String, String)>, StoreError> {
    let store = Connection::open(store)?;
    let sql =
        "UPDATE tokens SET revoked_at_ms = ? WHERE revoked_at_ms IS NULL RETURNING name, role";
    let mut revoked: Vec<_> = store
        .prepare(sql)?
        .query_map([now_ms()], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    revoked.sort();
    store.close().map_err(|(_, cause)| cause)?;
    Ok(revoked)
}
