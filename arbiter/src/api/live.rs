//! `LiveService`: games as they are played.

use futures_util::TryStreamExt;
use rookery_proto::v1::{self, live_service_server::LiveService};
use rookery_tournament::TournamentId;
use tokio::sync::OwnedSemaphorePermit;
use tonic::{Request, Response, Status};

use super::{Answer, Answers, MAX_SPECTATORS, Service, parse, redaction::wordless};
use crate::logic::error::{Busy, Error};
use crate::logic::{live, tournaments::found};
use crate::model::role::Need;

impl Service {
    async fn known(&self, id: &str) -> Result<TournamentId, Status> {
        let id = parse(id)?;
        Ok(self.tournaments.store.read(move |tx| found(tx, id).map(|_| id)).await?)
    }

    /// A place in the spectator_permits, which is given up when it is dropped.
    pub(super) fn spectator_permit(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.spectator_permits
            .clone()
            .try_acquire_owned()
            .map_err(|_| Busy::Spectators(MAX_SPECTATORS).into())
    }
}

#[tonic::async_trait]
impl LiveService for Service {
    type WatchLiveGamesStream = Answers<v1::WatchLiveGamesResponse>;

    async fn list_live_jobs(
        &self,
        request: Request<v1::ListLiveJobsRequest>,
    ) -> Answer<v1::ListLiveJobsResponse> {
        self.authorise(&request, Need::Read)?;
        let id = self.known(&request.get_ref().id).await?;
        let items = self.tournaments.dispatcher.live_jobs(id).await?;
        Ok(Response::new(v1::ListLiveJobsResponse { items }))
    }

    async fn watch_live_games(
        &self,
        request: Request<v1::WatchLiveGamesRequest>,
    ) -> Answer<Self::WatchLiveGamesStream> {
        let caller = self.authorise(&request, Need::Read)?;
        let v1::WatchLiveGamesRequest { id, first_index } = request.into_inner();
        let games = live::follow(self.tournaments.clone(), self.known(&id).await?, first_index);
        let spectator_permit = self.spectator_permit()?;
        let shown = move |game| {
            let _held = &spectator_permit;
            v1::WatchLiveGamesResponse { game: Some(wordless(game)) }
        };
        self.streamed(&caller, games.map_ok(shown))
    }
}
