//! `ArbiterService`: tournaments, their games and uploads, and what an admin does.

use futures_util::{StreamExt, TryStreamExt, stream};
use rookery_proto::v1::{self, arbiter_service_server::ArbiterService};
use rookery_tournament::{Engine, Program};
use tonic::{Request, Response, Status, Streaming};

use super::redaction::status_shown_to;
use super::{Reply, ReplyStream, Service, broken_upload, page_size, parse};
use crate::logic::{error::Error, fit::Scope};
use crate::model::{role::Permission, work::WorkKind};
use crate::storage::store::StoredToken;

#[tonic::async_trait]
impl ArbiterService for Service {
    type WatchTournamentStream = ReplyStream<v1::WatchTournamentResponse>;
    type BackupStream = ReplyStream<v1::BackupResponse>;
    type ListGamesStream = ReplyStream<v1::ListGamesResponse>;
    type WatchGamesStream = ReplyStream<v1::WatchGamesResponse>;

    async fn find_missing_files(
        &self,
        request: Request<v1::FindMissingFilesRequest>,
    ) -> Reply<v1::FindMissingFilesResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let asked: Result<_, _> = request.get_ref().hashes.iter().map(|hash| parse(hash)).collect();
        let missing = self.uploads.missing_for(&caller, asked?).await?;
        let hashes = missing.iter().map(ToString::to_string).collect();
        Ok(Response::new(v1::FindMissingFilesResponse { hashes }))
    }

    async fn upload_file(
        &self,
        request: Request<Streaming<v1::UploadFileRequest>>,
    ) -> Reply<v1::UploadFileResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let mut parts = request.into_inner();
        let first = parts.message().await?.unwrap_or_default();
        let hash = parse(&first.hash)?;
        let data = stream::iter([Ok(first.data)]).chain(parts.map_ok(|part| part.data));
        self.uploads.receive(&caller, hash, data.map_err(broken_upload)).await?;
        Ok(Response::new(v1::UploadFileResponse {}))
    }

    async fn submit_tournament(
        &self,
        request: Request<v1::SubmitTournamentRequest>,
    ) -> Reply<v1::SubmitTournamentResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let v1::SubmitTournamentRequest { tournament, survey } = request.into_inner();
        let tournament = self.check_and_resolve(&caller, tournament, None).await?;
        let is_built_in = |engine: &Engine| matches!(engine.program, Program::Builtin(_));
        let kind = match survey && tournament.engines.iter().all(is_built_in) {
            true => WorkKind::Survey,
            false if caller.is_restricted() => WorkKind::Private,
            false => WorkKind::Official,
        };
        let tournaments = self.tournaments_of(&caller);
        let status = tournaments.submit(kind, tournament, Vec::new(), |_, _| Ok(())).await?;
        Ok(Response::new(v1::SubmitTournamentResponse { status: Some(status) }))
    }

    async fn update_tournament(
        &self,
        request: Request<v1::UpdateTournamentRequest>,
    ) -> Reply<v1::UpdateTournamentResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let request = request.into_inner();
        let id = parse(&request.id)?;
        let tournament = self.check_and_resolve(&caller, request.tournament, Some(id)).await?;
        let status = self.tournaments_of(&caller).update(id, tournament).await?;
        Ok(Response::new(v1::UpdateTournamentResponse { status: Some(status) }))
    }

    async fn set_tournament_state(
        &self,
        request: Request<v1::SetTournamentStateRequest>,
    ) -> Reply<v1::SetTournamentStateResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let request = request.into_inner();
        let status =
            self.tournaments_of(&caller).set_state(parse(&request.id)?, request.state()).await?;
        Ok(Response::new(v1::SetTournamentStateResponse { status: Some(status) }))
    }

    async fn create_token(
        &self,
        request: Request<v1::CreateTokenRequest>,
    ) -> Reply<v1::CreateTokenResponse> {
        self.authorise(&request, Permission::Admin)?;
        let v1::CreateTokenRequest { name, role, existing_account } = request.into_inner();
        let token = self.tokens.create(name, parse(&role)?, existing_account).await?;
        Ok(Response::new(v1::CreateTokenResponse { token }))
    }

    async fn list_tokens(
        &self,
        request: Request<v1::ListTokensRequest>,
    ) -> Reply<v1::ListTokensResponse> {
        self.authorise(&request, Permission::Admin)?;
        let item = |StoredToken { name, role, created_at_ms, .. }| v1::Token {
            name,
            role: role.to_string(),
            created_at_ms,
        };
        let items = self.tokens.list().await?.into_iter().map(item).collect();
        Ok(Response::new(v1::ListTokensResponse { items }))
    }

    async fn revoke_token(
        &self,
        request: Request<v1::RevokeTokenRequest>,
    ) -> Reply<v1::RevokeTokenResponse> {
        self.authorise(&request, Permission::Admin)?;
        self.tokens.revoke(request.into_inner().name).await?;
        Ok(Response::new(v1::RevokeTokenResponse {}))
    }

    async fn backup(&self, request: Request<v1::BackupRequest>) -> Reply<Self::BackupStream> {
        let caller = self.authorise(&request, Permission::Admin)?;
        let parts = self.backups.start().await.map_ok(|data| v1::BackupResponse { data });
        let failed = |cause| Status::internal(format!("the arbiter {cause}"));
        self.stream_response(&caller, parts.map_err(failed))
    }

    async fn get_tournament(
        &self,
        request: Request<v1::GetTournamentRequest>,
    ) -> Reply<v1::GetTournamentResponse> {
        let caller = self.authorise(&request, Permission::Read)?;
        let status = self.tournaments.status(parse(&request.get_ref().id)?).await?;
        let status = Some(status_shown_to(&caller, status));
        Ok(Response::new(v1::GetTournamentResponse { status }))
    }

    async fn watch_tournament(
        &self,
        request: Request<v1::WatchTournamentRequest>,
    ) -> Reply<Self::WatchTournamentStream> {
        let caller = self.authorise(&request, Permission::Read)?;
        let id = parse(&request.get_ref().id)?;
        self.stream_response(&caller, self.feed(id, &caller).statuses())
    }

    async fn list_tournaments(
        &self,
        request: Request<v1::ListTournamentsRequest>,
    ) -> Reply<v1::ListTournamentsResponse> {
        let caller = self.authorise(&request, Permission::Read)?;
        let v1::ListTournamentsRequest { name, after, limit } = request.into_inner();
        let limit = page_size(limit);
        let items =
            self.tournaments.list(name, after.as_deref().map(parse).transpose()?, limit).await?;
        let next = items.get(limit - 1).map(|last| last.id.clone());
        let items = items.into_iter().map(|status| status_shown_to(&caller, status)).collect();
        Ok(Response::new(v1::ListTournamentsResponse { items, next }))
    }

    async fn get_ratings(
        &self,
        request: Request<v1::GetRatingsRequest>,
    ) -> Reply<v1::GetRatingsResponse> {
        self.authorise(&request, Permission::Read)?;
        let v1::GetRatingsRequest { signature, tournament } = request.into_inner();
        let tournament = tournament.as_deref().map(parse).transpose()?;
        if let Some(id) = tournament {
            self.tournaments.status(id).await?;
        }
        let ratings =
            self.overall.get(Scope::new(signature, tournament).map_err(Error::from)?).await?;
        Ok(Response::new(ratings.ratings.clone()))
    }

    async fn list_workers(
        &self,
        request: Request<v1::ListWorkersRequest>,
    ) -> Reply<v1::ListWorkersResponse> {
        self.authorise(&request, Permission::Read)?;
        let v1::ListWorkersRequest { after, limit } = request.into_inner();
        let limit = page_size(limit);
        let items = self.workers.list(after.unwrap_or_default(), limit).await?;
        let next = items.get(limit - 1).map(|last| last.name.clone());
        Ok(Response::new(v1::ListWorkersResponse { items, next }))
    }

    async fn bar_worker(
        &self,
        request: Request<v1::BarWorkerRequest>,
    ) -> Reply<v1::BarWorkerResponse> {
        self.authorise(&request, Permission::Admin)?;
        let v1::BarWorkerRequest { name, void_games } = request.into_inner();
        let voided = self.workers.bar(name, void_games).await?;
        Ok(Response::new(v1::BarWorkerResponse { voided }))
    }

    async fn unbar_worker(
        &self,
        request: Request<v1::UnbarWorkerRequest>,
    ) -> Reply<v1::UnbarWorkerResponse> {
        self.authorise(&request, Permission::Admin)?;
        self.workers.set_barred(&request.get_ref().name, false).await?;
        Ok(Response::new(v1::UnbarWorkerResponse {}))
    }

    async fn list_games(
        &self,
        request: Request<v1::ListGamesRequest>,
    ) -> Reply<Self::ListGamesStream> {
        let caller = self.authorise(&request, Permission::Read)?;
        let v1::ListGamesRequest { id, from_index } = request.into_inner();
        self.stream_response(&caller, self.feed(parse(&id)?, &caller).games_by_index(from_index))
    }

    async fn watch_games(
        &self,
        request: Request<v1::WatchGamesRequest>,
    ) -> Reply<Self::WatchGamesStream> {
        let caller = self.authorise(&request, Permission::Read)?;
        let v1::WatchGamesRequest { id, after } = request.into_inner();
        self.stream_response(&caller, self.feed(parse(&id)?, &caller).games_as_stored(after))
    }
}
