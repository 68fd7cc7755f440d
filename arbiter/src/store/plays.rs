//! Games with people: their seats' secrets, their steps so far, and the sums of their results.

use prost::Message;
use rookery_proto::v1::{self, State};
use rookery_tournament::{Story, TournamentId};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Played, StoreError, Tx, id_at, now_ms};
use crate::schedule::Schedule;

/// A game with people, as far as it has come.
pub struct Play {
    pub story: Story,
    /// Whether the game goes on, with a person to move.
    pub awaits_person: bool,
    pub moved_at_ms: i64,
}

impl Play {
    /// How long ago its last step was stored.
    pub fn idle_ms(&self) -> u64 {
        (now_ms() - self.moved_at_ms).try_into().unwrap_or(0)
    }
}

/// Who is rated as one, over all games with people.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contender {
    /// By name.
    Person(String),
    /// By identity.
    Engine(String),
}

/// How one team did.
#[derive(Serialize, Deserialize)]
pub struct Showing {
    pub who: Contender,
    pub seats: usize,
    pub place: u8,
}

impl Tx<'_> {
    /// Makes a new tournament a game with people. `secrets` are hashes, each with its team.
    pub fn begin_play(
        &self,
        id: TournamentId,
        secrets: &[(usize, blake3::Hash)],
        awaits_person: bool,
    ) -> Result<(), StoreError> {
        let id = id.to_string();
        self.hide(&id)?;
        self.execute(
            "INSERT INTO plays VALUES (?, ?, ?, x'')",
            params![id, awaits_person, now_ms()],
        )?;
        for (team, hash) in secrets {
            let values = params![id, &hash.as_bytes()[..], team];
            self.execute("INSERT INTO invitations VALUES (?, ?, ?)", values)?;
        }
        Ok(())
    }

    pub fn play(&self, id: TournamentId) -> Result<Option<Play>, StoreError> {
        let sql = "SELECT story, awaits_person, moved_at_ms FROM plays WHERE tournament = ?";
        self.query_first(sql, [id.to_string()], |row| {
            let (story, awaits_person, moved_at_ms): (Vec<u8>, _, _) = row.try_into()?;
            let story = v1::Transcript::decode(&story[..]).map_err(StoreError::damaged)?;
            Ok(Play {
                story: story.try_into().map_err(StoreError::damaged)?,
                awaits_person,
                moved_at_ms,
            })
        })
    }

    pub fn save_story(
        &self,
        id: TournamentId,
        story: &Story,
        awaits_person: bool,
    ) -> Result<(), StoreError> {
        let story = v1::Transcript::from(story).encode_to_vec();
        self.execute(
            "UPDATE plays SET story = ?, awaits_person = ?, moved_at_ms = ? WHERE tournament = ?",
            params![story, awaits_person, now_ms(), id.to_string()],
        )
        .map(drop)
    }

    /// The team that a secret moves for.
    pub fn invited(&self, id: TournamentId, secret: &str) -> Result<Option<usize>, StoreError> {
        let hash = blake3::hash(secret.as_bytes());
        self.query_first(
            "SELECT team FROM invitations WHERE tournament = ? AND hash = ?",
            params![id.to_string(), &hash.as_bytes()[..]],
            |row| Ok(row.get(0)?),
        )
    }

    /// The games with people that are neither finished nor cancelled, each with its owner.
    pub fn open_plays(&self) -> Result<Vec<(TournamentId, String)>, StoreError> {
        self.query(
            "SELECT id, owner FROM tournaments JOIN plays ON tournament = id WHERE state NOT IN (?, ?)",
            [State::Finished.word(), State::Cancelled.word()],
            |row| Ok((id_at(row, 0)?, row.get(1)?)),
        )
    }

    /// Adds `games`, which is 1 or -1, to the count of a game's result, if it had people.
    pub(super) fn count_play(
        &self,
        schedule: &Schedule,
        game: &Played<'_>,
        games: i64,
    ) -> Result<(), StoreError> {
        if !schedule.tournament.has_people() {
            return Ok(());
        }
        let showing = |(&engine, seats): (&usize, &Vec<rookery_rules::Seat>)| {
            let engine = &schedule.tournament.engines[engine];
            let who = if engine.is_person() {
                Contender::Person(engine.name.clone())
            } else {
                Contender::Engine(engine.identity().to_string())
            };
            Showing {
                who,
                seats: seats.len(),
                place: game.transcript.outcome.places[seats[0].index()],
            }
        };
        let board = game.start.configuration();
        let teams: Vec<_> = game.fixture.group.iter().zip(board.teams()).map(showing).collect();
        self.execute(
            "INSERT INTO play_tallies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET games = games + ?3",
            params![board.signature(), serde_json::to_string(&teams).map_err(StoreError::damaged)?, games],
        )
        .map(drop)
    }

    /// Each result that games with people have had: the board's signature, the teams, and how often.
    pub fn play_tallies(&self) -> Result<Vec<(String, Vec<Showing>, u64)>, StoreError> {
        self.query("SELECT signature, teams, games FROM play_tallies WHERE games > 0", [], |row| {
            let (signature, teams, games): (_, String, _) = row.try_into()?;
            Ok((signature, serde_json::from_str(&teams).map_err(StoreError::damaged)?, games))
        })
    }
}
