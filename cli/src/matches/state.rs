//! Saving and resuming a match: `config.json`, and the data folder that it points to.

use std::hash::{BuildHasher, RandomState};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use tempfile::{Builder, TempDir};

use super::engine_flags::DefaultName;
use super::flags::Flags;
use super::json::read_json;
use super::saved_file::{self, SavedMatch};
use super::{records, syntax};
use crate::output::folder_of;
use crate::{Result, bad_input};

const DEFAULT_CONFIG: &str = "config.json";
/// The name of the saved state's copy in a `--data` folder.
const IN_DATA: &str = "match.json";
const PRIVATE_PREFIX: &str = ".rookery-match-";

#[derive(Default)]
pub struct MatchState {
    pub saved: SavedMatch,
    config: PathBuf,
    /// The paths that the state is saved to.
    copies: Vec<PathBuf>,
    /// The first save chooses paths that hold no other file.
    has_saved_once: bool,
    /// Whether the user has asked to restart the saved match from its first game.
    replaces_saved: bool,
    temporary: Option<TempDir>,
}

/// The command line, split into the flags that concern resuming and all the `others`.
#[derive(Default)]
struct ResumeFlags {
    file: Option<PathBuf>,
    outname: Option<PathBuf>,
    discard: bool,
    restart: bool,
    resume: bool,
    data: Option<PathBuf>,
    names_engines: bool,
    others: Vec<String>,
}

impl ResumeFlags {
    fn parse(words: &[String]) -> Result<Self> {
        let mut asked = Self::default();
        for flag in syntax::flags(words)? {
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

    fn set(&mut self, setting: syntax::Setting) -> Result<()> {
        match setting.key {
            "file" => self.file = setting.owned()?,
            "outname" => self.outname = setting.owned()?,
            "discard" => self.discard = setting.boolean()?,
            "stats" => self.restart = !setting.boolean()?,
            _ => return Err(setting.unknown()),
        }
        Ok(())
    }

    fn saved(&self) -> Result<Option<SavedMatch>> {
        let (path, hint) = match (&self.file, &self.data) {
            (Some(file), _) if !self.discard => {
                (file.clone(), "-config reads only a file that `rookery match` has saved")
            }
            _ if !self.resume => return Ok(None),
            (_, Some(data)) => (data.join(IN_DATA), "no match was started here, so drop --resume"),
            (_, None) => return Err(bad_input("--resume needs the match's --data DIR")),
        };
        read_json(&path, hint).map(Some)
    }
}

impl MatchState {
    /// Parses the command line, appended to the saved match's arguments if it names one.
    pub fn read(words: &[String]) -> Result<(Self, Flags)> {
        let asked = ResumeFlags::parse(words)?;
        let mut saved = asked.saved()?.unwrap_or_default();
        if asked.restart || saved.tournament.is_none() {
            // 53 bits, so that the seed is exact in any JSON reader.
            let seed = RandomState::new().hash_one(()) >> 11;
            let default_name = DefaultName::ProgramOrScript;
            let arguments = saved.arguments;
            saved = SavedMatch { arguments, seed, default_name, ..SavedMatch::default() };
        }
        // A command line that names engines replaces the saved one. Any other is appended to it.
        if asked.names_engines {
            saved.arguments.clear();
        }
        saved.arguments.extend(asked.others);
        let flags = Flags::parse(&saved.arguments, saved.default_name)?;
        saved.seed = flags.seed.unwrap_or(saved.seed);
        saved.finished = false;
        let replaces_saved = asked.restart || asked.discard;
        let mut config = asked.outname.or(asked.file).unwrap_or_else(|| DEFAULT_CONFIG.into());
        let whole = |path: &PathBuf| path::absolute(path).ok();
        if records::outputs(&flags).any(|output| whole(output) == whole(&config)) {
            config = saved_file::numbered(&config, 1);
            note!("This match is saved as {}", config.display());
        }
        Ok((Self { saved, config, replaces_saved, ..Self::default() }, flags))
    }

    pub fn is_resumed(&self) -> bool {
        self.saved.tournament.is_some()
    }

    /// Chooses the paths to save the state to, and creates the `--data` folder.
    pub fn use_folders(&mut self, flags: &Flags) -> Result<()> {
        self.copies.extend((flags.autosave_interval > 0).then(|| self.config.clone()));
        if let Some(data) = &flags.data {
            let unusable = |cause| bad_input!("--data {}: {cause}", data.display());
            std::fs::create_dir_all(data).map_err(unusable)?;
            self.copies.push(data.join(IN_DATA));
            self.saved.data = Some(path::absolute(data).map_err(unusable)?);
        }
        Ok(())
    }

    /// Calls [`Self::use_folders`], then returns the folder for the games, creating one if needed.
    pub fn open_store(&mut self, flags: &Flags) -> Result<PathBuf> {
        self.use_folders(flags)?;
        if self.is_resumed() && !self.saved.data.as_deref().is_some_and(Path::is_dir) {
            return Err(bad_input!(
                "{}: the match has finished, or its games were removed; add stats=false to \
                 -config to play it anew. With --data DIR, a finished match can be extended",
                self.config.display()
            ));
        }
        if let Some(data) = &self.saved.data {
            return Ok(data.clone());
        }
        let unusable = |cause| failed!("cannot make a temporary folder: {cause}; use --data DIR");
        let folder = self.private_folder(flags).map_err(unusable)?;
        Ok(self.saved.data.insert(self.temporary.insert(folder).path().to_owned()).clone())
    }

    /// Creates a data folder beside the saved state, so that both outlast a reboot. Testing
    /// frameworks kill matches and never resume them, so under `-testEnv` the folder goes in the
    /// system's temporary folder.
    fn private_folder(&self, flags: &Flags) -> io::Result<TempDir> {
        let within = |parent: &Path| Builder::new().prefix(PRIVATE_PREFIX).tempdir_in(parent);
        let lasting = !self.copies.is_empty() && !flags.test_environment;
        let beside = lasting.then(|| within(folder_of(&self.config)).ok()).flatten();
        beside.map_or_else(|| within(&env::temp_dir()), Ok)
    }

    /// Saves the state. A file that cannot be written causes only a warning.
    pub fn save(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_saved_once, true);
        self.copies.retain_mut(|path| {
            // `--resume` looks for one name only.
            let keeps_name = self.replaces_saved || *path != self.config;
            let written = match is_first {
                true => saved_file::write_first(path, &self.saved, keeps_name),
                false => saved_file::write(path, &self.saved),
            };
            let lost = |cause: &io::Error| {
                warn!("cannot save {}: {cause}; it will not resume this match", path.display());
            };
            written.inspect_err(lost).is_ok()
        });
        if let Some(folder) = &mut self.temporary {
            folder.disable_cleanup(!self.copies.is_empty());
        }
    }

    /// Returns the flags that resume this match, or `None` if it is not saved.
    pub fn resume_flags(&self) -> Option<String> {
        self.copies.first().map(|path| saved_file::resume_flags(path))
    }

    /// Marks the match finished, and removes its store unless the user chose the folder.
    pub fn finish(&mut self, flags: &Flags) {
        let is_private = |data: &mut PathBuf| {
            let name = data.file_name().unwrap_or_default().to_string_lossy();
            flags.data.is_none() && name.starts_with(PRIVATE_PREFIX)
        };
        let private = self.saved.data.take_if(is_private);
        self.saved.finished = true;
        self.save();
        if let Some(Err(cause)) = private.map(std::fs::remove_dir_all) {
            warn!("cannot remove the match's temporary folder: {cause}");
        }
    }
}
