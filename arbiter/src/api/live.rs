//! `LiveService`: games as they are played.

use futures_util::TryStreamExt;
use rookery_proto::v1::{live_service_server::LiveService, *};
use rookery_tournament::TournamentId;
use tokio::sync::OwnedSemaphorePermit;
use tonic::{Request, Response, Status};

use super::{MAX_SPECTATORS, Reply, ReplyStream, Service, parse, redaction::without_engine_output};
use crate::logic::error::{Busy, Error, Result};
use crate::logic::live;
use crate::logic::tournaments::{broadcast, require_tournament};
use crate::model::role::Permission;

impl Service {
    async fn existing_id(&self, id: &str) -> Result<TournamentId, Status> {
        let id = parse(id)?;
        Ok(self.store.read(move |tx| require_tournament(tx, id).map(|_| id)).await?)
    }

    /// Returns one of the limited permits to watch live games.
    pub(super) fn spectator_permit(&self) -> Result<OwnedSemaphorePermit> {
        let permit = self.spectator_permits.clone().try_acquire_owned();
        permit.map_err(|_| Busy::Spectators(MAX_SPECTATORS).into())
    }
}

#[tonic::async_trait]
impl LiveService for Service {
    type WatchLiveGamesStream = ReplyStream<WatchLiveGamesResponse>;

    async fn list_live_jobs(
        &self,
        call: Request<ListLiveJobsRequest>,
    ) -> Reply<ListLiveJobsResponse> {
        self.authorise(&call, Permission::Read)?;
        let id = self.existing_id(&call.get_ref().id).await?;
        let items = self.tournaments.dispatcher.live_jobs(id).await?;
        let read = self.store.read(move |tx| {
            let next = broadcast::next_jobs(tx, &require_tournament(tx, id)?, &items)?;
            Ok::<_, Error>(ListLiveJobsResponse { items, next })
        });
        Ok(Response::new(read.await?))
    }

    async fn watch_live_games(
        &self,
        call: Request<WatchLiveGamesRequest>,
    ) -> Reply<Self::WatchLiveGamesStream> {
        let caller = self.authorise(&call, Permission::Read)?;
        let WatchLiveGamesRequest { id, first_index } = call.into_inner();
        let id = self.existing_id(&id).await?;
        let games = live::follow(self.tournaments.clone(), id, first_index);
        // If the tournament records principal variations itself, authors' bots have them too, so none is shown.
        let tournament = &self.store.read(move |tx| tx.schedule_of(id)).await?.tournament;
        let shows_pv = tournament.event.broadcast && !tournament.conditions.recording.pv;
        let spectator_permit = self.spectator_permit()?;
        let shown = move |game| {
            let _held = &spectator_permit;
            WatchLiveGamesResponse { game: Some(without_engine_output(game, shows_pv)) }
        };
        self.stream_response(&caller, games.map_ok(shown))
    }
}
