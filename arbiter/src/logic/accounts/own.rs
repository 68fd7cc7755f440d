//! What people may do with their own accounts.

use rookery_proto::time;
use rookery_proto::v1::{GetMeResponse, OwnToken, Team, UpdateMeRequest};

use super::guesses::Guess;
use super::{Accounts, describe, display_name, require_account};
use crate::logic::error::{Conflict, Error, Invalid, NotFound, Result, Unauthenticated};
use crate::logic::text::one_line;
use crate::logic::tokens::{Caller, random_secret};
use crate::storage::store::StoredToken;

const MAX_OWN_TOKENS: usize = 20;
const MAX_LABEL_CHARS: usize = 60;

impl Accounts {
    pub async fn me(&self, caller: Caller) -> Result<GetMeResponse> {
        let read = self.store.read(move |tx| {
            let Some(account) = tx.account(&caller.name)? else {
                return Ok(GetMeResponse::default());
            };
            let team = account.team.as_ref().map(|id| {
                let ((name, code), people) = (tx.team(id)?, tx.people_of(id)?);
                Ok::<_, Error>(Team {
                    name,
                    code,
                    members: people.into_iter().map(|it| it.display_name).collect(),
                })
            });
            let token =
                |it: StoredToken| OwnToken { label: it.label, created: time(it.created_at_ms) };
            let tokens = tx.tokens_of(&account.name)?.into_iter().map(token).collect();
            Ok(GetMeResponse {
                team: team.transpose()?,
                tokens,
                account: Some(describe(tx, account)?),
            })
        });
        read.await
    }

    /// A password change ends every session except `token`.
    pub async fn update_me(
        &self,
        caller: Caller,
        token: Option<blake3::Hash>,
        request: UpdateMeRequest,
        address: &str,
    ) -> Result<()> {
        let (name, mut new_password) =
            (request.display_name.as_deref().map(display_name).transpose()?, None);
        if let Some(password) = request.password {
            let (guess, own) =
                (self.count(Guess::of_password(&caller.name, address)).await?, caller.name.clone());
            let old_hash =
                self.store.read(move |tx| require_account(tx, &own)).await?.password_hash;
            if !self.passwords.matches(request.old_password, old_hash).await? {
                return Err(Invalid::OldPassword.into());
            }
            new_password = Some((self.passwords.hash(password).await?, guess));
        }
        self.change(move |tx| {
            let mut account = require_account(tx, &caller.name)?;
            if let Some(name) = name.filter(|name| *name != account.display_name) {
                tx.audit(&caller.name, "took the display name", &name, None)?;
                account.display_name = name;
            }
            if let Some((hash, guess)) = new_password {
                account.password_hash = Some(hash);
                guess.was_right(tx)?;
                tx.end_sessions(&caller.name, token)?;
                tx.remove_links(Some(&caller.name))?;
                tx.audit(&caller.name, "set a password", "by giving the old one", None)?;
            }
            Ok(tx.save_account(&account)?)
        })
        .await
    }

    pub async fn create_own_token(&self, caller: Caller, label: &str) -> Result<String> {
        let (label, secret) =
            (one_line("a token's label", label, MAX_LABEL_CHARS)?, random_secret()?);
        self.change(move |tx| {
            let tokens = tx.tokens_of(&caller.name)?;
            if tokens.iter().any(|token| token.label == label) {
                return Err(Conflict::LabelTaken(label).into());
            } else if tokens.len() >= MAX_OWN_TOKENS {
                return Err(Conflict::Limit(MAX_OWN_TOKENS, "tokens for one account").into());
            } else if caller.revoked.is_cancelled() {
                return Err(Unauthenticated::Revoked.into());
            }
            tx.add_own_token(
                blake3::hash(secret.as_bytes()),
                &require_account(tx, &caller.name)?,
                &label,
            )?;
            tx.audit(&caller.name, "made a token", &label, None)?;
            Ok(secret)
        })
        .await
    }

    /// Also ends every session except `session`, since the token may have been used to sign in.
    pub async fn revoke_own_token(
        &self,
        caller: Caller,
        session: Option<blake3::Hash>,
        label: String,
    ) -> Result<()> {
        self.change(move |tx| {
            let (tokens, account) =
                (tx.tokens_of(&caller.name)?, require_account(tx, &caller.name)?);
            let token = tokens
                .iter()
                .find(|token| token.label == label)
                .ok_or_else(|| NotFound::OwnToken(label.clone()))?;
            if tokens.len() == 1
                && account.password_hash.is_none()
                && !tx.has_another_admin(&account.name)?
            {
                return Err(Conflict::LastAdmin(account.name).into());
            }
            tx.revoke_token(token.hash)?;
            tx.end_sessions(&caller.name, session)?;
            Ok(tx.audit(&caller.name, "revoked a token", &label, None)?)
        })
        .await
    }
}
