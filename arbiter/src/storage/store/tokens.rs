//! Tokens, stored as hashes. A revoked token keeps its row, so that its file cannot bring it back.

use super::value::{Value, values};
use super::{Result, StoredAccount, Transaction, now_ms};
use crate::model::role::Role;

pub struct StoredToken {
    pub hash: blake3::Hash,
    /// Empty unless the account's holder has made the token.
    pub label: String,
    pub created_at_ms: i64,
    /// Set for a session.
    pub expires_at_ms: Option<i64>,
    pub account: StoredAccount,
}

impl Transaction<'_> {
    /// The tokens and sessions that are not revoked, sorted by account.
    pub fn tokens_and_sessions(&self) -> Result<Vec<StoredToken>> {
        self.tokens_where("true", &[])
    }

    /// The tokens that are not revoked, sorted by account.
    pub fn tokens(&self) -> Result<Vec<StoredToken>> {
        self.tokens_where("expires_at_ms IS NULL", &[])
    }

    pub fn tokens_of(&self, account: &str) -> Result<Vec<StoredToken>> {
        self.tokens_where("expires_at_ms IS NULL AND name = ?", &values![account])
    }

    pub fn has_token_or_session(&self, account: &str) -> Result<bool> {
        Ok(!self.tokens_where("name = ?", &values![account])?.is_empty())
    }

    fn tokens_where(&self, condition: &str, values: &[Value]) -> Result<Vec<StoredToken>> {
        let sql = format!(
            "SELECT hash, label, tokens.created_at_ms, expires_at_ms, accounts.* FROM tokens JOIN accounts USING (name)
             WHERE revoked_at_ms IS NULL AND {condition} ORDER BY accounts.name, label"
        );
        let token = |(hash, label, created_at_ms, expires_at_ms, account)| StoredToken {
            hash,
            label,
            created_at_ms,
            expires_at_ms,
            account,
        };
        Ok(self.query(&sql, values)?.into_iter().map(token).collect())
    }

    /// Returns `None` for a token that was never stored.
    pub fn is_revoked(&self, hash: blake3::Hash) -> Result<Option<bool>> {
        let sql = "SELECT revoked_at_ms IS NOT NULL FROM tokens WHERE hash = ?";
        self.optional_row(sql, &values![hash])
    }

    /// Also makes the account if there is none, and gives the account this role.
    pub fn add_token(&self, hash: blake3::Hash, name: &str, role: Role) -> Result<()> {
        let account = self
            .account(name)?
            .filter(|it| it.name == name)
            .unwrap_or_else(|| StoredAccount::new(name, role));
        let account = StoredAccount { role, is_disabled: false, ..account };
        self.save_account(&account)?;
        self.add_own_token(hash, &account, "")
    }

    pub fn add_own_token(
        &self,
        hash: blake3::Hash,
        account: &StoredAccount,
        label: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, NULL, ?, NULL)";
        self.change_tokens(sql, &values![hash, account.name, account.role.word(), now_ms(), label])
    }

    /// Revokes all of an account's tokens and ends its sessions, since the holder of any one of them could have made the others.
    pub fn revoke_tokens(&self, name: &str) -> Result<()> {
        self.end_sessions(name, None)?;
        let sql = "UPDATE tokens SET revoked_at_ms = ? WHERE name = ? AND revoked_at_ms IS NULL";
        self.change_tokens(sql, &values![now_ms(), name])
    }

    pub fn revoke_token(&self, hash: blake3::Hash) -> Result<()> {
        self.change_tokens(
            "UPDATE tokens SET revoked_at_ms = ? WHERE hash = ?",
            &values![now_ms(), hash],
        )
    }

    /// Unlike a revoked token, a forgotten token works again if it is put back in its file.
    pub fn forget_token(&self, name: &str) -> Result<()> {
        let sql = "DELETE FROM tokens WHERE name = ? AND revoked_at_ms IS NULL";
        self.change_tokens(sql, &values![name])
    }

    /// Stores a token that does not work. The account's own token is left as it is.
    pub fn add_revoked_token(&self, hash: blake3::Hash, name: &str, role: Role) -> Result<()> {
        let sql = "INSERT INTO tokens VALUES (?1, ?2, ?3, ?4, ?4, '', NULL)";
        self.change_tokens(sql, &values![hash, name, role.word(), now_ms()])
    }

    /// Whether any token was ever stored, which is so once an arbiter has used the store.
    pub fn has_had_tokens(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM tokens", &[])
    }

    /// A number that rises with every change to the tokens.
    pub fn token_changes(&self) -> Result<u64> {
        self.one_row("SELECT changes FROM token_changes", &[])
    }

    pub(super) fn change_tokens(&self, sql: &str, values: &[Value]) -> Result<()> {
        self.execute(sql, values)?;
        self.execute("UPDATE token_changes SET changes = changes + 1", &[])
    }
}
