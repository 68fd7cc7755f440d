//! Reading a bot that is to be submitted: a program, a script, or a folder or archive with a `bot.toml`.

mod archive;
mod command;
mod contents;
#[cfg(test)]
mod tests;

use std::{
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempDir;
use toml::Spanned;

use self::contents::Contents;
use super::{LoadError, PROTOCOLS, choose, program, schema, syntax, text::Text};
use crate::{Bundle, Engine, MAX_BUNDLE_BYTES, Program, Protocol, platform};

const MANIFEST: &str = "bot.toml";
const MAX_MANIFEST_BYTES: u64 = 64 << 10;
const TOO_LARGE: &str = "it is past the upload limit of 512 MiB unpacked; leave something out";

/// A bot that is ready to upload.
#[derive(Debug)]
pub struct Submission {
    /// Its bundle and settings.
    pub engine: Engine,
    /// For each file of the bundle, where it lies and its size.
    pub sources: Vec<(PathBuf, u64)>,
    /// Removed when this is dropped.
    _unpacked: Option<TempDir>,
}

impl Submission {
    /// Leaves out the files that `is_unwanted` picks by their places on this machine, but for any
    /// that the command or an option names. Gives their paths in the bot's folder.
    pub fn leave_out(&mut self, is_unwanted: impl Fn(&Path) -> bool) -> Vec<String> {
        let Program::Bundle(bundle) = &mut self.engine.program else { return Vec::new() };
        let all = bundle.files.drain(..).zip(self.sources.drain(..));
        let (left_out, kept): (Vec<_>, Vec<_>) =
            all.partition(|(file, (source, _))| file.mentions.is_empty() && is_unwanted(source));
        (bundle.files, self.sources) = kept.into_iter().unzip();
        left_out.into_iter().map(|(file, _)| file.path).collect()
    }
}

/// What the command line says of a bot. It wins over a `bot.toml`.
#[derive(Clone, Debug, Default)]
pub struct BotFlags {
    /// What it speaks.
    pub protocol: Option<Protocol>,
    /// Names and values.
    pub options: Vec<(String, String)>,
    /// The configurations that it plays.
    pub configurations: Vec<String>,
    /// Whether every `go` lists the legal moves.
    pub legal_moves: bool,
    /// How many threads it uses.
    pub threads: Option<NonZeroU32>,
    /// The memory that it needs, in MiB.
    pub memory_mb: Option<NonZeroU32>,
}

/// The `bot.toml` of a bot that is submitted to a Rookery arbiter.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Manifest {
    #[schemars(with = "syntax::Command")]
    command: Spanned<syntax::Command>,
    /// What to upload. The default is the whole folder.
    #[schemars(with = "Option<Vec<String>>")]
    files: Option<Vec<Spanned<String>>>,
    #[schemars(with = "Option<schema::Protocol>")]
    protocol: Option<Spanned<String>>,
    #[schemars(with = "Option<syntax::Options>")]
    options: Option<Spanned<syntax::Options>>,
    /// The names of those that it plays. The default is all.
    #[serde(default)]
    configurations: Vec<String>,
    /// Whether every `go` lists the legal moves, so that it can play any board.
    #[serde(default)]
    legal_moves: bool,
    /// How many threads it uses.
    threads: Option<NonZeroU32>,
    /// The MiB that it needs.
    memory_mb: Option<NonZeroU32>,
}

/// Reads and hashes the bot at `path`. An archive is unpacked into a temporary folder.
pub fn load_bot(path: &Path, name: &str, flags: BotFlags) -> Result<Submission, LoadError> {
    let here = |message: String| LoadError::in_file(path, None, message);
    let unreadable = |cause| here(format!("cannot read it: {cause}; check the path"));
    let kind = path.metadata().map_err(unreadable)?;
    let submission = if kind.is_dir() {
        from_folder(path, name, flags)?
    } else if !kind.is_file() {
        return Err(here("it is a device, pipe or socket; give a file or a folder".into()));
    } else if path.ends_with(MANIFEST) {
        from_folder(&Path::new(".").join(path).with_file_name(""), name, flags)?
    } else if let Some(folder) = archive::unpack(path, MAX_BUNDLE_BYTES).map_err(here)? {
        let inside = from_folder(folder.path(), name, flags).map_err(|mut error| {
            if let Some((file, _)) = &mut error.place {
                *file =
                    path.join(file.strip_prefix(&folder).unwrap_or(file)).components().collect();
            }
            error
        });
        Submission { _unpacked: Some(folder), ..inside? }
    } else {
        from_program(&path.canonicalize().map_err(unreadable)?, name, flags).map_err(here)?
    };
    submission.engine.as_bot().map_err(here)?;
    Ok(submission)
}

