//! The log of who changed what. Each entry is added in the transaction of its change.

use rookery_proto::{time, v1::AuditEntry};
use rookery_tournament::TournamentId;

use super::{Result, Transaction, now_ms, values};

const MAX_SUBJECT_CHARS: usize = 1_000;

impl Transaction<'_> {
    pub fn audit(
        &self,
        account: &str,
        action: &str,
        subject: &str,
        tournament: Option<TournamentId>,
    ) -> Result<()> {
        let subject = String::from_iter(
            subject.chars().filter(|it| !it.is_control()).take(MAX_SUBJECT_CHARS),
        );
        let sql = "INSERT INTO audit VALUES ((SELECT coalesce(max(number), 0) + 1 FROM audit), ?, ?, ?, ?, ?)";
        self.execute(sql, &values![now_ms(), account, action, subject, tournament])
    }

    /// Returns the entries with a lower number than `before`, the newest first, each with its number.
    pub fn audit_entries(&self, before: u64, limit: usize) -> Result<Vec<(u64, AuditEntry)>> {
        let rows = self.query(
            "SELECT * FROM audit WHERE number < ? ORDER BY number DESC LIMIT ?",
            &values![before, limit],
        )?;
        let entry = |(number, at_ms, account, action, subject, tournament)| {
            (number, AuditEntry { at: time(at_ms), account, action, subject, tournament })
        };
        Ok(rows.into_iter().map(entry).collect())
    }

    pub fn times_done(&self, account: &str, action: &str, since_ms: i64) -> Result<u64> {
        self.one_row(
            "SELECT count(*) FROM audit WHERE account = ? AND action = ? AND at_ms > ?",
            &values![account, action, since_ms],
        )
    }
}
