//! What it takes to resume a match: `config.json`, and the folder that it leads to.

use std::{
    collections::BTreeMap,
    env,
    hash::{BuildHasher, RandomState},
    io,
    path::{self, Path, PathBuf},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tempfile::{Builder, TempDir};

use super::{
    engine_flags::DefaultName,
    flags::Flags,
    records::{self, Checkpoint},
    saved_file, words,
};
use crate::{
    failure::Failure,
    output::{folder_of, note, warn},
};

const DEFAULT_CONFIG: &str = "config.json";
/// The copy in a `--data` folder.
const IN_DATA: &str = "match.json";
const PRIVATE_PREFIX: &str = ".rookery-match-";
const MAX_JSON_BYTES: u64 = 16 << 20;

/// The games themselves are in the store, so this need not be up to date with them.
#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    pub arguments: Vec<String>,
    pub seed: u64,
    /// The folder of the store. There is none on a cluster, or once a temporary one is removed.
    pub data: Option<PathBuf>,
    /// The id of the tournament, once there is one.
    pub tournament: Option<String>,
    /// How far each kind of file has been written.
    pub files: BTreeMap<String, Checkpoint>,
    /// Whether it has been played to its end.
    #[serde(default)]
    pub finished: bool,
    #[serde(default)]
    pub default_name: DefaultName,
}

pub struct State {
    pub saved: Saved,
    config: PathBuf,
    /// Where it is saved.
    copies: Vec<PathBuf>,
    /// The first save chooses paths that hold no other file.
    has_saved_once: bool,
    /// Whether the user has asked to start the saved match anew.
    replaces_saved: bool,
    temporary: Option<TempDir>,
}

pub fn read_json<T: DeserializeOwned>(path: &Path, hint: &str) -> Result<T, Failure> {
    let read = || -> io::Result<T> {
        Ok(serde_json::from_str(&rookery_text::read(path, MAX_JSON_BYTES)?)?)
    };
    read().map_err(|cause| Failure::input(format_args!("{}: {cause}; {hint}", path.display())))
}

/// `-config` and `--resume`, and all the other words.
#[derive(Default)]
struct Resumption {
    file: Option<PathBuf>,
    outname: Option<PathBuf>,
    discard: bool,
    afresh: bool,
    resume: bool,
    data: Option<PathBuf>,
    names_engines: bool,
    others: Vec<String>,
}

impl Resumption {
    fn parse(words: &[String]) -> Result<Self, Failure> {
        let mut asked = Self::default();
        for flag in words::flags(words)? {
            match flag.name() {
                "config" => flag.some_settings()?.try_for_each(|setting| asked.set(setting))?,
                "resume" => asked.resume = flag.switch()?,
                name => {
                    if name == "data" {
                        asked.data = flag.value()?.owned()?;
                    }
                    asked.names_engines |= matches!(name, "engine" | "quick");
                    asked.others.extend(flag.to_words());
                }
            }
        }
        Ok(asked)
    }

    fn set(&mut self, setting: words::Setting) -> Result<(), Failure> {
        match setting.key {
            "file" => self.file = setting.owned()?,
            "outname" => self.outname = setting.owned()?,
            "discard" => self.discard = setting.truth()?,
            "stats" => self.afresh = !setting.truth()?,
            _ => return Err(setting.unknown()),
        }
        Ok(())
    }

    fn saved(&self) -> Result<Option<Saved>, Failure> {
        let (path, hint) = match (&self.file, &self.data) {
            (Some(file), _) if !self.discard => {
                (file.clone(), "-config reads only a file that `rookery match` has saved")
            }
            _ if !self.resume => return Ok(None),
            (_, Some(data)) => (data.join(IN_DATA), "no match was started here, so drop --resume"),
            (_, None) => return Err(Failure::input("--resume needs the match's --data DIR")),
        };
        read_json(&path, hint).map(Some)
    }
}

