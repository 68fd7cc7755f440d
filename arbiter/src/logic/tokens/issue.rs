//! Making, listing and revoking tokens.

use std::{path::Path, sync::Arc};

use parking_lot::Mutex;

use super::{LiveToken, Rate, Role, Shared, Tokens, random_secret, read_or_create};
use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result};
use crate::storage::folder::{FolderError, unusable};
use crate::storage::store::{Store, StoreError, StoredToken, Transaction};

const IN_FILES: [Role; 2] = [Role::Admin, Role::Worker];
const MAX_NAME_BYTES: usize = 64;
/// Few enough that the list of tokens fits in one message.
const MAX_TOKENS: usize = 30_000;

impl Tokens {
    /// Reads the token files, and writes any that is missing or empty. A new secret in a file replaces the
    /// token of the account that the file is named after.
    pub async fn open(
        data: &Path,
        private: bool,
        rate_limit: u32,
        store: Store,
    ) -> Result<Self, FolderError> {
        let in_file = |role: Role| {
            let path = role.token_file(data);
            let secret = read_or_create(&path).map_err(unusable(&path));
            secret.map(|secret| blake3::hash(secret.as_bytes()))
        };
        let hashes = [in_file(Role::Admin)?, in_file(Role::Worker)?];
        let stored = store.write(move |tx| {
            for (role, hash) in IN_FILES.into_iter().zip(hashes) {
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
            tx.tokens()
        });
        let stored = stored.await.map_err(unusable::<StoreError>(data))?;
        let live = stored.iter().map(|token| (token.hash, LiveToken::new(&token.name, token.role)));
        Ok(Self(Arc::new(Shared {
            live: Mutex::new(live.collect()),
            store,
            admin_file_hash: hashes[0],
            private,
            rate: Rate::new(rate_limit),
            addresses: Mutex::default(),
        })))
    }

    /// Returns a new token, which cannot be read again later. Refuses an account that already owns anything,
    /// unless `existing_account` is set.
    pub async fn create(&self, name: String, role: Role, existing_account: bool) -> Result<String> {
        check_name(&name, role)?;
        let secret = random_secret()?;
        let (hash, shared) = (blake3::hash(secret.as_bytes()), self.0.clone());
        let write = self.0.store.write(move |tx| {
            let tokens = tx.tokens()?;
            if let Some(taken) = tokens.iter().find(|token| token.name.eq_ignore_ascii_case(&name))
            {
                return Err(Error::from(Conflict::HasToken(taken.name.clone())));
            }
            check_account(tx, &name, existing_account)?;
            if tokens.len() >= MAX_TOKENS {
                return Err(Conflict::TooManyTokens(MAX_TOKENS).into());
            }
            tx.add_token(hash, &name, role)?;
            // If the commit fails, this entry is harmless, since nobody learns the token.
            shared.live.lock().insert(hash, LiveToken::new(&name, role));
            tracing::info!("{name:?} is given a token, as {role}");
            Ok(())
        });
        write.await.map(|()| secret)
    }

    pub async fn list(&self) -> Result<Vec<StoredToken>, StoreError> {
        self.0.store.read(|tx| tx.tokens()).await
    }

    /// Refuses the token from now on, and ends its streams.
    pub async fn revoke(&self, name: String) -> Result<()> {
        let shared = self.0.clone();
        let write = self.0.store.write(move |tx| {
            let tokens = tx.tokens()?;
            if !tokens.iter().any(|token| token.name == name) {
                return Err(Error::from(NotFound::Token(name)));
            }
            if !tokens.iter().any(|token| token.role == Role::Admin && token.name != name) {
                return Err(Conflict::LastAdmin(name).into());
            }
            // Done before the commit, since the caller may hang up, and a full disk must not keep a token alive.
            for (_, token) in shared.live.lock().extract_if(|_, token| token.caller.name == name) {
                token.caller.revoked.cancel();
            }
            tracing::info!("the token of {name:?} is revoked");
            Ok(tx.revoke_token(&name)?)
        });
        write.await
    }
}

fn check_account(tx: &Transaction, name: &str, existing_account: bool) -> Result<()> {
    match (tx.account(name)?, existing_account) {
        (Some(account), true) if account == name => Ok(()),
        (_, true) => Err(Conflict::NoAccount(name.to_owned()).into()),
        (Some(account), false) if tx.owns_anything(&account)? => {
            Err(Conflict::AccountExists(account).into())
        }
        (_, false) => Ok(()),
    }
}

fn check_name(name: &str, role: Role) -> Result<()> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.@+".contains(letter);
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if name.len() > MAX_NAME_BYTES || !starts_well || !name.chars().all(is_plain) {
        return Err(Invalid::TokenName.into());
    }
    match IN_FILES.into_iter().find(|kept| name.eq_ignore_ascii_case(kept.word())) {
        Some(kept) if kept != role => Err(Invalid::ReservedName(name.to_owned(), kept).into()),
        _ => Ok(()),
    }
}
