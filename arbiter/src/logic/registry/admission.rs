//! Turning trials into verdicts, and verdicts into places on ladders.
//!
//! All that is still to do is in the store, so a restart loses none of it.

use std::{sync::Arc, time::Duration};

use rookery_proto::v1::{Rejection, State};

use super::{Registry, trial};
use crate::logic::error::Error;
use crate::{
    logic::tournaments::found,
    storage::store::{Transaction, Version, now_ms},
};

const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// More than any trial has.
const MAX_GAMES: usize = 256;
/// A version that no worker can run would otherwise hold its place for ever.
const PATIENCE_MS: i64 = 24 * 60 * 60 * 1_000;

/// How an admission ends: with no rejection, in the version being admitted.
struct Decision {
    version: Version,
    rejection: Option<Rejection>,
    is_playing: bool,
}

impl Registry {
    pub async fn run(self: Arc<Self>) {
        loop {
            let pause = match self.look().await {
                Ok(0) => Duration::MAX,
                Ok(_) => LOOK_INTERVAL,
                Err(error) => {
                    tracing::error!("cannot settle admissions, and will try again: {error}");
                    4 * LOOK_INTERVAL
                }
            };
            let _ = tokio::time::timeout(pause, self.news.notified()).await;
        }
    }

    /// Gives how many admissions were under way.
    async fn look(&self) -> Result<usize, Error> {
        let store = &self.tournaments.store;
        let read = store.read(|tx| {
            tx.pending_versions()?
                .into_iter()
                .map(|version| decide(tx, version))
                .collect::<Result<Vec<_>, _>>()
        });
        let decisions = read.await?;
        let under_way = decisions.len();
        for Decision { version, rejection, is_playing } in decisions.into_iter().flatten() {
            // First, so that no trial plays on after its verdict. It may have just finished.
            if is_playing
                && let Err(error) =
                    self.tournaments.set_state(version.trial, State::Cancelled).await
            {
                tracing::debug!("{error}");
            }
            let verdict =
                rejection.as_ref().map_or("it is admitted", |rejection| &rejection.reason);
            tracing::info!("{}: {verdict}", version.label());
            let _turn = self.turn.lock().await;
            store.write(move |tx| tx.end_admission(&version, rejection.as_ref())).await?;
        }
        for version in store.read(|tx| tx.applicants()).await? {
            self.enter_where_asked(version).await?;
        }
        Ok(under_way)
    }

    async fn enter_where_asked(&self, version: Version) -> Result<(), Error> {
        let wanted = version.clone();
        let applications = self.tournaments.store.read(move |tx| tx.applications(&wanted)).await?;
        for application in applications.iter().filter(|application| !application.answered) {
            match self.put_on(version.clone(), application.ladder).await {
                Err(refusal) if !matches!(refusal, Error::Store(_) | Error::System(_)) => {
                    let refusal = Some(refusal.to_string());
                    self.answer(version.clone(), application.ladder, refusal).await?;
                }
                entered => entered?,
            }
        }
        Ok(())
    }
}

fn decide(tx: &Transaction<'_>, version: Version) -> Result<Option<Decision>, Error> {
    let progress = found(tx, version.trial)?;
    let check = tx.check_report(&version)?.map(Into::into);
    let games = match progress.games {
        0 => Vec::new(),
        _ => tx.games(&*tx.schedule(&progress)?, 0, MAX_GAMES)?,
    };
    let is_playing = !progress.state.has_ended();
    let is_stale = now_ms() - version.tried_at_ms > PATIENCE_MS;
    let rejection = trial::rejection(&progress, check.as_ref(), &games).or_else(|| {
        let reason = "no worker played its games within a day; submit it again".into();
        (is_playing && is_stale).then(|| Rejection { reason, ..Default::default() })
    });
    Ok((rejection.is_some() || !is_playing).then_some(Decision { version, rejection, is_playing }))
}
