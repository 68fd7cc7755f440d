//! Games with people: their seats' secrets, their steps so far, and the sums of their results.

use prost::Message;
use rookery_proto::v1::{self, State};
use rookery_tournament::{Story, Tournament, TournamentId};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Kind, Played, StoreError, Tx, id_at, now_ms};
use crate::model::schedule::Schedule;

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
pub enum RatedTeam {
    /// In games that the account which holds this name started.
    Person(String),
    /// A person whose name another account holds, in games that `host` started.
    Guest {
        name: String,
        host: String,
    },
    Engine {
        identity: String,
        time_control: String,
    },
}

/// How one team did.
#[derive(Serialize, Deserialize)]
pub struct TeamResult {
    pub who: RatedTeam,
    pub seats: usize,
    pub place: u8,
}

impl Tx<'_> {
    /// Makes a new tournament, which has its owner, a game with people. `secrets` are hashes, each with its team.
    pub fn begin_play(
        &self,
        id: TournamentId,
        tournament: &Tournament,
        secrets: &[(usize, blake3::Hash)],
        awaits_person: bool,
    ) -> Result<(), StoreError> {
        self.set_kind(id, Kind::Play)?;
        self.claim_person_names(id, tournament)?;
        let id = id.to_string();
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

    /// Gives each name of a person that no account holds yet to the account of that name, if there
    /// is one, and otherwise to the tournament's owner.
    pub(super) fn claim_person_names(
        &self,
        id: TournamentId,
        tournament: &Tournament,
    ) -> Result<(), StoreError> {
        for person in tournament.engines.iter().filter(|engine| engine.is_person()) {
            self.execute(
                "INSERT OR IGNORE INTO person_names VALUES (?1, coalesce(
                   (SELECT name FROM tokens WHERE name = ?1 COLLATE NOCASE),
                   (SELECT owner FROM tournaments WHERE id = ?2)))",
                params![person.name, id.to_string()],
            )?;
        }
        Ok(())
    }

    /// Whoever starts a game holds the secrets of all its seats, and so can lose it for anyone.
    fn person(&self, id: TournamentId, name: String) -> Result<RatedTeam, StoreError> {
        let host = self.tournament_owner(id)?.unwrap_or_default();
        let sql = "SELECT 1 FROM person_names WHERE name = ? AND account = ?";
        Ok(match self.query_first(sql, [&name, &host], |_| Ok(()))? {
            Some(()) => RatedTeam::Person(name),
            None => RatedTeam::Guest { name, host },
        })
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
        let result = |(&number, seats): (&usize, &Vec<rookery_rules::Seat>)| {
            let engine = &schedule.tournament.engines[number];
            let who = if engine.is_person() {
                self.person(schedule.id, engine.name.clone())?
            } else {
                let time_control = schedule.time_control(game.matchup.board, number).to_string();
                RatedTeam::Engine { identity: engine.identity().to_string(), time_control }
            };
            let place = game.transcript.outcome.places[seats[0].index()];
            Ok(TeamResult { who, seats: seats.len(), place })
        };
        let board = game.start.configuration();
        let teams = game.matchup.group.iter().zip(board.teams()).map(result);
        let teams = teams.collect::<Result<Vec<_>, StoreError>>()?;
        self.execute(
            "INSERT INTO play_tallies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET games = games + ?3",
            params![board.signature(), serde_json::to_string(&teams).map_err(StoreError::damaged)?, games],
        )
        .map(drop)
    }

    /// Each result that games with people have had: the board's signature, the teams, and how often.
    pub fn play_tallies(&self) -> Result<Vec<(String, Vec<TeamResult>, u64)>, StoreError> {
        self.query("SELECT signature, teams, games FROM play_tallies WHERE games > 0", [], |row| {
            let (signature, teams, games): (_, String, _) = row.try_into()?;
            Ok((signature, serde_json::from_str(&teams).map_err(StoreError::damaged)?, games))
        })
    }
}
