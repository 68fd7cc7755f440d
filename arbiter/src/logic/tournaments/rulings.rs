//! An organiser's rulings: replaying a game, overriding its result, and disqualifying an engine.

use std::time::Duration;

use rookery_proto::time;
use rookery_proto::v1::{MakeRulingRequest, State};
use rookery_rules::Configuration;
use rookery_tournament::{OrganiserRuling, RulingKind, TournamentId};
use tokio::time::Instant;

use super::{Tournaments, require_tournament};
use crate::logic::error::{Conflict, Invalid, NotFound, Result, invalid};
use crate::logic::text::one_line;
use crate::model::{schedule::Schedule, work::WorkKind};
use crate::storage::store::{Progress, Transaction, now_ms};

const MAX_REASON_CHARS: usize = 500;
/// Every status lists its tournament's rulings.
const MAX_RULINGS: usize = 1_000;
const FIT_TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Debug, thiserror::Error)]
enum BadRuling {
    #[error(
        "a ruling is a `replay` of a `game`, an `override` of a `game` with a `result`, or a `disqualify` of an `engine`"
    )]
    Shape,
    #[error("games are numbered from 1")]
    GameZero,
    #[error(
        "{0:.40?} is no result of this game; for two teams give 1-0, 0-1 or 1/2-1/2, and for more give each seat's place, as in 1,2,2,4"
    )]
    Result(String),
    #[error("game {0} has this result already")]
    SameResult(u64),
    #[error(
        "game {0} cannot be played again, since one of its engines plays no more; override its result"
    )]
    NotPlayable(u64),
    #[error("{0:?} is disqualified already")]
    Disqualified(String),
    #[error(
        "only a tournament between engines that is not cancelled takes rulings; a test, a tune or an import does not"
    )]
    Kind,
}

impl Tournaments {
    /// Returns once the standings, and the choice of who advances, follow the ruling.
    pub async fn rule(&self, id: TournamentId, request: MakeRulingRequest) -> Result<()> {
        let (this, reason) =
            (self.clone(), one_line("a ruling's reason", &request.reason, MAX_REASON_CHARS)?);
        let commit = self.commit(id, move |tx| {
            let progress = require_tournament(tx, id)?;
            let schedule = tx.schedule(&progress)?;
            if !matches!(progress.kind, WorkKind::Official | WorkKind::Private)
                || progress.state == State::Cancelled
            {
                return Err(invalid(BadRuling::Kind));
            } else if schedule.rulings.len() >= MAX_RULINGS {
                return Err(Conflict::Limit(MAX_RULINGS, "rulings in a tournament").into());
            }
            let blank = OrganiserRuling {
                number: schedule.rulings.len() as u32 + 1,
                kind: RulingKind::Disqualify,
                index: None,
                engine: None,
                old_places: Vec::new(),
                places: Vec::new(),
                reason,
                at: time(now_ms()),
            };
            let ruling =
                match (&*request.kind, request.game, request.result.as_deref(), request.engine) {
                    ("replay", Some(game), None, None) => {
                        rule_on_game(tx, &schedule, game, None, blank)?
                    }
                    ("override", Some(game), result @ Some(_), None) => {
                        rule_on_game(tx, &schedule, game, result, blank)?
                    }
                    ("disqualify", None, None, Some(engine)) => {
                        this.disqualify(tx, &progress, engine, blank)?
                    }
                    _ => return Err(invalid(BadRuling::Shape)),
                };
            this.audit(tx, "ruled", &format!("{}: {ruling}", progress.name), id)
        });
        commit.await?;
        self.wait_for_fit(id).await
    }

    fn disqualify(
        &self,
        tx: &Transaction,
        progress: &Progress,
        name: String,
        blank: OrganiserRuling,
    ) -> Result<OrganiserRuling> {
        let old = tx.schedule(progress)?;
        let mut new = old.tournament.clone();
        let Some(engine) = new.engines.iter().position(|it| it.name == name) else {
            return Err(Invalid::NotInTournament { kind: "engine", name }.into());
        };
        if !new.event.disqualified.insert(engine) {
            return Err(invalid(BadRuling::Disqualified(name)));
        }
        let ruling = OrganiserRuling { engine: Some(name), ..blank };
        tx.add_ruling(progress.id, &ruling)?;
        Self { requester: None, ..self.clone() }.revise(tx, progress, new).map(|()| ruling)
    }

