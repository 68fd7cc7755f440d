//! The ratings that engines have had, each on the scale that its tournament had at the time.

use std::collections::HashMap;

use rookery_proto::v1::{RatingPoint, Standing};
use rookery_tournament::Engine;

use super::{Result, Transaction, now_ms, values};
use crate::model::{schedule::Schedule, work::WorkKind};

const MAX_POINTS: usize = 1_000;
/// This many engines are enough to tell how far apart two rating scales are.
const MAX_ENGINES_COMPARED: usize = 64;

/// The name that an engine's ratings are stored under: its version if it is registered, or else its name.
pub fn history_name(engine: &Engine) -> String {
    engine.version.as_ref().map_or_else(|| engine.name.clone(), ToString::to_string)
}

impl Transaction<'_> {
    /// Adds a point for each engine of an official tournament that has played since its last point.
    pub fn add_rating_history(&self, schedule: &Schedule, standings: &[Standing]) -> Result<()> {
        if schedule.kind != WorkKind::Official || schedule.tournament.event.rated == Some(false) {
            return Ok(());
        }
        let engines = schedule.tournament.engines.iter();
        let names: HashMap<_, _> =
            engines.map(|engine| (&engine.name, history_name(engine))).collect();
        let now = now_ms();
        let rows =
            standings.iter().filter_map(|Standing { engine, games, elo, elo_error, .. }| {
                Some(values![names.get(engine)?, schedule.id, games, now, (*elo)?, (*elo_error)?])
            });
        self.execute_rows("INSERT INTO rating_history VALUES {rows} ON CONFLICT DO NOTHING", rows)
    }

    /// The latest points under a [`history_name`], the newest first.
    pub fn rating_history(&self, engine: &str) -> Result<Vec<RatingPoint>> {
        let sql = "SELECT tournament, games, at_ms, elo, elo_error FROM rating_history
                   WHERE engine = ? ORDER BY at_ms DESC, games DESC LIMIT ?";
        let mut points = Vec::new();
        let rows = self.query(sql, &values![engine, MAX_POINTS])?;
        for (tournament, games, at_ms, elo, elo_error) in rows {
            points.push(RatingPoint { tournament, games, at_ms, elo, elo_error });
        }
        Ok(points)
    }

    /// The name and Elo of the engines whose points came from the same fit as this point.
    pub fn ratings_of_same_fit(&self, point: &RatingPoint) -> Result<Vec<(String, f64)>> {
        let sql = "SELECT engine, elo FROM rating_history WHERE tournament = ? AND at_ms = ?
                   ORDER BY engine LIMIT ?";
        self.query(sql, &values![point.tournament, point.at_ms, MAX_ENGINES_COMPARED])
    }
}
