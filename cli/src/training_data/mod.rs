//! Writing a tournament's games to a folder as training data: numbered files, and a manifest.
//!
//! The store holds the games, and the manifest says which of them are in whole files. So a command that was
//! killed goes on after the last whole file, and each game is written once.

mod manifest;
mod partial_file;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rookery_client::Client;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_tournament::DataFormat;

pub use self::manifest::Manifest;
use self::manifest::{DataFile, FILE_NAME};
use self::partial_file::PartialFile;
use crate::output::{unwritable, write_failure};
use crate::{CommandError, Result};

#[derive(clap::Args)]
pub struct FileSizeArguments {
    /// With --out: start another file after this many positions
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = crate::parsers::large_count)]
    positions_per_file: u64,
}

/// A folder that this process alone may write training data to.
pub struct DataFolder {
    path: PathBuf,
    positions_per_file: u64,
    /// What an earlier command left.
    found: Option<Manifest>,
    _lock: File,
}

impl DataFolder {
    /// Refuses a folder in which a file could be overwritten that Rookery did not write.
    pub fn open(path: &Path, file_size: &FileSizeArguments) -> Result<Self> {
        let lock = fs::create_dir_all(path)
            .and_then(|()| rookery_os::file::open_folder_lock(path))
            .map_err(|cause| unwritable(path, &cause))?;
        lock.try_lock()
            .map_err(|_| bad_input!("another command is writing to {}", path.display()))?;
        let in_the_way = |name: &str| {
            bad_input!(
                "{} is not from this tournament; choose another --out",
                path.join(name).display()
            )
        };
        let found = match fs::read(path.join(FILE_NAME)) {
            Ok(json) => {
                Some(serde_json::from_slice::<Manifest>(&json).map_err(|_| in_the_way(FILE_NAME))?)
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            Err(cause) => return Err(unwritable(&path.join(FILE_NAME), &cause)),
        };
        let is_numbered = |name: &String| {
            name.split_once('.').is_some_and(|(stem, _)| {
                stem.len() >= 5 && stem.bytes().all(|it| it.is_ascii_digit())
            })
        };
        let mut names = fs::read_dir(path)
            .map_err(|cause| unwritable(path, &cause))?
            .flatten()
            .map(|it| it.file_name().to_string_lossy().into_owned());
        if let Some(name) = names.find(is_numbered).filter(|_| found.is_none()) {
            return Err(in_the_way(&name));
        }
        Ok(Self {
            path: path.to_owned(),
            positions_per_file: file_size.positions_per_file,
            found,
            _lock: lock,
        })
    }

    /// Refuses a folder that holds the data of any tournament but this one. `id` is `None` for a new tournament.
    pub fn check_is_for(&self, id: Option<&str>) -> Result<()> {
        match self.found.as_ref().filter(|it| Some(&*it.tournament) != id && !it.files.is_empty()) {
            Some(other) => Err(bad_input!(
                "{} holds the data of another tournament, {:?} ({}); choose another --out",
                self.path.display(),
                other.name,
                other.tournament
            )),
            None => Ok(()),
        }
    }

    /// Without a `format`, the data has the datagen's, or else viriformat if that can hold the games, or else JSON Lines.
    pub fn into_writer(
        mut self,
        client: Client,
        status: TournamentStatus,
        format: Option<DataFormat>,
    ) -> Result<DataWriter> {
        self.check_is_for(Some(&status.id))?;
        let usual = if rookery_web::wording::is_plain_chess(&status.configurations) {
            DataFormat::Viriformat
        } else {
            DataFormat::Jsonl
        };
        let found = self.found.take().filter(|it| !it.files.is_empty());
        let format = format
            .or(found.as_ref().map(|it| it.format))
            .or(status.datagen.as_ref().map(|it| it.data_format()))
            .unwrap_or(usual);
        if let Some(found) = found.as_ref().filter(|it| it.format != format) {
            return Err(bad_input!(
                "{} holds these games as {}; choose another --out",
                self.path.display(),
                found.format.name()
            ));
        }
        let (files, voided_games) =
            found.map_or((Vec::new(), status.voided_games), |it| (it.files, it.voided_games));
        let mut writer = DataWriter {
            folder: self,
            client,
            format,
            status,
            voided_games,
            files,
            partial: None,
            has_scores: None,
        };
        let is_whole = |(number, file): &(usize, &DataFile)| {
            let path = writer.folder.path.join(writer.name_of(*number));
            path.metadata().is_ok_and(|found| found.len() == file.bytes)
        };
        let whole = writer.files.iter().enumerate().take_while(is_whole).count();
        writer.rewind_to(whole).map_err(|cause| unwritable(&writer.folder.path, &cause))?;
        Ok(writer)
    }
}

pub struct DataWriter {
    folder: DataFolder,
    client: Client,
    format: DataFormat,
    status: TournamentStatus,
    /// How many games had been voided when the first file was begun.
    voided_games: u64,
    files: Vec<DataFile>,
    partial: Option<PartialFile>,
    /// Whether any move has a score, once this command has written a game.
    has_scores: Option<bool>,
}

impl DataWriter {
    /// Writes the new games, up to the first that is still to be played.
    pub async fn catch_up(&mut self) -> Result<()> {
        self.status = self.client.status(&self.status.id).await?;
        if self.status.voided_games != self.voided_games {
            self.voided_games = self.status.voided_games;
            self.rewind_to(0).map_err(|cause| self.failure(&cause))?;
        }
        let is_over = matches!(self.status.state(), State::Finished | State::Cancelled);
        let complete_below = self.status.datagen.as_ref().map_or(0, |it| it.complete_below);
        let (mut games, mut bytes) =
            (self.client.games(&self.status.id, self.next_index()).await?, Vec::new());
        while let Some(game) = games
            .next()
            .await?
            .filter(|it| is_over || it.index < complete_below || it.index == self.next_index())
        {
            *self.has_scores.get_or_insert(false) |=
                game.transcript.thoughts.iter().any(|it| it.score.is_some());
            bytes.clear();
            self.format
                .write(&game, &mut bytes)
                .map_err(|cause| bad_input!("game {}: {cause}", game.index + 1))?;
            self.add(game.index, &bytes, self.format.positions(&game.transcript))
                .map_err(|cause| self.failure(&cause))?;
        }
        Ok(())
    }

