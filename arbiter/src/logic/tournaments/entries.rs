//! Entering a registered version in a tournament, and retiring it.

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{Engine, EngineRef, Event, Tournament, TournamentId};

use super::{Tournaments, require_tournament, save};
use crate::logic::error::{Conflict, Result};
use crate::model::work::WorkKind;
use crate::storage::store::{Progress, Transaction};

#[derive(Debug, thiserror::Error)]
pub(super) enum EntryError {
    #[error("{0} plays none of its configurations, which are {1}")]
    NoSharedConfiguration(String, String),
    #[error("it has another engine called {0}")]
    NameTaken(String),
    #[error("{0} is not in it")]
    NotEntered(EngineRef),
}

impl Tournaments {
    /// Adds a registered version, on the configurations that it shares with the tournament. Entering a version
    /// again changes nothing, unless the version has retired from a ladder, which it then rejoins.
    /// `precondition` runs in the same transaction, and nothing is entered if it returns false.
    pub async fn enter(
        &self,
        id: TournamentId,
        engine: Engine,
        precondition: impl FnOnce(&Transaction) -> Result<bool> + Send + 'static,
    ) -> Result<TournamentStatus> {
        self.amend(id, precondition, move |tournament| add_version(tournament, engine)).await
    }

    /// Withdraws a registered version. Its games are kept.
    /// `precondition` is as for [`Self::enter`].
    pub async fn retire(
        &self,
        id: TournamentId,
        version: EngineRef,
        precondition: impl FnOnce(&Transaction) -> Result<bool> + Send + 'static,
    ) -> Result<TournamentStatus> {
        self.amend(id, precondition, move |tournament| {
            let mut engines = tournament.engines.iter_mut();
            let engine = engines.find(|engine| engine.version.as_ref() == Some(&version));
            engine.ok_or(EntryError::NotEntered(version))?.settings.withdrawn = true;
            Ok(())
        })
        .await
    }

    async fn amend(
        &self,
        id: TournamentId,
        precondition: impl FnOnce(&Transaction) -> Result<bool> + Send + 'static,
        edit: impl FnOnce(&mut Tournament) -> Result<(), EntryError> + Send + 'static,
    ) -> Result<TournamentStatus> {
        let this = self.clone();
        self.change(id, move |tx| {
            if !precondition(tx)? {
                return Ok(());
            }
            let refused = |cause| Conflict::Entry(id, cause);
            let progress = require_tournament(tx, id)?;
            let old = tx.schedule(&progress)?;
            let mut edited = old.tournament.clone();
            edit(&mut edited).map_err(|cause| refused(cause.into()))?;
            edited.check().map_err(|cause| refused(cause.into()))?;
            if !edited.format.is_ladder() {
                edited = old.tournament.updated(&edited).map_err(|cause| refused(cause.into()))?;
            }
            super::contests::note_withdrawals(tx, id, &old.tournament, &edited)?;
            this.revise(tx, &progress, edited)
        })
        .await
    }

    /// Stores an edit that has already been checked.
    pub(super) fn revise(
        &self,
        tx: &Transaction,
        progress: &Progress,
        edit: Tournament,
    ) -> Result<()> {
        let old = tx.schedule(progress)?;
        if edit == old.tournament {
            return Ok(());
        }
        if progress.kind == WorkKind::GameWithPeople {
            return Err(Conflict::EditOfGameWithPeople.into());
        }
        let only_rated = Tournament {
            event: Event { rated: edit.event.rated, ..old.tournament.event.clone() },
            ..old.tournament.clone()
        };
        if progress.kind == WorkKind::Import {
            return Err(Conflict::EditOfImport.into());
        } else if progress.state == State::Cancelled && edit != only_rated {
            return Err(Conflict::EditOfCancelled.into());
        }
        self.check_uploads(tx, &edit.engines[old.tournament.engines.len()..])?;
        tx.note_entries(progress.id, &edit, old.tournament.engines.len())?;
        self.requester.iter().try_for_each(|requester| requester.check_tournament(&edit))?;
        self.audit(tx, "edited", &super::edits::describe(&old.tournament, &edit), progress.id)?;
        save(tx, progress.id, progress.kind, edit, old.batches.clone())?;
        // The tournament runs again until a new fit finishes it, even if the edit adds no game.
        if progress.state == State::Finished {
            tx.set_state(progress.id, State::Running, None)?;
        }
        Ok(())
    }
}

pub(super) fn add_version(
    tournament: &mut Tournament,
    mut engine: Engine,
) -> Result<(), EntryError> {
    let played: Vec<_> = tournament.boards.iter().map(|board| board.configuration.name()).collect();
    if !played.iter().any(|name| engine.plays(name)) {
        return Err(EntryError::NoSharedConfiguration(engine.name, played.join(", ")));
    }
    engine.settings.configurations.retain(|name| played.contains(&name.as_str()));
    let (threads, memory_mb) = tournament.format.bot_resources();
    engine.set_resources(threads, memory_mb);
    let engines = &mut tournament.engines;
    if let Some(known) = engines.iter_mut().find(|known| known.version == engine.version) {
        (known.settings.withdrawn, known.owner) = (false, engine.owner);
    } else if engines.iter().any(|known| known.name == engine.name) {
        return Err(EntryError::NameTaken(engine.name));
    } else {
        engines.push(engine);
    }
    Ok(())
}
