//! The queue in the arbiter's own memory.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use rookery_tournament::TournamentId;

use super::{Holder, Lease, Queue, Result};

/// Each job, with who holds it and since when.
type TournamentJobs = BTreeMap<u64, Option<(Holder, Instant)>>;

#[derive(Default)]
pub struct MemoryQueue {
    tournaments: HashMap<TournamentId, TournamentJobs>,
}

impl MemoryQueue {
    fn tournament(&mut self, tournament: TournamentId) -> &mut TournamentJobs {
        self.tournaments.entry(tournament).or_default()
    }
}

impl Queue for MemoryQueue {
    async fn offer(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()> {
        let tournament = self.tournament(tournament);
        for &job in jobs {
            tournament.entry(job).or_default();
        }
        Ok(())
    }

    async fn claim(&mut self, tournament: TournamentId, leases: &[Lease]) -> Result<Vec<Lease>> {
        let (tournament, mut refused) = (self.tournament(tournament), Vec::new());
        for &(job, holder) in leases {
            match tournament.entry(job).or_default() {
                Some((owner, _)) if *owner != holder => refused.push((job, holder)),
                lease => *lease = Some((holder, Instant::now())),
            }
        }
        Ok(refused)
    }

    async fn release(
        &mut self,
        tournament: TournamentId,
        holder: Holder,
        jobs: &[u64],
    ) -> Result<()> {
        let tournament = self.tournament(tournament);
        for job in jobs {
            if let Some(lease) = tournament.get_mut(job) {
                lease.take_if(|(owner, _)| *owner == holder);
            }
        }
        Ok(())
    }

    async fn expire(&mut self, tournament: TournamentId, lease: Duration) -> Result<Vec<u64>> {
        let expired = self.tournament(tournament).iter_mut().filter_map(|(&job, held)| {
            held.take_if(|(_, since)| since.elapsed() >= lease).map(|_| job)
        });
        Ok(expired.collect())
    }

    async fn finish(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()> {
        let tournament = self.tournament(tournament);
        for job in jobs {
            tournament.remove(job);
        }
        Ok(())
    }

    async fn contents(
        &mut self,
        tournament: TournamentId,
    ) -> Result<BTreeMap<u64, Option<Holder>>> {
        Ok(self
            .tournament(tournament)
            .iter()
            .map(|(&job, held)| (job, held.map(|(holder, _)| holder)))
            .collect())
    }

    async fn remove(&mut self, tournament: TournamentId) -> Result<()> {
        self.tournaments.remove(&tournament);
        Ok(())
    }
}
