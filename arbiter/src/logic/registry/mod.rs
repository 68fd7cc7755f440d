//! The registry: authors' bots as immutable versions, each admitted before it plays.

mod admission;
mod references;
mod submission;
mod trial;

use std::sync::Arc;

use rookery_proto::v1::{self, Admission, EngineVersion, EntryState, State};
use rookery_tournament::{EngineRef, TournamentId};
use tokio::sync::{Mutex, Notify};
use tonic::Status;

pub use self::submission::Offer;
use crate::{
    logic::{
        quotas::Quotas,
        tokens::Caller,
        tournaments::{Tournaments, found},
    },
    model::schedule::Schedule,
    storage::{
        files::Files,
        store::{Application, StoreError, Tx, Version},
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

    pub async fn show(&self, caller: &Caller, which: EngineRef) -> Result<EngineVersion, Status> {
        let read = self.tournaments.store.read(move |tx| {
            let version = known(tx, &which)?;
            Ok::<_, Status>((describe(tx, &version)?, version))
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
    ) -> Result<EngineVersion, Status> {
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
    ) -> Result<EngineVersion, Status> {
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
    ) -> Result<Version, Status> {
        let caller = caller.clone();
        let read = self.tournaments.store.read(move |tx| {
            let version = known(tx, &which)?;
            if !has_charge_of(&caller, &version) {
                return Err(Status::permission_denied(format!(
                    "{} belongs to {:?}; an author enters and retires only their own bots",
                    version.label(),
                    version.owner
                )));
            }
            ladder(tx, id).map(|_| version)
        });
        read.await
    }

    async fn put_on(&self, version: Version, id: TournamentId) -> Result<(), Status> {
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

fn known(tx: &Tx<'_>, which: &EngineRef) -> Result<Version, Status> {
    tx.engine_version(which)?.ok_or_else(|| {
        Status::not_found(format!(
            "no bot is registered as {which}; `rookery engine list` shows them"
        ))
    })
}

fn require_admitted(version: &Version) -> Result<(), Status> {
    let label = version.label();
    match version.admission {
        Admission::Admitted => Ok(()),
        other => Err(Status::failed_precondition(format!(
            "{label} is {}, and only an admitted version plays; see `rookery engine show {label}`",
            other.word()
        ))),
    }
}

fn ladder(tx: &Tx<'_>, id: TournamentId) -> Result<Arc<Schedule>, Status> {
    let progress = found(tx, id)?;
    let schedule = tx.schedule(&progress)?;
    let cause = match progress.state {
        _ if !schedule.tournament.format.is_ladder() => {
            "is not a ladder; its organiser can add a bot to its file, as `registered`"
        }
        State::Cancelled => "is cancelled; `rookery tournament list` shows the others",
        _ => return Ok(schedule),
    };
    Err(Status::failed_precondition(format!("tournament {id} {cause}")))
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

fn describe(tx: &Tx<'_>, version: &Version) -> Result<EngineVersion, StoreError> {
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
            Some(engine) if !engine.withdrawn => EntryState::Entered,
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
        configurations: bot.configurations.clone(),
        check: tx.findings(version)?,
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
