//! The names that accounts have given to their uploaded networks.

use rookery_proto::v1::Network;
use rookery_tournament::ContentHash;

use super::{Result, Transaction, values};

impl Transaction<'_> {
    pub fn name_network(
        &self,
        owner: &str,
        name: &str,
        hash: ContentHash,
        bytes: u64,
    ) -> Result<()> {
        let sql = "INSERT INTO networks VALUES (?, ?, ?, ?)
                   ON CONFLICT (owner, name) DO UPDATE SET hash = excluded.hash, bytes = excluded.bytes";
        self.execute(sql, &values![owner, name, hash, bytes])
    }

    pub fn networks(&self, owner: &str) -> Result<Vec<Network>> {
        let rows = self.query(
            "SELECT name, hash, bytes FROM networks WHERE owner = ? ORDER BY name",
            &values![owner],
        )?;
        Ok(rows.into_iter().map(|(name, hash, bytes)| Network { name, hash, bytes }).collect())
    }

    /// Returns false if the owner has no such network.
    pub fn remove_network(&self, owner: &str, name: &str) -> Result<bool> {
        Ok(self.count_changes(
            "DELETE FROM networks WHERE owner = ? AND name = ?",
            &values![owner, name],
        )? > 0)
    }
}
