//! People's accounts: signing in, invitations, teams, and what people and organisers may change.

mod guesses;
mod invitations;
mod manage;
mod own;
mod passwords;
mod people_list;
mod sign_in;
mod teams;

use rookery_proto::{time, v1};

use self::passwords::Passwords;
use crate::logic::error::{Conflict, Forbidden, Invalid, NotFound, Result};
use crate::logic::text::one_line;
use crate::logic::tokens::{Caller, Tokens, check_name};
use crate::logic::tournaments::Tournaments;
use crate::model::role::Role;
use crate::storage::store::{Store, StoredAccount, Transaction};

const MAX_ACCOUNTS: usize = 30_000;
const MAX_DISPLAY_NAME_CHARS: usize = 60;

pub struct Accounts {
    store: Store,
    tokens: Tokens,
    tournaments: Tournaments,
    passwords: Passwords,
}

impl Accounts {
    pub fn new(tournaments: Tournaments, tokens: Tokens) -> Self {
        Self {
            store: tournaments.store.clone(),
            tokens,
            tournaments,
            passwords: Passwords::default(),
        }
    }

    /// Commits a change and reads the tokens again, even if the caller hangs up between the two.
    async fn change<T: Send + 'static>(
        &self,
        change: impl FnOnce(&Transaction) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, tokens) = (self.store.clone(), self.tokens.clone());
        let task = tokio::spawn(async move {
            let value = store.write(change).await?;
            tokens.refresh().await?;
            Ok(value)
        });
        task.await?
    }
}

fn require_account(tx: &Transaction, name: &str) -> Result<StoredAccount> {
    Ok(tx.account(name.trim())?.ok_or_else(|| NotFound::Account(name.to_owned()))?)
}

fn add_account(tx: &Transaction, account: &StoredAccount) -> Result<()> {
    check_name(&account.name, account.role)?;
    if tx.account(&account.name)?.is_some() {
        return Err(Conflict::NameTaken(account.name.clone()).into());
    } else if tx.account_count()? >= MAX_ACCOUNTS {
        return Err(Conflict::Limit(MAX_ACCOUNTS, "accounts").into());
    }
    Ok(tx.save_account(account)?)
}

/// An organiser must not gain a role by making, or taking over, an account that has it.
fn check_may_manage(caller: &Caller, role: Role) -> Result<()> {
    if caller.role == Role::Admin || matches!(role, Role::Author | Role::Reader) {
        Ok(())
    } else {
        Err(Forbidden::OthersAccount.into())
    }
}

fn display_name(text: &str) -> Result<String, Invalid> {
    one_line("", text, MAX_DISPLAY_NAME_CHARS)
        .ok()
        .filter(|name| !name.contains('@'))
        .ok_or(Invalid::DisplayName)
}

fn describe(tx: &Transaction, account: StoredAccount) -> Result<v1::Account> {
    let StoredAccount {
        name,
        display_name,
        role,
        password_hash,
        team,
        is_disabled,
        created_at_ms,
        quotas,
    } = account;
    Ok(v1::Account {
        name,
        display_name,
        role: role.to_string(),
        team: team.map(|id| tx.display_name(&id)).transpose()?,
        has_password: password_hash.is_some(),
        disabled: is_disabled,
        created: time(created_at_ms),
        quotas: Some(quotas),
    })
}
