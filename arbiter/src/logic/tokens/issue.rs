//! Making, listing and revoking tokens.

use std::{collections::HashMap, path::Path, sync::Arc};

use parking_lot::Mutex;

use super::files::{IN_FILES, TokenFileError, adopt_if_first, adopt_token_files, hash_in_file};
use super::{Caller, LiveToken, Quotas, Rate, Role, Shared, Tokens, random_secret};
use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result};
use crate::storage::store::{Store, StoreError, StoredAccount, StoredToken, Transaction};

const MAX_NAME_BYTES: usize = 64;
/// Few enough that the list of tokens fits in one message.
const MAX_TOKENS: usize = 30_000;

impl Tokens {
    /// Stores the tokens in the data folder's files, if they are new, and reads all tokens.
    pub async fn open(
        data: &Path,
        private: bool,
        rate_limit: u32,
        quotas: Quotas,
        store: Store,
    ) -> Result<Self, TokenFileError> {
        let adopt = if store.is_shared() { adopt_if_first } else { adopt_token_files };
        let folder = data.to_owned();
        store.write(move |tx| adopt(tx, &folder)).await?;
        let tokens = Self(Arc::new(Shared {
            live: Mutex::default(),
            buckets: Mutex::default(),
            quotas,
            changes_read: Mutex::default(),
            admin_file_hash: hash_in_file(Role::Admin, data).filter(|_| !store.is_shared()),
            store,
            private,
            rate: Rate::new(rate_limit),
            addresses: Mutex::default(),
        }));
        tokens.refresh().await?;
        Ok(tokens)
    }

    /// Reads the tokens again if they have changed in the store, and ends the streams of those that are revoked.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        let known = *self.0.changes_read.lock();
        let read = self.0.store.read(move |tx| match Some(tx.token_changes()?) {
            changes if changes == known => Ok(None),
            changes => tx.tokens_and_sessions().map(|tokens| Some((changes, tokens))),
        });
        let Some((changes, stored)) = read.await? else { return Ok(()) };
        let (mut changes_read, mut live) = (self.0.changes_read.lock(), self.0.live.lock());
        // Another call may have read a later state meanwhile.
        if *changes_read == known || *changes_read < changes {
            *changes_read = changes;
            let mut old = std::mem::take(&mut *live);
            let lock_of =
                |token: &LiveToken| (token.caller.name.clone(), token.caller.upload_lock.clone());
            let mut upload_locks = HashMap::<_, _>::from_iter(old.values().map(lock_of));
            for StoredToken { hash, expires_at_ms, account, .. } in stored {
                let mut caller = Caller::new(&account.name, account.role);
                (caller.team, caller.quotas) = (account.team, self.0.quotas.with(account.quotas));
                caller.upload_lock = upload_locks.entry(account.name).or_default().clone();
                // A stream was opened with its caller's role, and so it ends if the role changes.
                if old.get(&hash).is_some_and(|known| known.caller.role == caller.role) {
                    caller.revoked =
                        old.remove(&hash).map(|known| known.caller.revoked).unwrap_or_default();
                }
                live.insert(hash, LiveToken { caller, expires_at_ms });
            }
            old.values().for_each(|token| token.caller.revoked.cancel());
        }
        Ok(())
    }

    /// Returns a new token, which cannot be read again later. Refuses an account that already owns anything,
    /// unless `existing_account` is set.
    pub async fn create(
        &self,
        by: Caller,
        name: String,
        role: Role,
        existing_account: bool,
    ) -> Result<String> {
        check_name(&name, role)?;
        let secret = random_secret()?;
        let hash = blake3::hash(secret.as_bytes());
        let write = self.0.store.write(move |tx| {
            let tokens = tx.tokens()?;
            if let Some(taken) = tokens.iter().find(|token| {
                token.label.is_empty() && token.account.name.eq_ignore_ascii_case(&name)
            }) {
                return Err(Error::from(Conflict::HasToken(taken.account.name.clone())));
            }
            check_account(tx, &name, existing_account)?;
            if existing_account && role != Role::Admin && !tx.has_another_admin(&name)? {
                return Err(Conflict::LastAdmin(name).into());
            } else if tokens.len() >= MAX_TOKENS {
                return Err(Conflict::TooManyTokens(MAX_TOKENS).into());
            }
            tx.add_token(hash, &name, role)?;
            tracing::info!("{name:?} is given a token, as {role}");
            Ok(tx.audit(&by.name, "made a token", &format!("for {name}, as {role}"), None)?)
        });
        write.await?;
        self.refresh().await?;
        Ok(secret)
    }

    pub async fn list(&self) -> Result<Vec<StoredToken>, StoreError> {
        self.0.store.read(|tx| tx.tokens()).await
    }

    /// Refuses all of an account's tokens and sessions from now on, and ends their streams.
    pub async fn revoke(&self, by: Caller, name: String) -> Result<()> {
        let shared = self.0.clone();
        let write = self.0.store.write(move |tx| {
            if name.contains('\0') || !tx.has_token_or_session(&name)? {
                return Err(Error::from(NotFound::Token(name)));
            }
            if !tx.has_another_admin(&name)? {
                return Err(Conflict::LastAdmin(name).into());
            }
            // Done before the commit, since the caller may hang up, and a full disk must not keep a token alive.
            for (_, token) in shared.live.lock().extract_if(|_, token| token.caller.name == name) {
                token.caller.revoked.cancel();
            }
            tracing::info!("the token of {name:?} is revoked");
            tx.revoke_tokens(&name)?;
            Ok(tx.audit(&by.name, "revoked the tokens", &format!("of {name}"), None)?)
        });
        // A refresh that began before the commit may have put the token back.
        write.await?;
        Ok(self.refresh().await?)
    }
}

fn check_account(tx: &Transaction, name: &str, existing_account: bool) -> Result<()> {
    let is_in_use = |account: &StoredAccount| -> Result<bool> {
        Ok(account.password_hash.is_some()
            || account.team.is_some()
            || tx.has_link(&account.name)?
            || tx.owns_anything(&account.name)?)
    };
    match (tx.account(name)?, existing_account) {
        (Some(account), _) if account.is_disabled => Err(Conflict::Disabled(account.name).into()),
        (Some(account), true) if account.name == name => Ok(()),
        (_, true) => Err(Conflict::NoAccount(name.to_owned()).into()),
        (Some(account), false) if is_in_use(&account)? => {
            Err(Conflict::AccountExists(account.name).into())
        }
        (_, false) => Ok(()),
    }
}

/// Checks the name of an account.
pub fn check_name(name: &str, role: Role) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.@+".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if name.len() > MAX_NAME_BYTES || !starts_well || !name.chars().all(is_plain) {
        return Err(Invalid::TokenName(name.chars().take(2 * MAX_NAME_BYTES).collect()).into());
    }
    match IN_FILES.into_iter().find(|kept| name.eq_ignore_ascii_case(kept.word())) {
        Some(kept) if kept != role => Err(Invalid::ReservedName(name.to_owned(), kept).into()),
        _ => Ok(()),
    }
}
