//! Filling a running tournament's window from the schedule, and making the queue agree with it.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use super::{Blockage, RunningTournament};
use crate::{
    logic::dispatch::abilities::Abilities,
    model::schedule::Matchup,
    storage::{queue::Queue, store::StoreError},
};

/// How many jobs are kept waiting.
const STOCK: usize = 256;
const MAX_WINDOW: usize = 250_000;
/// How many indexes one look at the store covers.
const SCAN: u64 = 8_192;
/// How many matchups one restocking looks at, since those not to be played may run on for millions.
const MAX_WALK: usize = 100_000;
const RECONCILE_EVERY: Duration = Duration::from_secs(5);

impl RunningTournament {
    pub(super) async fn keep_filled(&mut self, queue: &mut impl Queue) -> Result<(), Blockage> {
        if self.waiting() < STOCK / 2 {
            self.cursor = self.refill(queue, self.cursor, None).await?;
        }
        Ok(())
    }

    /// Opens more jobs from the index `from` on, or only those `for_whom` can run. Returns how far it got.
    pub(super) async fn refill(
        &mut self,
        queue: &mut impl Queue,
        mut from: u64,
        for_whom: Option<&Abilities>,
    ) -> Result<u64, Blockage> {
        let id = self.id();
        let mut opened = Vec::new();
        let mut scanned = (from, BTreeSet::new());
        for _ in 0..MAX_WALK {
            let has_room = opened.len() < STOCK && self.window.len() < MAX_WINDOW;
            let Some(matchup) = self.schedule.matchup(from).filter(|_| has_room) else { break };
            let indexes = matchup.indexes();
            from = indexes.end;
            if for_whom.is_some_and(|worker| worker.lacks(&self.schedule, &matchup).is_some()) {
                continue;
            }
            if indexes.end > scanned.0 {
                let ahead = indexes.start..indexes.start + SCAN;
                scanned = (ahead.end, self.store.read(move |tx| tx.played(id, ahead)).await?);
            }
            if self.open(matchup, &scanned.1) {
                opened.push(indexes.start);
            }
        }
        if !opened.is_empty() {
            queue.offer(id, &opened).await?;
        }
        Ok(from)
    }

    /// Makes the queue hold just the window, and keeps every lease that either of them knows.
    pub(super) async fn reconcile(&mut self, queue: &mut impl Queue) -> Result<(), Blockage> {
        let id = self.id();
        let queued = queue.contents(id).await?;
        self.admit(queued.keys().copied().collect()).await?;
        let mut stale: Vec<_> =
            queued.keys().copied().filter(|&job| self.window.get(job).is_none()).collect();
        let (mut forgotten, mut forgotten_leases) = (Vec::new(), Vec::new());
        for (job, holder) in self.window.holders().collect::<Vec<_>>() {
            match (holder, queued.get(&job)) {
                (_, Some(known)) if *known == holder => {}
                // Only the arbiter writes to the queue, so what it remembers is never the older.
                (Some(holder), _) => {
                    stale.push(job);
                    forgotten_leases.push((job, holder));
                }
                (None, Some(&known)) => self.window.set_holder(job, known),
                (None, None) => forgotten.push(job),
            }
        }
        queue.finish(id, &stale).await?;
        queue.offer(id, &forgotten).await?;
        queue.claim(id, &forgotten_leases).await?;
        self.next_reconcile = Instant::now() + RECONCILE_EVERY;
        Ok(())
    }

    /// Takes into the window those of these jobs that lie ahead of the cursor and are unfinished.
    pub(super) async fn admit(&mut self, mut jobs: Vec<u64>) -> Result<(), Blockage> {
        jobs.retain(|&job| job >= self.cursor && self.window.get(job).is_none());
        let matchup = |job| self.schedule.matchup(job).filter(|matchup| matchup.first_index == job);
        let matchups: Vec<_> = jobs.into_iter().filter_map(matchup).collect();
        if matchups.is_empty() {
            return Ok(());
        }
        let id = self.id();
        let with_played = self.store.read(move |tx| {
            matchups
                .into_iter()
                .map(|matchup| Ok((tx.played(id, matchup.indexes())?, matchup)))
                .collect::<Result<Vec<_>, StoreError>>()
        });
        for (played, matchup) in with_played.await? {
            self.open(matchup, &played);
        }
        Ok(())
    }

    /// Puts a matchup in the window, unless it is there already or has nothing left to play.
    fn open(&mut self, matchup: Matchup, played: &BTreeSet<u64>) -> bool {
        let missing: Vec<_> = matchup.indexes().filter(|index| !played.contains(index)).collect();
        let wanted = !missing.is_empty()
            && self.schedule.is_live(&matchup.group)
            && self.window.get(matchup.first_index).is_none();
        if wanted {
            self.window.open(matchup, missing);
        }
        wanted
    }
}
