//! A datagen's fit: its counts, and its next step.

use rookery_files::is_named_as_network;
use rookery_proto::v1::{BundledFile, DatagenStatus, TournamentStatus};
use rookery_tournament::Datagen;

use super::plan::Fit;
use super::summary::of_one_engine;
use crate::model::schedule::Schedule;
use crate::model::schedule::datagen::{BatchCounts, plan};
use crate::storage::store::{Progress, Result, StoreError, Transaction};

const INDEXES_PER_READ: u64 = 4_096;

pub(super) struct DatagenSnapshot {
    datagen: Datagen,
    status: TournamentStatus,
    counts: Vec<BatchCounts>,
}

impl DatagenSnapshot {
    pub fn read(tx: &Transaction, schedule: &Schedule, datagen: &Datagen) -> Result<Self> {
        let (counts, status) = (tx.datagen_counts(schedule)?, of_one_engine(tx, schedule)?);
        let earlier =
            tx.last_fit(schedule.id)?.filter(|(_, fit)| fit.voided_games == status.voided_games);
        let complete_below =
            earlier.and_then(|(_, fit)| fit.datagen).map_or(0, |it| it.complete_below);
        let files = schedule.tournament.engines[0]
            .files()
            .into_iter()
            .filter(|file| is_named_as_network(file.path.as_ref()));
        let all = BatchCounts::sum(&counts);
        let shown = DatagenStatus {
            settings: Some(datagen.into()),
            positions: all.positions,
            forfeited_games: all.forfeited,
            lopsided_openings: all.lopsided,
            repeated_openings: all.repeated,
            complete_below: first_unplayed(tx, schedule, complete_below)?,
            networks: files
                .map(|it| BundledFile {
                    path: it.path.clone(),
                    hash: it.hash.to_string(),
                    ..Default::default()
                })
                .collect(),
        };
        Ok(Self {
            datagen: datagen.clone(),
            status: TournamentStatus { datagen: Some(shown), ..status },
            counts,
        })
    }

    /// With `may_plan`, this blocks while the openings are counted.
    pub fn fit(self, schedule: &Schedule, progress: &Progress, may_plan: bool) -> Result<Fit> {
        let step = may_plan
            .then(|| plan(schedule, &self.datagen, &self.counts))
            .transpose()
            .map_err(StoreError::damaged)?;
        let step =
            step.flatten().filter(|step| !step.batches.is_empty() || progress.has_all_games());
        Ok(Fit { status: self.status, step, ends_early: false, tune_update: None })
    }
}

fn first_unplayed(tx: &Transaction, schedule: &Schedule, mut index: u64) -> Result<u64> {
    loop {
        let indexes = index..index + INDEXES_PER_READ;
        let played = tx.played(schedule, [indexes.clone()])?;
        match indexes.clone().find(|index| !played.contains(index)) {
            Some(unplayed) => return Ok(unplayed),
            None => index = indexes.end,
        }
    }
}
