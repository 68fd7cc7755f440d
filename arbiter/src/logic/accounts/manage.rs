//! What organisers and admins may do with other people's accounts.

use rookery_proto::v1::{GetAccountResponse, ListAccountsResponse, UpdateAccountRequest};

use super::{Accounts, check_may_manage, describe, display_name, require_account};
use crate::logic::error::{Conflict, Error, Invalid, Result, invalid};
use crate::logic::tokens::{Caller, check_name};
use crate::model::role::Role;

impl Accounts {
    pub async fn list(&self, after: String, limit: usize) -> Result<ListAccountsResponse> {
        let read = self.store.read(move |tx| {
            let accounts = tx.accounts_after(&after.replace('\0', ""), limit)?;
            let next = accounts.get(limit - 1).map(|last| last.name.clone());
            let items =
                accounts.into_iter().map(|account| describe(tx, account)).collect::<Result<_>>()?;
            Ok(ListAccountsResponse { items, next })
        });
        read.await
    }

    pub async fn get(&self, caller: Caller, name: String) -> Result<GetAccountResponse> {
        let usual_quotas = Some(self.tokens.usual_quotas().as_message());
        let read = self.store.read(move |tx| {
            let account = require_account(tx, &name)?;
            check_may_manage(&caller, account.role)?;
            Ok::<_, Error>(GetAccountResponse {
                account: Some(describe(tx, account)?),
                usual_quotas,
            })
        });
        read.await
    }

    pub async fn update(&self, caller: Caller, request: UpdateAccountRequest) -> Result<()> {
        let role = request.role.map(|role| role.parse::<Role>()).transpose().map_err(invalid)?;
        let name = request.display_name.as_deref().map(display_name).transpose()?;
        self.change(move |tx| {
            let old = require_account(tx, &request.name)?;
            let mut new = old.clone();
            (new.role, new.is_disabled) =
                (role.unwrap_or(old.role), request.disabled.unwrap_or(old.is_disabled));
            (new.display_name, new.quotas) =
                (name.unwrap_or(new.display_name), request.quotas.unwrap_or(old.quotas));
            check_may_manage(&caller, old.role)
                .and(check_may_manage(&caller, new.role))
                .and(check_name(&new.name, new.role))?;
            if old.name == caller.name && (new.role != old.role || new.is_disabled) {
                return Err(Conflict::OwnRole.into());
            } else if (old.role == Role::Worker) != (new.role == Role::Worker) {
                return Err(Invalid::WorkerAccount.into());
            }
            tx.save_account(&new)?;
            if new.is_disabled {
                tx.revoke_tokens(&new.name)?;
            }
            let changes = [
                (
                    new.display_name != old.display_name,
                    format!("display name {}", new.display_name),
                ),
                (new.role != old.role, format!("role {}", new.role)),
                (
                    new.is_disabled != old.is_disabled,
                    if new.is_disabled { "disabled" } else { "enabled" }.into(),
                ),
                (new.quotas != old.quotas, format!("quotas {}", serde_json::json!(new.quotas))),
            ];
            for (_, change) in changes.iter().filter(|(has_changed, _)| *has_changed) {
                tx.audit(
                    &caller.name,
                    "changed the account",
                    &format!("{}: {change}", new.name),
                    None,
                )?;
            }
            Ok(())
        })
        .await?;
        self.tournaments.update_active_versions().await
    }
}
