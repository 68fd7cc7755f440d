//! Engines and their files, to and from their messages.

use rookery_tournament::{
    Build, BuildReport, Bundle, BundledFile, Engine, EngineBook, EngineSettings, Program,
};

use super::{BadMessage, all, duration, millis, parse, required};
use crate::v1;

impl From<&Engine> for v1::Engine {
    fn from(engine: &Engine) -> Self {
        let settings = engine.settings.clone();
        let option = |(name, value)| v1::EngineOption { name, value };
        let book = |it: EngineBook| v1::EngineBook { hash: it.hash.to_string(), plies: it.plies };
        Self {
            name: engine.name.clone(),
            program: Some(match &engine.program {
                Program::Builtin(builtin) => v1::engine::Program::Builtin(builtin.into()),
                Program::Bundle(bundle) => v1::engine::Program::Bundle(bundle.into()),
                Program::Person => v1::engine::Program::Person(true),
                Program::Registered(bot) => v1::engine::Program::Registered(bot.to_string()),
            }),
            target: Some((&engine.target).into()),
            builds: engine.builds.iter().map(Into::into).collect(),
            protocol: v1::Protocol::from(settings.protocol).into(),
            options: settings.options.into_iter().map(option).collect(),
            legal_moves: settings.legal_moves,
            time_control: settings.time_control.map(String::from),
            configurations: settings.configurations,
            withdrawn: settings.withdrawn,
            ponder: settings.ponder,
            threads: settings.threads,
            memory_mb: settings.memory_mb,
            restart: settings.restart,
            time_margin_ms: settings.time_margin.map(millis),
            init: settings.init,
            white_pov: settings.white_pov,
            book: settings.book.map(book),
        }
    }
}

impl TryFrom<v1::Engine> for Engine {
    type Error = BadMessage;

    fn try_from(message: v1::Engine) -> Result<Self, BadMessage> {
        let book = |it: v1::EngineBook| {
            parse("book", &it.hash).map(|hash| EngineBook { hash, plies: it.plies })
        };
        let settings = EngineSettings {
            protocol: message.protocol().known().unwrap_or_default(),
            options: message.options.into_iter().map(|it| (it.name, it.value)).collect(),
            legal_moves: message.legal_moves,
            time_control: message.time_control.map(|it| parse("time_control", &it)).transpose()?,
            configurations: message.configurations,
            withdrawn: message.withdrawn,
            ponder: message.ponder,
            threads: message.threads,
            memory_mb: message.memory_mb,
            restart: message.restart,
            time_margin: message.time_margin_ms.map(duration),
            init: message.init,
            white_pov: message.white_pov,
            book: message.book.map(book).transpose()?,
        };
        let program = match required("an engine's program", message.program)? {
            v1::engine::Program::Builtin(builtin) => Program::Builtin(builtin.into()),
            v1::engine::Program::Bundle(bundle) => Program::Bundle(bundle.try_into()?),
            v1::engine::Program::Person(_) => Program::Person,
            v1::engine::Program::Registered(bot) => Program::Registered(parse("registered", &bot)?),
        };
        let (target, builds) = (message.target.unwrap_or_default().into(), all(message.builds)?);
        Ok(Self { target, builds, settings, ..Self::new(message.name, program) })
    }
}

impl From<&Bundle> for v1::Bundle {
    fn from(bundle: &Bundle) -> Self {
        let file = |file: &BundledFile| v1::BundledFile {
            path: file.path.clone(),
            mentions: file.mentions.clone(),
            hash: file.hash.to_string(),
            executable: file.executable,
            written: file.written,
        };
        let Bundle { command, files, build, needs, bench } = bundle;
        Self {
            command: command.clone(),
            files: files.iter().map(file).collect(),
            build: build.clone(),
            needs: needs.clone(),
            bench: bench.as_ref().map(Into::into),
        }
    }
}

impl TryFrom<v1::Bundle> for Bundle {
    type Error = BadMessage;

    fn try_from(message: v1::Bundle) -> Result<Self, BadMessage> {
        let v1::Bundle { command, files, build, needs, bench } = message;
        let bundle =
            Self { command, files: all(files)?, build, needs, bench: bench.map(Into::into) };
        bundle.check().map_err(|cause| BadMessage::at("bundle", cause))?;
        Ok(bundle)
    }
}

impl TryFrom<v1::BundledFile> for BundledFile {
    type Error = BadMessage;

    fn try_from(message: v1::BundledFile) -> Result<Self, BadMessage> {
        let v1::BundledFile { path, mentions, hash, executable, written } = message;
        Ok(Self { path, mentions, hash: parse("hash", &hash)?, executable, written })
    }
}

impl From<&Build> for v1::Build {
    fn from(build: &Build) -> Self {
        Self { target: Some((&build.target).into()), bundle: Some((&build.bundle).into()) }
    }
}

impl TryFrom<v1::Build> for Build {
    type Error = BadMessage;

    fn try_from(message: v1::Build) -> Result<Self, BadMessage> {
        Ok(Self {
            target: message.target.unwrap_or_default().into(),
            bundle: required("a build's bundle", message.bundle)?.try_into()?,
        })
    }
}

impl From<&BuildReport> for v1::BuildReport {
    fn from(BuildReport { engine, log, runs }: &BuildReport) -> Self {
        Self {
            engine: engine.clone(),
            log: log.clone(),
            runs: runs.iter().map(Into::into).collect(),
        }
    }
}

/// Drops whatever is past the limits.
impl From<v1::BuildReport> for BuildReport {
    fn from(v1::BuildReport { engine, mut log, runs }: v1::BuildReport) -> Self {
        log.truncate(log.floor_char_boundary(Self::MAX_LOG_BYTES));
        Self { engine, log, runs: runs.into_iter().take(Self::MAX_RUNS).map(Into::into).collect() }
    }
}
