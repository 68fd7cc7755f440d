//! The ways to start a session: a password or a token, a link, and a contest's code.

use rookery_proto::SESSION_DAYS;
use rookery_proto::v1::{
    GetLinkResponse, JoinRequest, JoinResponse, SignInRequest, UseLinkRequest, UseLinkResponse,
};

use super::guesses::Guess;
use super::{Accounts, add_account, display_name};
use crate::logic::error::{Error, Invalid, NotFound, Result, Unauthenticated};
use crate::logic::quotas::DAY_MS;
use crate::logic::tokens::{Caller, random_secret};
use crate::model::role::{Permission, Role};
use crate::storage::store::{StoredAccount, Transaction, now_ms};

impl Accounts {
    /// Returns the session's token.
    pub async fn sign_in(
        &self,
        SignInRequest { name, password }: SignInRequest,
        address: &str,
    ) -> Result<String> {
        let (name, token) = (name.trim().to_owned(), blake3::hash(password.trim().as_bytes()));
        let guess = self.count(Guess::of_password(&name, address)).await?;
        self.tokens.catch_up(Some(token)).await?;
        let holder =
            self.tokens.holder(token).filter(|holder| holder.role.meets(Permission::OwnAccount));
        let (has_token, name) = (holder.is_some(), holder.map_or(name, |holder| holder.name));
        let asked = name.clone();
        let hash = self
            .store
            .read(move |tx| tx.account(&asked))
            .await?
            .and_then(|account| account.password_hash);
        if !has_token && !self.passwords.matches(password, hash.clone()).await? {
            return Err(Unauthenticated::WrongPassword.into());
        }
        self.change(move |tx| {
            // The password may have been changed, or the token revoked, during the check.
            let is_current = !has_token || tx.tokens_of(&name)?.iter().any(|it| it.hash == token);
            let account = tx
                .account(&name)?
                .filter(|it| is_current && !it.is_disabled && it.password_hash == hash);
            guess.was_right(tx)?;
            start_session(tx, &account.ok_or(Unauthenticated::WrongPassword)?)
        })
        .await
    }

    pub async fn sign_out(&self, session: blake3::Hash) -> Result<()> {
        self.change(move |tx| Ok(tx.end_session(session)?)).await
    }

    pub async fn link(&self, secret: &str) -> Result<GetLinkResponse> {
        let hash = blake3::hash(secret.as_bytes());
        let (account, sets_password) =
            self.store.read(move |tx| tx.link(hash)).await?.ok_or(NotFound::Link)?;
        Ok(GetLinkResponse {
            name: account.name,
            display_name: account.display_name,
            sets_password,
        })
    }

    pub async fn use_link(&self, request: UseLinkRequest) -> Result<UseLinkResponse> {
        let (link, name) = (
            blake3::hash(request.secret.as_bytes()),
            request.display_name.as_deref().map(display_name).transpose()?,
        );
        let password_hash = match self.link(&request.secret).await?.sets_password {
            true => Some(self.passwords.hash(request.password).await?),
            false => None,
        };
        self.change(move |tx| {
            let (mut account, _) = tx.link(link)?.ok_or(NotFound::Link)?;
            tx.remove_link(link)?;
            if password_hash.is_some() {
                account = StoredAccount {
                    password_hash,
                    display_name: name.unwrap_or(account.display_name),
                    ..account
                };
                tx.save_account(&account)?;
                tx.end_sessions(&account.name, None)?;
                tx.audit(&account.name, "set a password", "by a link", None)?;
            }
            let (mut contests, open) = (tx.contests_of(&account.name)?, tx.unended_contests()?);
            contests.retain(|id| open.contains(id));
            Ok(UseLinkResponse {
                session: start_session(tx, &account)?,
                contest: contests.pop().map(|id| id.to_string()),
            })
        })
        .await
    }

    /// Without a `caller`, makes an account.
    pub async fn join(
        &self,
        caller: Option<Caller>,
        request: JoinRequest,
        address: &str,
    ) -> Result<JoinResponse> {
        let guess = self.count(Guess::of_code(address)).await?;
        let code = request.code.trim().to_lowercase().replace('\0', "");
        let contests = self.store.read(move |tx| tx.contests_with_code(&code)).await?;
        let contest = contests.last().ok_or(Invalid::JoinCode)?.to_string();
        let mut new = StoredAccount::new(request.name.trim(), Role::Author);
        if caller.is_none() {
            (new.display_name, new.password_hash) = (
                display_name(&request.display_name)?,
                Some(self.passwords.hash(request.password).await?),
            );
        }
        self.change(move |tx| {
            guess.was_right(tx)?;
            let (name, session) = match caller {
                Some(caller) => (caller.name, String::new()),
                None => add_account(tx, &new)
                    .and_then(|()| Ok((new.name.clone(), start_session(tx, &new)?)))?,
            };
            for id in contests {
                tx.add_member(id, &name)?;
                tx.audit(
                    &name,
                    "joined",
                    &tx.progress(id)?.map(|it| it.name).unwrap_or_default(),
                    Some(id),
                )?;
            }
            Ok::<_, Error>(JoinResponse { session, contest })
        })
        .await
    }
}

fn start_session(tx: &Transaction, account: &StoredAccount) -> Result<String> {
    let secret = random_secret()?;
    tx.add_session(blake3::hash(secret.as_bytes()), account, now_ms() + SESSION_DAYS * DAY_MS)?;
    Ok(secret)
}
