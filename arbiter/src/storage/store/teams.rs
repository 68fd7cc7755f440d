//! Teams of people, which own bots.

use rookery_tournament::Engine;

use super::{Result, StoredAccount, Transaction, values};

impl Transaction<'_> {
    pub fn save_team(&self, id: &str, name: &str, code: &str) -> Result<()> {
        self.execute(
            "INSERT INTO teams VALUES (?1, ?2, ?3) ON CONFLICT (id) DO UPDATE SET code = ?3",
            &values![id, name, code],
        )
    }

    pub fn remove_team(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM teams WHERE id = ?", &values![id])
    }

    /// Returns a team's name and code.
    pub fn team(&self, id: &str) -> Result<(String, String)> {
        self.one_row("SELECT name, code FROM teams WHERE id = ?", &values![id])
    }

    pub fn team_with_code(&self, code: &str) -> Result<Option<String>> {
        self.optional_row("SELECT id FROM teams WHERE code = ?", &values![code])
    }

    pub fn has_team_called(&self, name: &str) -> Result<bool> {
        // The databases' own `lower` functions differ outside ASCII.
        let (names, name) =
            (self.query::<String>("SELECT name FROM teams", &[])?, name.to_lowercase());
        Ok(names.iter().any(|taken| taken.to_lowercase() == name))
    }

    /// Returns a team's members, or the one account that is this owner.
    pub fn people_of(&self, owner: &str) -> Result<Vec<StoredAccount>> {
        self.accounts_where("team = ?1 OR name = ?1 ORDER BY name", &values![owner])
    }

    /// A registered bot may have passed to or from a team since it entered a tournament.
    pub(super) fn current_owner(&self, engine: &Engine) -> Result<Option<String>> {
        let Some(which) = &engine.version else { return Ok(engine.owner.clone()) };
        let sql = "SELECT owner FROM engine_versions WHERE name = ? AND version = ?";
        Ok(self
            .optional_row(sql, &values![which.name(), which.version()])?
            .or(engine.owner.clone()))
    }

    /// Gives all of one owner's bots, with their files, to another.
    pub fn hand_over_bots(&self, from: &str, to: &str) -> Result<()> {
        self.execute(
            "INSERT INTO file_owners SELECT CAST(?2 AS TEXT), hash, bytes, 0 FROM file_owners WHERE owner = ?1 AND hash IN (
                 SELECT hash FROM file_uses JOIN engine_versions ON trial = tournament WHERE engine_versions.owner = ?1)
             ON CONFLICT DO NOTHING",
            &values![from, to],
        )?;
        self.execute("UPDATE engine_versions SET owner = ?2 WHERE owner = ?1", &values![from, to])
    }
}
