//! A tune's steps, and what its tuner has learned.

use prost::Message;
use rookery_proto::v1::TuneStatus;
use rookery_stats::tuning::{Step, Tuner};
use rookery_tournament::TournamentId;
use serde::{Deserialize, Serialize};

use super::value::{Json, Protobuf, to_json, values};
use super::{Result, Transaction};

/// A tuner, and which games it has recorded. They are stored together, so that each game is recorded once.
#[derive(Serialize, Deserialize)]
pub struct StoredTuner {
    pub tuner: Tuner,
    /// The cursor of [`Transaction::games_since`] after the last game recorded.
    pub cursor: Option<u64>,
    /// How many games had been voided when the tuner began.
    pub voided_games: u64,
}

/// A tune's next step, with the tuner that made it and the status that shows it.
pub struct TuneUpdate {
    pub step: Step,
    pub tuner: StoredTuner,
    pub status: TuneStatus,
}

impl Transaction<'_> {
    pub fn save_tune(
        &self,
        id: TournamentId,
        TuneUpdate { step, tuner, status }: &TuneUpdate,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO tune_steps VALUES (?, ?, ?)",
            &values![id, step.number, to_json(step)?],
        )?;
        self.execute(
            "INSERT INTO tunes VALUES (?, ?, ?)
             ON CONFLICT (tournament) DO UPDATE SET status = excluded.status, tuner = excluded.tuner",
            &values![id, status.encode_to_vec(), to_json(tuner)?],
        )
    }

    /// The status as of the latest step, without the check.
    pub fn tune_status(&self, id: TournamentId) -> Result<TuneStatus> {
        let Protobuf(status) =
            self.one_row("SELECT status FROM tunes WHERE tournament = ?", &values![id])?;
        Ok(status)
    }

    pub fn tuner(&self, id: TournamentId) -> Result<StoredTuner> {
        let Json(tuner, _) =
            self.one_row("SELECT tuner FROM tunes WHERE tournament = ?", &values![id])?;
        Ok(tuner)
    }

    pub fn latest_tune_step(&self, id: TournamentId) -> Result<u32> {
        self.one_row("SELECT max(number) FROM tune_steps WHERE tournament = ?", &values![id])
    }

    pub fn tune_step(&self, id: TournamentId, number: u32) -> Result<Step> {
        let sql = "SELECT json FROM tune_steps WHERE tournament = ? AND number = ?";
        let Json(step, _) = self.one_row(sql, &values![id, number])?;
        Ok(step)
    }
}
