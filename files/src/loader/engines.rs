//! Making an engine of an `[[engines]]` table.

use std::path::PathBuf;

use rookery_os::machine::CPU_FEATURES;
use rookery_tournament::{
    BoardSettings, Build, Bundle, Engine, EngineRef, EngineSettings, Program, Target,
};
use toml::Spanned;

use super::Loader;
use crate::{
    Launch, LoadCause, LoadError, ProgramError,
    choices::PROTOCOLS,
    error::MAX_BUILDS,
    platform,
    program::{self, ProgramRequest},
    syntax,
};

impl Loader<'_> {
    pub(super) fn engine(
        &mut self,
        file: &syntax::TournamentFile,
        boards: &[BoardSettings],
        entry: &Spanned<syntax::EngineTable>,
    ) -> Result<Engine, LoadError> {
        let own = entry.get_ref();
        let bare = match (&own.registered, &own.builtin, self.user_engine(own)?) {
            (Some(typed), None, None) => self.registered(own, typed)?,
            (Some(_), ..) => return Err(self.toml.error(entry, LoadCause::RegisteredWithProgram)),
            (None, Some(typed), None) if !own.files.is_empty() || own.dir.is_some() => {
                return Err(self.toml.error(typed, LoadCause::BuiltinWithFiles));
            }
            (None, _, None) if let Some(engine) = self.builtin(own)? => engine,
            (None, None, Some(engine)) => engine,
            _ => return Err(self.toml.error(entry, LoadCause::NotOneProgram)),
        };
        if own.configurations.as_ref().is_some_and(Vec::is_empty) {
            return Err(self.toml.error(entry, LoadCause::NoConfigurations));
        }
        // An engine may name a board as the tournament does, by its path.
        let by_name = |typed: &String| {
            let listed = file.configurations.iter().position(|it| it.get_ref().0.board == *typed);
            listed.map_or(typed.as_str(), |index| boards[index].configuration.name()).to_owned()
        };
        // These keys are written in another form than they are stored in.
        let settings = EngineSettings {
            options: own.options.0.clone(),
            time_control: own.time_control.as_ref().map(|it| self.time_control(it)).transpose()?,
            configurations: own.configurations.iter().flatten().map(by_name).collect(),
            protocol: self.toml.choose("protocol", &own.protocol, &PROTOCOLS)?.unwrap_or_default(),
            threads: own.threads.map(u32::from),
            memory_mb: own.memory_mb.map(|size| size.get().into()),
            time_margin: self.seconds(own.time_margin.as_ref())?,
            ..own.settings.clone()
        };
        Ok(Engine { settings, ..bare })
    }

    /// Returns the built-in bot that the table names, if any, with the default settings.
    fn builtin(&self, own: &syntax::EngineTable) -> Result<Option<Engine>, LoadError> {
        let bots: Vec<_> = self.builtins.iter().map(|bot| (bot.name.as_str(), bot)).collect();
        Ok(self.toml.choose("builtin", &own.builtin, &bots)?.map(|bot| {
            let name = own.name.as_ref().unwrap_or(&bot.name);
            Engine::new(name.clone(), Program::Builtin(bot.clone()))
        }))
    }

    /// Returns the user's program that the table names, if any, with the default settings.
    fn user_engine(&mut self, own: &syntax::EngineTable) -> Result<Option<Engine>, LoadError> {
        if let Some(extra) = own.builds.get(MAX_BUILDS) {
            return Err(self.toml.error(&extra.command, LoadCause::TooManyBuilds));
        }
        let listed = own.builds.iter().map(|build| Ok((self.target(build)?, &build.command)));
        let mut listed = listed.collect::<Result<Vec<_>, LoadError>>()?;
        listed.extend(own.command.iter().map(|command| (Target::default(), command)));
        let Some(first) = own.command.as_ref().or(listed.first().map(|build| build.1)) else {
            return Ok(None);
        };
        let name = match &own.name {
            Some(name) => name.clone(),
            None => program::default_name(&self.words(own, first)?),
        };

        let mut builds = Vec::new();
        for (target, command) in listed {
            let (bundle, launch) = self.bundle(&name, own, command)?;
            let mut build = Build { target, bundle };
            if let Some(launch) = launch {
                self.builder.offer(&name, &mut build, launch, own.builds.is_empty());
            }
            builds.push(build);
        }
        Ok(builds.pop().map(|Build { target, bundle }| Engine {
            target,
            builds,
            ..Engine::new(name, Program::Bundle(bundle))
        }))
    }

    /// The engine with its name and the version that it means, and nothing else set.
    fn registered(
        &self,
        own: &syntax::EngineTable,
        typed: &Spanned<String>,
    ) -> Result<Engine, LoadError> {
        if !own.files.is_empty()
            || own.dir.is_some()
            || own.protocol.is_some()
            || own.settings.ponder
        {
            return Err(self.toml.error(typed, LoadCause::RegisteredWithFiles));
        }
        let reference =
            typed.get_ref().parse::<EngineRef>().map_err(|cause| self.toml.error(typed, cause))?;
        let name = own.name.clone().unwrap_or_else(|| reference.provisional_name());
        Ok(Engine::new(name, Program::Registered(reference)))
    }

    fn target(&self, build: &syntax::BuildTable) -> Result<Target, LoadError> {
        let mut target = Target::default();
        if let Some(typed) = &build.platform {
            target.platform = platform::platform(typed.get_ref()).ok_or_else(|| {
                self.toml.error(typed, LoadCause::BadPlatform(typed.get_ref().clone()))
            })?;
        }
        let Some(cpu) = &build.cpu else { return Ok(target) };
        for typed in cpu.get_ref().names() {
            let feature = platform::feature(typed).ok_or_else(|| {
                let (typed, choices) =
                    (typed.clone(), CPU_FEATURES.iter().map(|&it| it.into()).collect());
                self.toml.error(cpu, LoadCause::BadChoice { key: "cpu", typed, choices })
            })?;
            target.cpu.push(feature.to_owned());
        }
        target.cpu.sort();
        target.cpu.dedup();
        Ok(target)
    }

    fn dir(&self, own: &syntax::EngineTable) -> PathBuf {
        self.base.join(own.dir.as_ref().map_or("", |dir| dir.get_ref()))
    }

    fn words(
        &self,
        own: &syntax::EngineTable,
        command: &Spanned<syntax::Command>,
    ) -> Result<Vec<String>, LoadError> {
        match command.get_ref() {
            syntax::Command::Words(words) => Ok(words.clone()),
            syntax::Command::Line(line) => program::split(line, &self.dir(own))
                .map_err(|cause| self.toml.error(command, cause)),
        }
    }

    fn bundle(
        &mut self,
        name: &str,
        own: &syntax::EngineTable,
        command: &Spanned<syntax::Command>,
    ) -> Result<(Bundle, Option<Launch>), LoadError> {
        let words = self.words(own, command)?;
        let files: Vec<_> = own.files.iter().map(|file| file.get_ref().as_str()).collect();
        let request = ProgramRequest {
            command: &words,
            files: &files,
            options: &own.options.0,
            dir: &self.dir(own),
            base: self.base,
        };
        match self.builder.find(name, &request) {
            Ok((bundle, launch)) => Ok((bundle, Some(launch))),
            // It plays no more, so its program may be gone.
            Err(_) if own.settings.withdrawn => {
                Ok((Bundle { command: words, files: Vec::new() }, None))
            }
            Err(error) => Err(match (&error.cause, &own.dir) {
                (ProgramError::DirIsNoFolder(_), Some(dir)) => self.toml.error(dir, error),
                (
                    &(ProgramError::Listed { index, .. }
                    | ProgramError::ListedNotFound { index, .. }),
                    _,
                ) => self.toml.error(&own.files[index], error),
                _ => self.toml.error(command, error),
            }),
        }
    }
}
