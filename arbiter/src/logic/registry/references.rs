//! Putting each `registered` engine's own program and settings in its place.

use rookery_tournament::{Engine, EngineRef, Format, Program, Tournament, TournamentId};

use super::{Registry, has_charge_of, known, require_admitted};
use crate::logic::error::{Error, Forbidden, Invalid, invalid};
use crate::{
    logic::{tokens::Caller, tournaments::found},
    storage::store::{Transaction, Version},
};

impl Registry {
    /// Also makes an author the owner of their other engines, and keeps all within their quota of
    /// memory. `stored` is the tournament that this one is an edit of.
    pub async fn resolve(
        &self,
        caller: &Caller,
        tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament, Error> {
        let mut tournament = self.fill_in(caller, tournament, stored).await?;
        if caller.is_confined() {
            for engine in &mut tournament.engines {
                engine.owner.get_or_insert_with(|| caller.name.clone());
                self.quotas.cap_memory(engine);
            }
        }
        Ok(tournament)
    }

    async fn fill_in(
        &self,
        caller: &Caller,
        mut tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament, Error> {
        if !tournament.engines.iter().any(|engine| matches!(engine.program, Program::Registered(_)))
        {
            return Ok(tournament);
        }
        let caller = caller.clone();
        let read = self.tournaments.store.read(move |tx| {
            let stored =
                stored.map(|id| Ok::<_, Error>(tx.schedule(&found(tx, id)?)?)).transpose()?;
            let playing = stored.as_ref().map_or(&[][..], |stored| &stored.tournament.engines);
            let boards: Vec<_> =
                tournament.boards.iter().map(|board| board.configuration.name()).collect();
            let names: Vec<_> =
                tournament.engines.iter().map(|engine| engine.name.clone()).collect();
            for entry in &mut tournament.engines {
                let Program::Registered(which) = &entry.program else { continue };
                // Not those that the file's other entries stand for.
                let own = playing
                    .iter()
                    .filter(|old| old.name == entry.name || !names.contains(&old.name));
                let version =
                    choose(tx, which, entry, tournament.format, &own.collect::<Vec<_>>())?;
                if !has_charge_of(&caller, &version)
                    && (!entry.settings.options.is_empty() || !entry.settings.init.is_empty())
                {
                    return Err(Error::from(Forbidden::OthersOptions {
                        bot: version.label(),
                        owner: version.owner,
                    }));
                }
                *entry = on_boards(
                    entry.filled_in(tx.engine_of(&version)?, tournament.format),
                    &boards,
                )?;
            }
            tournament.check().map_err(invalid)?;
            Ok(tournament)
        });
        read.await
    }
}

/// A name alone means the version that is already playing, or else the latest admitted.
fn choose(
    tx: &Transaction<'_>,
    which: &EngineRef,
    entry: &Engine,
    format: Format,
    playing: &[&Engine],
) -> Result<Version, Error> {
    let mut admitted = tx.admitted_versions(which.name())?;
    if which.version().is_some() || admitted.is_empty() {
        let version = known(tx, which)?;
        return require_admitted(&version).map(|()| version);
    }
    for version in admitted.iter().take_while(|_| !playing.is_empty()) {
        let engine = entry.filled_in(tx.engine_of(version)?, format);
        if playing.iter().any(|old| old.name == engine.name && old.identity() == engine.identity())
        {
            return Ok(version.clone());
        }
    }
    Ok(admitted.swap_remove(0))
}

fn on_boards(mut engine: Engine, boards: &[&str]) -> Result<Engine, Error> {
    if !boards.iter().any(|board| engine.plays(board)) {
        return Err(Invalid::NoSharedConfiguration {
            engine: engine.name,
            plays: engine.settings.configurations,
        }
        .into());
    }
    engine.settings.configurations.retain(|name| boards.contains(&name.as_str()));
    Ok(engine)
}
