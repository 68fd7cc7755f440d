//! Making an engine of an `[[engines]]` table.

use std::path::PathBuf;

use rookery_os::machine::CPU_FEATURES;
use rookery_tournament::{
    BoardSettings, Build, Bundle, Engine, EngineRef, EngineSettings, Program, Target,
};
use toml::Spanned;

use super::Loader;
use crate::ProgramError::{DirIsNoFolder, Listed, ListedNotFound};
use crate::error::{MAX_BUILDS, Result};
use crate::program::{self, ProgramRequest};
use crate::syntax::{BuildTable, Command, EngineTable, TournamentFile};
use crate::{Launch, LoadCause, choices::PROTOCOLS, platform};

impl Loader<'_> {
    pub(super) fn engine(
        &mut self,
        file: &TournamentFile,
        boards: &[BoardSettings],
        entry: &Spanned<EngineTable>,
    ) -> Result<Engine> {
        let table = entry.get_ref();
        if self.is_confined
            && (table.git.is_some() || table.command.is_some() || !table.builds.is_empty())
        {
            return Err(self.toml.error(entry, LoadCause::ProgramInUpload));
        }
        let own = match &table.git {
            Some(git) => Some(self.git_engine(table, git)?),
            None if table.rev.is_some() || table.build.is_some() || table.bench.is_some() => {
                return Err(self.toml.error(entry, LoadCause::GitKeysWithoutGit));
            }
            None => self.user_engine(table)?,
        };
        let bare = match (&table.registered, &table.builtin, own) {
            (Some(typed), None, None) => self.registered(table, typed)?,
            (Some(_), ..) => return Err(self.toml.error(entry, LoadCause::RegisteredWithProgram)),
            (None, Some(typed), None) if has_files(table) => {
                return Err(self.toml.error(typed, LoadCause::BuiltinWithFiles));
            }
            (None, _, None) if let Some(engine) = self.builtin(table)? => engine,
            (None, None, Some(engine)) => engine,
            _ => return Err(self.toml.error(entry, LoadCause::NotOneProgram)),
        };
        if table.configurations.as_ref().is_some_and(Vec::is_empty) {
            return Err(self.toml.error(entry, LoadCause::NoConfigurations));
        }
        // An engine may name a board as the tournament does, by its path.
        let by_name = |typed: &String| {
            let listed = file.configurations.iter().position(|it| it.get_ref().0.board == *typed);
            listed.map_or(typed.as_str(), |index| boards[index].configuration.name()).to_owned()
        };
        let time_control = table.time_control.as_ref().map(|it| self.time_control(it));
        let protocol = self.toml.choose("protocol", &table.protocol, &PROTOCOLS);
        // These keys are written in another form than they are stored in.
        let settings = EngineSettings {
            options: table.options.0.clone(),
            time_control: time_control.transpose()?,
            configurations: table.configurations.iter().flatten().map(by_name).collect(),
            protocol: protocol?.unwrap_or_default(),
            threads: table.threads.map(u32::from),
            memory_mb: table.memory_mb.map(|size| size.get().into()),
            time_margin: self.seconds(table.time_margin.as_ref())?,
            ..table.settings.clone()
        };
        Ok(Engine { settings, ..bare })
    }

    /// Returns the built-in bot that the table names, if any, with the default settings.
    fn builtin(&self, table: &EngineTable) -> Result<Option<Engine>> {
        let bots: Vec<_> = self.builtins.iter().map(|bot| (bot.name.as_str(), bot)).collect();
        Ok(self.toml.choose("builtin", &table.builtin, &bots)?.map(|bot| {
            let name = table.name.as_ref().unwrap_or(&bot.name);
            Engine::new(name.clone(), Program::Builtin(bot.clone()))
        }))
    }

    /// Returns the user's program that the table names, if any, with the default settings.
    fn user_engine(&mut self, table: &EngineTable) -> Result<Option<Engine>> {
        if let Some(extra) = table.builds.get(MAX_BUILDS) {
            return Err(self.toml.error(&extra.command, LoadCause::TooManyBuilds));
        }
        let listed = table.builds.iter().map(|build| Ok((self.target(build)?, &build.command)));
        let mut listed = listed.collect::<Result<Vec<_>>>()?;
        listed.extend(table.command.iter().map(|command| (Target::default(), command)));
        let Some(first) = table.command.as_ref().or(listed.first().map(|build| build.1)) else {
            return Ok(None);
        };
        let name = match &table.name {
            Some(name) => name.clone(),
            None => program::default_name(&self.words(table, first)?),
        };

        let mut builds = Vec::new();
        for (target, command) in listed {
            let (bundle, launch) = self.bundle(&name, table, command)?;
            let mut build = Build { target, bundle };
            if let Some(launch) = launch {
                self.builder.add_build(&name, &mut build, launch, table.builds.is_empty());
            }
            builds.push(build);
        }
        Ok(builds.pop().map(|Build { target, bundle }| Engine {
            target,
            builds,
            ..Engine::new(name, Program::Bundle(bundle))
        }))
    }

    /// Returns the registered bot that the table names, with the default settings.
    fn registered(&self, table: &EngineTable, typed: &Spanned<String>) -> Result<Engine> {
        if has_files(table) || table.protocol.is_some() || table.settings.ponder {
            return Err(self.toml.error(typed, LoadCause::RegisteredWithFiles));
        }
        let reference =
            typed.get_ref().parse::<EngineRef>().map_err(|cause| self.toml.error(typed, cause))?;
        let name = table.name.clone().unwrap_or_else(|| reference.provisional_name());
        Ok(Engine::new(name, Program::Registered(reference)))
    }

    fn target(&self, build: &BuildTable) -> Result<Target> {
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

    fn dir(&self, table: &EngineTable) -> PathBuf {
        self.base.join(table.dir.as_ref().map_or("", |dir| dir.get_ref()))
    }

    fn words(&self, table: &EngineTable, command: &Spanned<Command>) -> Result<Vec<String>> {
        command.get_ref().words(&self.dir(table)).map_err(|cause| self.toml.error(command, cause))
    }

    fn bundle(
        &mut self,
        name: &str,
        table: &EngineTable,
        command: &Spanned<Command>,
    ) -> Result<(Bundle, Option<Launch>)> {
        let words = self.words(table, command)?;
        let files: Vec<_> = table.files.iter().map(|file| file.get_ref().as_str()).collect();
        let (options, dir, base) =
            (&[&table.options.0[..], &self.genfens_books].concat(), &self.dir(table), self.base);
        let request = ProgramRequest { command: &words, files: &files, options, dir, base };
        match self.builder.find(name, &request) {
            Ok((bundle, launch)) => Ok((bundle, Some(launch))),
            // The program of a withdrawn engine may be gone.
            Err(_) if table.settings.withdrawn => {
                Ok((Bundle { command: words, ..Bundle::default() }, None))
            }
            Err(error) => Err(match (&error.cause, &table.dir) {
                (DirIsNoFolder(_), Some(dir)) => self.toml.error(dir, error),
                (&(Listed { index, .. } | ListedNotFound { index, .. }), _) => {
                    self.toml.error(&table.files[index], error)
                }
                _ => self.toml.error(command, error),
            }),
        }
    }
}

fn has_files(table: &EngineTable) -> bool {
    !table.files.is_empty() || table.dir.is_some()
}
