//! Tokens, by their hashes. A revoked one keeps its row, so that its file cannot bring it back.

use rusqlite::params;

use super::{StoreError, Tx, now_ms};
use crate::model::role::Role;

pub struct StoredToken {
    pub hash: blake3::Hash,
    pub name: String,
    pub role: Role,
    pub created_at_ms: i64,
}

impl Tx<'_> {
    /// Those that are not revoked, by name.
    pub fn tokens(&self) -> Result<Vec<StoredToken>, StoreError> {
        let sql = "SELECT hash, name, role, created_at_ms FROM tokens WHERE revoked_at_ms IS NULL ORDER BY name";
        self.query(sql, [], |row| {
            Ok(StoredToken {
                hash: blake3::Hash::from_bytes(row.get(0)?),
                name: row.get(1)?,
                role: row.get::<_, String>(2)?.parse().map_err(StoreError::damaged)?,
                created_at_ms: row.get(3)?,
            })
        })
    }

    /// The account of this name, in its own spelling, if it has ever had a token.
    pub fn account(&self, name: &str) -> Result<Option<String>, StoreError> {
        let sql = "SELECT name FROM tokens WHERE name = ?1 COLLATE NOCASE ORDER BY name != ?1";
        self.query_first(sql, [name], |row| Ok(row.get(0)?))
    }

    /// `None` for a token that was never stored.
    pub fn is_revoked(&self, hash: blake3::Hash) -> Result<Option<bool>, StoreError> {
        let sql = "SELECT revoked_at_ms IS NOT NULL FROM tokens WHERE hash = ?";
        self.query_first(sql, [hash.as_bytes()], |row| Ok(row.get(0)?))
    }

    pub fn add_token(&self, hash: blake3::Hash, name: &str, role: Role) -> Result<(), StoreError> {
        let values = params![hash.as_bytes(), name, role.word(), now_ms()];
        self.execute("INSERT INTO tokens VALUES (?, ?, ?, ?, NULL)", values).map(drop)
    }

    pub fn revoke_token(&self, name: &str) -> Result<(), StoreError> {
        let sql = "UPDATE tokens SET revoked_at_ms = ? WHERE name = ? AND revoked_at_ms IS NULL";
        self.execute(sql, params![now_ms(), name]).map(drop)
    }

    /// Unlike a revoked token, a forgotten one works again if it is put back in its file.
    pub fn forget_token(&self, name: &str) -> Result<(), StoreError> {
        self.execute("DELETE FROM tokens WHERE name = ? AND revoked_at_ms IS NULL", [name])
            .map(drop)
    }
}
