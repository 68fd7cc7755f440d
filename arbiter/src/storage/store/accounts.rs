//! Accounts. Arbiters keep each token's role, team and quotas in memory, so a change to one of those is a change to tokens.

use std::collections::HashMap;

use prost::Message;
use rookery_proto::v1::AccountQuotas;

use super::value::{Columns, Decode, Protobuf, Value, values};
use super::{Result, StoreError, Transaction, now_ms};
use crate::model::role::Role;

#[derive(Clone)]
pub struct StoredAccount {
    pub name: String,
    pub display_name: String,
    pub role: Role,
    pub password_hash: Option<String>,
    /// The team's id.
    pub team: Option<String>,
    pub is_disabled: bool,
    pub created_at_ms: i64,
    pub quotas: AccountQuotas,
}

impl StoredAccount {
    /// The display name is the name, without the domain of an e-mail address.
    pub fn new(name: &str, role: Role) -> Self {
        let (name, display_name) =
            (name.to_owned(), name.split('@').next().unwrap_or(name).to_owned());
        Self {
            name,
            display_name,
            role,
            password_hash: None,
            team: None,
            is_disabled: false,
            created_at_ms: now_ms(),
            quotas: Default::default(),
        }
    }
}

impl Decode for StoredAccount {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let (name, display_name, role, password_hash, team) = Decode::decode(columns)?;
        let (is_disabled, created_at_ms, Protobuf(quotas)) = Decode::decode(columns)?;
        Ok(Self {
            name,
            display_name,
            role,
            password_hash,
            team,
            is_disabled,
            created_at_ms,
            quotas,
        })
    }
}

impl Decode for Role {
    fn decode(columns: &mut Columns) -> Result<Self> {
        <String as Decode>::decode(columns)?.parse().map_err(StoreError::damaged)
    }
}

impl Transaction<'_> {
    pub(super) fn accounts_where(
        &self,
        condition: &str,
        values: &[Value],
    ) -> Result<Vec<StoredAccount>> {
        self.query(&format!("SELECT * FROM accounts WHERE {condition}"), values)
    }

    /// The account with this name, ignoring case.
    pub fn account(&self, name: &str) -> Result<Option<StoredAccount>> {
        if name.contains('\0') {
            return Ok(None);
        }
        let values = values![name.to_ascii_lowercase(), name];
        Ok(self.accounts_where("lower(name) = ?1 ORDER BY name != ?2 LIMIT 1", &values)?.pop())
    }

    pub fn accounts_after(&self, name: &str, limit: usize) -> Result<Vec<StoredAccount>> {
        self.accounts_where("name > ? ORDER BY name LIMIT ?", &values![name, limit])
    }

    pub fn account_count(&self) -> Result<usize> {
        self.one_row("SELECT count(*) FROM accounts", &[])
    }

    /// Adds or replaces an account, and gives its tokens its role.
    pub fn save_account(&self, account: &StoredAccount) -> Result<()> {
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
        // An organiser may hold a link that they made, and must not get a higher role by it.
        self.execute(
            "DELETE FROM links WHERE account IN (SELECT name FROM accounts WHERE name = ? AND (role != ? OR disabled != ?))",
            &values![name, role.word(), is_disabled],
        )?;
        self.execute(
            "INSERT INTO accounts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT (name)
             DO UPDATE SET display_name = ?2, role = ?3, password = ?4, team = ?5, disabled = ?6, quotas = ?8",
            &values![name, display_name, role.word(), password_hash, team, is_disabled, created_at_ms, quotas.encode_to_vec()],
        )?;
        self.change_tokens(
            "UPDATE tokens SET role = ? WHERE name = ? AND revoked_at_ms IS NULL",
            &values![role.word(), name],
        )
    }

    /// Whether an admin other than this account has a token or a password.
    pub fn has_another_admin(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM accounts WHERE role = 'admin' AND name != ? AND NOT disabled AND (password IS NOT NULL
                   OR EXISTS (SELECT 1 FROM tokens WHERE tokens.name = accounts.name AND revoked_at_ms IS NULL AND expires_at_ms IS NULL))";
        self.exists(sql, &values![name])
    }

    pub fn display_names(&self) -> Result<HashMap<String, String>> {
        Ok(HashMap::from_iter(
            self.query::<(String, String)>("SELECT name, display_name FROM accounts", &[])?,
        ))
    }

    /// Returns what everyone may see of an owner, which is an account's name or a team's id.
    pub fn display_name(&self, owner: &str) -> Result<String> {
        self.one_row(&format!("SELECT {}", display_name_of("?1")), &values![owner])
    }
}

/// Returns a SQL expression for the display name of the owner that the expression `owner` gives.
pub(super) fn display_name_of(owner: &str) -> String {
    format!(
        "coalesce((SELECT display_name FROM accounts WHERE accounts.name = {owner}), (SELECT teams.name FROM teams WHERE teams.id = {owner}), '')"
    )
}