impl State {
    /// Reads the command line, after that of the saved match if it names one.
    pub fn read(words: &[String]) -> Result<(Self, Flags), Failure> {
        let asked = Resumption::parse(words)?;
        let mut saved = asked.saved()?.unwrap_or_default();
        if asked.afresh || saved.tournament.is_none() {
            // Small enough to be exact in any reader of JSON.
            let seed = RandomState::new().hash_one(()) >> 11;
            let default_name = DefaultName::ProgramOrScript;
            saved = Saved { arguments: saved.arguments, seed, default_name, ..Saved::default() };
        }
        // With its engines, a command line is whole. Without, it amends the saved one.
        if asked.names_engines {
            saved.arguments.clear();
        }
        saved.arguments.extend(asked.others);
        let flags = Flags::parse(&saved.arguments, saved.default_name)?;
        saved.seed = flags.seed.unwrap_or(saved.seed);
        saved.finished = false;
        let replaces_saved = asked.afresh || asked.discard;
        let mut config = asked.outname.or(asked.file).unwrap_or_else(|| DEFAULT_CONFIG.into());
        let whole = |path: &PathBuf| path::absolute(path).ok();
        if records::outputs(&flags).any(|output| whole(output) == whole(&config)) {
            config = saved_file::numbered(&config, 1);
            note(format_args!("This match is saved as {}", config.display()));
        }
        Ok((
            Self {
                saved,
                config,
                copies: Vec::new(),
                has_saved_once: false,
                replaces_saved,
                temporary: None,
            },
            flags,
        ))
    }

    pub fn is_resumed(&self) -> bool {
        self.saved.tournament.is_some()
    }

    /// Settles where the state is saved.
    pub fn use_folders(&mut self, flags: &Flags) -> Result<(), Failure> {
        self.copies.extend((flags.autosave_interval > 0).then(|| self.config.clone()));
        if let Some(data) = &flags.data {
            let unusable =
                |cause| Failure::input(format_args!("--data {}: {cause}", data.display()));
            std::fs::create_dir_all(data).map_err(unusable)?;
            self.copies.push(data.join(IN_DATA));
            self.saved.data = Some(path::absolute(data).map_err(unusable)?);
        }
        Ok(())
    }

    /// As [`Self::use_folders`], and finds or makes the folder for the games.
    pub fn open_store(&mut self, flags: &Flags) -> Result<PathBuf, Failure> {
        self.use_folders(flags)?;
        if self.is_resumed() && !self.saved.data.as_deref().is_some_and(Path::is_dir) {
            return Err(Failure::input(format_args!(
                "{}: the match has finished, or its games were removed; add stats=false to \
                 -config to play it anew. With --data DIR, a finished match can be extended",
                self.config.display()
            )));
        }
        if let Some(data) = &self.saved.data {
            return Ok(data.clone());
        }
        let folder = self.private_folder(flags).map_err(|cause| {
            Failure::running(format_args!(
                "cannot make a temporary folder: {cause}; use --data DIR"
            ))
        })?;
        Ok(self.saved.data.insert(self.temporary.insert(folder).path().to_owned()).clone())
    }

    /// Beside the saved state, so that both outlast a reboot. A testing framework kills its
    /// matches and never resumes one, so its folders go where the system clears them away.
    fn private_folder(&self, flags: &Flags) -> io::Result<TempDir> {
        let within = |parent: &Path| Builder::new().prefix(PRIVATE_PREFIX).tempdir_in(parent);
        let lasting = !self.copies.is_empty() && !flags.test_environment;
        let beside = lasting.then(|| within(folder_of(&self.config)).ok()).flatten();
        beside.map_or_else(|| within(&env::temp_dir()), Ok)
    }

    /// A file that cannot be written is no reason to stop playing.
    pub fn save(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_saved_once, true);
        self.copies.retain_mut(|path| {
            // `--resume` looks for one name only.
            let must_have_the_name = self.replaces_saved || *path != self.config;
            let written = match is_first {
                true => saved_file::claim(path, &self.saved, must_have_the_name),
                false => saved_file::write(path, &self.saved),
            };
            let lost = |cause: &io::Error| {
                warn(format_args!(
                    "cannot save {}: {cause}; it will not resume this match",
                    path.display()
                ));
            };
            written.inspect_err(lost).is_ok()
        });
        if let Some(folder) = &mut self.temporary {
            folder.disable_cleanup(!self.copies.is_empty());
        }
    }

    /// The flags that go on with this match, if any can.
    pub fn resumed_by(&self) -> Option<String> {
        self.copies.first().map(|path| saved_file::resumed_by(path))
    }

    /// Removes the store, unless the user chose its folder.
    pub fn finish(&mut self, flags: &Flags) {
        let is_private = |data: &mut PathBuf| {
            let name = data.file_name().unwrap_or_default().to_string_lossy();
            flags.data.is_none() && name.starts_with(PRIVATE_PREFIX)
        };
        let private = self.saved.data.take_if(is_private);
        self.saved.finished = true;
        self.save();
        if let Some(Err(cause)) = private.map(std::fs::remove_dir_all) {
            warn(format_args!("cannot remove the match's temporary folder: {cause}"));
        }
    }
}
