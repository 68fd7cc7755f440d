//! Receiving uploaded files. An author can see and use only the files that they uploaded themselves.

use std::{path::PathBuf, pin::pin};

use futures_util::{Stream, TryStreamExt};
use rookery_proto::v1::Network;
use rookery_tournament::ContentHash;
use tokio::{fs::File, io::AsyncWriteExt};

use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result, Unauthenticated};
use crate::logic::tokens::{Caller, Tokens};
use crate::storage::files::Files;
use crate::storage::store::{MIN_FILE_BYTES, Store, Transaction};
use crate::storage::unneeded_files;

const MAX_NAME_BYTES: usize = 200;
const MAX_NETWORKS: usize = 1_000;

#[derive(Clone)]
pub struct Uploads {
    pub store: Store,
    pub files: Files,
    pub tokens: Tokens,
}

impl Uploads {
    /// Returns the hashes of the files that this caller must upload. The other files are kept for the caller,
    /// as if they had just been uploaded.
    pub async fn missing_for(
        &self,
        caller: &Caller,
        hashes: Vec<ContentHash>,
    ) -> Result<Vec<ContentHash>> {
        let (caller, files) = (caller.clone(), self.files.clone());
        let write = self.store.write(move |tx| {
            let mut missing = Vec::new();
            for hash in hashes {
                let is_visible = !caller.is_restricted() || tx.owns_file(&caller.name, hash)?;
                match files.size(tx, hash)?.filter(|_| is_visible) {
                    Some(bytes) => tx.own_file(&caller.name, hash, bytes)?,
                    None => missing.push(hash),
                }
            }
            if caller.is_restricted() && !missing.is_empty() {
                unneeded_files::remove_for_owner(tx, &files, &caller.name)?;
            }
            Ok(missing)
        });
        write.await
    }

    /// Returns the local path of a file that the caller may read.
    pub async fn fetch_for(&self, caller: &Caller, hash: ContentHash) -> Result<PathBuf> {
        let owner = caller.clone();
        let may_read = self.store.read(move |tx| {
            Ok::<_, Error>(!owner.is_restricted() || tx.owns_file(&owner.name, hash)?)
        });
        let path = if may_read.await? { self.files.fetch(hash).await? } else { None };
        Ok(path.ok_or(NotFound::File(hash))?)
    }

    /// Gives a file that the caller has uploaded a name, which keeps the file.
    pub async fn name_network(
        &self,
        caller: &Caller,
        name: String,
        hash: ContentHash,
    ) -> Result<Network> {
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control) {
            return Err(Invalid::NetworkName.into());
        }
        let (owner, files) = (caller.name.clone(), self.files.clone());
        let write = self.store.write(move |tx| {
            let bytes =
                files.size(tx, hash)?.filter(|_| tx.owns_file(&owner, hash).is_ok_and(|owns| owns));
            let bytes = bytes.ok_or(NotFound::File(hash))?;
            tx.name_network(&owner, &name, hash, bytes)?;
            if tx.networks(&owner)?.len() > MAX_NETWORKS {
                return Err(Conflict::NetworkQuota(MAX_NETWORKS).into());
            }
            Ok(Network { name, hash: hash.to_string(), bytes })
        });
        write.await
    }

    pub async fn receive(
        &self,
        caller: &Caller,
        hash: ContentHash,
        parts: impl Stream<Item = Result<Vec<u8>>>,
    ) -> Result<()> {
        let receive = async {
            let _guard =
                if caller.is_restricted() { Some(caller.upload_lock.lock().await) } else { None };
            let (owner, quota) = (caller.clone(), caller.quotas.bytes);
            let left = self.store.read(move |tx| bytes_left(tx, &owner, hash, quota)).await?;
            let (mut parts, mut upload, mut bytes) = (pin!(parts), self.files.begin()?, 0);
            while let Some(data) = parts.try_next().await? {
                bytes += data.len() as u64;
                check_quota(bytes, left, quota)?;
                upload.append(&data).await?;
            }
            Ok::<_, Error>((_guard, upload, bytes))
        };
        let received = caller.revoked.run_until_cancelled(receive).await;
        let (_guard, upload, bytes) = received.ok_or(Unauthenticated::Revoked)??;
        let staged = upload.seal(hash).await?;
        self.tokens.check_upload(staged.path(), "the file").await?;
        // The owner is stored first, so that hanging up cannot leave a file that counts against no quota.
        let (caller, quota) = (caller.clone(), caller.quotas.bytes);
        let own = self.store.write(move |tx| {
            // The author may have uploaded other files meanwhile, through another arbiter.
            check_quota(bytes, bytes_left(tx, &caller, hash, quota)?, quota)?;
            Ok::<_, Error>(tx.own_file(&caller.name, hash, bytes)?)
        });
        own.await?;
        Ok(self.files.keep(vec![staged]).await?)
    }
}

/// Writes an upload to `file`. Fails with `too_large` as soon as the upload is past `max_bytes`.
pub async fn write_parts(
    parts: impl Stream<Item = Result<Vec<u8>>>,
    mut file: File,
    max_bytes: u64,
    too_large: Invalid,
) -> Result<()> {
    let (mut parts, mut bytes) = (pin!(parts), 0);
    while let Some(data) = parts.try_next().await? {
        bytes += data.len() as u64;
        if bytes > max_bytes {
            return Err(too_large.into());
        }
        file.write_all(&data).await?;
    }
    Ok(file.flush().await?)
}

/// Returns the most bytes that this file may have. Uploading one's own file again costs no quota.
fn bytes_left(tx: &Transaction, caller: &Caller, hash: ContentHash, quota: u64) -> Result<u64> {
    Ok(match caller.is_restricted() {
        false => u64::MAX,
        true if tx.owns_file(&caller.name, hash)? => quota,
        true => quota.saturating_sub(tx.bytes_owned(&caller.name)?),
    })
}

fn check_quota(bytes: u64, left: u64, quota: u64) -> Result<(), Conflict> {
    if bytes.max(MIN_FILE_BYTES) > left {
        Err(Conflict::UploadQuota { quota, left })
    } else {
        Ok(())
    }
}
