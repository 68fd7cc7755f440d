//! How engines' ratings have moved.

use std::collections::HashMap;

use rookery_proto::v1::{RatingPoint, Standing};
use rusqlite::params;

use super::{StoreError, Tx, now_ms};
use crate::schedule::Schedule;

const MAX_POINTS: usize = 1_000;

impl Tx<'_> {
    /// Adds a point for each engine that has played since its last. A registered one's go under its
    /// version. An author's other engines get none, since they may have been given anyone's name.
    pub fn note_ratings(
        &self,
        schedule: &Schedule,
        standings: &[Standing],
    ) -> Result<(), StoreError> {
        if self.is_hidden(schedule.id)? {
            return Ok(());
        }
        let keys = schedule.tournament.engines.iter().filter_map(|engine| {
            let own_name = || engine.owner.is_none().then(|| engine.name.clone());
            Some((
                &engine.name,
                engine.version.as_ref().map(ToString::to_string).or_else(own_name)?,
            ))
        });
        let keys: HashMap<_, _> = keys.collect();
        let (id, now) = (schedule.id.to_string(), now_ms());
        for Standing { engine, games, elo, elo_error, .. } in standings {
            if let (Some(engine), Some(elo), Some(error)) = (keys.get(engine), elo, elo_error) {
                let sql = "INSERT OR IGNORE INTO rating_history VALUES (?, ?, ?, ?, ?, ?)";
                self.execute(sql, params![engine, id, games, now, elo, error])?;
            }
        }
        Ok(())
    }

    /// The latest points of the engines of this name, the oldest first.
    pub fn rating_history(&self, engine: &str) -> Result<Vec<RatingPoint>, StoreError> {
        let sql = "SELECT tournament, games, at_ms, elo, elo_error FROM rating_history
                   WHERE engine = ? ORDER BY at_ms DESC, games DESC LIMIT ?";
        let mut points: Vec<_> = self.query(sql, params![engine, MAX_POINTS], |row| {
            let (tournament, games, at_ms, elo, elo_error) = row.try_into()?;
            Ok(RatingPoint { tournament, games, at_ms, elo, elo_error })
        })?;
        points.reverse();
        Ok(points)
    }
}
