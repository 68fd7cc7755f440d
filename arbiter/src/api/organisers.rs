//! `ArbiterService`: tournaments, their games and uploads, and what an admin does.

use futures_util::{StreamExt, TryStreamExt, stream};
use rookery_proto::v1::{arbiter_service_server::ArbiterService, *};
use tonic::{Request, Response, Status, Streaming};

use super::redaction::{forfeit_shown_to, status_shown_to};
use super::{Reply, ReplyStream, Service, broken_upload, page_size, parse};
use crate::logic::error::{Busy, Error, Invalid, NotFound};
use crate::logic::loading::parts_of;
use crate::logic::{fit::Scope, tournaments::require_tournament};
use crate::model::role::Permission;
use crate::storage::store::StoredToken;

#[tonic::async_trait]
impl ArbiterService for Service {
    type WatchTournamentStream = ReplyStream<WatchTournamentResponse>;
    type FetchFileStream = ReplyStream<FetchFileResponse>;
    type BackupStream = ReplyStream<BackupResponse>;
    type ListGamesStream = ReplyStream<ListGamesResponse>;
    type WatchGamesStream = ReplyStream<WatchGamesResponse>;

    async fn find_missing_files(
        &self,
        call: Request<FindMissingFilesRequest>,
    ) -> Reply<FindMissingFilesResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let asked: Result<_, _> = call.get_ref().hashes.iter().map(|hash| parse(hash)).collect();
        let missing = self.uploads.missing_for(&caller, asked?).await?;
        let hashes = missing.iter().map(ToString::to_string).collect();
        Ok(Response::new(FindMissingFilesResponse { hashes }))
    }

    async fn upload_file(
        &self,
        call: Request<Streaming<UploadFileRequest>>,
    ) -> Reply<UploadFileResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let mut parts = call.into_inner();
        let first = parts.message().await?.unwrap_or_default();
        let hash = parse(&first.hash)?;
        let data = stream::iter([Ok(first.data)]).chain(parts.map_ok(|part| part.data));
        self.uploads.receive(&caller, hash, data.map_err(broken_upload)).await?;
        Ok(Response::new(UploadFileResponse {}))
    }

    async fn submit_tournament(
        &self,
        call: Request<SubmitTournamentRequest>,
    ) -> Reply<SubmitTournamentResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let SubmitTournamentRequest { tournament, survey } = call.into_inner();
        let tournament = self.check_and_resolve(&caller, tournament, None).await?;
        let status = self.start(&caller, tournament, survey).await?;
        Ok(Response::new(SubmitTournamentResponse { status: Some(status) }))
    }

    async fn update_tournament(
        &self,
        call: Request<UpdateTournamentRequest>,
    ) -> Reply<UpdateTournamentResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let call = call.into_inner();
        let id = parse(&call.id)?;
        let tournament = self.check_and_resolve(&caller, call.tournament, Some(id)).await?;
        let status = self.tournaments_of(&caller).update(id, tournament).await?;
        Ok(Response::new(UpdateTournamentResponse { status: Some(status) }))
    }

    async fn set_tournament_state(
        &self,
        call: Request<SetTournamentStateRequest>,
    ) -> Reply<SetTournamentStateResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let call = call.into_inner();
        let status = self.tournaments_of(&caller).set_state(parse(&call.id)?, call.state()).await?;
        Ok(Response::new(SetTournamentStateResponse { status: Some(status) }))
    }

    async fn set_tournament_priority(
        &self,
        call: Request<SetTournamentPriorityRequest>,
    ) -> Reply<SetTournamentPriorityResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let call = call.into_inner();
        let status =
            self.tournaments_of(&caller).set_priority(parse(&call.id)?, call.priority).await?;
        Ok(Response::new(SetTournamentPriorityResponse { status: Some(status) }))
    }

    async fn get_forfeit(&self, call: Request<GetForfeitRequest>) -> Reply<GetForfeitResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let (id, index) = (parse(&call.get_ref().id)?, call.get_ref().index);
        let read = self.store.read(move |tx| {
            let schedule = tx.schedule(&require_tournament(tx, id)?)?;
            let game = tx
                .games(&schedule, index, 1)?
                .pop()
                .filter(|game| game.index == index)
                .ok_or(NotFound::Game(index))?;
            Ok::<_, Error>(
                forfeit_shown_to(&caller, &game, &schedule.tournament)
                    .ok_or(NotFound::Forfeit(index))?,
            )
        });
        Ok(Response::new(read.await?))
    }

    async fn fetch_file(&self, call: Request<FetchFileRequest>) -> Reply<Self::FetchFileStream> {
        let caller = self.authorise(&call, Permission::Author)?;
        let path = self.uploads.fetch_for(&caller, parse(&call.get_ref().hash)?).await?;
        self.stream_response(
            &caller,
            parts_of(path).await?.map_ok(|data| FetchFileResponse { data }),
        )
    }

    async fn create_token(&self, call: Request<CreateTokenRequest>) -> Reply<CreateTokenResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        let CreateTokenRequest { name, role, existing_account } = call.into_inner();
        let token = self.tokens.create(caller, name, parse(&role)?, existing_account).await?;
        Ok(Response::new(CreateTokenResponse { token }))
    }

    async fn list_tokens(&self, call: Request<ListTokensRequest>) -> Reply<ListTokensResponse> {
        self.authorise(&call, Permission::Admin)?;
        let item = |StoredToken { account, label, created_at_ms, .. }| Token {
            name: account.name,
            role: account.role.to_string(),
            label,
            created_at_ms,
        };
        let items = self.tokens.list().await?.into_iter().map(item).collect();
        Ok(Response::new(ListTokensResponse { items }))
    }

    async fn revoke_token(&self, call: Request<RevokeTokenRequest>) -> Reply<RevokeTokenResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        self.tokens.revoke(caller, call.into_inner().name).await?;
        Ok(Response::new(RevokeTokenResponse {}))
    }

    async fn backup(&self, call: Request<BackupRequest>) -> Reply<Self::BackupStream> {
        let caller = self.authorise(&call, Permission::Admin)?;
        let parts = self.backups.start().await.map_ok(|data| BackupResponse { data });
        let failed = |cause| Status::internal(format!("the arbiter failed: {cause}"));
        self.stream_response(&caller, parts.map_err(failed))
    }

    async fn get_tournament(
        &self,
        call: Request<GetTournamentRequest>,
    ) -> Reply<GetTournamentResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let status = self.tournaments.status(parse(&call.get_ref().id)?).await?;
        let status = Some(status_shown_to(&caller, status));
        Ok(Response::new(GetTournamentResponse { status }))
    }

    async fn watch_tournament(
        &self,
        call: Request<WatchTournamentRequest>,
    ) -> Reply<Self::WatchTournamentStream> {
        let caller = self.authorise(&call, Permission::Read)?;
        let id = parse(&call.get_ref().id)?;
        self.stream_response(&caller, self.feed(id, &caller).statuses())
    }

    async fn list_tournaments(
        &self,
        call: Request<ListTournamentsRequest>,
    ) -> Reply<ListTournamentsResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let ListTournamentsRequest { name, after, limit } = call.into_inner();
        let limit = page_size(limit);
        let items =
            self.tournaments.list(name, after.as_deref().map(parse).transpose()?, limit).await?;
        let next = items.get(limit - 1).map(|last| last.id.clone());
        let items = items.into_iter().map(|status| status_shown_to(&caller, status)).collect();
        Ok(Response::new(ListTournamentsResponse { items, next }))
    }

    async fn get_ratings(&self, call: Request<GetRatingsRequest>) -> Reply<GetRatingsResponse> {
        self.authorise(&call, Permission::Read)?;
        let GetRatingsRequest { signature, tournament, filter } = call.into_inner();
        let tournament = tournament.as_deref().map(parse).transpose()?;
        if let Some(id) = tournament {
            self.tournaments.status(id).await?;
        }
        let has_filter = filter.as_ref().is_some_and(|filter| *filter != RatingFilter::default());
        let scope = Scope::new(signature, tournament, filter)?;
        let ratings = match has_filter {
            true => self.overall.get_unless_busy(scope).await?.ok_or(Error::from(Busy::Fits))?,
            false => self.overall.get(scope).await?,
        };
        ratings
            .ratings
            .problem
            .clone()
            .map_or(Ok(()), |problem| Err(Error::from(Invalid::Anchor(problem))))?;
        Ok(Response::new(ratings.ratings.clone()))
    }

    async fn list_workers(&self, call: Request<ListWorkersRequest>) -> Reply<ListWorkersResponse> {
        self.authorise(&call, Permission::Read)?;
        let ListWorkersRequest { after, limit } = call.into_inner();
        let limit = page_size(limit);
        let items = self.workers.list(after.unwrap_or_default(), limit).await?;
        let next = items.get(limit - 1).map(|last| last.name.clone());
        Ok(Response::new(ListWorkersResponse { items, next }))
    }

    async fn bar_worker(&self, call: Request<BarWorkerRequest>) -> Reply<BarWorkerResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        let BarWorkerRequest { name, void_games } = call.into_inner();
        let voided = self.workers.bar(caller, name, void_games).await?;
        Ok(Response::new(BarWorkerResponse { voided }))
    }

    async fn unbar_worker(&self, call: Request<UnbarWorkerRequest>) -> Reply<UnbarWorkerResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        self.workers.set_barred(&caller, &call.get_ref().name, false, "unbarred").await?;
        Ok(Response::new(UnbarWorkerResponse {}))
    }

    async fn list_games(&self, call: Request<ListGamesRequest>) -> Reply<Self::ListGamesStream> {
        let caller = self.authorise(&call, Permission::Read)?;
        let ListGamesRequest { id, from_index } = call.into_inner();
        self.stream_response(&caller, self.feed(parse(&id)?, &caller).games_by_index(from_index))
    }

    async fn watch_games(&self, call: Request<WatchGamesRequest>) -> Reply<Self::WatchGamesStream> {
        let caller = self.authorise(&call, Permission::Read)?;
        let WatchGamesRequest { id, after } = call.into_inner();
        self.stream_response(&caller, self.feed(parse(&id)?, &caller).games_as_stored(after))
    }
}
