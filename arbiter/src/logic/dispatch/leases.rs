//! Giving jobs out, and taking them back.

use std::{cmp::Reverse, collections::BTreeMap};

use rookery_proto::v1::work_response::Message;
use rookery_tournament::{JobKey, TournamentId};

use super::{
    ConnectedWorker, Dispatcher, Session, grouped, revocation,
    running::{Pick, RunningTournament},
};
use crate::storage::queue::{Holder, Lease, Queue};

impl<Q: Queue> Dispatcher<Q> {
    /// Serves the workers in line, and then tells the queue of all their jobs at once.
    pub(super) async fn hand_out(&mut self) {
        let mut picks = BTreeMap::<_, Vec<Pick>>::new();
        while let Some(member) = self.connected.next_in_line() {
            // A frozen worker keeps its stream, and would only sit on its jobs until they expired.
            while member.demand > 0 && member.last_heard.elapsed() < self.lease {
                let Some((id, pick)) =
                    pick_for(member, &mut self.running_tournaments, &mut self.queue).await
                else {
                    break;
                };
                member.demand -= 1;
                picks.entry(id).or_default().push(pick);
            }
            let holder = member.holder;
            self.connected.set_aside(holder, 0);
        }
        for (id, picks) in picks {
            let Some(running) = self.running_tournaments.get_mut(&id) else { continue };
            for (pick, job) in picks.iter().zip(running.confirm(&mut self.queue, &picks).await) {
                match job {
                    Some(job) => self.connected.send(pick.holder, Message::Job((&job).into())),
                    None => self.connected.set_aside(pick.holder, 1),
                }
                self.live_games.note_lease(JobKey { tournament: id, first_index: pick.job });
            }
            if let Some(play_state) = &mut running.play_state {
                play_state.told = None;
                running.prompt(&self.connected);
            }
        }
    }

    pub(super) async fn renew(&mut self) {
        for (id, leases) in std::mem::take(&mut self.renewals) {
            let lost = match self.running_tournaments.get_mut(&id) {
                Some(running) => running.renew(&mut self.queue, leases).await,
                None => leases,
            };
            self.revoke(id, lost);
        }
    }

    pub(super) fn revoke(&self, id: TournamentId, leases: Vec<Lease>) {
        let by_holder: BTreeMap<Holder, _> =
            grouped(leases.into_iter().map(|(job, holder)| (holder, job)));
        for (holder, jobs) in by_holder {
            self.connected.send(holder, revocation(id, jobs));
        }
    }

    pub(super) async fn free_jobs_of(&mut self, holders: impl IntoIterator<Item = Holder>) {
        self.renew().await;
        for holder in holders {
            for running in self.running_tournaments.values_mut() {
                running.release(&mut self.queue, holder, &running.jobs_of(holder)).await;
            }
        }
        self.connected.wake();
    }

    pub(super) async fn release(&mut self, session: Session, jobs: Vec<JobKey>) {
        // Or an earlier heartbeat would take these jobs back.
        self.renew().await;
        let Some(member) = self.connected.heard(session) else { return };
        for (id, jobs) in grouped(jobs.into_iter().map(|job| (job.tournament, job.first_index))) {
            if let Some(running) = self.running_tournaments.get_mut(&id) {
                running.release(&mut self.queue, member.holder, &jobs).await;
            }
        }
        self.connected.wake();
    }
}

/// A job from the running tournament of highest priority that has the fewest being played; failing that, an overdue one.
async fn pick_for(
    member: &ConnectedWorker,
    running_tournaments: &mut BTreeMap<TournamentId, RunningTournament>,
    queue: &mut impl Queue,
) -> Option<(TournamentId, Pick)> {
    let ConnectedWorker { holder, abilities, .. } = member;
    let turn = |running: &&mut RunningTournament| {
        (Reverse(running.schedule.tournament.priority), running.leased(), running.served)
    };
    while let Some(running) = running_tournaments
        .values_mut()
        .filter_map(|running| running.may_serve(*holder, abilities).then_some(running))
        .min_by_key(turn)
    {
        if let Some(pick) = running.pick(queue, *holder, abilities).await {
            return Some((running.schedule.id, pick));
        }
    }
    running_tournaments
        .iter_mut()
        .find_map(|(&id, running)| Some((id, running.pick_overdue(*holder, abilities)?)))
}
