//! Contests: who may enter and when, which versions are active, and the final.
//!
//! An entry is stored the moment that it is received, and the final waits for every stored entry. Both happen under
//! the store's write lock, so no entry that met the deadline can miss the final.

use std::collections::HashMap;
use std::time::Duration;

use rookery_proto::v1::{GetEntryResponse, State};
use rookery_tournament::{Contest, Engine, Tournament, TournamentId};

use super::entries::add_version;
use super::overview::current_entrants;
use super::{Tournaments, begin, new_id, require_tournament};
use crate::logic::error::{Conflict, Error, Forbidden, Result};
use crate::logic::quotas::DAY_MS;
use crate::logic::tokens::Caller;
use crate::model::{schedule::Schedule, work::WorkKind};
use crate::storage::store::{Transaction, Version, now_ms};

/// A form gives a time to the minute, and its sender's clock may be slow.
const PRESENT_MS: i64 = 5 * 60 * 1_000;
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A request to enter a contest.
pub struct EntryRequest<'a> {
    pub caller: &'a Caller,
    pub id: TournamentId,
    pub contest: &'a Contest,
    /// When the arbiter had all of the request.
    pub at_ms: i64,
}

impl<'a> EntryRequest<'a> {
    /// Returns `None` for a ladder that is no contest.
    pub fn now(caller: &'a Caller, ladder: &'a Schedule) -> Option<Self> {
        Some(Self {
            caller,
            id: ladder.id,
            contest: ladder.tournament.contest.as_ref()?,
            at_ms: now_ms(),
        })
    }

    pub fn check_deadline(&self) -> Result<()> {
        let Contest { closes_ms, has_ended, .. } = *self.contest;
        if has_ended || self.at_ms >= closes_ms {
            Err(Conflict::Closed(closes_ms).into())
        } else {
            Ok(())
        }
    }

    /// A version that is new to the contest counts as an upload.
    pub fn check(&self, tx: &Transaction, is_upload: bool) -> Result<()> {
        self.check_deadline()?;
        let limit = self.contest.uploads_per_day;
        let uploads = self.upload_times(tx)?;
        match (self.contest.opens_ms, uploads.len().checked_sub(limit as usize)) {
            _ if !self.caller.is_restricted() => Ok(()),
            _ if self.needs_code(tx)? => Err(Forbidden::NotAMember.into()),
            (Some(opens_ms), _) if self.at_ms < opens_ms => {
                Err(Conflict::NotOpenYet(opens_ms).into())
            }
            (_, Some(oldest)) if is_upload => {
                Err(Conflict::DailyUploads { limit, next_ms: uploads[oldest] + DAY_MS }.into())
            }
            _ => Ok(()),
        }
    }

    /// Stores an entry that has no version yet, and returns its number.
    pub fn accept(&self, tx: &Transaction, is_upload: bool) -> Result<u64> {
        self.check(tx, is_upload)?;
        Ok(tx.add_entry(self.id, &self.caller.name, self.caller.bot_owner(), is_upload)?)
    }

    /// Makes an admitted version the active one.
    pub fn choose(&self, tx: &Transaction, ladder: &Tournament, version: &Version) -> Result<()> {
        add_version(&mut ladder.clone(), tx.engine_of(version)?)
            .map_err(|cause| Conflict::Entry(self.id, cause.into()))?;
        let which = version.reference()?;
        Ok(tx.complete_entry(self.accept(tx, !tx.was_entered(self.id, &which)?)?, &which)?)
    }

    pub fn describe(&self, tx: &Transaction) -> Result<GetEntryResponse> {
        let refusal = match self.check(tx, true) {
            Err(refusal @ (Error::Conflict(_) | Error::Forbidden(_))) => Some(refusal.to_string()),
            other => other.map(|()| None)?,
        };
        let left = self.contest.uploads_per_day.saturating_sub(self.upload_times(tx)?.len() as u32);
        let needs_code = self.needs_code(tx)? && self.check_deadline().is_ok();
        Ok(GetEntryResponse {
            refusal,
            needs_code,
            uploads_left: self.caller.is_restricted().then_some(left),
        })
    }

    fn needs_code(&self, tx: &Transaction) -> Result<bool> {
        Ok(self.contest.join_code.is_some()
            && self.caller.is_restricted()
            && !tx.contests_of(&self.caller.name)?.contains(&self.id))
    }

    fn upload_times(&self, tx: &Transaction) -> Result<Vec<i64>> {
        Ok(tx.upload_times(
            self.id,
            &self.caller.name,
            self.caller.bot_owner(),
            self.at_ms - DAY_MS,
        )?)
    }
}

impl Tournaments {
    /// Runs `change`, and then makes the contest's ladder play just the active versions.
    pub async fn change_entries(
        &self,
        id: TournamentId,
        change: impl FnOnce(&Transaction) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let this = self.clone();
        self.commit(id, move |tx| {
            change(tx)?;
            let progress = require_tournament(tx, id)?;
            let schedule = tx.schedule(&progress)?;
            match schedule.tournament.is_open_ladder() {
                true => this.revise(tx, &progress, with_active_versions(tx, &schedule)?),
                false => Ok(()),
            }
        })
        .await
    }

    /// Makes every contest follow a change to its entrants' accounts or teams.
    pub async fn update_active_versions(&self) -> Result<()> {
        for id in self.store.read(|tx| tx.unended_contests()).await? {
            self.change_entries(id, |_| Ok(())).await?;
        }
        Ok(())
    }

