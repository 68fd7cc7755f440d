//! Resolving a tournament's `registered` engines into the programs and settings of registered versions.

use rookery_tournament::{
    BadEngineRef, Builtin, Engine, EngineRef, Format, Program, Tournament, TournamentId,
};

use super::{Registry, may_manage, require_admitted, require_version};
use crate::logic::error::{Forbidden, Invalid, Result, invalid};
use crate::logic::tokens::Caller;
use crate::logic::tournaments::require_tournament;
use crate::storage::store::{Transaction, Version};

impl Registry {
    /// Resolves the registered engines. For an author, also makes the author the owner of the other engines,
    /// and caps each engine's memory at the quota. For an edit, `stored` is the tournament being edited.
    pub async fn resolve(
        &self,
        caller: &Caller,
        tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament> {
        let mut tournament = self.resolve_registered(caller, tournament, stored).await?;
        if caller.is_restricted() {
            for engine in &mut tournament.engines {
                engine.owner.get_or_insert_with(|| caller.name.clone());
                caller.quotas.cap_memory(engine);
            }
        }
        Ok(tournament)
    }

    async fn resolve_registered(
        &self,
        caller: &Caller,
        mut tournament: Tournament,
        stored: Option<TournamentId>,
    ) -> Result<Tournament> {
        let is_registered = |engine: &Engine| matches!(engine.program, Program::Registered(_));
        if !tournament.engines.iter().any(is_registered) {
            return Ok(tournament);
        }
        let caller = caller.clone();
        let read = self.store.read(move |tx| {
            let progress = stored.map(|id| require_tournament(tx, id)).transpose()?;
            let stored = progress.map(|progress| tx.schedule(&progress)).transpose()?;
            let playing = stored.as_ref().map_or(&[][..], |stored| &stored.tournament.engines);
            let boards: Vec<_> =
                tournament.boards.iter().map(|board| board.configuration.name()).collect();
            let names: Vec<_> =
                tournament.engines.iter().map(|engine| engine.name.clone()).collect();
            for entry in &mut tournament.engines {
                let Program::Registered(which) = &entry.program else { continue };
                // The stored engines that this entry may refer to: all but those that another entry names.
                let is_own = |old: &&Engine| old.name == entry.name || !names.contains(&old.name);
                let own: Vec<_> = playing.iter().filter(is_own).collect();
                let version = choose(tx, which, entry, &tournament.format, &own)?;
                if !may_manage(&caller, &version)
                    && (!entry.settings.options.is_empty() || !entry.settings.init.is_empty())
                {
                    let (bot, owner) = (version.label(), version.owner_name);
                    return Err(Forbidden::OthersOptions { bot, owner }.into());
                }
                let merged = entry.with_registered_bot(tx.engine_of(&version)?, &tournament.format);
                *entry = restrict_to_boards(merged, &boards)?;
            }
            tournament.check().map_err(invalid)?;
            Ok(tournament)
        });
        read.await
    }
}

/// Returns the version that `which` refers to. A name without a number means the version that is already
/// playing, or else the latest admitted version.
fn choose(
    tx: &Transaction,
    which: &EngineRef,
    entry: &Engine,
    format: &Format,
    playing: &[&Engine],
) -> Result<Version> {
    let mut admitted = tx.admitted_versions(which.name())?;
    if which.version().is_some() || admitted.is_empty() {
        let version = require_version(tx, which)?;
        return require_admitted(&version).map(|()| version);
    }
    for version in admitted.iter().take_while(|_| !playing.is_empty()) {
        let engine = entry.with_registered_bot(tx.engine_of(version)?, format);
        if playing.iter().any(|old| old.name == engine.name && old.identity() == engine.identity())
        {
            return Ok(version.clone());
        }
    }
    Ok(admitted.swap_remove(0))
}

fn restrict_to_boards(mut engine: Engine, boards: &[&str]) -> Result<Engine> {
    if !boards.iter().any(|board| engine.plays(board)) {
        let (engine, plays) = (engine.name, engine.settings.configurations);
        return Err(Invalid::NoSharedConfiguration { engine, plays }.into());
    }
    engine.settings.configurations.retain(|name| boards.contains(&name.as_str()));
    Ok(engine)
}

/// Returns the built-in bot of this name, or else a reference to a registered bot. NAME@VERSION is always a registered one.
pub fn bot_named(name: String, builtins: &[Builtin]) -> Result<Engine, BadEngineRef> {
    if let Some(builtin) = builtins.iter().find(|builtin| builtin.name == name) {
        return Ok(Engine::new(name, Program::Builtin(builtin.clone())));
    }
    name.parse()
        .map(|which: EngineRef| Engine::new(which.provisional_name(), Program::Registered(which)))
}
