//! Reading a bot that is to be submitted: a program, a script, a file of source code, or a folder or archive with a `bot.toml`.

mod command;
mod packages;
mod source;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::{fs, num::NonZeroU32};

use rookery_os::path::PathExt;
use rookery_tournament::{
    Bundle, Engine, EngineSettings, MAX_BUNDLE_BYTES, Program, Protocol, possible_paths,
};
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempDir;
use toml::Spanned;

pub use self::packages::{PackagesError, PythonTarget};
use crate::bundler::{Bundler, HashedFiles, is_hidden};
use crate::choices::{self, PROTOCOLS};
use crate::source_file::read_start;
use crate::{LoadCause, LoadError, SourceFile, archive, syntax, toml_file::TomlFile};

const MANIFEST: &str = "bot.toml";
const MAX_MANIFEST_BYTES: u64 = 64 << 10;

/// A bot that is ready to upload.
#[derive(Debug)]
pub struct LoadedBot {
    pub engine: Engine,
    /// The local path and the size of each file of the bundle.
    pub sources: Vec<(PathBuf, u64)>,
    /// The folders of an unpacked archive and of downloaded packages, which are removed on drop.
    temporary: Vec<TempDir>,
}

impl LoadedBot {
    /// Removes the files whose local paths `is_unwanted` accepts, unless the command or an option
    /// names them. Returns the removed files' paths in the bot's folder.
    pub fn leave_out(&mut self, is_unwanted: impl Fn(&Path) -> bool) -> Vec<String> {
        let Program::Bundle(bundle) = &mut self.engine.program else { return Vec::new() };
        let all = bundle.files.drain(..).zip(self.sources.drain(..));
        let (left_out, kept): (Vec<_>, Vec<_>) =
            all.partition(|(file, (source, _))| file.mentions.is_empty() && is_unwanted(source));
        (bundle.files, self.sources) = kept.into_iter().unzip();
        left_out.into_iter().map(|(file, _)| file.path).collect()
    }
}

/// The `bot.toml` of a bot that is submitted to a Rookery arbiter.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    #[schemars(with = "syntax::Command")]
    command: Spanned<syntax::Command>,
    /// A shell command that each worker runs once in the bot's folder, such as "g++ -O2 -o bot bot.cpp".
    build: Option<String>,
    /// The runtimes that a worker must have, besides those that `command` and `build` name.
    #[serde(default)]
    needs: Vec<String>,
    /// What to upload. The default is the whole folder.
    #[schemars(with = "Option<Vec<String>>")]
    files: Option<Vec<Spanned<String>>>,
    #[schemars(with = "Option<choices::ProtocolWord>")]
    protocol: Option<Spanned<String>>,
    #[schemars(with = "Option<syntax::OptionsTable>")]
    options: Option<Spanned<syntax::OptionsTable>>,
    /// The configurations that the bot plays. The default is all.
    #[serde(default)]
    configurations: Vec<String>,
    /// Whether every `go` lists the legal moves, so that the bot can play any board.
    #[serde(default)]
    legal_moves: bool,
    /// How many threads the bot uses.
    threads: Option<NonZeroU32>,
    /// The memory that the bot needs, in MiB.
    memory_mb: Option<NonZeroU32>,
}

/// Reads and hashes the bot at `path`. An archive is unpacked into a temporary folder. `protocol` and
/// `flags` are what the command line says, and win over a `bot.toml`.
pub fn load_bot(
    path: &Path,
    name: &str,
    protocol: Option<Protocol>,
    flags: &EngineSettings,
) -> Result<LoadedBot, LoadError> {
    let here = |cause: LoadCause| LoadError::whole(path, cause);
    let kind = path.metadata().map_err(LoadCause::Unreadable).map_err(here)?;
    let mut bot = if kind.is_dir() {
        from_folder(path, name, flags)?
    } else if !kind.is_file() {
        return Err(here(LoadCause::SpecialFile));
    } else if path.ends_with(MANIFEST) {
        from_folder(&Path::new(".").join(path).with_file_name(""), name, flags)?
    } else if let Some(folder) =
        archive::unpack(path, MAX_BUNDLE_BYTES).map_err(|it| here(it.into()))?
    {
        let inside = from_folder(folder.path(), name, flags).map_err(|mut error| {
            if let Some(file) = &mut error.file {
                *file =
                    path.join(file.strip_prefix(&folder).unwrap_or(file)).components().collect();
            }
            error
        });
        LoadedBot { temporary: vec![folder], ..inside? }
    } else {
        from_program(path, name, flags).map_err(here)?
    };
    let settings = &mut bot.engine.settings;
    settings.protocol = protocol.unwrap_or(settings.protocol);
    bot.engine.as_bot().map_err(|cause| here(cause.into()))?;
    Ok(bot)
}

fn from_program(path: &Path, name: &str, flags: &EngineSettings) -> Result<LoadedBot, LoadCause> {
    let path = path.real_path().map_err(LoadCause::Unreadable)?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let mut bundler =
        Bundler::for_bot(path.parent().unwrap_or(&path)).map_err(LoadCause::Unreadable)?;
    if let Some(built) = source::bundle_for(&file) {
        bundler.add(Path::new(&*file), &[])?;
        return assemble(bundler, name, built, flags.clone());
    }
    assemble(
        bundler,
        name,
        Bundle { command: vec![format!("./{file}")], ..Bundle::default() },
        flags.clone(),
    )
}

