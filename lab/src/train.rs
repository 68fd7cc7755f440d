//! Training: generations of self-play, each with the weights learned from the earlier ones.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rookery_engines::{Trainer, Values};
use rookery_files::move_to_numbered_backup;
use rookery_os::path::PathExt;
use rookery_proto::v1::{State, TournamentStatus};
use rookery_rules::Configuration;
use rookery_tournament::{GameRecord, Resign};
use rookery_worker::WorkerSettings;
use tempfile::NamedTempFile;

use crate::self_play::{SelfPlay, check_openings};
use crate::{Lab, LabError};

/// The two folders that training keeps in a data folder.
const GAMES: &str = "training";
const VALUES: &str = "values";
/// The two bots' nodes for each move. They are unequal, so that the two games of an opening differ.
const NODES: [u64; 2] = [1_600, 1_400];
const RANDOM_MOVES_PER_SEAT: u32 = 4;
/// A generation plays half as many games as all before it, within these limits.
const GENERATION_GAMES: (u64, u64) = (60, 2_000);
/// Positions after such a lead teach little.
const RESIGN: Resign = Resign { score: 1_000, moves: 3, two_sided: true };

/// The training of the built-in bots on one board. Games and values are stored by the board's
/// signature, so that training can resume later.
pub struct Training {
    lab: Lab,
    trainer: Trainer,
    values: Values,
    file: PathBuf,
    /// The id of each generation's tournament, oldest first.
    generations: Vec<String>,
}

impl Training {
    /// Starts training, or resumes from what the data folder holds for the board's signature.
    pub async fn open(data: &Path, board: &Configuration) -> Result<Self, LabError> {
        let store = data.join(GAMES).join(board.signature());
        let lab = Lab::open(&store, Default::default()).await?;
        let (mut generations, mut games) = (Vec::new(), 0);
        let mut board = board.clone();
        for stored in lab.client().tournaments(None).await? {
            if !stored.state().has_ended() {
                lab.client().pause_or_cancel(&stored.id, State::Cancelled).await?;
            }
            // The first games fix the board's name and which way up it lies.
            if let Some(game) = lab.client().games(&stored.id, 0).await?.next().await? {
                board = game.start.configuration().clone();
            }
            games += stored.games;
            generations.insert(0, stored.id);
        }
        let file = data.join(VALUES).join(Values::file_name(&board));
        let saved = Values::read(&file, &board);
        if matches!(&saved, Ok(Some(values)) if values.games() > games) {
            return Err(LabError::ForeignValues(file, store));
        }
        if file.is_file() && saved.is_err() {
            let kept = move_to_numbered_backup(&file)
                .map_err(|cause| LabError::Write { path: file.clone(), cause })?;
            tracing::warn!("{} holds no values, and is kept as {}", file.display(), kept.display());
        }
        let (trainer, values) = (Trainer::new(&board), Values::untrained(&board));
        let mut training = Self { lab, trainer, values, file, generations };
        training.learn(0).await?;
        Ok(training)
    }

    /// Returns whether `path` is inside one of training's folders under `data`.
    pub fn owns(data: &Path, path: &Path) -> bool {
        let within = |own: PathBuf| path.real_path().is_ok_and(|path| path.starts_with(own));
        [GAMES, VALUES].iter().any(|folder| data.join(folder).real_path().is_ok_and(within))
    }

    /// Returns the evaluation weights learned from all games so far.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Returns the path at which the values are saved once there has been a game.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Returns how many generations have been played, in whole or in part.
    pub fn generations(&self) -> usize {
        self.generations.len()
    }

    /// Plays a generation of at most about `most` games, or until `stop`, and learns from it.
    pub async fn advance(
        &mut self,
        (seed, most): (u64, u64),
        settings: WorkerSettings,
        stop: impl Future,
        watch: impl FnMut(&TournamentStatus),
    ) -> Result<(), LabError> {
        let (number, played) = (self.generations.len(), self.values.games());
        let games = (played / 2).clamp(GENERATION_GAMES.0, GENERATION_GAMES.1).min(most);
        let self_play = SelfPlay {
            name: format!("generation-{}", number + 1),
            seed: seed.wrapping_add((number as u64) << 20),
            nodes: NODES,
            random_moves_per_seat: RANDOM_MOVES_PER_SEAT,
            values: &self.values.to_json(),
        };
        let mut tournament = self_play.on(vec![(self.values.board().clone(), games as u32)])?;
        check_openings(&tournament)?;
        tournament.conditions.adjudication.resign = Some(RESIGN);
        let id = self.lab.client().submit(&tournament).await?.id;
        self.generations.push(id.clone());
        let status = self.lab.play(&id, settings, stop, watch).await?;
        self.lab.client().pause_or_cancel(&id, State::Cancelled).await?;
        self.learn(number).await?;
        status.error.map_or(Ok(()), |reason| Err(LabError::Failed { reason }))
    }

    /// Calls `visit` with every game, oldest first.
    pub async fn games<E: From<LabError>>(
        &self,
        visit: impl FnMut(&GameRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        each_game(&self.lab, &self.generations, visit).await
    }

    /// Frees the data folder.
    pub async fn close(self) -> Result<(), LabError> {
        self.lab.close().await
    }

    /// Adds the games from generation `first` onwards, fits the values and saves them.
    async fn learn(&mut self, first: usize) -> Result<(), LabError> {
        let trainer = &mut self.trainer;
        let add = |record: &GameRecord| {
            let game = record.transcript.replay(record.start.clone())?;
            trainer.add(&game, |ply| Some(record.transcript.thought(ply)?.score?.as_number()));
            Ok::<_, LabError>(())
        };
        each_game(&self.lab, &self.generations[first..], add).await?;
        self.values = tokio::task::block_in_place(|| self.trainer.fit());
        if self.values.games() == 0 {
            return Ok(());
        }
        self.save().map_err(|cause| LabError::Write { path: self.file.clone(), cause })
    }

    /// Replaces the file atomically, so that a bot never reads half of it.
    fn save(&self) -> io::Result<()> {
        let folder = self.file.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        writeln!(draft, "{}", self.values.to_json())?;
        rookery_os::file::make_readable(draft.path(), false)?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&self.file).map(drop)?)
    }
}

async fn each_game<E: From<LabError>>(
    lab: &Lab,
    tournaments: &[String],
    mut visit: impl FnMut(&GameRecord) -> Result<(), E>,
) -> Result<(), E> {
    for id in tournaments {
        let mut games = lab.client().games(id, 0).await.map_err(LabError::from)?;
        while let Some(game) = games.next().await.map_err(LabError::from)? {
            visit(&game)?;
        }
    }
    Ok(())
}
