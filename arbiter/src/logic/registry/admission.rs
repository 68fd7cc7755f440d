//! Admitting or rejecting submitted versions, and entering admitted versions in ladders.
//!
//! All pending work is in the store, so a restart loses none of it. Every arbiter does this work, and
//! each transaction checks that no other arbiter has done its part already.

use std::{sync::Arc, time::Duration};

use rookery_proto::v1::{Rejection, State};

use super::{Registry, admission_games};
use crate::logic::error::{Error, Result};
use crate::logic::tournaments::require_tournament;
use crate::storage::store::{Application, Transaction, Version, now_ms};

const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// How often an idle arbiter looks for admissions that another arbiter has left undecided.
const IDLE_INTERVAL: Duration = Duration::from_secs(2);
/// More games than any admission has.
const MAX_GAMES: usize = 256;
/// When an admission times out. A version that no worker can run would otherwise stay pending for ever.
const TIMEOUT_MS: i64 = 24 * 60 * 60 * 1_000;

/// How an admission ends. The version is admitted if there is no rejection.
struct Decision {
    version: Version,
    rejection: Option<Rejection>,
    is_playing: bool,
}

impl Registry {
    pub async fn run(self: Arc<Self>) {
        loop {
            let pause = match self.process_pending().await {
                Ok(0) if self.store.is_shared() => IDLE_INTERVAL,
                Ok(0) => Duration::MAX,
                Ok(_) => POLL_INTERVAL,
                Err(error) => {
                    tracing::error!("cannot settle admissions, and will try again: {error}");
                    4 * POLL_INTERVAL
                }
            };
            let _ = tokio::time::timeout(pause, self.wake.notified()).await;
        }
    }

    /// Ends the admissions that are decided, and answers applications. Returns how many admissions were pending.
    async fn process_pending(&self) -> Result<usize> {
        let decide_all = |tx: &Transaction| -> Result<Vec<_>> {
            tx.pending_versions()?.into_iter().map(|version| decide(tx, version)).collect()
        };
        let decisions = self.store.read(decide_all).await?;
        let under_way = decisions.len();
        for Decision { version, rejection, is_playing } in decisions.into_iter().flatten() {
            // The games are cancelled first, so that none is played after the verdict. Cancelling fails if they
            // have just finished.
            if is_playing
                && let Err(error) =
                    self.tournaments.set_state(version.tournament, State::Cancelled).await
            {
                tracing::debug!("{error}");
            }
            let verdict =
                rejection.as_ref().map_or("it is admitted", |rejection| &rejection.reason);
            tracing::info!("{}: {verdict}", version.label());
            self.store.write(move |tx| tx.end_admission(&version, rejection.as_ref())).await?;
        }
        for version in self.store.read(|tx| tx.applicants()).await? {
            self.enter_requested_ladders(version).await?;
        }
        Ok(under_way)
    }

    async fn enter_requested_ladders(&self, version: Version) -> Result<()> {
        let wanted = version.clone();
        let applications = self.store.read(move |tx| tx.applications(&wanted)).await?;
        for Application { ladder, .. } in applications.into_iter().filter(|it| !it.answered) {
            let applicant = version.clone();
            let is_open = move |tx: &Transaction| -> Result<bool> {
                Ok(tx
                    .applications(&applicant)?
                    .iter()
                    .any(|it| it.ladder == ladder && !it.answered))
            };
            match self.add_to_ladder(version.clone(), ladder, is_open.clone()).await {
                Err(refusal) if !matches!(refusal, Error::Store(_) | Error::System(_)) => {
                    let (version, answer) =
                        (version.clone(), Application::answered(ladder, Some(refusal.to_string())));
                    let refuse = self.store.write(move |tx| match is_open(tx)? {
                        true => Ok::<_, Error>(tx.save_application(&version, &answer)?),
                        false => Ok(()),
                    });
                    refuse.await?;
                }
                entered => entered?,
            }
        }
        Ok(())
    }
}

fn decide(tx: &Transaction, version: Version) -> Result<Option<Decision>> {
    let progress = require_tournament(tx, version.tournament)?;
    let check = tx.check_report(&version)?.map(Into::into);
    let games = match progress.games {
        0 => Vec::new(),
        _ => tx.games(&*tx.schedule(&progress)?, 0, MAX_GAMES)?,
    };
    let is_playing = !progress.state.has_ended();
    let is_stale = now_ms() - version.tried_at_ms > TIMEOUT_MS;
    let rejection = admission_games::rejection(&progress, check.as_ref(), &games).or_else(|| {
        let reason = "no worker played its games within a day; submit it again".into();
        (is_playing && is_stale).then(|| Rejection { reason, ..Default::default() })
    });
    Ok((rejection.is_some() || !is_playing).then_some(Decision { version, rejection, is_playing }))
}
