//! The Git repositories that an admin has listed.

use super::{Result, Transaction, values};

impl Transaction<'_> {
    /// Returns each repository's name and address.
    pub fn repositories(&self) -> Result<Vec<(String, String)>> {
        self.query("SELECT name, url FROM repositories ORDER BY name", &[])
    }

    pub fn set_repository(&self, name: &str, url: &str) -> Result<()> {
        self.execute(
            "INSERT INTO repositories VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET url = ?2",
            &values![name, url],
        )
    }

    /// Returns false if there is no such repository.
    pub fn remove_repository(&self, name: &str) -> Result<bool> {
        Ok(self.count_changes("DELETE FROM repositories WHERE name = ?", &values![name])? > 0)
    }
}
