//! `manifest.json`: what a folder of training data holds, and where it came from.

use std::io::{self, Write};
use std::path::Path;

use rookery_proto::v1::TournamentStatus;
use rookery_tournament::DataFormat;
use serde::{Deserialize, Serialize};

pub const FILE_NAME: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// The tournament's id.
    pub tournament: String,
    pub name: String,
    pub format: DataFormat,
    /// A datagen's engine. A tournament of several has them only in `engines`.
    pub engine: Option<String>,
    pub commit: Option<String>,
    pub network: Option<Network>,
    pub engines: Vec<EngineEntry>,
    pub configurations: Vec<String>,
    pub seed: Option<u64>,
    /// Whether the tournament has finished, and all its games are here.
    pub complete: bool,
    /// These three are the sums over `files`.
    pub games: u64,
    pub positions: u64,
    pub games_left_out: u64,
    pub lopsided_openings: u64,
    pub repeated_openings: u64,
    /// How many games had been voided when the first file was begun.
    pub voided_games: u64,
    pub files: Vec<DataFile>,
}

#[derive(Serialize, Deserialize)]
pub struct EngineEntry {
    name: String,
    /// The hash of its files, arguments and options.
    identity: String,
}

#[derive(Serialize, Deserialize)]
pub struct Network {
    name: String,
    blake3: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DataFile {
    pub name: String,
    pub games: u64,
    pub positions: u64,
    /// The games between this file's that give no positions, as when they have a forfeit.
    pub games_left_out: u64,
    pub bytes: u64,
    pub sha256: String,
    /// The next file begins with the game of this index, or a later one.
    pub end_index: u64,
}

impl Manifest {
    /// Returns the manifest of these files, of a tournament with this status.
    pub fn new(status: &TournamentStatus, format: DataFormat, files: Vec<DataFile>) -> Self {
        let datagen = status.datagen.clone().unwrap_or_default();
        let engines = status
            .standings
            .iter()
            .map(|it| EngineEntry { name: it.engine.clone(), identity: it.identity.clone() });
        let sum = |count: fn(&DataFile) -> u64| files.iter().map(count).sum();
        Self {
            tournament: status.id.clone(),
            name: status.name.clone(),
            format,
            engine: status
                .datagen
                .as_ref()
                .and(status.standings.first())
                .map(|it| it.engine.clone()),
            commit: datagen.settings.and_then(|it| it.commit),
            network: datagen
                .networks
                .into_iter()
                .next()
                .map(|it| Network { name: it.path, blake3: it.hash }),
            engines: engines.collect(),
            configurations: status.configurations.iter().map(|it| it.name.clone()).collect(),
            seed: status.seed,
            complete: false,
            games: sum(|it| it.games),
            positions: sum(|it| it.positions),
            games_left_out: sum(|it| it.games_left_out),
            lopsided_openings: datagen.lopsided_openings,
            repeated_openings: datagen.repeated_openings,
            voided_games: status.voided_games,
            files,
        }
    }

    /// Replaces the folder's manifest in one step, so that a kill leaves the old one or the new one.
    pub fn save(&self, folder: &Path) -> io::Result<()> {
        let partial = folder.join(".manifest.partial");
        let mut file = std::fs::File::create(&partial)?;
        writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
        file.sync_all()?;
        std::fs::rename(partial, folder.join(FILE_NAME))
    }
}