    /// Waits until a revised tournament has a new fit, and has finished again if it has no game left.
    pub async fn wait_for_fit(&self, id: TournamentId) -> Result<()> {
        let (revision, end) = (
            self.store.read(move |tx| require_tournament(tx, id)).await?.revision,
            Instant::now() + FIT_TIMEOUT,
        );
        while Instant::now() < end
            && self
                .store
                .read(move |tx| tx.last_fit(id))
                .await?
                .is_some_and(|(fitted, _)| fitted < revision)
        {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }
}

/// Overrides a game's result or, without a `result`, has the game played again.
fn rule_on_game(
    tx: &Transaction,
    schedule: &Schedule,
    number: u64,
    result: Option<&str>,
    blank: OrganiserRuling,
) -> Result<OrganiserRuling> {
    let index = number.checked_sub(1).ok_or_else(|| invalid(BadRuling::GameZero))?;
    let game = tx
        .games(schedule, index, 1)?
        .pop()
        .filter(|game| game.index == index)
        .ok_or(NotFound::Game(index))?;
    let ruling = OrganiserRuling {
        kind: RulingKind::Replay,
        index: Some(index),
        old_places: game.places().to_vec(),
        ..blank
    };
    let Some(result) = result else {
        let stored = tx.add_ruling(schedule.id, &ruling)?;
        // Voiding comes first, since it lifts a suspension that rests on this game.
        tx.void(stored.as_slice())?;
        let (suspended, group) = (
            tx.suspended(schedule.id)?,
            schedule.matchup(index).map(|it| it.group).unwrap_or_default(),
        );
        return match group
            .iter()
            .all(|engine| schedule.tournament.still_plays(*engine) && !suspended.contains(engine))
        {
            true => Ok(ruling),
            false => Err(invalid(BadRuling::NotPlayable(number))),
        };
    };
    let board = game.start.configuration();
    let places =
        read_places(result, board).ok_or_else(|| invalid(BadRuling::Result(result.to_owned())))?;
    if places == ruling.old_places {
        return Err(invalid(BadRuling::SameResult(number)));
    }
    tx.override_result(
        schedule,
        index,
        &Vec::from_iter(board.teams().iter().map(|seats| places[seats[0].index()])),
    )?;
    let ruling = OrganiserRuling { kind: RulingKind::Override, places, ..ruling };
    Ok(tx.add_ruling(schedule.id, &ruling).map(|_| ruling)?)
}

/// Returns the places by seat. `1-0` is a win for the team of the first seat.
fn read_places(text: &str, board: &Configuration) -> Option<Vec<u8>> {
    let (teams, mut places) = (board.teams(), vec![1; board.seats()]);
    let mut second = |has_first_seat: bool| {
        let losers = teams
            .iter()
            .filter(|seats| seats.iter().any(|seat| seat.index() == 0) == has_first_seat);
        losers.flatten().for_each(|seat| places[seat.index()] = 2);
    };
    match &*text.trim().to_lowercase().replace(['–', ':'], "-") {
        "1/2-1/2" | "½-½" | "0.5-0.5" | "1/2" | "draw" => {}
        "1-0" if teams.len() == 2 => second(false),
        "0-1" if teams.len() == 2 => second(true),
        list => {
            places = list
                .split([',', ' '])
                .filter(|it| !it.is_empty())
                .map(|it| it.parse().ok())
                .collect::<Option<_>>()?
        }
    }
    let has_valid_places = places.len() == board.seats()
        && places.contains(&1)
        && places.iter().all(|&it| (1..=places.len()).contains(&it.into()));
    (has_valid_places
        && teams
            .iter()
            .all(|seats| seats.iter().all(|seat| places[seat.index()] == places[seats[0].index()])))
    .then_some(places)
}
