//! Deleting a tournament.

use rookery_tournament::TournamentId;

use super::{Result, Transaction, values};

/// Every table that has rows of a tournament that can be deleted. The audit log keeps its entries.
#[rustfmt::skip]
const TABLES: [&str; 24] = [
    "batches", "contest_entries", "contest_members", "contests", "courses", "datagen_counts", "datagen_openings", "definitions",
    "dropped_openings", "endings", "engine_entries", "fault_runs", "faults", "file_uses", "fits", "games", "outdated",
    "rating_history", "shared_fingerprints", "suspensions", "tallies", "tune_steps", "tunes", "voided_games",
];

impl Transaction<'_> {
    /// An empty row stays in `tournaments`, so that the store's version still rises and a page's cursor still works.
    pub fn delete_tournament(&self, id: TournamentId) -> Result<()> {
        self.execute(
            "INSERT INTO deleted_games VALUES (?) ON CONFLICT DO NOTHING",
            &values![self.last_number()?],
        )?;
        for table in TABLES {
            self.execute(&format!("DELETE FROM {table} WHERE tournament = ?"), &values![id])?;
        }
        self.execute("UPDATE contests SET final = NULL WHERE final = ?", &values![id])?;
        let sql = "UPDATE tournaments SET kind = 'deleted', state = 'cancelled', name = '', owner = '', error = NULL,
                   planner = NULL, revision = revision + 1 WHERE id = ?";
        self.execute(sql, &values![id])
    }
}
