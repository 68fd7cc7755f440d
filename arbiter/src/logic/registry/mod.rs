//! The registry: authors' bots as immutable versions, each admitted before it plays.

mod admission;
mod references;
mod submission;
mod trial;

use std::sync::Arc;

use rookery_proto::v1::{self, Admission, EngineVersion, EntryState, State};
use rookery_tournament::{EngineRef, TournamentId};
use tokio::sync::{Mutex, Notify};

pub use self::submission::Submission;
use crate::logic::error::{Conflict, Error, Forbidden, NotFound};
use crate::{
    logic::{
        quotas::Quotas,
        tokens::Caller,
        tournaments::{Tournaments, found},
    },
    model::schedule::Schedule,
    storage::{
        files::Files,
        store::{Application, StoreError, Transaction, Version},
    },
};

pub struct Registry {
    tournaments: Tournaments,
    files: Files,
    quotas: Quotas,
    /// Held from a submission's last check to its commit.
    turn: Mutex<()>,
    /// Told when there is a new admission or application.
    news: Notify,
}

impl Registry {
    pub fn new(tournaments: Tournaments, files: Files, quotas: Quotas) -> Arc<Self> {
        let (turn, news) = Default::default();
        Arc::new(Self { tournaments, files, quotas, turn, news })
    }

    pub async fn show(&self, caller: &Caller, which: EngineRef) -> Result<EngineVersion, Error> {
        let read = self.tournaments.store.read(move |tx| {
            let version = known(tx, &which)?;
            Ok::<_, Error>((describe(tx, &version)?, version))
        });
        let (mut shown, version) = read.await?;
        if version.admission == Admission::Pending {
            shown.waiting = self.tournaments.status(version.trial).await?.waiting;
        }
        if !has_charge_of(caller, &version) {
            for step in shown.check.iter_mut().flat_map(|check| &mut check.steps) {
                (step.exchange, step.stderr) = Default::default();
            }
            let bare =
                |own: v1::Rejection| v1::Rejection { reason: own.reason, ..Default::default() };
            shown.rejection = shown.rejection.map(bare);
        }
        Ok(shown)
    }

    pub async fn list(
        &self,
        after: Option<EngineRef>,
        limit: usize,
    ) -> Result<Vec<EngineVersion>, StoreError> {
        let page = self.tournaments.store.read(move |tx| tx.versions_after(after.as_ref(), limit));
        Ok(page.await?.iter().map(headline).collect())
    }

    pub async fn enter(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<EngineVersion, Error> {
        let version = self.movable(caller, which.clone(), id).await?;
        require_admitted(&version)?;
        let which = which.at(version.number);
        self.put_on(version, id).await?;
        self.show(caller, which).await
    }

    pub async fn retire(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<EngineVersion, Error> {
        let version = self.movable(caller, which.clone(), id).await?;
        let which = which.at(version.number);
        self.tournaments.retire(id, which.clone()).await?;
        self.answer(version, id, None).await?;
        self.show(caller, which).await
    }

    /// The version, if this caller may enter it in this tournament or retire it from there.
    async fn movable(
        &self,
        caller: &Caller,
        which: EngineRef,
        id: TournamentId,
    ) -> Result<Version, Error> {
        let caller = caller.clone();
        let read = self.tournaments.store.read(move |tx| {
            let version = known(tx, &which)?;
            if !has_charge_of(&caller, &version) {
                return Err(
                    Forbidden::OthersBot { bot: version.label(), owner: version.owner }.into()
                );
            }
            ladder(tx, id).map(|_| version)
        });
        read.await
    }

    async fn put_on(&self, version: Version, id: TournamentId) -> Result<(), Error> {
        let wanted = version.clone();
        let engine = self.tournaments.store.read(move |tx| tx.engine_of(&wanted)).await?;
        self.tournaments.enter(id, engine).await?;
        Ok(self.answer(version, id, None).await?)
    }

    async fn answer(
        &self,
        version: Version,
        ladder: TournamentId,
        refusal: Option<String>,
    ) -> Result<(), StoreError> {
        let application = Application { ladder, answered: true, refusal };
        self.tournaments.store.write(move |tx| tx.save_application(&version, &application)).await
    }
}

fn has_charge_of(caller: &Caller, version: &Version) -> bool {
    !caller.is_confined() || caller.name == version.owner
}

fn known(tx: &Transaction<'_>, which: &EngineRef) -> Result<Version, Error> {
    tx.engine_version(which)?.ok_or_else(|| NotFound::Bot(which.clone()).into())
}

fn require_admitted(version: &Version) -> Result<(), Error> {
    match version.admission {
        Admission::Admitted => Ok(()),
        admission => Err(Conflict::NotAdmitted { bot: version.label(), admission }.into()),
    }
}

fn ladder(tx: &Transaction<'_>, id: TournamentId) -> Result<Arc<Schedule>, Error> {
    let progress = found(tx, id)?;
    let schedule = tx.schedule(&progress)?;
    match progress.state {
        _ if !schedule.tournament.format.is_ladder() => Err(Conflict::NotALadder(id).into()),
        State::Cancelled => Err(Conflict::CancelledLadder(id).into()),
        _ => Ok(schedule),
    }
}

fn headline(version: &Version) -> EngineVersion {
    EngineVersion {
        name: version.name.clone(),
        version: version.number,
        owner: version.owner.clone(),
        admission: version.admission.into(),
        bytes: version.bytes,
        submitted_at_ms: version.submitted_at_ms,
        ..Default::default()
    }
}

fn describe(tx: &Transaction<'_>, version: &Version) -> Result<EngineVersion, StoreError> {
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
        })
    };
    Ok(EngineVersion {
        configurations: bot.settings.configurations.clone(),
        check: tx.check_report(version)?,
        rejection: tx.rejection(version)?,
        ladders: tx
            .applications(version)?
            .into_iter()
            .map(entry)
            .collect::<Result<_, StoreError>>()?,
        history: tx.rating_history(&version.label())?.into_iter().rev().collect(),
        ..headline(version)
    })
}
