//! `LiveService`: games as they are played.

use futures_util::TryStreamExt;
use rookery_proto::v1::{self, live_service_server::LiveService};
use rookery_tournament::TournamentId;
use tokio::sync::OwnedSemaphorePermit;
use tonic::{Request, Response, Status};

use super::{Answer, Answers, MAX_SPECTATORS, Service, parse, redaction::wordless};
use crate::logic::{
    dispatch::{Event, ask},
    live,
    tokens::Need,
    tournaments::found,
};

impl Service {
    async fn known(&self, id: &str) -> Result<TournamentId, Status> {
        let id = parse(id)?;
        self.tournaments.store.read(move |tx| found(tx, id).map(|_| id)).await
    }

    /// A place in the stands, which is given up when it is dropped.
    pub(super) fn ticket(&self) -> Result<OwnedSemaphorePermit, Status> {
        self.stands.clone().try_acquire_owned().map_err(|_| {
            Status::resource_exhausted(format!(
                "{MAX_SPECTATORS} spectators are watching; try later"
            ))
        })
    }
}

#[tonic::async_trait]
impl LiveService for Service {
    type WatchLiveGamesStream = Answers<v1::WatchLiveGamesResponse>;

    async fn list_live_jobs(
        &self,
        request: Request<v1::ListLiveJobsRequest>,
    ) -> Answer<v1::ListLiveJobsResponse> {
        self.tokens.require(&request, Need::Read)?;
        let id = self.known(&request.get_ref().id).await?;
        let items = ask(&self.tournaments.dispatcher, |to| Event::LiveJobs(id, to)).await?;
        Ok(Response::new(v1::ListLiveJobsResponse { items }))
    }

    async fn watch_live_games(
        &self,
        request: Request<v1::WatchLiveGamesRequest>,
    ) -> Answer<Self::WatchLiveGamesStream> {
        let caller = self.tokens.require(&request, Need::Read)?;
        let v1::WatchLiveGamesRequest { id, first_index } = request.into_inner();
        let games = live::follow(self.tournaments.clone(), self.known(&id).await?, first_index);
        let ticket = self.ticket()?;
        let shown = move |game| {
            let _held = &ticket;
            v1::WatchLiveGamesResponse { game: Some(wordless(game)) }
        };
        self.streamed(&caller, games.map_ok(shown))
    }
}