    /// Writes the remaining games, and closes the last file.
    pub async fn finish(mut self) -> Result<Manifest> {
        self.catch_up().await?;
        let entries = self.files.iter().chain(self.partial.as_ref().map(|partial| &partial.entry));
        let is_finished = self.status.state() == State::Finished;
        let is_short =
            self.status.datagen.as_ref().is_some_and(|it| it.positions < it.positions_wanted());
        // A finished tournament can be given games below its last index, as when a suspension is lifted.
        if is_finished
            && entries.map(|it| it.games + it.games_left_out).sum::<u64>() != self.status.games
        {
            self.rewind_to(0).map_err(|cause| self.failure(&cause))?;
            self.catch_up().await?;
        }
        let manifest = self
            .close_file()
            .and_then(|()| self.save_manifest(is_finished && !is_short))
            .map_err(|cause| self.failure(&cause))?;
        note!(
            "{} has {} positions of {} games, as {}.",
            self.folder.path.display(),
            manifest.positions,
            manifest.games,
            self.format.name()
        );
        if self.has_scores == Some(false) {
            note!("These games have no scores, so a trainer may skip all their positions.");
        }
        Ok(manifest)
    }

    fn next_index(&self) -> u64 {
        self.partial
            .as_ref()
            .map(|partial| &partial.entry)
            .or(self.files.last())
            .map_or(0, |file| file.end_index)
    }

    fn name_of(&self, number: usize) -> String {
        format!("{:05}.{}", number + 1, self.format.extension())
    }

    fn add(&mut self, index: u64, bytes: &[u8], positions: u64) -> io::Result<()> {
        let partial = match self.partial.take() {
            Some(partial) => partial,
            None => PartialFile::create(&self.folder.path, self.name_of(self.files.len()))?,
        };
        let partial = self.partial.insert(partial);
        partial.add(index, bytes, positions)?;
        if partial.entry.positions >= self.folder.positions_per_file {
            self.close_file()?;
            self.save_manifest(false)?;
        }
        Ok(())
    }

    fn close_file(&mut self) -> io::Result<()> {
        let Some(partial) = self.partial.take() else { return Ok(()) };
        match (partial.close(&self.folder.path)?, self.files.last_mut()) {
            (file @ DataFile { games: 1.., .. }, _) => self.files.push(file),
            (empty, Some(last)) => {
                (last.games_left_out, last.end_index) =
                    (last.games_left_out + empty.games_left_out, empty.end_index)
            }
            (_, None) => {}
        }
        Ok(())
    }

    /// Keeps only the first `count` files. A kill may have left one more file than the manifest lists.
    fn rewind_to(&mut self, count: usize) -> io::Result<()> {
        self.partial = None;
        for name in (count..=self.files.len())
            .map(|number| self.name_of(number))
            .chain([partial_file::PARTIAL_NAME.into()])
        {
            let path = self.folder.path.join(name);
            if path.exists() {
                fs::remove_file(path)?;
            }
        }
        self.files.truncate(count);
        self.save_manifest(false).map(drop)
    }

    fn save_manifest(&self, complete: bool) -> io::Result<Manifest> {
        let manifest = Manifest {
            complete,
            voided_games: self.voided_games,
            ..Manifest::new(&self.status, self.format, self.files.clone())
        };
        manifest.save(&self.folder.path).map(|()| manifest)
    }

    fn failure(&self, cause: &io::Error) -> CommandError {
        write_failure(self.folder.path.display(), cause)
    }
}
