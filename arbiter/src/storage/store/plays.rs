//! Games with people: the secrets of their seats, their moves so far, and the sums of their results.

use prost::Message;
use rookery_proto::v1;
use rookery_rules::Seat;
use rookery_tournament::{GameSoFar, Tournament, TournamentId};
use serde::{Deserialize, Serialize};

use super::played::PlayedGame;
use super::value::{Json, Protobuf, to_json, values};
use super::{Result, StoreError, Transaction, now_ms};
use crate::model::{schedule::Schedule, work::WorkKind};

/// A game with people, as far as it has come.
pub struct Play {
    pub story: GameSoFar,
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

#[derive(Serialize, Deserialize)]
pub struct TeamResult {
    pub who: RatedTeam,
    pub seats: usize,
    pub place: u8,
}

impl Transaction<'_> {
    /// Starts the game of a new tournament, whose owner must be set. `secrets` holds the team and the
    /// hash of each person's secret.
    pub fn begin_play(
        &self,
        id: TournamentId,
        tournament: &Tournament,
        secrets: &[(usize, blake3::Hash)],
        awaits_person: bool,
    ) -> Result<()> {
        self.claim_names(id, tournament)?;
        let values = values![id, awaits_person, now_ms(), Vec::<u8>::new()];
        self.execute("INSERT INTO plays VALUES (?, ?, ?, ?)", &values)?;
        let rows = secrets.iter().map(|(team, hash)| values![id, hash, team]);
        self.execute_rows("INSERT INTO invitations VALUES {rows}", rows)
    }

    /// Gives each person's name that no account holds yet to the account of that name, if there is
    /// one, and otherwise to the tournament's owner.
    pub(super) fn claim_names(&self, id: TournamentId, tournament: &Tournament) -> Result<()> {
        for person in tournament.engines.iter().filter(|engine| engine.is_person()) {
            let account =
                self.account(&person.name)?.map(|it| it.name).or(self.tournament_owner(id)?);
            let sql = "INSERT INTO person_names VALUES (?, ?) ON CONFLICT DO NOTHING";
            self.execute(sql, &values![person.name, account])?;
        }
        Ok(())
    }

    /// Whoever starts a game holds the secrets of all its seats, and so could lose it for anyone.
    /// A person is therefore rated under a name only in games that the name's account started.
    fn rated_person(&self, id: TournamentId, name: String) -> Result<RatedTeam> {
        let host = self.tournament_owner(id)?.unwrap_or_default();
        let sql = "SELECT 1 FROM person_names WHERE name = ? AND account = ?";
        let is_own_name = self.exists(sql, &values![name, host])?;
        Ok(if is_own_name { RatedTeam::Person(name) } else { RatedTeam::Guest { name, host } })
    }

    pub fn play(&self, id: TournamentId) -> Result<Option<Play>> {
        let sql = "SELECT story, awaits_person, moved_at_ms FROM plays WHERE tournament = ?";
        let play =
            |(Protobuf(story), awaits_person, moved_at_ms): (Protobuf<v1::Transcript>, _, _)| {
                let story = story.try_into().map_err(StoreError::damaged)?;
                Ok(Play { story, awaits_person, moved_at_ms })
            };
        self.optional_row(sql, &values![id])?.map(play).transpose()
    }

    pub fn save_play(
        &self,
        id: TournamentId,
        story: &GameSoFar,
        awaits_person: bool,
    ) -> Result<()> {
        // Other arbiters notice a step by its time, so that must differ from the last step's.
        let sql = "UPDATE plays SET story = ?1, awaits_person = ?2,
                   moved_at_ms = CASE moved_at_ms WHEN ?3 THEN ?3 + 1 ELSE ?3 END WHERE tournament = ?4";
        let story = v1::Transcript::from(story).encode_to_vec();
        self.execute(sql, &values![story, awaits_person, now_ms(), id])
    }

    /// The team that a secret moves for.
    pub fn invited_team(&self, id: TournamentId, secret: &str) -> Result<Option<usize>> {
        let sql = "SELECT team FROM invitations WHERE tournament = ? AND hash = ?";
        self.optional_row(sql, &values![id, blake3::hash(secret.as_bytes())])
    }

    /// The games with people that are neither finished nor cancelled, each with its owner.
    pub fn open_plays(&self) -> Result<Vec<(TournamentId, String)>> {
        let sql = "SELECT id, owner FROM tournaments JOIN plays ON tournament = id
                   WHERE state NOT IN ('finished', 'cancelled')";
        self.query(sql, &[])
    }

    /// If people played this game, adds `games`, which is 1 or -1, to the count of its result.
    pub(super) fn count_game_with_people(
        &self,
        schedule: &Schedule,
        game: &PlayedGame,
        games: i64,
    ) -> Result<()> {
        if schedule.kind != WorkKind::GameWithPeople {
            return Ok(());
        }
        let result = |(&number, seats): (&usize, &Vec<Seat>)| {
            let engine = &schedule.tournament.engines[number];
            let who = if engine.is_person() {
                self.rated_person(schedule.id, engine.name.clone())?
            } else {
                let time_control = schedule.time_control(game.matchup.board, number).to_string();
                RatedTeam::Engine { identity: engine.identity().to_string(), time_control }
            };
            let place = game.transcript.outcome.places[seats[0].index()];
            Ok(TeamResult { who, seats: seats.len(), place })
        };
        let configuration = game.start.configuration();
        let teams = game.matchup.group.iter().zip(configuration.teams()).map(result);
        let teams = teams.collect::<Result<Vec<_>>>()?;
        let values = values![games, configuration.signature(), to_json(&teams)?];
        // Not an upsert, which would need a unique index that PostgreSQL cannot make of so long a text.
        let sql = "UPDATE play_tallies SET games = games + ? WHERE signature = ? AND teams = ?";
        if self.count_changes(sql, &values)? == 0 {
            self.execute("INSERT INTO play_tallies VALUES (?2, ?3, ?1)", &values)?;
        }
        Ok(())
    }

    /// Each result that games with people have had: the signature, the teams, and the number of games.
    pub fn play_tallies(&self) -> Result<Vec<(String, Vec<TeamResult>, u64)>> {
        let sql = "SELECT signature, teams, games FROM play_tallies WHERE games > 0 ORDER BY signature, teams";
        let tally = |(signature, Json(teams, _), games)| (signature, teams, games);
        Ok(self.query(sql, &[])?.into_iter().map(tally).collect())
    }
}
