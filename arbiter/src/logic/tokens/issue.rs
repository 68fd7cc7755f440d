//! Making, listing and revoking tokens.

use std::{path::Path, sync::Arc};

use parking_lot::Mutex;
use rookery_proto::v1;
use tonic::Status;

use super::{Holder, Rate, Role, Shared, Tokens, random_word, read_or_create};
use crate::{
    ArbiterError,
    storage::{
        folder::unusable,
        store::{Store, StoreError, Tx},
    },
};

const IN_FILES: [Role; 2] = [Role::Admin, Role::Worker];
const MAX_NAME_BYTES: usize = 64;
/// So that their list fits in one message.
const MAX_TOKENS: usize = 30_000;

impl Tokens {
    /// Reads the token files, and writes any that is missing or empty. A new word in a file
    /// replaces the token of that file's name.
    pub async fn open(
        data: &Path,
        private: bool,
        rate_limit: u32,
        store: Store,
    ) -> Result<Self, ArbiterError> {
        let in_file = |role: Role| {
            let path = role.token_file(data);
            read_or_create(&path).map(|word| blake3::hash(word.as_bytes())).map_err(unusable(&path))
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
        let live = stored.iter().map(|token| (token.hash, Holder::new(&token.name, token.role)));
        Ok(Self(Arc::new(Shared {
            live: Mutex::new(live.collect()),
            store,
            own: hashes[0],
            private,
            rate: Rate::new(rate_limit),
            addresses: Mutex::default(),
        })))
    }

    /// Returns the new token, which nobody can learn again. It refuses an account that owns anything,
    /// unless `existing_account` is set.
    pub async fn create(
        &self,
        name: String,
        role: Role,
        existing_account: bool,
    ) -> Result<String, Status> {
        check_name(&name, role)?;
        let word = random_word()
            .map_err(|cause| Status::internal(format!("cannot make a token: {cause}")))?;
        let (hash, shared) = (blake3::hash(word.as_bytes()), self.0.clone());
        let write = self.0.store.write(move |tx| {
            let tokens = tx.tokens()?;
            if let Some(taken) = tokens.iter().find(|token| token.name.eq_ignore_ascii_case(&name)) {
                return Err(Status::failed_precondition(format!(
                    "{0:?} has a token already; to replace it, run `rookery token revoke {0}`, and then add --existing-account",
                    taken.name
                )));
            }
            check_account(tx, &name, existing_account)?;
            if tokens.len() >= MAX_TOKENS {
                return Err(Status::failed_precondition(format!(
                    "the arbiter is at its limit of {MAX_TOKENS} tokens; revoke some"
                )));
            }
            tx.add_token(hash, &name, role)?;
            // Should the commit fail, nobody is told the word.
            shared.live.lock().insert(hash, Holder::new(&name, role));
            tracing::info!("{name:?} is given a token, as {role}");
            Ok(())
        });
        write.await.map(|()| word)
    }

    pub async fn list(&self) -> Result<Vec<v1::Token>, StoreError> {
        let tokens = self.0.store.read(|tx| tx.tokens()).await?.into_iter();
        Ok(tokens
            .map(|token| v1::Token {
                name: token.name,
                role: token.role.to_string(),
                created_at_ms: token.created_at_ms,
            })
            .collect())
    }

    /// Refuses the token from now on, and ends its streams.
    pub async fn revoke(&self, name: String) -> Result<(), Status> {
        let shared = self.0.clone();
        let write = self.0.store.write(move |tx| {
            let tokens = tx.tokens()?;
            if !tokens.iter().any(|token| token.name == name) {
                return Err(Status::not_found(format!(
                    "no token has the name {name:?}; `rookery token list` shows them"
                )));
            }
            if !tokens.iter().any(|token| token.role == Role::Admin && token.name != name) {
                return Err(Status::failed_precondition(format!(
                    "{name:?} is the last admin; first make another with `rookery token create --role admin`"
                )));
            }
            // Here, since the caller may hang up, and a full disk must not keep a token alive.
            shared.live.lock()
                .extract_if(|_, holder| holder.caller.name == name)
                .for_each(|(_, holder)| holder.caller.dismissed.cancel());
            tracing::info!("the token of {name:?} is revoked");
            Ok(tx.revoke_token(&name)?)
        });
        write.await
    }
}

fn check_account(tx: &Tx<'_>, name: &str, existing_account: bool) -> Result<(), Status> {
    match (tx.account(name)?, existing_account) {
        (Some(account), true) if account == name => Ok(()),
        (_, true) => Err(Status::failed_precondition(format!(
            "no account is called {name:?}; fix the name, or drop --existing-account"
        ))),
        (Some(account), false) if tx.owns_anything(&account)? => {
            Err(Status::failed_precondition(format!(
                "the account {account:?} exists, and owns bots, files or tournaments; add --existing-account \
             to hand them to this token's holder, or choose another name"
            )))
        }
        (_, false) => Ok(()),
    }
}

fn check_name(name: &str, role: Role) -> Result<(), Status> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.@+".contains(letter);
    if name.len() > MAX_NAME_BYTES
        || !name.starts_with(|first: char| first.is_ascii_alphanumeric())
        || !name.chars().all(is_plain)
    {
        return Err(Status::invalid_argument(format!(
            "a token's name is 1 to {MAX_NAME_BYTES} ASCII letters, digits or any of -_.@+, and starts with a letter or digit"
        )));
    }
    match IN_FILES.into_iter().find(|kept| name.eq_ignore_ascii_case(kept.word())) {
        Some(kept) if kept != role => Err(Status::invalid_argument(format!(
            "the name {name:?} is kept for the role {kept}; choose another"
        ))),
        _ => Ok(()),
    }
}
