//! Single engines coming to and leaving a tournament.

use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::{Engine, EngineRef, Tournament, TournamentId};
use tonic::Status;

use super::{Tournaments, found};
use crate::storage::store::{Progress, Tx};

impl Tournaments {
    /// Adds a registered version, for those of its configurations that the tournament has. Entering one again
    /// changes nothing, but brings it back to a ladder from which it has retired.
    pub async fn enter(
        &self,
        id: TournamentId,
        mut engine: Engine,
    ) -> Result<TournamentStatus, Status> {
        self.amend(id, move |tournament| {
            let played: Vec<_> =
                tournament.boards.iter().map(|board| board.configuration.name()).collect();
            if !played.iter().any(|name| engine.plays(name)) {
                return Err(format!(
                    "{} plays none of its configurations, which are {}",
                    engine.name,
                    played.join(", ")
                ));
            }
            engine.configurations.retain(|name| played.contains(&name.as_str()));
            let (threads, memory_mb) = tournament.format.allotment();
            engine.allot(threads, memory_mb);
            let engines = &mut tournament.engines;
            if let Some(known) = engines.iter_mut().find(|known| known.version == engine.version) {
                known.withdrawn = false;
            } else if engines.iter().any(|known| known.name == engine.name) {
                return Err(format!("it has another engine called {}", engine.name));
            } else {
                engines.push(engine);
            }
            Ok(())
        })
        .await
    }

    /// Withdraws a registered version. Its games are kept.
    pub async fn retire(
        &self,
        id: TournamentId,
        version: EngineRef,
    ) -> Result<TournamentStatus, Status> {
        self.amend(id, move |tournament| {
            let engine = tournament
                .engines
                .iter_mut()
                .find(|engine| engine.version.as_ref() == Some(&version));
            engine.ok_or_else(|| format!("{version} is not in it"))?.withdrawn = true;
            Ok(())
        })
        .await
    }

    async fn amend(
        &self,
        id: TournamentId,
        edit: impl FnOnce(&mut Tournament) -> Result<(), String> + Send + 'static,
    ) -> Result<TournamentStatus, Status> {
        let this = self.clone();
        self.change(id, move |tx| {
            let refused =
                |cause: String| Status::failed_precondition(format!("tournament {id}: {cause}"));
            let progress = found(tx, id)?;
            let old = tx.schedule(&progress)?;
            let mut edited = old.tournament.clone();
            edit(&mut edited).map_err(refused)?;
            edited.check().map_err(|cause| refused(cause.to_string()))?;
            if !edited.format.is_ladder() {
                edited =
                    old.tournament.updated(&edited).map_err(|cause| refused(cause.to_string()))?;
            }
            this.revise(tx, &progress, edited)
        })
        .await
    }

    /// Stores an edit that has been found allowable.
    pub(super) fn revise(
        &self,
        tx: &Tx<'_>,
        progress: &Progress,
        updated: Tournament,
    ) -> Result<(), Status> {
        let old = tx.schedule(progress)?;
        if updated == old.tournament {
            return Ok(());
        }
        if old.tournament.has_people() {
            return Err(Status::failed_precondition(
                "a game with people cannot be edited; start another",
            ));
        }
        if progress.state == State::Cancelled {
            return Err(Status::failed_precondition(
                "the tournament is cancelled, which is final; submit it again",
            ));
        }
        self.check_uploads(&updated.engines[old.tournament.engines.len()..])?;
        tx.note_entries(progress.id, &updated, old.tournament.engines.len())?;
        self.save(tx, progress.id, updated, old.batches.clone())?;
        // Even with no game added, only a new fit finishes it.
        if progress.state == State::Finished {
            tx.set_state(progress.id, State::Running, None)?;
        }
        Ok(())
    }
}
