//! Starting a game with people.

use rookery_proto::v1::{self, side::Player};
use rookery_rules::{Configuration, MAX_BOARD_FILE_BYTES};
use rookery_tournament::{
    BoardSettings, Builtin, Engine, EngineRef, Openings, Program, TimeControl, Tournament,
};
use tonic::Status;

use super::Plays;
use crate::{
    logic::tokens::{Caller, random_word},
    model::schedule::Batch,
};

const DEFAULT_TIME_CONTROL: &str = "movetime=0.5";
/// Someone is waiting for each move. This is above an admission's.
const PRIORITY: i32 = 2 * Tournament::AWAITED_PRIORITY;
const MAX_OPEN: usize = 256;
const MAX_OPEN_FOR_AN_AUTHOR: usize = 8;

impl Plays {
    pub async fn start(
        &self,
        caller: &Caller,
        request: v1::StartPlayRequest,
    ) -> Result<v1::StartPlayResponse, Status> {
        let builtins = self.tournaments.builtins.clone();
        let planned = tokio::task::spawn_blocking(move || plan(request, &builtins)).await;
        let Plan { mut tournament, by_team, people } =
            planned.map_err(internal)?.map_err(Status::invalid_argument)?;
        if caller.is_confined() {
            self.quotas.check_time(&tournament.boards[0].time_control)?;
        }
        tournament.seed = getrandom::u64().map_err(internal)?;
        tournament = self.registry.resolve(caller, tournament, None).await?;

        let (mut invitations, mut hashes) = (Vec::new(), Vec::new());
        let board = tournament.boards[0].configuration.clone();
        for team in people {
            let (engine, secret) = (&mut tournament.engines[by_team[team]], random_word()?);
            seat_person(engine);
            hashes.push((team, blake3::hash(secret.as_bytes())));
            let seats = board.teams()[team].iter().map(|seat| seat.number() as u32).collect();
            invitations.push(v1::Invitation { person: engine.name.clone(), seats, secret });
        }
        let first = by_team[board.team_of(board.start().turn())];
        let (awaits_person, caller) = (tournament.engines[first].is_person(), caller.clone());
        let (batches, planned) = (vec![Batch::of_one_game(by_team)], tournament.clone());
        let submitted = self.tournaments.submit_planned(tournament, batches, move |tx, id| {
            let open = tx.open_plays()?;
            let own = open.iter().filter(|(_, owner)| *owner == caller.name).count();
            if caller.is_confined() && own >= MAX_OPEN_FOR_AN_AUTHOR {
                return Err(Status::failed_precondition(format!(
                    "an author may have {MAX_OPEN_FOR_AN_AUTHOR} games going at once; finish or resign one"
                )));
            }
            if open.len() >= MAX_OPEN {
                return Err(Status::failed_precondition(format!(
                    "{MAX_OPEN} games with people are going, which is the limit; try again later"
                )));
            }
            tx.own_tournament(&caller.name, id)?;
            Ok(tx.begin_play(id, &planned, &hashes, awaits_person)?)
        });
        Ok(v1::StartPlayResponse { id: submitted.await?.id, invitations })
    }
}

pub(super) fn seat_person(engine: &mut Engine) {
    (engine.program, engine.time_control) = (Program::Person, Some(TimeControl::NONE));
}

struct Plan {
    /// With a stand-in for each person, so that it passes the checks of any other.
    tournament: Tournament,
    /// Each team's engine.
    by_team: Vec<usize>,
    /// The teams that people play.
    people: Vec<usize>,
}

fn plan(request: v1::StartPlayRequest, builtins: &[Builtin]) -> Result<Plan, String> {
    let configuration = board(&request.board).map_err(|cause| format!("board: {cause}"))?;
    let teams = configuration.teams().len();
    if request.sides.len() != teams {
        return Err(format!("sides: the board has {teams} teams; name a player for each"));
    }
    let (mut engines, mut by_team, mut people) = (Vec::<Engine>::new(), Vec::new(), Vec::new());
    for (team, side) in request.sides.into_iter().enumerate() {
        let (engine, is_person) = match side.player {
            Some(Player::Person(name)) => {
                let stand_in = Program::Builtin(Builtin { name: String::new(), version: 0 });
                (Engine::new(name.trim().to_owned(), stand_in), true)
            }
            Some(Player::Bot(name)) => (bot(name, builtins)?, false),
            None => return Err(format!("sides: team {} needs a person or a bot", team + 1)),
        };
        people.extend(is_person.then_some(team));
        match engines.iter().position(|known| known.name == engine.name) {
            Some(known) if !is_person && engines[known] == engine => by_team.push(known),
            Some(_) => {
                return Err(format!(
                    "sides: two players are called {:?}; give each person a name of their own",
                    engine.name
                ));
            }
            None => {
                by_team.push(engines.len());
                engines.push(engine);
            }
        }
    }
    if people.is_empty() {
        return Err("sides: at least one must be a person; bots alone play in a tournament".into());
    }
    let control = request.time_control.as_deref().unwrap_or(DEFAULT_TIME_CONTROL);
    let time_control = control.parse::<TimeControl>().map_err(|cause| cause.to_string())?;
    let board = BoardSettings::new(configuration, 1, time_control, Openings::Start);
    let mut tournament = Tournament::new("Casual game".into(), vec![board], engines);
    (tournament.priority, tournament.max_faults) = (PRIORITY, 0);
    tournament.check().map_err(|cause| cause.to_string())?;
    Ok(Plan { tournament, by_team, people })
}

fn board(text: &str) -> Result<Configuration, String> {
    let word = text.trim();
    if text.len() > MAX_BOARD_FILE_BYTES {
        Err("a board file is at most 64 KiB".into())
    } else if word.starts_with('{') {
        Configuration::from_json(word).map_err(|cause| cause.to_string())
    } else if word.contains(['\n', '=']) {
        Configuration::from_board_file(text, "custom").map_err(|cause| cause.to_string())
    } else {
        Configuration::builtin(word)
            .ok_or_else(|| format!("none is called {word:?}; `rookery board list` shows the names"))
    }
}

/// A built-in bot comes before a registered one of its name, which is then NAME@VERSION.
fn bot(name: String, builtins: &[Builtin]) -> Result<Engine, String> {
    if let Some(builtin) = builtins.iter().find(|builtin| builtin.name == name) {
        return Ok(Engine::new(name, Program::Builtin(builtin.clone())));
    }
    let which = name.parse::<EngineRef>().map_err(|cause| format!("sides: {cause}"))?;
    Ok(Engine::new(which.provisional_name(), Program::Registered(which)))
}

fn internal(cause: impl ToString) -> Status {
    Status::internal(cause.to_string())
}