fn from_program(path: &Path, name: &str, flags: BotFlags) -> Result<Submission, String> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let contents = Contents::of(path.parent().unwrap_or(path))?;
    assemble(contents, name, vec![format!("./{file}")], flags)
}

fn from_folder(folder: &Path, name: &str, mut flags: BotFlags) -> Result<Submission, LoadError> {
    let whole = |message: String| LoadError::in_file(folder, None, message);
    let root = root_of(folder).ok_or_else(|| {
        whole(format!("it has no {MANIFEST}; add one, with a line such as `command = \"./bot\"`"))
    })?;
    let mut contents = Contents::of(&root).map_err(whole)?;
    contents.inspect(Path::new(MANIFEST)).map_err(whole)?;
    let text =
        Text::read(&root.join(MANIFEST), MAX_MANIFEST_BYTES, "a bot.toml is at most 64 KiB")?;
    let manifest: Manifest = syntax::parse(&text)?;

    match &manifest.files {
        None => contents.add(Path::new("")).map_err(whole)?,
        Some(files) => files.iter().try_for_each(|file| {
            contents.add(Path::new(file.get_ref())).map_err(|cause| text.error(file, cause))
        })?,
    }
    if let Some(typed) = &manifest.protocol {
        flags.protocol = flags.protocol.or(Some(choose(&text, "protocol", typed, &PROTOCOLS)?));
    }
    if let Some(table) = &manifest.options {
        let options = &table.get_ref().0;
        let misplaced = ["legal_moves", "memory_mb", "protocol"];
        if let Some((key, _)) = options.iter().find(|(key, _)| misplaced.contains(&key.as_str())) {
            return Err(
                text.error(table, format_args!("`{key}` is no option; move it above [options]"))
            );
        }
        let is_given =
            |name: &str| flags.options.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
        let kept: Vec<_> = options.iter().filter(|(name, _)| !is_given(name)).cloned().collect();
        flags.options.splice(..0, kept);
    }
    if flags.configurations.is_empty() {
        flags.configurations = manifest.configurations;
    }
    flags.legal_moves |= manifest.legal_moves;
    flags.threads = flags.threads.or(manifest.threads);
    flags.memory_mb = flags.memory_mb.or(manifest.memory_mb);
    let words = match manifest.command.get_ref() {
        syntax::Command::Words(words) => Ok(words.clone()),
        syntax::Command::Line(line) => program::split(line, &root),
    };
    words
        .and_then(|words| assemble(contents, name, words, flags))
        .map_err(|cause| text.error(&manifest.command, cause))
}

/// The folder with the manifest: this one, or the only one in it.
fn root_of(folder: &Path) -> Option<PathBuf> {
    let has_manifest = |folder: &Path| folder.join(MANIFEST).symlink_metadata().is_ok();
    if has_manifest(folder) {
        return Some(folder.to_owned());
    }
    let mut shown =
        fs::read_dir(folder).ok()?.flatten().filter(|entry| !contents::is_hidden(entry));
    let only = shown.next().filter(|_| shown.next().is_none())?;
    (only.file_type().ok()?.is_dir() && has_manifest(&only.path())).then(|| only.path())
}

fn assemble(
    mut contents: Contents,
    name: &str,
    words: Vec<String>,
    flags: BotFlags,
) -> Result<Submission, String> {
    let (command, binary) = command::resolve(&mut contents, words)?;
    for word in command.iter().skip(1).chain(flags.options.iter().map(|(_, value)| value)) {
        contents.add_named(word)?;
    }
    let (files, sources) = contents.hashed()?;
    let mut configurations = flags.configurations;
    configurations.sort();
    configurations.dedup();
    let mut engine = Engine {
        protocol: flags.protocol.unwrap_or_default(),
        options: flags.options,
        legal_moves: flags.legal_moves,
        configurations,
        threads: flags.threads.map(u32::from),
        memory_mb: flags.memory_mb.map(|size| size.get().into()),
        ..Engine::new(name.to_owned(), Program::Bundle(Bundle { command, files }))
    };
    engine.target.platform = binary.as_deref().and_then(platform::of_program).unwrap_or_default();
    Ok(Submission { engine, sources, _unpacked: None })
}
