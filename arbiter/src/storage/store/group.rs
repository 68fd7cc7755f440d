//! What a transaction's games come to, summed in memory and written once before it commits.

use std::collections::{BTreeMap, HashMap, HashSet};

use rookery_tournament::TournamentId;

use super::{StoreError, Tx, workers::Activity};

#[derive(Default)]
pub(super) struct Group {
    pub workers: HashMap<String, Activity>,
    /// Whether each worker asked about is barred.
    pub barred: HashMap<String, bool>,
    /// Engines known to have no run of faults.
    pub unblemished: HashSet<(TournamentId, usize)>,
    /// The engines to suspend, each with its last fault.
    pub suspensions: BTreeMap<TournamentId, BTreeMap<usize, String>>,
}

impl Tx<'_> {
    /// Writes the sums, and returns the tournaments in which an engine is now suspended. Every
    /// commit does this, so only a caller who wants that answer need.
    pub fn settle(&self) -> Result<Vec<TournamentId>, StoreError> {
        let Group { workers, suspensions, .. } = self.group.take();
        for (name, activity) in &workers {
            self.add_activity(name, activity)?;
        }
        suspensions
            .into_iter()
            .map(|(id, engines)| self.suspend(id, &engines).map(|()| id))
            .collect()
    }
}
