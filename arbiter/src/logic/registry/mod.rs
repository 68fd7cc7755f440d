//! The registry: authors' bots as immutable versions, each admitted before it plays.

mod admission;
mod admission_games;
mod challenges;
mod references;
mod submission;

use std::sync::Arc;

use rookery_proto::v1::{self, Admission, EngineVersion, EntryState, State};
use rookery_tournament::{EngineRef, TournamentId};
use tokio::sync::Notify;

pub use self::references::bot_named;
pub use self::submission::Submission;
use crate::logic::error::{Conflict, Error, Forbidden, NotFound, Result};
use crate::logic::tokens::Caller;
use crate::logic::tournaments::{Tournaments, contests::EntryRequest, require_tournament};
use crate::model::schedule::Schedule;
use crate::storage::files::Files;
use crate::storage::store::{Application, Store, StoreError, Transaction, Version};

/// Takes in authors' bots, admits them, and enters them in ladders.
pub struct Registry {
    store: Store,
    tournaments: Tournaments,
    files: Files,
    /// Notified of a new admission or application.
    wake: Notify,
}

impl Registry {
    pub fn new(tournaments: Tournaments, files: Files) -> Arc<Self> {
        let store = tournaments.store.clone();
        Arc::new(Self { store, tournaments, files, wake: Notify::new() })
    }

    pub async fn show(&self, caller: &Caller, which: EngineRef) -> Result<EngineVersion> {
        let read = self.store.read(move |tx| {
            let version = require_version(tx, &which)?;
            Ok::<_, Error>((describe(tx, &version)?, version))
        });
        let (mut shown, version) = read.await?;
        if version.admission == Admission::Pending {
            shown.waiting = self.tournaments.status(version.tournament).await?.waiting;
        }
        shown.may_manage = may_manage(caller, &version);
        if !shown.may_manage {
            for step in shown.check.iter_mut().flat_map(|check| &mut check.steps) {
                (step.exchange, step.stderr) = Default::default();
            }
            let bare =
                |own: v1::Rejection| v1::Rejection { reason: own.reason, ..Default::default() };
            shown.rejection = shown.rejection.map(bare);
        }
        Ok(shown)
    }

    pub async fn list(&self, after: Option<EngineRef>, limit: usize) -> Result<Vec<EngineVersion>> {
        let page = self.store.read(move |tx| tx.versions_after(after.as_ref(), limit));
        Ok(page.await?.iter().map(summary).collect())
    }

    /// Returns the versions of the caller or of their team, the newest first.
    pub async fn list_own(&self, caller: Caller, limit: usize) -> Result<Vec<EngineVersion>> {
        let own = self.store.read(move |tx| tx.versions_of(caller.bot_owner(), limit));
        Ok(own.await?.iter().map(summary).collect())
    }

    /// Says whether the caller can enter a ladder now.
    pub async fn entry(&self, caller: Caller, id: TournamentId) -> Result<v1::GetEntryResponse> {
        let read = self.store.read(move |tx| {
            let ladder = require_ladder(tx, id)?;
            EntryRequest::now(&caller, &ladder)
                .map_or(Ok(Default::default()), |request| request.describe(tx))
        });
        read.await
    }

