//! Taking files in. To an author, only those that they have uploaded themselves are here.

use std::pin::pin;

use futures_util::{Stream, TryStreamExt};
use rookery_tournament::ContentHash;

use crate::{
    logic::{
        error::{Conflict, Error, Unauthenticated},
        tokens::{Caller, Tokens},
    },
    storage::{
        files::Files,
        store::{LEAST_FILE_BYTES, Store, StoreError},
        unneeded_files,
    },
};

pub struct Uploads {
    pub store: Store,
    pub files: Files,
    pub tokens: Tokens,
    /// How many bytes of files each author may have.
    pub quota: u64,
}

impl Uploads {
    /// Those of the files that this caller must upload before using them. The others are held
    /// for the caller, as if they had just been uploaded.
    pub async fn missing_for(
        &self,
        caller: &Caller,
        hashes: Vec<ContentHash>,
    ) -> Result<Vec<ContentHash>, Error> {
        let (caller, files) = (caller.clone(), self.files.clone());
        let write = self.store.write(move |tx| {
            let mut missing = Vec::new();
            for hash in hashes {
                let is_visible = !caller.is_confined() || tx.owns_file(&caller.name, hash)?;
                match files.size(hash).filter(|_| is_visible) {
                    Some(bytes) => tx.own_file(&caller.name, hash, bytes)?,
                    None => missing.push(hash),
                }
            }
            if caller.is_confined() && !missing.is_empty() {
                unneeded_files::remove_for_owner(tx, &files, &caller.name)?;
            }
            Ok(missing)
        });
        write.await
    }

    /// Stores a file as the caller's.
    pub async fn receive(
        &self,
        caller: &Caller,
        hash: ContentHash,
        parts: impl Stream<Item = Result<Vec<u8>, Error>>,
    ) -> Result<(), Error> {
        let receive = async {
            let (_turn, room) = match caller.is_confined() {
                true => (Some(caller.upload_turn.lock().await), self.room(caller, hash).await?),
                false => (None, u64::MAX),
            };
            let (mut parts, mut upload, mut bytes) = (pin!(parts), self.files.begin()?, 0);
            while let Some(data) = parts.try_next().await? {
                bytes += data.len() as u64;
                if bytes.max(LEAST_FILE_BYTES) > room {
                    return Err(Error::from(Conflict::UploadQuota {
                        quota: self.quota,
                        left: room,
                    }));
                }
                upload.append(&data).await?;
            }
            Ok((_turn, upload, bytes))
        };
        let received = caller.revoked.run_until_cancelled(receive).await;
        let (_turn, upload, bytes) = received.ok_or(Unauthenticated::Revoked)??;
        let staged = upload.seal(hash).await?;
        self.tokens.check_upload(staged.path(), "the file").await?;
        // Owned before it is kept, so that hanging up cannot leave a file that counts for nobody.
        let owner = caller.name.clone();
        self.store.write(move |tx| tx.own_file(&owner, hash, bytes)).await?;
        Ok(self.files.keep(vec![staged]).await?)
    }

    /// How large this file may be. Sending one's own file again costs nothing.
    async fn room(&self, caller: &Caller, hash: ContentHash) -> Result<u64, StoreError> {
        let (owner, quota) = (caller.name.clone(), self.quota);
        let read = self.store.read(move |tx| match tx.owns_file(&owner, hash)? {
            true => Ok(quota),
            false => Ok(quota.saturating_sub(tx.bytes_owned(&owner)?)),
        });
        read.await
    }
}
