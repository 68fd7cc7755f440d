//! Which workers' results stand apart, in words. A flag changes nothing: an admin decides.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
    time::{Duration, Instant},
};

use rookery_stats::{GameResult, Outlier, OutlierMeasure, TeamLayout, WorkerResults};
use rookery_tournament::{Engine, TournamentId};
use tokio::sync::Mutex;

use crate::{
    logic::fit::REST_FACTOR,
    model::schedule::{Schedule, layout},
    storage::store::{Store, StoreError, Transaction},
};

const GAMES_LOOKED_AT: usize = 100_000;
/// A look that took less than this needs no rest.
const BRIEF: Duration = Duration::from_millis(200);

/// By worker, why it is flagged.
type Reasons = Arc<HashMap<String, String>>;

#[derive(Clone, Default)]
pub(super) struct Flags(Arc<Mutex<Option<Look>>>);

struct Look {
    reasons: Reasons,
    /// The store's, when it was read.
    version: (u64, u64),
    rests_until: Instant,
}

impl Flags {
    pub async fn reasons(&self, store: &Store) -> Result<Reasons, StoreError> {
        let (mut last, store) = (self.0.clone().lock_owned().await, store.clone());
        // In a task of its own, so that a reader who gives up still leaves a look for the next.
        let task = tokio::spawn(async move {
            let version = store.read(|tx| tx.version()).await?;
            let serves =
                |look: &&Look| look.version == version || Instant::now() < look.rests_until;
            if let Some(look) = last.as_ref().filter(serves) {
                return Ok(look.reasons.clone());
            }
            let started = Instant::now();
            let reasons = Arc::new(store.read(look).await?);
            let took = started.elapsed();
            let rest = if took < BRIEF { Duration::ZERO } else { took * REST_FACTOR };
            *last = Some(Look {
                reasons: reasons.clone(),
                version,
                rests_until: Instant::now() + rest,
            });
            Ok(reasons)
        });
        task.await?
    }
}

/// A tournament, as far as its results need it to be understood.
struct Field {
    schedule: Arc<Schedule>,
    layouts: Vec<TeamLayout>,
    elos: Vec<f64>,
}

impl Field {
    fn read(tx: &Transaction<'_>, id: TournamentId) -> Result<Self, StoreError> {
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

fn look(tx: &Transaction<'_>) -> Result<HashMap<String, String>, StoreError> {
    let (mut fields, mut field_numbers) = (Vec::new(), HashMap::new());
    let (mut workers, mut worker_numbers) = (Vec::new(), HashMap::new());
    let mut evidence = WorkerResults::default();
    for game in tx.latest_games(GAMES_LOOKED_AT)? {
        let tournament = match field_numbers.entry(game.tournament) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => {
                fields.push(Field::read(tx, game.tournament)?);
                *unknown.insert(fields.len() - 1)
            }
        };
        let worker = *worker_numbers.entry(game.worker).or_insert_with_key(|name| {
            workers.push(name.clone());
            workers.len() - 1
        });
        let Field { schedule, layouts, elos } = &fields[tournament];
        if let Some(matchup) = schedule.matchup(game.index) {
            let (engines, forfeited) = (matchup.by_team(game.index), game.faulted != 0);
            let result = GameResult { engines, places: game.places, forfeited };
            let faulted = |team| game.faulted >> team & 1 == 1;
            evidence.add((tournament, worker), (&layouts[matchup.board], &result), elos, faulted);
        }
    }
    let reason = |outlier: Outlier| {
        let words = explain(&outlier, &fields[outlier.tournament].schedule, &workers);
        (workers[outlier.worker].clone(), words)
    };
    Ok(evidence.outliers().into_iter().map(reason).collect())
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
    let engine = &schedule.tournament.engines[outlier.engine].name;
    format!(
        "in tournament {}, {engine:?} {finding} (z = {z:.1}){}",
        schedule.id,
        doubt.unwrap_or_default()
    )
}
