//! Writing a tournament's games, each once and in index order.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rookery_client::Client;
use rookery_tournament::{DataFormat, GameRecord};

use tokio_util::sync::CancellationToken;

use crate::output::{unwritable, write_failure};
use crate::output_files::{self, OldFile};
use crate::training_data::DataWriter;
use crate::{CommandError, Result};

const EXPORT_EVERY: Duration = Duration::from_millis(500);
/// With this many games in one round of copying, the next round comes sooner, so that few are left to write at the end.
const MANY_GAMES: u64 = 16;
const EXPORT_EVERY_WHEN_BUSY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ExportFormat {
    /// One JSON object on each line
    Jsonl,
    /// Portable Game Notation
    Pgn,
    /// Training data: games with their scores, for the bullet trainer
    Viriformat,
    /// Training data: a position, its score and the result on each line
    BulletText,
    /// One JSON list
    #[value(skip)]
    Json,
}

impl ExportFormat {
    pub fn as_training_data(self) -> DataFormat {
        match self {
            Self::Jsonl | Self::Json => DataFormat::Jsonl,
            Self::Pgn => DataFormat::Pgn,
            Self::Viriformat => DataFormat::Viriformat,
            Self::BulletText => DataFormat::BulletText,
        }
    }
}

/// Writes games to a file or to stdout, in one format.
pub struct GameWriter {
    name: String,
    format: ExportFormat,
    writer: BufWriter<Box<dyn Write + Send>>,
    written: u64,
    old: Option<OldFile>,
}

/// An output file that is known to be writable, but whose old content is still there.
pub struct ReservedFile(File, PathBuf, ExportFormat);

/// When an existing file at an output's path is kept as a numbered backup.
#[derive(Clone, Copy, PartialEq)]
pub enum KeepOldFile {
    Always,
    /// Only if the new file, once complete, lacks some of the old file's lines.
    UnlessRewritten,
}

impl ReservedFile {
    /// Opens an output without truncating it. Refuses a store, and any file in `taken`.
    pub fn open(path: &Path, format: ExportFormat, taken: &[&PathBuf]) -> Result<Self> {
        output_files::check(path, taken)?;
        let file = File::options().write(true).create(true).truncate(false).open(path);
        Ok(Self(file.map_err(|cause| unwritable(path, &cause))?, path.to_owned(), format))
    }

    /// Moves any old content aside, and returns a writer to the empty file.
    pub fn into_writer(self, backup: KeepOldFile) -> Result<GameWriter> {
        let Self(mut file, path, format) = self;
        let mut old = output_files::set_aside(&path)?;
        if old.is_some() {
            file = File::create(&path).map_err(|cause| unwritable(&path, &cause))?;
        }
        old.take_if(|_| backup == KeepOldFile::Always).into_iter().for_each(OldFile::keep);
        let mut writer = GameWriter::new(path.display().to_string(), format, file);
        writer.old = old;
        Ok(writer)
    }
}

impl Drop for GameWriter {
    fn drop(&mut self) {
        self.old.take().into_iter().for_each(OldFile::keep_unless_rewritten);
    }
}

impl GameWriter {
    pub fn stdout(format: ExportFormat) -> Self {
        Self::new("the games".to_owned(), format, io::stdout())
    }

    fn new(name: String, format: ExportFormat, writer: impl Write + Send + 'static) -> Self {
        let writer = BufWriter::with_capacity(1 << 16, Box::new(writer) as Box<dyn Write + Send>);
        Self { name, format, writer, written: 0, old: None }
    }

    pub fn game(&mut self, game: &GameRecord) -> Result<()> {
        self.write(game).map_err(|cause| write_failure(&self.name, &cause))
    }

    /// Writes a line of JSON that is not a game.
    pub fn line(&mut self, value: &serde_json::Value) -> Result<()> {
        writeln!(self.writer, "{value}").map_err(|cause| write_failure(&self.name, &cause))
    }

    pub fn finish(mut self) -> Result<()> {
        if let ExportFormat::Json = self.format {
            let end: &[u8] = if self.written == 0 { b"[]\n" } else { b"\n]\n" };
            self.writer.write_all(end).map_err(|cause| write_failure(&self.name, &cause))?;
        }
        self.flush()
    }

