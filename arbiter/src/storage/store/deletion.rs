//! Deleting a tournament.

use rookery_tournament::TournamentId;

use super::{Result, Transaction, values};

/// Every table that has rows of a tournament that can be deleted. The audit log keeps its entries.
#[rustfmt::skip]
const TABLES: [&str; 28] = [
    "batches", "contest_entries", "contest_members", "contests", "courses", "datagen_counts", "datagen_openings", "definitions",
    "dropped_openings", "endings", "engine_entries", "fault_runs", "faults", "file_uses", "fits", "games", "outdated",
    "imported_games", "imports", "rating_history", "rulings", "searches",
    "shared_fingerprints", "suspensions", "tallies", "tune_steps", "tunes", "voided_games",
];

impl Transaction<'_> {
    /// An empty row stays in `tournaments`, so that the store's version still rises and a page's cursor still works.
    pub fn delete_tournament(&self, id: TournamentId) -> Result<()> {
        self.execute(
            "INSERT INTO deleted_games VALUES (?) ON CONFLICT DO NOTHING",
            &values![self.last_number()?],
        )?;
        self.outdate_imports_after(id)?;
        for table in TABLES {
            self.execute(&format!("DELETE FROM {table} WHERE tournament = ?"), &values![id])?;
        }
        self.execute("UPDATE contests SET final = NULL WHERE final = ?", &values![id])?;
        self.execute(
            "UPDATE tournaments SET next_stage = NULL WHERE next_stage = ?",
            &values![id],
        )?;
        self.execute(
            "UPDATE tournaments SET previous_stage = NULL WHERE previous_stage = ?",
            &values![id],
        )?;
        let sql = "UPDATE tournaments SET kind = 'deleted', state = 'cancelled', name = '', owner = '', entrants = NULL, error = NULL,
                   planner = NULL, revision = revision + 1 WHERE id = ?";
        self.execute(sql, &values![id])
    }
}