    /// Ends each contest when its time has come. Every arbiter does this, and the first one starts the final.
    pub async fn keep_ending_contests(self) {
        loop {
            for id in self.store.read(|tx| tx.contests_to_end()).await.unwrap_or_default() {
                if let Err(error) = self.end_contest(id).await {
                    tracing::error!("cannot end contest {id}, and will try again: {error}");
                }
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    async fn end_contest(&self, id: TournamentId) -> Result<()> {
        let (this, final_id) = (self.clone(), new_id()?);
        let end = self.commit(id, move |tx| {
            if !tx.contests_to_end()?.contains(&id) {
                return Ok(());
            }
            let progress = require_tournament(tx, id)?;
            let schedule = tx.schedule(&progress)?;
            let mut ladder = with_active_versions(tx, &schedule)?;
            let entrants = current_entrants(tx, &ladder)?;
            tx.fix_entrants(id, &entrants)?;
            if progress.state == State::Paused {
                tx.set_state(id, State::Running, None)?;
            }
            if let Some(the_final) = plan_final(tx, &schedule, &ladder)? {
                tx.audit("", "started", &the_final.name, Some(final_id))?;
                begin(tx, final_id, WorkKind::Official, the_final, Vec::new())?;
                tx.set_tournament_owner(final_id, &tx.tournament_owner(id)?.unwrap_or_default())?;
                tx.set_final(id, final_id)?;
                tx.fix_entrants(final_id, &entrants)?;
            }
            ladder.contest.iter_mut().for_each(|contest| contest.has_ended = true);
            this.revise(tx, &progress, ladder)
        });
        end.await?;
        self.announce_revisions(vec![final_id]).await;
        Ok(())
    }
}

fn with_active_versions(tx: &Transaction, schedule: &Schedule) -> Result<Tournament> {
    let mut ladder = schedule.tournament.clone();
    ladder
        .engines
        .iter_mut()
        .filter(|it| it.version.is_some())
        .for_each(|it| it.settings.withdrawn = true);
    for version in tx.active_versions(schedule.id)? {
        // One bot must not hold up the others, or the final.
        if let Err(refusal) = add_version(&mut ladder, tx.engine_of(&version)?) {
            tracing::warn!("contest {}: {refusal}", schedule.id);
        }
    }
    Ok(ladder)
}

/// Refuses a new deadline that has passed: it is probably mistyped, and would end the contest for good.
pub(super) fn check_new_deadline(old: Option<&Contest>, new: &Tournament) -> Result<()> {
    match new.contest.as_ref().map(|contest| contest.closes_ms) {
        Some(closes_ms)
            if closes_ms < now_ms() - PRESENT_MS
                && old.is_none_or(|old| old.closes_ms != closes_ms) =>
        {
            Err(Conflict::PastDeadline(closes_ms).into())
        }
        _ => Ok(()),
    }
}

/// Refuses an edit that enters a version after the deadline.
pub(super) fn check_no_late_entry(
    tx: &Transaction,
    id: TournamentId,
    new: &Tournament,
) -> Result<()> {
    let Some(contest) = new.contest.as_ref().filter(|it| it.closes_ms <= now_ms()) else {
        return Ok(());
    };
    for version in new.engines.iter().filter_map(|engine| engine.version.as_ref()) {
        if !tx.was_entered(id, version)? {
            return Err(Conflict::Closed(contest.closes_ms).into());
        }
    }
    Ok(())
}

/// Keeps the versions that an edit withdraws from a contest from becoming active again.
pub(super) fn note_withdrawals(
    tx: &Transaction,
    id: TournamentId,
    old: &Tournament,
    new: &Tournament,
) -> Result<()> {
    let Some(contest) = &new.contest else { return Ok(()) };
    let withdrawn = old
        .engines
        .iter()
        .zip(&new.engines)
        .filter(|(old, new)| new.settings.withdrawn && !old.settings.withdrawn);
    for version in withdrawn.filter_map(|(old, _)| old.version.as_ref()) {
        tx.withdraw_entrant(id, version)?;
        // Only an organiser can withdraw a bot now, and an upload that is still being admitted must not replace it.
        if contest.closes_ms <= now_ms() {
            tx.withdraw_owner(id, version)?;
        }
    }
    Ok(())
}

/// The ladder's standings set the seeding. The random seed is new, and books continue after the ladder's last opening.
fn plan_final(
    tx: &Transaction,
    schedule: &Schedule,
    ladder: &Tournament,
) -> Result<Option<Tournament>> {
    let (_, fit) = tx.last_fit(schedule.id)?.unwrap_or_default();
    let places = HashMap::<_, _>::from_iter(fit.standings.iter().map(|it| &it.engine).zip(0..));
    let is_active =
        |(at, engine): &(usize, &Engine)| engine.version.is_some() && ladder.still_plays(*at);
    let mut engines = Vec::from_iter(
        ladder.engines.iter().enumerate().filter(is_active).map(|(_, engine)| engine.clone()),
    );
    engines.sort_by_key(|engine| places.get(&engine.name).copied().unwrap_or(usize::MAX));
    let ladder = Tournament { boards: schedule.with_unused_openings().boards, ..ladder.clone() };
    let seed = getrandom::u32().map_err(std::io::Error::other)?.into();
    Ok(ladder.contest.as_ref().and_then(|contest| contest.final_of(&ladder, engines, seed)))
}
