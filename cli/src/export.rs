//! Writing a tournament's games, each once and in index order.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use rookery_client::Client;
use rookery_tournament::GameRecord;

use crate::{
    failure::Failure,
    output::{unwritable, write_failure},
    output_files::{self, OldFile},
};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// One JSON object on each line
    Jsonl,
    /// Portable Game Notation
    Pgn,
    /// One JSON list
    #[value(skip)]
    Json,
}

/// Somewhere that games go.
pub struct Sink {
    name: String,
    format: Format,
    writer: BufWriter<Box<dyn Write + Send>>,
    written: u64,
    old: Option<OldFile>,
}

/// A file that can be written, and is as yet untouched.
pub struct Reserved(File, PathBuf, Format);

/// When a file that is in the way is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Backup {
    Always,
    /// It may hold the same games, which is known only once they are all written.
    UnlessRewritten,
}

impl Reserved {
    /// Refuses a store, and a file that is one of `taken`.
    pub fn open(path: &Path, format: Format, taken: &[&PathBuf]) -> Result<Self, Failure> {
        output_files::check(path, taken)?;
        let file = File::options().write(true).create(true).truncate(false).open(path);
        Ok(Self(file.map_err(|cause| unwritable(path, &cause))?, path.to_owned(), format))
    }

    /// Starts the file anew.
    pub fn into_sink(self, backup: Backup) -> Result<Sink, Failure> {
        let Self(mut file, path, format) = self;
        let mut old = output_files::set_aside(&path)?;
        if old.is_some() {
            file = File::create(&path).map_err(|cause| unwritable(&path, &cause))?;
        }
        old.take_if(|_| backup == Backup::Always).into_iter().for_each(OldFile::keep);
        let mut sink = Sink::new(path.display().to_string(), format, file);
        sink.old = old;
        Ok(sink)
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        self.old.take().into_iter().for_each(OldFile::keep_unless_rewritten);
    }
}

impl Sink {
    pub fn stdout(format: Format) -> Self {
        Self::new("the games".to_owned(), format, io::stdout())
    }

    fn new(name: String, format: Format, writer: impl Write + Send + 'static) -> Self {
        Self {
            name,
            format,
            writer: BufWriter::with_capacity(1 << 16, Box::new(writer)),
            written: 0,
            old: None,
        }
    }

    pub fn game(&mut self, game: &GameRecord) -> Result<(), Failure> {
        self.write(game).map_err(|cause| write_failure(&self.name, &cause))
    }

    /// Writes a line of JSON that is not a game.
    pub fn line(&mut self, value: &serde_json::Value) -> Result<(), Failure> {
        writeln!(self.writer, "{value}").map_err(|cause| write_failure(&self.name, &cause))
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.end().map_err(|cause| write_failure(&self.name, &cause))
    }

    fn write(&mut self, game: &GameRecord) -> io::Result<()> {
        self.written += 1;
        match self.format {
            Format::Pgn => {
                let mut text = String::new();
                game.write_pgn(&mut text).map_err(io::Error::other)?;
                self.writer.write_all(text.as_bytes())
            }
            Format::Jsonl => {
                serde_json::to_writer(&mut self.writer, game)?;
                self.writer.write_all(b"\n")
            }
            Format::Json => {
                self.writer.write_all(if self.written == 1 { b"[\n" } else { b",\n" })?;
                Ok(serde_json::to_writer(&mut self.writer, game)?)
            }
        }
    }

    fn end(&mut self) -> io::Result<()> {
        if let Format::Json = self.format {
            self.writer.write_all(if self.written == 0 { b"[]\n" } else { b"\n]\n" })?;
        }
        self.writer.flush()
    }
}

/// Copies a tournament's games to some sinks, while it runs or afterwards.
pub struct Export {
    client: Client,
    id: String,
    sinks: Vec<Sink>,
    next_index: u64,
}

impl Export {
    pub fn new(client: Client, id: String, sinks: Vec<Sink>) -> Self {
        Self { client, id, sinks, next_index: 0 }
    }

    /// Writes the new games as far as the first that is still missing.
    pub async fn catch_up(&mut self) -> Result<(), Failure> {
        self.copy(false).await?;
        self.sinks.iter_mut().try_for_each(|sink| {
            sink.writer.flush().map_err(|cause| write_failure(&sink.name, &cause))
        })
    }

    /// Writes all the rest.
    pub async fn finish(mut self) -> Result<(), Failure> {
        self.copy(true).await?;
        self.sinks.into_iter().try_for_each(Sink::finish)
    }

    async fn copy(&mut self, past_gaps: bool) -> Result<(), Failure> {
        if self.sinks.is_empty() {
            return Ok(());
        }
        let mut games = self.client.games(&self.id, self.next_index).await?;
        while let Some(game) =
            games.next().await?.filter(|game| past_gaps || game.index == self.next_index)
        {
            self.sinks.iter_mut().try_for_each(|sink| sink.game(&game))?;
            self.next_index = game.index + 1;
        }
        Ok(())
    }
}
