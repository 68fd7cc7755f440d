//! The two tokens that an arbiter keeps in its data folder: the admin's and the workers'.

use std::path::Path;

use super::secrets::{random_secret, read_or_create, read_token};
use crate::model::role::Role;
use crate::storage::folder::{FolderError, unusable};
use crate::storage::store::postgres::{DatabaseError, Postgres};
use crate::storage::store::{Store, StoreError, Transaction, new_arbiter_id};

pub const IN_FILES: [Role; 2] = [Role::Admin, Role::Worker];

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub enum TokenFileError {
    Folder(#[from] FolderError),
    Store(#[from] StoreError),
}

/// Reads the token files, and writes any that is missing or empty. A new secret in a file replaces the
/// token of the account that the file is named after.
pub fn adopt_token_files(tx: &Transaction, data: &Path) -> Result<(), TokenFileError> {
    for role in IN_FILES {
        let path = role.token_file(data);
        let hash = blake3::hash(read_or_create(&path).map_err(unusable(&path))?.as_bytes());
        match tx.is_revoked(hash)? {
            Some(true) => tracing::info!(
                "the token in tokens/{role} is revoked; for a new one, delete the file and restart"
            ),
            Some(false) => {}
            None => {
                tx.forget_token(role.word())?;
                tx.add_token(hash, role.word(), role)?;
            }
        }
    }
    Ok(())
}

/// Stores the first tokens of a shared store. Later its arbiters' files change nothing, since any arbiter
/// may start with an empty or an old folder.
pub(super) fn adopt_if_first(tx: &Transaction, data: &Path) -> Result<(), TokenFileError> {
    if !tx.has_had_tokens()? {
        return adopt_token_files(tx, data);
    }
    for role in IN_FILES {
        if let Some(hash) = hash_in_file(role, data)
            && tx.is_revoked(hash)? != Some(false)
        {
            tracing::warn!(
                "the token in tokens/{role} does not work in this arena; `rookery token recover` gives the admin a new one"
            );
        }
    }
    Ok(())
}

pub(super) fn hash_in_file(role: Role, data: &Path) -> Option<blake3::Hash> {
    read_token(&role.token_file(data)).ok().map(|secret| blake3::hash(secret.as_bytes()))
}

/// Revokes the token of the account `admin` in a PostgreSQL database, and returns a new one.
pub async fn recover_admin_token(database: &str) -> Result<String, DatabaseError> {
    let postgres = Postgres::new(database)?;
    let checked = postgres.clone();
    tokio::task::spawn_blocking(move || checked.require_arena())
        .await
        .map_err(StoreError::from)??;
    let (id, secret) =
        (new_arbiter_id().map_err(StoreError::from)?, random_secret().map_err(StoreError::from)?);
    let (name, hash) = (Role::Admin.word(), blake3::hash(secret.as_bytes()));
    let store = Store::on_postgres(postgres, id, Default::default());
    store
        .write(move |tx| {
            tx.revoke_tokens(name).and_then(|()| tx.add_token(hash, name, Role::Admin))
        })
        .await?;
    Ok(secret)
}
