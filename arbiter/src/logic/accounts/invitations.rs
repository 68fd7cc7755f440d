//! Inviting people, and making the links that set their passwords.

use rookery_proto::time;
use rookery_proto::v1::{CreateLinkRequest, Link};
use rookery_tournament::TournamentId;
use unicode_normalization::UnicodeNormalization;

use super::people_list::{self, Person};
use super::{Accounts, add_account, check_may_manage, display_name, require_account};
use crate::logic::error::{Conflict, Error, Forbidden, Invalid, Result, invalid, invalid_in};
use crate::logic::quotas::DAY_MS;
use crate::logic::tokens::{Caller, random_secret};
use crate::logic::tournaments::require_tournament;
use crate::model::role::Role;
use crate::storage::store::{StoredAccount, Transaction, now_ms};

const INVITATION_MS: i64 = 14 * DAY_MS;
/// A reset link can take over an account, so it expires sooner.
const RESET_MS: i64 = DAY_MS;
const MAX_GENERATED_NAME_BYTES: usize = 40;

impl Accounts {
    /// Invites everyone on a list, or nobody if a line is wrong.
    pub async fn invite(
        &self,
        caller: Caller,
        list: &str,
        role: Role,
        contest: Option<TournamentId>,
    ) -> Result<Vec<Link>> {
        check_may_manage(&caller, role)?;
        if role == Role::Worker {
            return Err(Invalid::WorkerAccount.into());
        }
        let people = people_list::read(list).map_err(invalid)?;
        self.change(move |tx| {
            if let Some(id) = contest {
                tx.contest_status(require_tournament(tx, id)?.id)?
                    .ok_or(Conflict::NotAContest(id))?;
            }
            let invite = |person: &Person| {
                let link = invite(tx, &caller, person, role).map_err(|error| match error {
                    Error::Store(_) | Error::System(_) => error,
                    refusal => invalid_in(format!("line {}", person.line), refusal),
                })?;
                contest.iter().try_for_each(|&id| tx.add_member(id, &link.name))?;
                tx.audit(&caller.name, "invited", &link.name, contest)?;
                Ok(link)
            };
            people.iter().map(invite).collect()
        })
        .await
    }

    pub async fn create_link(&self, caller: Caller, request: CreateLinkRequest) -> Result<Link> {
        self.change(move |tx| {
            let account = require_account(tx, &request.name)?;
            check_may_manage(&caller, account.role)?;
            if request.only_signs_in && account.name != caller.name {
                return Err(Forbidden::SignInLink.into());
            }
            tx.audit(&caller.name, "made a link", &format!("for {}", account.name), None)?;
            add_link(tx, account, !request.only_signs_in)
        })
        .await
    }
}

/// Inviting a person again replaces their link, unless they have begun to use their account.
fn invite(tx: &Transaction, caller: &Caller, person: &Person, role: Role) -> Result<Link> {
    let shown = Some(&person.name)
        .filter(|name| !name.is_empty())
        .map(|name| display_name(name))
        .transpose()?;
    let name = match &person.address {
        Some(address) => address.clone(),
        None => name_for(tx, &person.name)?,
    };
    let account = match tx.account(&name)? {
        Some(account) if account.role != role => {
            return Err(Conflict::OtherRole(account.name, account.role).into());
        }
        Some(account) if is_in_use(tx, &account)? => {
            return Ok(Link {
                name: account.name,
                display_name: account.display_name,
                ..Default::default()
            });
        }
        Some(account) => account,
        None => {
            let new = StoredAccount::new(&name, role);
            let new =
                StoredAccount { display_name: shown.unwrap_or(new.display_name.clone()), ..new };
            add_account(tx, &new).map(|()| new)?
        }
    };
    check_may_manage(caller, account.role)?;
    add_link(tx, account, true)
}

fn is_in_use(tx: &Transaction, account: &StoredAccount) -> Result<bool> {
    Ok(account.password_hash.is_some()
        || !tx.tokens_of(&account.name)?.is_empty()
        || tx.owns_anything(&account.name)?)
}

/// Returns a name such as `ada-lovelace` for a person with no address. It gets a number if it is someone else's.
fn name_for(tx: &Transaction, person: &str) -> Result<String> {
    let words = String::from_iter(person.to_lowercase().nfkd().filter(char::is_ascii));
    let words = words
        .split(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it))
        .map(|word| word.trim_start_matches(['.', '_']));
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(MAX_GENERATED_NAME_BYTES);
    let stem = if stem.is_empty() { "person" } else { &stem };
    let (mut name, mut number) = (stem.to_owned(), 1);
    let is_the_person = |account: &StoredAccount| {
        account.display_name == person || account.name.eq_ignore_ascii_case(person)
    };
    while tx.account(&name)?.is_some_and(|account| !is_the_person(&account)) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    Ok(name)
}

fn add_link(tx: &Transaction, account: StoredAccount, sets_password: bool) -> Result<Link> {
    if account.role == Role::Worker {
        return Err(Invalid::WorkerAccount.into());
    } else if account.is_disabled {
        return Err(Conflict::Disabled(account.name).into());
    }
    let (secret, expires_at_ms) = (
        random_secret()?,
        now_ms() + if is_in_use(tx, &account)? { RESET_MS } else { INVITATION_MS },
    );
    tx.add_link(blake3::hash(secret.as_bytes()), &account.name, sets_password, expires_at_ms)?;
    let (path, expires) = (Some(format!("/links/{secret}")), Some(time(expires_at_ms)));
    Ok(Link { name: account.name, display_name: account.display_name, path, expires })
}
