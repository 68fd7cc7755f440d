//! Tokens, stored as hashes. A revoked token keeps its row, so that its file cannot bring it back.

use super::value::{Value, values};
use super::{Result, StoreError, Transaction, now_ms};
use crate::model::role::Role;

pub struct StoredToken {
    pub hash: blake3::Hash,
    pub name: String,
    pub role: Role,
    pub created_at_ms: i64,
}

impl Transaction<'_> {
    /// The tokens that are not revoked, sorted by name.
    pub fn tokens(&self) -> Result<Vec<StoredToken>> {
        let sql = "SELECT hash, name, role, created_at_ms FROM tokens WHERE revoked_at_ms IS NULL ORDER BY name";
        let token = |(hash, name, role, created_at_ms): (_, _, String, _)| {
            let role = role.parse().map_err(StoreError::damaged)?;
            Ok(StoredToken { hash, name, role, created_at_ms })
        };
        self.query(sql, &[])?.into_iter().map(token).collect()
    }

    /// The account with this name, ignoring case, if it has ever had a token. Returns its own spelling.
    pub fn account(&self, name: &str) -> Result<Option<String>> {
        let sql =
            "SELECT name FROM tokens WHERE lower(name) = lower(?1) ORDER BY name != ?1 LIMIT 1";
        self.optional_row(sql, &values![name])
    }

    /// Returns `None` for a token that was never stored.
    pub fn is_revoked(&self, hash: blake3::Hash) -> Result<Option<bool>> {
        let sql = "SELECT revoked_at_ms IS NOT NULL FROM tokens WHERE hash = ?";
        self.optional_row(sql, &values![hash])
    }

    pub fn add_token(&self, hash: blake3::Hash, name: &str, role: Role) -> Result<()> {
        let sql = "INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)";
        self.change_tokens(sql, &values![hash, name, role.word(), now_ms()])
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        let sql = "UPDATE tokens SET revoked_at_ms = ? WHERE name = ? AND revoked_at_ms IS NULL";
        self.change_tokens(sql, &values![now_ms(), name])
    }

    /// Unlike a revoked token, a forgotten token works again if it is put back in its file.
    pub fn forget_token(&self, name: &str) -> Result<()> {
        let sql = "DELETE FROM tokens WHERE name = ? AND revoked_at_ms IS NULL";
        self.change_tokens(sql, &values![name])
    }

    /// Stores a token that does not work. The account's own token is left as it is.
    pub fn add_revoked_token(&self, hash: blake3::Hash, name: &str, role: Role) -> Result<()> {
        let sql = "INSERT INTO tokens VALUES (?1, ?2, ?3, ?4, ?4)";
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

    fn change_tokens(&self, sql: &str, values: &[Value]) -> Result<()> {
        self.execute(sql, values)?;
        self.execute("UPDATE token_changes SET changes = changes + 1", &[])
    }
}