    pub async fn enter(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<EngineVersion> {
        let version = self.version_to_enter_or_retire(caller, which.clone(), id).await?;
        require_admitted(&version)?;
        let which = which.at(version.number);
        let (entrant, chosen) = (caller.clone(), version.clone());
        let choose = move |tx: &Transaction| {
            let ladder = require_ladder(tx, id)?;
            EntryRequest::now(&entrant, &ladder)
                .iter()
                .try_for_each(|request| request.choose(tx, &ladder.tournament, &chosen))?;
            tx.audit(
                &entrant.name,
                "entered",
                &format!("{} in {}", chosen.label(), ladder.tournament.name),
                Some(id),
            )?;
            Ok(true)
        };
        self.add_to_ladder(version, id, choose).await?;
        self.show(caller, which).await
    }

    pub async fn retire(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<EngineVersion> {
        let version = self.version_to_enter_or_retire(caller, which.clone(), id).await?;
        let which = which.at(version.number);
        let (entrant, label) = (caller.clone(), version.label());
        let is_in_time = move |tx: &Transaction| {
            let ladder = require_ladder(tx, id)?;
            // An organiser may still take a bot out while the final waits for admissions.
            let request = EntryRequest::now(&entrant, &ladder).filter(|_| entrant.is_restricted());
            request.iter().try_for_each(EntryRequest::check_deadline)?;
            tx.audit(
                &entrant.name,
                "retired",
                &format!("{label} from {}", ladder.tournament.name),
                Some(id),
            )?;
            Ok(true)
        };
        self.tournaments.retire(id, which.clone(), is_in_time).await?;
        self.store
            .write(move |tx| tx.save_application(&version, &Application::answered(id, None)))
            .await?;
        self.show(caller, which).await
    }

    /// Returns a version, if the caller may enter it in this ladder or retire it from this ladder.
    async fn version_to_enter_or_retire(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<Version> {
        let caller = caller.clone();
        let read = self.store.read(move |tx| {
            let version = require_version(tx, &which)?;
            if !may_manage(&caller, &version) {
                let (bot, owner) = (version.label(), version.owner_name);
                return Err(Forbidden::OthersBot { bot, owner }.into());
            }
            require_ladder(tx, id).map(|_| version)
        });
        read.await
    }

    /// Enters a version and answers its application, if `is_wanted` holds in that transaction.
    async fn add_to_ladder(
        &self,
        version: Version,
        ladder: TournamentId,
        is_wanted: impl FnOnce(&Transaction) -> Result<bool> + Send + 'static,
    ) -> Result<()> {
        let wanted = version.clone();
        let read = self
            .store
            .read(move |tx| Ok::<_, Error>((tx.engine_of(&wanted)?, tx.contest_status(ladder)?)));
        let (engine, contest) = read.await?;
        let answer = move |tx: &Transaction| {
            let is_wanted = is_wanted(tx)?;
            if is_wanted {
                tx.save_application(&version, &Application::answered(ladder, None))?;
            }
            Ok(is_wanted)
        };
        match contest {
            Some(_) => self.tournaments.change_entries(ladder, |tx| answer(tx).map(drop)).await,
            None => self.tournaments.enter(ladder, engine, answer).await.map(drop),
        }
    }
}

fn may_manage(caller: &Caller, version: &Version) -> bool {
    !caller.is_restricted() || caller.is_or_belongs_to(&version.owner)
}

fn require_version(tx: &Transaction, which: &EngineRef) -> Result<Version> {
    tx.engine_version(which)?.ok_or_else(|| NotFound::Bot(which.clone()).into())
}

fn require_admitted(version: &Version) -> Result<()> {
    match version.admission {
        Admission::Admitted => Ok(()),
        admission => Err(Conflict::NotAdmitted { bot: version.label(), admission }.into()),
    }
}

fn require_ladder(tx: &Transaction, id: TournamentId) -> Result<Arc<Schedule>> {
    let progress = require_tournament(tx, id)?;
    let schedule = tx.schedule(&progress)?;
    match progress.state {
        _ if !schedule.tournament.format.is_ladder() => Err(Conflict::NotALadder(id).into()),
        State::Cancelled => Err(Conflict::CancelledLadder(id).into()),
        _ => Ok(schedule),
    }
}

fn summary(version: &Version) -> EngineVersion {
    EngineVersion {
        name: version.name.clone(),
        version: version.number,
        owner: version.owner_name.clone(),
        admission: version.admission.into(),
        bytes: version.bytes,
        submitted_at_ms: version.submitted_at_ms,
        ..Default::default()
    }
}

fn describe(tx: &Transaction, version: &Version) -> Result<EngineVersion, StoreError> {
    let bot = tx.engine_of(version)?;
    let entry = |Application { ladder, answered, refusal }| {
        let (_, fit) = tx.last_fit(ladder)?.unwrap_or_default();
        let schedule = tx.schedule_of(ladder)?;
        let entrant =
            schedule.tournament.engines.iter().find(|engine| engine.version == bot.version);
        let own = entrant
            .and_then(|entrant| fit.standings.into_iter().find(|own| own.engine == entrant.name));
        let own = own.unwrap_or_default();
        let state = match entrant {
            _ if !answered => EntryState::Asked,
            _ if refusal.is_some() => EntryState::Refused,
            Some(engine) if !engine.settings.withdrawn => EntryState::Entered,
            _ => EntryState::Retired,
        };
        Ok(v1::LadderEntry {
            tournament: ladder.to_string(),
            state: state.into(),
            refusal,
            games: own.games,
            elo: own.elo,
            elo_error: own.elo_error,
            name: schedule.tournament.name.clone(),
        })
    };
    let ladders = tx.applications(version)?.into_iter().map(entry);
    Ok(EngineVersion {
        configurations: bot.settings.configurations.clone(),
        check: tx.check_report(version)?,
        rejection: tx.rejection(version)?,
        ladders: ladders.collect::<Result<_, StoreError>>()?,
        history: tx.rating_history(&version.label())?.into_iter().rev().collect(),
        ..summary(version)
    })
}