fn from_folder(folder: &Path, name: &str, flags: &EngineSettings) -> Result<LoadedBot, LoadError> {
    let whole = |cause: LoadCause| LoadError::whole(folder, cause);
    let root = root_of(folder).ok_or_else(|| whole(LoadCause::NoManifest))?;
    let mut bundler = Bundler::for_bot(&root).map_err(LoadCause::Unreadable).map_err(whole)?;
    bundler.inspect(Path::new(MANIFEST)).map_err(|cause| whole(cause.into()))?;
    let too_large = LoadCause::TooLarge { kind: MANIFEST, limit: "64 KiB" };
    let toml = TomlFile::read(&root.join(MANIFEST), MAX_MANIFEST_BYTES, too_large)?;
    let manifest: Manifest = toml.parse(&[], |_| {})?;
    match &manifest.files {
        None => bundler.add(Path::new(""), &[]).map_err(|cause| whole(cause.into()))?,
        Some(files) => files.iter().try_for_each(|file| {
            bundler.add(Path::new(file.get_ref()), &[]).map_err(|cause| toml.error(file, cause))
        })?,
    }
    let settings = flags.over(&manifest.settings(&toml)?);
    let at_command = |cause: LoadCause| toml.error(&manifest.command, cause);
    let words = manifest.command.get_ref().words(&root).map_err(|it| at_command(it.into()))?;
    let (build, needs) = (manifest.build.clone(), manifest.needs.clone());
    assemble(bundler, name, Bundle { command: words, build, needs, ..Bundle::default() }, settings)
        .map_err(at_command)
}

impl Manifest {
    fn settings(&self, toml: &TomlFile) -> Result<EngineSettings, LoadError> {
        let protocol = toml.choose("protocol", &self.protocol, &PROTOCOLS)?.unwrap_or_default();
        let options =
            self.options.as_ref().map(|table| table.get_ref().0.clone()).unwrap_or_default();
        let is_a_key =
            |name: &str| ["build", "legal_moves", "memory_mb", "needs", "protocol"].contains(&name);
        let misplaced = options.iter().find(|(name, _)| is_a_key(name));
        if let Some((table, (key, _))) = self.options.as_ref().zip(misplaced) {
            return Err(toml.error(table, LoadCause::KeyAmongOptions(key.clone())));
        }
        Ok(EngineSettings {
            protocol,
            options,
            configurations: self.configurations.clone(),
            legal_moves: self.legal_moves,
            threads: self.threads.map(u32::from),
            memory_mb: self.memory_mb.map(|size| size.get().into()),
            ..EngineSettings::default()
        })
    }
}

/// Returns the folder that holds `bot.toml`: either `folder` or its only subfolder.
fn root_of(folder: &Path) -> Option<PathBuf> {
    let has_manifest = |folder: &Path| folder.join(MANIFEST).symlink_metadata().is_ok();
    if has_manifest(folder) {
        return Some(folder.to_owned());
    }
    let mut shown = fs::read_dir(folder).ok()?.flatten().filter(|entry| !is_hidden(entry));
    let only = shown.next().filter(|_| shown.next().is_none())?;
    (only.file_type().ok()?.is_dir() && has_manifest(&only.path())).then(|| only.path())
}

/// Makes the bot of a bundle as it was `typed`, which has no files yet.
fn assemble(
    mut bundler: Bundler,
    name: &str,
    typed: Bundle,
    mut settings: EngineSettings,
) -> Result<LoadedBot, LoadCause> {
    let (command, header) = command::resolve(&mut bundler, typed.command, typed.build.is_some())?;
    for word in command.iter().skip(1).chain(settings.options.iter().map(|(_, value)| value)) {
        if let Some(path) = possible_paths(word).find(|path| bundler.has_file(path)) {
            bundler.add(Path::new(path), &[path.to_owned()])?;
        }
    }
    let (mut files, sources) = bundler.finish(&mut HashedFiles::new())?;
    for (file, source) in files.iter().zip(&sources) {
        let is_run = command.iter().chain(&typed.build).any(|words| words.contains(&file.path));
        if is_run
            && file.path.ends_with(".sh")
            && read_start(&source.path).is_ok_and(|it| it.windows(2).any(|pair| pair == b"\r\n"))
        {
            return Err(LoadCause::ScriptWithCrlf(file.path.clone()));
        }
    }
    // A zip from Windows does not say that a program is executable.
    for file in files.iter_mut().filter(|_| header.is_some()) {
        file.executable |= file.mentions.contains(&command[0]);
    }
    settings.configurations.sort();
    settings.configurations.dedup();
    let program = Program::Bundle(Bundle { command, files, ..typed });
    let mut engine = Engine { settings, ..Engine::new(name.to_owned(), program) };
    engine.target.platform = header.and_then(|header| header.platform).unwrap_or_default();
    // Links are followed, so that a token or a store is recognised under any name.
    let source = |SourceFile { path, size, .. }| (path.real_path().unwrap_or(path), size);
    Ok(LoadedBot {
        engine,
        sources: sources.into_iter().map(source).collect(),
        temporary: Vec::new(),
    })
}
