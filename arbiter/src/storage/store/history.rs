//! The ratings that engines have had, each on the scale of its own tournament at that time.

use std::collections::HashMap;

use rookery_proto::v1::{RatingPoint, Standing};
use rookery_tournament::Engine;
use rusqlite::params;

use super::{Kind, StoreError, Tx, now_ms};
use crate::model::schedule::Schedule;

const MAX_POINTS: usize = 1_000;
/// So many engines are enough to tell how far apart two scales are.
const MAX_NOTED_TOGETHER: usize = 64;

/// The name that an engine's points are stored under: a registered one's version, else its own.
pub fn history_name(engine: &Engine) -> String {
    engine.version.as_ref().map_or_else(|| engine.name.clone(), ToString::to_string)
}

impl Tx<'_> {
    /// Adds a point for each engine of a rated tournament that has played since its last.
    pub fn note_ratings(
        &self,
        schedule: &Schedule,
        standings: &[Standing],
    ) -> Result<(), StoreError> {
        if self.kind(schedule.id)? != Kind::Official {
            return Ok(());
        }
        let engines = schedule.tournament.engines.iter();
        let names: HashMap<_, _> = engines.map(|own| (&own.name, history_name(own))).collect();
        let (id, now) = (schedule.id.to_string(), now_ms());
        for Standing { engine, games, elo, elo_error, .. } in standings {
            if let (Some(engine), Some(elo), Some(error)) = (names.get(engine), elo, elo_error) {
                let sql = "INSERT OR IGNORE INTO rating_history VALUES (?, ?, ?, ?, ?, ?)";
                self.execute(sql, params![engine, id, games, now, elo, error])?;
            }
        }
        Ok(())
    }

    /// The latest points under a [`history_name`], the newest first.
    pub fn rating_history(&self, engine: &str) -> Result<Vec<RatingPoint>, StoreError> {
        let sql = "SELECT tournament, games, at_ms, elo, elo_error FROM rating_history
                   WHERE engine = ? ORDER BY at_ms DESC, games DESC LIMIT ?";
        self.query(sql, params![engine, MAX_POINTS], |row| {
            let (tournament, games, at_ms, elo, elo_error) = row.try_into()?;
            Ok(RatingPoint { tournament, games, at_ms, elo, elo_error })
        })
    }

    /// The names and Elo of engines whose points came from the same fit as this one.
    pub fn ratings_of_same_fit(
        &self,
        point: &RatingPoint,
    ) -> Result<Vec<(String, f64)>, StoreError> {
        let sql =
            "SELECT engine, elo FROM rating_history WHERE tournament = ? AND at_ms = ? LIMIT ?";
        let values = params![point.tournament, point.at_ms, MAX_NOTED_TOGETHER];
        self.query(sql, values, |row| Ok(row.try_into()?))
    }
}
