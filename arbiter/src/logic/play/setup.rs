//! Starting a game with people.

use rookery_proto::v1::Invitation;
use rookery_rules::{Configuration, MAX_BOARD_FILE_BYTES};
use rookery_tournament::{
    BoardSettings, Builtin, Engine, Openings, Program, TimeControl, Tournament,
};

use super::Plays;
use crate::logic::error::{Conflict, Result, invalid, invalid_in};
use crate::logic::registry::bot_named;
use crate::logic::tokens::{Caller, random_secret};
use crate::model::{schedule::Batch, work::WorkKind};
use crate::storage::store::Transaction;

const DEFAULT_TIME_CONTROL: &str = "movetime=0.5";
/// Higher than an admission's priority, since a person waits for each move.
const PRIORITY: i32 = 2 * Tournament::INTERACTIVE_PRIORITY;
const MAX_OPEN: usize = 256;
const MAX_OPEN_FOR_AN_AUTHOR: usize = 8;

pub struct NewGame {
    /// A built-in name, a board file's text, or a configuration as JSON.
    pub board: String,
    /// The player of each team.
    pub sides: Vec<Option<Side>>,
    pub time_control: Option<String>,
}

/// Who plays one team, by name.
pub enum Side {
    Person(String),
    Bot(String),
}

#[derive(Debug, thiserror::Error)]
enum BadGame {
    #[error("board: a board file is at most 64 KiB")]
    BoardTooLarge,
    #[error("board: none is called {0:?}; `rookery board list` shows the names")]
    UnknownBoard(String),
    #[error("sides: the board has {0} teams; name a player for each")]
    SideCount(usize),
    #[error("sides: team {0} needs a person or a bot")]
    EmptySide(usize),
    #[error("sides: two players are called {0:?}; give each person a name of their own")]
    SameName(String),
    #[error("sides: at least one must be a person; bots alone play in a tournament")]
    NoPerson,
}

impl Plays {
    /// Returns the game's id, and each person's secret.
    pub async fn start(&self, caller: &Caller, game: NewGame) -> Result<(String, Vec<Invitation>)> {
        let builtins = self.tournaments.builtins.clone();
        let planned = tokio::task::spawn_blocking(move || plan(game, &builtins)).await;
        let Plan { mut tournament, by_team, people } = planned??;
        if caller.is_restricted() {
            caller.quotas.check_time(&tournament.boards[0].time_control)?;
        }
        tournament.seed = getrandom::u64().map_err(std::io::Error::other)?;
        tournament = self.registry.resolve(caller, tournament, None).await?;

        let (mut invitations, mut hashes) = (Vec::new(), Vec::new());
        let board = tournament.boards[0].configuration.clone();
        for team in people {
            let (engine, secret) = (&mut tournament.engines[by_team[team]], random_secret()?);
            seat_person(engine);
            hashes.push((team, blake3::hash(secret.as_bytes())));
            let seats = board.teams()[team].iter().map(|seat| seat.number() as u32).collect();
            invitations.push(Invitation { person: engine.name.clone(), seats, secret });
        }
        let first = by_team[board.team_of(board.start().turn())];
        let (awaits_person, caller) = (tournament.engines[first].is_person(), caller.clone());
        let (batches, planned) = (vec![Batch::of_one_game(by_team)], tournament.clone());
        let begin = move |tx: &Transaction, id| {
            let open = tx.open_plays()?;
            let own = open.iter().filter(|(_, owner)| *owner == caller.name).count();
            if caller.is_restricted() && own >= MAX_OPEN_FOR_AN_AUTHOR {
                return Err(Conflict::OwnOpenGames(MAX_OPEN_FOR_AN_AUTHOR).into());
            }
            if open.len() >= MAX_OPEN {
                return Err(Conflict::OpenGames(MAX_OPEN).into());
            }
            tx.set_tournament_owner(id, &caller.name)?;
            Ok(tx.begin_play(id, &planned, &hashes, awaits_person)?)
        };
        let submitted =
            self.tournaments.submit(WorkKind::GameWithPeople, tournament, batches, begin);
        Ok((submitted.await?.id, invitations))
    }
}

/// Turns a placeholder engine into a person, who has no clock.
pub(super) fn seat_person(engine: &mut Engine) {
    (engine.program, engine.settings.time_control) = (Program::Person, Some(TimeControl::NONE));
}

struct Plan {
    /// The tournament has a placeholder engine for each person, so that it passes the usual checks.
    tournament: Tournament,
    /// Each team's engine.
    by_team: Vec<usize>,
    /// The teams that people play.
    people: Vec<usize>,
}

fn plan(request: NewGame, builtins: &[Builtin]) -> Result<Plan> {
    let configuration = configuration(&request.board)?;
    let teams = configuration.teams().len();
    if request.sides.len() != teams {
        return Err(invalid(BadGame::SideCount(teams)));
    }
    let (mut engines, mut by_team, mut people) = (Vec::<Engine>::new(), Vec::new(), Vec::new());
    for (team, side) in request.sides.into_iter().enumerate() {
        let (engine, is_person) = match side {
            Some(Side::Person(name)) => {
                let placeholder = Program::Builtin(Builtin { name: String::new(), version: 0 });
                (Engine::new(name.trim().to_owned(), placeholder), true)
            }
            Some(Side::Bot(name)) => {
                (bot_named(name, builtins).map_err(|cause| invalid_in("sides", cause))?, false)
            }
            None => return Err(invalid(BadGame::EmptySide(team + 1))),
        };
        people.extend(is_person.then_some(team));
        match engines.iter().position(|known| known.name == engine.name) {
            Some(known) if !is_person && engines[known] == engine => by_team.push(known),
            Some(_) => return Err(invalid(BadGame::SameName(engine.name))),
            None => {
                by_team.push(engines.len());
                engines.push(engine);
            }
        }
    }
    if people.is_empty() {
        return Err(invalid(BadGame::NoPerson));
    }
    let control = request.time_control.as_deref().unwrap_or(DEFAULT_TIME_CONTROL);
    let time_control = control.parse::<TimeControl>().map_err(invalid)?;
    let board = BoardSettings::new(configuration, 1, time_control, Openings::Start);
    let mut tournament = Tournament::new("Casual game".into(), vec![board], engines);
    (tournament.priority, tournament.max_faults) = (PRIORITY, 0);
    tournament.check().map_err(invalid)?;
    Ok(Plan { tournament, by_team, people })
}

fn configuration(text: &str) -> Result<Configuration> {
    let word = text.trim();
    if text.len() > MAX_BOARD_FILE_BYTES {
        Err(invalid(BadGame::BoardTooLarge))
    } else if word.starts_with('{') {
        Configuration::from_json(word).map_err(|cause| invalid_in("board", cause))
    } else if word.contains(['\n', '=']) {
        Configuration::from_board_file(text, "custom").map_err(|cause| invalid_in("board", cause))
    } else {
        Configuration::builtin(word).ok_or_else(|| invalid(BadGame::UnknownBoard(word.to_owned())))
    }
}
