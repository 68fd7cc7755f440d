//! Imported games. An import is a finished tournament with no engine, whose games are in tables of their own.
//!
//! An import keeps all the games of its file, in parts. Its `results` count only those that no earlier import has, so
//! deleting an import outdates the results of the later imports that had duplicates.

use prost::Message;
use rookery_rules::Configuration;
use rookery_stats::{GameResult, JobTally};
use rookery_tournament::TournamentId;
use serde::{Deserialize, Serialize};

use super::value::{Json, Protobuf, to_json};
use super::{Result, Transaction, values};

/// What an import's games refer to by number.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ImportHeader {
    pub names: Vec<String>,
    pub boards: Vec<Configuration>,
    /// Each board's number with each time control that its games have.
    pub conditions: Vec<(usize, Option<String>)>,
}

/// What rating needs of one game. Fields may be added, but never renumbered.
#[derive(Message)]
pub struct ImportedGame {
    /// A hash that is equal for the same game in any file.
    #[prost(fixed64, tag = 1)]
    pub key: u64,
    #[prost(uint32, tag = 2)]
    pub conditions: u32,
    /// By team.
    #[prost(uint32, repeated, tag = 3)]
    pub engines: Vec<u32>,
    #[prost(bytes, tag = 4)]
    pub places: Vec<u8>,
    /// These five are the game's `MatchupKeys`.
    #[prost(fixed64, tag = 5)]
    pub opening: u64,
    #[prost(fixed32, tag = 6)]
    pub first_moves: u32,
    #[prost(fixed32, tag = 7)]
    pub round: u32,
    #[prost(uint32, tag = 8)]
    pub number: u32,
    #[prost(fixed64, tag = 9)]
    pub fingerprint: u64,
}

#[derive(Message)]
pub struct GameSummaries {
    #[prost(message, repeated, tag = 1)]
    pub games: Vec<ImportedGame>,
}

/// Tallies whose layouts are the numbers of an import's conditions.
#[derive(Message)]
pub struct ImportResults {
    #[prost(message, repeated, tag = 1)]
    tallies: Vec<StoredTally>,
}

#[derive(Message)]
struct StoredTally {
    #[prost(uint32, tag = 1)]
    conditions: u32,
    #[prost(uint32, tag = 2)]
    teams: u32,
    /// By game, and then by team.
    #[prost(uint32, repeated, tag = 3)]
    engines: Vec<u32>,
    #[prost(bytes, tag = 4)]
    places: Vec<u8>,
    #[prost(uint64, tag = 5)]
    count: u64,
    #[prost(uint64, optional, tag = 6)]
    cluster: Option<u64>,
}

impl ImportResults {
    pub fn encode_tallies(tallies: &[JobTally]) -> Vec<u8> {
        let stored = |tally: &JobTally| StoredTally {
            conditions: tally.layout as u32,
            teams: tally.games[0].places.len() as u32,
            engines: tally
                .games
                .iter()
                .flat_map(|game| &game.engines)
                .map(|&it| it as u32)
                .collect(),
            places: tally.games.iter().flat_map(|game| &game.places).copied().collect(),
            count: tally.count,
            cluster: tally.cluster.map(|it| it as u64),
        };
        // Messages that are joined are one message, whose list holds the items of them all.
        tallies
            .iter()
            .flat_map(|tally| Self { tallies: vec![stored(tally)] }.encode_to_vec())
            .collect()
    }
}

impl From<StoredTally> for JobTally {
    fn from(stored: StoredTally) -> Self {
        let teams = stored.teams.max(1) as usize;
        let game = |(engines, places): (&[u32], &[u8])| GameResult {
            engines: engines.iter().map(|&it| it as usize).collect(),
            places: places.into(),
            forfeited: false,
        };
        let games =
            stored.engines.chunks(teams).zip(stored.places.chunks(teams)).map(game).collect();
        Self {
            layout: stored.conditions as usize,
            games,
            count: stored.count,
            cluster: stored.cluster.map(|it| it as usize),
        }
    }
}

impl Transaction<'_> {
    /// Returns each import, the oldest first, and whether its results are outdated.
    pub fn imports(&self) -> Result<Vec<(TournamentId, bool)>> {
        self.query("SELECT id, is_outdated FROM imports JOIN tournaments ON id = tournament ORDER BY number", &[])
    }

    pub fn add_import(&self, id: TournamentId, header: &ImportHeader) -> Result<()> {
        self.execute(
            "INSERT INTO imports VALUES (?, ?, ?, 0, false)",
            &values![id, to_json(header)?, Vec::<u8>::new()],
        )
    }

    /// `pgn` is packed with Zstandard.
    pub fn add_imported_part(
        &self,
        id: TournamentId,
        part: usize,
        summaries: Vec<u8>,
        pgn: Vec<u8>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO imported_games VALUES (?, ?, ?, ?)",
            &values![id, part, summaries, pgn],
        )
    }

    pub fn save_import_results(
        &self,
        id: TournamentId,
        results: &Vec<u8>,
        games: u64,
        duplicates: u64,
    ) -> Result<()> {
        let sql = "UPDATE imports SET results = ?, duplicates = ?, is_outdated = false WHERE tournament = ?";
        self.execute(sql, &values![results, duplicates, id])?;
        let sql = "UPDATE tournaments SET games = ?1, games_scheduled = ?1, games_planned = ?1, revision = revision + 1 WHERE id = ?2";
        self.execute(sql, &values![games, id])
    }

    pub fn import_header(&self, id: TournamentId) -> Result<ImportHeader> {
        self.one_row("SELECT header FROM imports WHERE tournament = ?", &values![id])
            .map(|Json(header, _)| header)
    }

    pub fn import_results(&self, id: TournamentId) -> Result<Vec<JobTally>> {
        let Protobuf(ImportResults { tallies }) =
            self.one_row("SELECT results FROM imports WHERE tournament = ?", &values![id])?;
        Ok(tallies.into_iter().map(Into::into).collect())
    }

    /// Visits an import's games in order, with one part in memory at a time.
    pub fn each_imported_game(
        &self,
        id: TournamentId,
        mut visit: impl FnMut(ImportedGame),
    ) -> Result<()> {
        let (sql, mut part) =
            ("SELECT summaries FROM imported_games WHERE tournament = ? AND part = ?", 0_u64);
        while let Some(Protobuf(GameSummaries { games })) =
            self.optional_row(sql, &values![id, part])?
        {
            games.into_iter().for_each(&mut visit);
            part += 1;
        }
        Ok(())
    }

    pub fn imported_pgn(&self, id: TournamentId, part: u64) -> Result<Option<Vec<u8>>> {
        self.optional_row(
            "SELECT pgn FROM imported_games WHERE tournament = ? AND part = ?",
            &values![id, part],
        )
    }

    /// Does nothing unless this tournament is an import.
    pub(super) fn outdate_imports_after(&self, id: TournamentId) -> Result<()> {
        let sql = "UPDATE imports SET is_outdated = true WHERE duplicates > 0 AND tournament IN (
            SELECT id FROM tournaments WHERE number > (SELECT number FROM tournaments WHERE id = ? AND kind = 'import'))";
        self.execute(sql, &values![id])
    }
}
