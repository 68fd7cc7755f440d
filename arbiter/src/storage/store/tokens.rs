//! Tokens, stored as hashes. A revoked token keeps its row, so that its file cannot bring it back.

use std::path::Path;

use super::sqlite::Connection;
use super::{Result, StoreError, Transaction, now_ms, values};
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
        self.execute(sql, &values![hash, name, role.word(), now_ms()])
    }

    pub fn revoke_token(&self, name: &str) -> Result<()> {
        let sql = "UPDATE tokens SET revoked_at_ms = ? WHERE name = ? AND revoked_at_ms IS NULL";
        self.execute(sql, &values![now_ms(), name])
    }

    /// Unlike a revoked token, a forgotten token works again if it is put back in its file.
    pub fn forget_token(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM tokens WHERE name = ? AND revoked_at_ms IS NULL", &values![name])
    }
}

/// Revokes every token in a copy of a store, and returns the name and role of each. Accounts stay.
pub fn revoke_all_tokens(copy: &Path) -> Result<Vec<(String, String)>> {
    let sql =
        "UPDATE tokens SET revoked_at_ms = ? WHERE revoked_at_ms IS NULL RETURNING name, role";
    let mut revoked = Connection::open(copy, "rw")?.query(sql, &values![now_ms()])?;
    revoked.sort();
    Ok(revoked)
}
