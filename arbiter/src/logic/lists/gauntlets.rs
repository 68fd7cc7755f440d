//! Playing a list's engines until each reaches the list's target error, in one gauntlet at a time.

use std::sync::Arc;

use rookery_proto::v1::{Standing, State};
use rookery_tournament::{BoardSettings, Engine, Event, Openings, Pairing, Tournament};

use super::{Lists, require_list, scope_of};
use crate::logic::error::{Busy, Error, Result};
use crate::logic::fit::OverallRatings;
use crate::model::{schedule::Schedule, work::WorkKind};
use crate::storage::store::{StoredList, Transaction};

const OPPONENTS: usize = 6;
/// An anchor's own uncertainty can keep an error above the target however much is played.
const MAX_GAMES: u64 = 5_000;
const FEWEST_GAMES: u64 = 24;
/// From the start position alone, many engines would repeat one game for ever.
const RANDOM_PLIES: u32 = 4;

/// An entry whose program the arbiter has, as it last played.
struct Player<'a> {
    standing: &'a Standing,
    schedule: Arc<Schedule>,
    engine: usize,
    board: usize,
}

impl Lists {
    pub(super) async fn start_gauntlets(&self) -> Result<()> {
        let store = &self.tournaments.store;
        for list in store.read(|tx| tx.rating_lists()).await? {
            let (Some(target), last) = (list.settings.target_error, list.gauntlet) else {
                continue;
            };
            let may_start = move |tx: &Transaction| {
                let Some(last) = last.map(|id| tx.progress(id)).transpose()?.flatten() else {
                    return Ok(true);
                };
                Ok::<_, Error>(last.state == State::Finished && tx.suspended(last.id)?.is_empty())
            };
            if !store.read(may_start).await? {
                continue;
            }
            let (fit, name) = (
                self.overall.current(scope_of(&list.settings)?.showing_all()).await?,
                list.settings.name.clone(),
            );
            let Some(gauntlet) = store.read(move |tx| plan(tx, &list, &fit, target)).await? else {
                continue;
            };
            // Several arbiters may plan at once, and the first to store its gauntlet starts it.
            let claim = move |tx: &Transaction, id| match require_list(tx, &name)?.gauntlet == last
            {
                true => Ok(tx.set_list_gauntlet(&name, Some(id))?),
                false => Err(Busy::GauntletStarted.into()),
            };
            match self.tournaments.submit(WorkKind::Official, gauntlet, Vec::new(), claim).await {
                Ok(_) | Err(Error::Busy(Busy::GauntletStarted)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Plans a gauntlet for the engine with the largest error, against those that are rated nearest to it.
fn plan(
    tx: &Transaction,
    list: &StoredList,
    fit: &OverallRatings,
    target: f64,
) -> Result<Option<Tournament>> {
    let mut players = Vec::new();
    for standing in &fit.ratings.standings {
        let Some((id, engine, board)) = fit
            .entries
            .find(&standing.engine)
            .and_then(|entry| fit.entries.origins[entry].last_played)
        else {
            continue;
        };
        // A tournament that was cancelled has given up its files.
        let Some(progress) = tx.progress(id)?.filter(|it| it.state != State::Cancelled) else {
            continue;
        };
        let schedule = tx.schedule(&progress)?;
        players.extend(schedule.is_live(&[engine]).then_some(Player {
            standing,
            schedule,
            engine,
            board,
        }));
    }
    players.sort_by(|a, b| b.standing.elo_error().total_cmp(&a.standing.elo_error()));
    let mut short = players
        .iter()
        .filter(|it| it.standing.elo_error() > target && it.standing.games < MAX_GAMES);
    let seed = getrandom::u32().map_err(std::io::Error::other)?.into();
    Ok(short
        .find_map(|challenger| gauntlet(&list.settings.name, challenger, &players, target, seed)))
}

fn gauntlet(
    list: &str,
    challenger: &Player,
    players: &[Player],
    target: f64,
    seed: u64,
) -> Option<Tournament> {
    let (last, own) = (challenger.schedule.with_unused_openings(), challenger.standing);
    let control = |it: &Player| it.schedule.time_control(it.board, it.engine).clone();
    let board = &last.boards[challenger.board];
    // An engine that has never played a board may not know its rules.
    let can_meet = |it: &&Player| {
        let its_board = &it.schedule.tournament.boards[it.board].configuration;
        it.standing.engine != own.engine
            && control(it) == control(challenger)
            && its_board.signature() == board.configuration.signature()
    };
    let mut opponents = Vec::from_iter(players.iter().filter(can_meet));
    opponents.sort_by_key(|it| (it.standing.elo() - own.elo()).abs() as u64);
    opponents.truncate(OPPONENTS);
    // The games at most double each time, so that the opponents follow the rating as it settles.
    let needed = own.games as f64 * ((own.elo_error() / target).powi(2) - 1.0);
    let games = (needed as u64).min(own.games).max(FEWEST_GAMES);
    let per_round = (opponents.len() * board.configuration.teams().len()) as u64;
    let board = BoardSettings {
        rounds: games.checked_div(per_round)?.max(1) as u32,
        time_control: control(challenger),
        openings: if board.openings == Openings::Start {
            Openings::Random { plies: RANDOM_PLIES }
        } else {
            board.openings.clone()
        },
        ..board.clone()
    };
    let engine = |it: &Player| {
        let mut engine = Engine {
            name: it.standing.engine.clone(),
            ..it.schedule.tournament.engines[it.engine].clone()
        };
        (engine.settings.time_control, engine.settings.configurations) = Default::default();
        engine
    };
    let name = format!("{list}: {:.18}", own.engine);
    let tournament = Tournament {
        seed,
        priority: -1,
        conditions: last.conditions.clone(),
        pairing: Pairing { challengers: Some(1), ..Pairing::default() },
        event: Event { broadcast: true, ..Event::default() },
        ..Tournament::new(
            name,
            vec![board],
            [challenger].into_iter().chain(opponents).map(engine).collect(),
        )
    };
    tournament.check().ok().map(|()| tournament)
}