    fn write(&mut self, game: &GameRecord) -> io::Result<()> {
        self.written += 1;
        match self.format {
            ExportFormat::Viriformat | ExportFormat::BulletText => {
                let mut bytes = Vec::new();
                self.format.as_training_data().write(game, &mut bytes).map_err(io::Error::other)?;
                self.writer.write_all(&bytes)
            }
            ExportFormat::Pgn => {
                let mut text = String::new();
                game.write_pgn(&mut text).map_err(io::Error::other)?;
                self.writer.write_all(text.as_bytes())
            }
            ExportFormat::Jsonl => {
                serde_json::to_writer(&mut self.writer, game)?;
                self.writer.write_all(b"\n")
            }
            ExportFormat::Json => {
                self.writer.write_all(if self.written == 1 { b"[\n" } else { b",\n" })?;
                Ok(serde_json::to_writer(&mut self.writer, game)?)
            }
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| write_failure(&self.name, &cause))
    }
}

/// Copies a tournament's games to some writers, while the tournament runs or afterwards.
pub struct Export {
    client: Client,
    id: String,
    writers: Vec<GameWriter>,
    next_index: u64,
    pub training_data: Option<DataWriter>,
}

impl Export {
    pub fn new(client: Client, id: String, writers: Vec<GameWriter>) -> Self {
        Self { client, id, writers, next_index: 0, training_data: None }
    }

    /// Writes the new games, up to the first index that is not stored yet.
    pub async fn catch_up(&mut self) -> Result<()> {
        if let Some(data) = &mut self.training_data {
            data.catch_up().await?;
        }
        self.copy(false).await?;
        self.writers.iter_mut().try_for_each(GameWriter::flush)
    }

    /// Awaits `work`, and keeps up with the games meanwhile. A failure to write cancels the token that `work` is given.
    pub async fn keep_up_during<T>(
        &mut self,
        work: impl AsyncFnOnce(&CancellationToken) -> T,
    ) -> Result<T> {
        let over = CancellationToken::new();
        let working = async {
            let _over = over.drop_guard_ref();
            work(&over).await
        };
        let exporting = async {
            let _over = over.drop_guard_ref();
            let mut pause = EXPORT_EVERY;
            while tokio::time::timeout(pause, over.cancelled()).await.is_err() {
                let first_index = self.next_index;
                match over.run_until_cancelled(self.catch_up()).await {
                    // A cluster's arbiter may be restarting, and the next try goes on from the same game.
                    None | Some(Err(CommandError::Unreachable(_))) => {}
                    Some(other) => other?,
                }
                let has_many = self.next_index >= first_index + MANY_GAMES;
                pause = if has_many { EXPORT_EVERY_WHEN_BUSY } else { EXPORT_EVERY };
            }
            Ok(())
        };
        let (value, exported): (_, Result<()>) = tokio::join!(working, exporting);
        exported.map(|()| value)
    }

    /// Writes all remaining games, and goes on with those of an event's next stage. Training data is of the first stage alone.
    pub async fn go_on_with(&mut self, id: String) -> Result<()> {
        self.copy(true).await?;
        (self.id, self.next_index) = (id, 0);
        Ok(())
    }

    /// Writes all remaining games, skipping missing indexes, and closes the writers.
    pub async fn finish(mut self) -> Result<()> {
        if let Some(data) = self.training_data.take() {
            let written =
                crate::runtime::stop_token()?.run_until_cancelled_owned(data.finish()).await;
            written.ok_or_else(|| failed!("stopped before all games were written; the same command goes on from the last whole file"))??;
        }
        self.copy(true).await?;
        self.writers.into_iter().try_for_each(GameWriter::finish)
    }

    async fn copy(&mut self, past_gaps: bool) -> Result<()> {
        if self.writers.is_empty() {
            return Ok(());
        }
        let mut games = self.client.games(&self.id, self.next_index).await?;
        while let Some(game) =
            games.next().await?.filter(|game| past_gaps || game.index == self.next_index)
        {
            self.writers.iter_mut().try_for_each(|writer| writer.game(&game))?;
            self.next_index = game.index + 1;
        }
        Ok(())
    }
}
