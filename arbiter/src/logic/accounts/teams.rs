//! Forming, joining and leaving teams.

use rookery_proto::v1::JoinTeamRequest;

use super::{Accounts, display_name, require_account};
use crate::logic::error::{Conflict, Invalid, Result};
use crate::logic::tokens::{Caller, random_secret};
use crate::storage::store::{StoredAccount, Transaction};

const MAX_MEMBERS: usize = 8;
/// 80 bits, which are too many to guess.
const CODE_DIGITS: usize = 20;

impl Accounts {
    pub async fn join_team(&self, caller: Caller, request: JoinTeamRequest) -> Result<()> {
        let join = self.change(move |tx| {
            let account = require_account(tx, &caller.name)?;
            let id = match (request.name, request.code) {
                _ if account.team.is_some() => return Err(Conflict::InATeam.into()),
                (Some(name), None) => form_team(tx, display_name(&name)?)?,
                (None, Some(code)) => tx
                    .team_with_code(&code.trim().to_lowercase().replace('\0', ""))?
                    .ok_or(Invalid::TeamCode)?,
                _ => return Err(Invalid::TeamNameOrCode.into()),
            };
            if tx.awaits_final(&account.name)? || tx.awaits_final(&id)? {
                return Err(Conflict::TeamIsFixed.into());
            } else if tx.people_of(&id)?.len() >= MAX_MEMBERS {
                return Err(Conflict::Limit(MAX_MEMBERS, "people in a team").into());
            }
            tx.hand_over_bots(&account.name, &id)?;
            tx.audit(&account.name, "joined the team", &tx.display_name(&id)?, None)?;
            tx.save_account(&StoredAccount { team: Some(id), ..account })?;
            Ok(())
        });
        join.await?;
        // The person and the team may each have had an active bot, and now have one together.
        self.tournaments.update_active_versions().await
    }

    pub async fn leave_team(&self, caller: Caller) -> Result<()> {
        self.change(move |tx| {
            let mut account = require_account(tx, &caller.name)?;
            let Some(id) = account.team.take() else { return Ok(()) };
            if tx.awaits_final(&id)? {
                return Err(Conflict::TeamIsFixed.into());
            }
            let (name, _) = tx.team(&id)?;
            tx.save_account(&account)?;
            if tx.people_of(&id)?.is_empty() {
                tx.hand_over_bots(&id, &account.name)?;
                tx.remove_team(&id)?;
            } else {
                // Whoever leaves must not be able to come back unasked.
                tx.save_team(&id, &name, &new_code()?)?;
            }
            Ok(tx.audit(&account.name, "left the team", &name, None)?)
        })
        .await
    }
}

/// Returns the new team's id, which no account can have as its name.
fn form_team(tx: &Transaction, name: String) -> Result<String> {
    if tx.has_team_called(&name)? {
        return Err(Conflict::TeamTaken(name).into());
    }
    let id = format!("team:{}", new_code()?);
    tx.save_team(&id, &name, &new_code()?)?;
    Ok(id)
}

fn new_code() -> Result<String> {
    Ok(random_secret()?[..CODE_DIGITS].to_owned())
}
