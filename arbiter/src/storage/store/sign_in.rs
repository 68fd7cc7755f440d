//! What signing in needs: links, sessions, and counts of wrong guesses.

use super::{Result, StoredAccount, Transaction, now_ms, values};

/// An account's oldest session ends when it starts one more than this.
const MAX_SESSIONS: usize = 20;

impl Transaction<'_> {
    /// Stores a link, which replaces the account's earlier link of its kind.
    pub fn add_link(
        &self,
        hash: blake3::Hash,
        account: &str,
        sets_password: bool,
        expires_at_ms: i64,
    ) -> Result<()> {
        let sql = "DELETE FROM links WHERE account = ? AND sets_password = ? OR expires_at_ms < ?";
        self.execute(sql, &values![account, sets_password, now_ms()])?;
        self.execute(
            "INSERT INTO links VALUES (?, ?, ?, ?)",
            &values![hash, account, sets_password, expires_at_ms],
        )
    }

    /// Returns the account of a link that still works, and whether the link sets a password.
    pub fn link(&self, hash: blake3::Hash) -> Result<Option<(StoredAccount, bool)>> {
        let sql = "SELECT accounts.*, sets_password FROM links JOIN accounts ON name = account
                   WHERE hash = ? AND expires_at_ms > ? AND NOT disabled";
        self.optional_row(sql, &values![hash, now_ms()])
    }

    pub fn remove_link(&self, hash: blake3::Hash) -> Result<()> {
        self.execute("DELETE FROM links WHERE hash = ?", &values![hash])
    }

    /// Removes one account's links, or all links.
    pub fn remove_links(&self, account: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM links WHERE account = coalesce(?, account)", &values![account])
    }

    pub fn has_link(&self, account: &str) -> Result<bool> {
        self.exists(
            "SELECT 1 FROM links WHERE account = ? AND expires_at_ms > ?",
            &values![account, now_ms()],
        )
    }

    pub fn add_session(
        &self,
        hash: blake3::Hash,
        account: &StoredAccount,
        expires_at_ms: i64,
    ) -> Result<()> {
        self.execute(
            "DELETE FROM tokens WHERE expires_at_ms < ?1 OR name = ?2 AND expires_at_ms IS NOT NULL AND hash NOT IN (
                 SELECT hash FROM tokens WHERE name = ?2 AND expires_at_ms IS NOT NULL ORDER BY expires_at_ms DESC LIMIT ?3)",
            &values![now_ms(), account.name, MAX_SESSIONS - 1],
        )?;
        let values = values![hash, account.name, account.role.word(), now_ms(), expires_at_ms];
        self.change_tokens("INSERT INTO tokens VALUES (?, ?, ?, ?, NULL, '', ?)", &values)
    }

    /// Does nothing to a token that is no session.
    pub fn end_session(&self, hash: blake3::Hash) -> Result<()> {
        self.change_tokens(
            "DELETE FROM tokens WHERE hash = ? AND expires_at_ms IS NOT NULL",
            &values![hash],
        )
    }

    pub fn end_sessions(&self, account: &str, except: Option<blake3::Hash>) -> Result<()> {
        let kept = except.map_or(Vec::new(), |hash| hash.as_bytes().to_vec());
        self.change_tokens(
            "DELETE FROM tokens WHERE name = ? AND expires_at_ms IS NOT NULL AND hash != ?",
            &values![account, kept],
        )
    }

    /// Returns a counter's guesses, if it began to count after `since_ms`.
    pub fn guesses(&self, counter: &str, since_ms: i64) -> Result<i64> {
        let sql = "SELECT guesses FROM guesses WHERE counter = ? AND since_ms > ?";
        Ok(self.optional_row(sql, &values![counter, since_ms])?.unwrap_or(0))
    }

    /// Changes a counter, after removing the counters that began before `since_ms`.
    pub fn add_guesses(&self, counter: &str, change: i64, since_ms: i64) -> Result<()> {
        self.execute("DELETE FROM guesses WHERE since_ms <= ?", &values![since_ms])?;
        self.execute(
            "INSERT INTO guesses AS old VALUES (?, ?, ?) ON CONFLICT (counter) DO UPDATE SET guesses = old.guesses + excluded.guesses",
            &values![counter, change, now_ms()],
        )
    }
}
