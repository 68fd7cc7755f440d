//! Flagging workers whose results differ from other workers'. A flag only informs the admin.

use std::collections::{HashMap, hash_map::Entry};
use std::sync::Arc;

use rookery_stats::{GameResult, Outlier, OutlierMeasure, TeamLayout, WorkerResults};
use rookery_tournament::{Engine, TournamentId};

use crate::model::schedule::{Schedule, layout};
use crate::storage::store::{Result, Transaction};

const GAMES_EXAMINED: usize = 100_000;

/// The reason for each flagged worker's flag, by the worker's name.
pub type Flags = Arc<HashMap<String, String>>;

/// A tournament with the team layout of each board and the rating of each engine.
struct RatedTournament {
    schedule: Arc<Schedule>,
    layouts: Vec<TeamLayout>,
    elos: Vec<f64>,
}

impl RatedTournament {
    fn read(tx: &Transaction, id: TournamentId) -> Result<Self> {
        let schedule = tx.schedule_of(id)?;
        let standings = tx.last_fit(id)?.map(|(_, fit)| fit.standings).unwrap_or_default();
        let rated: HashMap<_, _> =
            standings.iter().map(|entry| (&entry.engine, entry.elo())).collect();
        let elo = |engine: &Engine| rated.get(&engine.name).copied().unwrap_or_default();
        let boards = schedule.tournament.boards.iter();
        let layouts = boards.map(|board| layout(&board.configuration)).collect();
        Ok(Self { layouts, elos: schedule.tournament.engines.iter().map(elo).collect(), schedule })
    }
}

/// Compares each worker's latest games with the same engines' games on other workers.
pub fn find(tx: &Transaction) -> Result<Flags> {
    let (mut tournaments, mut tournament_numbers) = (Vec::new(), HashMap::new());
    let (mut workers, mut worker_numbers) = (Vec::new(), HashMap::new());
    let mut evidence = WorkerResults::default();
    for game in tx.latest_games(GAMES_EXAMINED)? {
        let tournament = match tournament_numbers.entry(game.tournament) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                tournaments.push(RatedTournament::read(tx, game.tournament)?);
                *unknown.insert(tournaments.len() - 1)
            }
        };
        let worker = *worker_numbers.entry(game.worker).or_insert_with_key(|name| {
            workers.push(name.clone());
            workers.len() - 1
        });
        let RatedTournament { schedule, layouts, elos } = &tournaments[tournament];
        if let Some(matchup) = schedule.matchup(game.index) {
            let (engines, forfeited) = (matchup.by_team(game.index), game.faulted != 0);
            let result =
                GameResult { engines: engines.into(), places: game.places.into(), forfeited };
            let faulted = |team| game.faulted >> team & 1 == 1;
            evidence.add((tournament, worker), (&layouts[matchup.board], &result), elos, faulted);
        }
    }
    let reason = |outlier: Outlier| {
        let words = explain(&outlier, &tournaments[outlier.tournament].schedule, &workers);
        (workers[outlier.worker].clone(), words)
    };
    Ok(Arc::new(evidence.outliers().into_iter().map(reason).collect()))
}

fn explain(outlier: &Outlier, schedule: &Schedule, workers: &[String]) -> String {
    let Outlier { games, z, .. } = outlier;
    let (here, elsewhere) = (100.0 * outlier.here, 100.0 * outlier.elsewhere);
    let finding = match outlier.measure {
        OutlierMeasure::Score => format!(
            "scores {:.0} points in 100 {} in its {games} games here than elsewhere",
            (here - elsewhere).abs(),
            if here > elsewhere { "more" } else { "fewer" }
        ),
        OutlierMeasure::Faults => format!(
            "has a fault in {here:.1}% of its {games} games here, and in {elsewhere:.1}% elsewhere"
        ),
    };
    let doubt = outlier.rival.map(|rival| {
        format!("; there is only {:?} to compare with, so either may be off", workers[rival])
    });
    let (id, engine) = (schedule.id, &schedule.tournament.engines[outlier.engine].name);
    format!("in tournament {id}, {engine:?} {finding} (z = {z:.1}){}", doubt.unwrap_or_default())
}
