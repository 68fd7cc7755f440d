//! `ArbiterService`: tournaments, their games and uploads, and what an admin does.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, future::select, stream};
use prost::Message;
use rookery_proto::v1::{self, arbiter_service_server::ArbiterService};
use rookery_tournament::{Engine, GameRecord, Program, Tournament};
use tonic::{Request, Response, Status, Streaming};

use super::{
    Answer, Answers, Service, broken_upload, page_size, parse,
    redaction::{shown_to, status_shown_to},
};
use crate::model::role::Need;
use crate::{logic::error::Error, storage::store::StoredToken};
use crate::{
    logic::{fit::Scope, tokens::Caller},
    model::work::WorkKind,
};

const GAMES_PER_READ: usize = 64;
/// Well under the 4 MiB that gRPC clients accept by default.
const GAME_BYTES_PER_MESSAGE: usize = 1 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

#[tonic::async_trait]
impl ArbiterService for Service {
    type WatchTournamentStream = Answers<v1::WatchTournamentResponse>;
    type BackupStream = Answers<v1::BackupResponse>;
    type ListGamesStream = Answers<v1::ListGamesResponse>;
    type WatchGamesStream = Answers<v1::WatchGamesResponse>;

    async fn find_missing_files(
        &self,
        request: Request<v1::FindMissingFilesRequest>,
    ) -> Answer<v1::FindMissingFilesResponse> {
        let caller = self.authorise(&request, Need::Author)?;
        let asked = request.into_inner().hashes;
        let asked = asked.iter().map(|hash| parse(hash)).collect::<Result<_, _>>()?;
        let hashes = self
            .uploads
            .missing_for(&caller, asked)
            .await?
            .iter()
            .map(ToString::to_string)
            .collect();
        Ok(Response::new(v1::FindMissingFilesResponse { hashes }))
    }

    async fn upload_file(
        &self,
        request: Request<Streaming<v1::UploadFileRequest>>,
    ) -> Answer<v1::UploadFileResponse> {
        let caller = self.authorise(&request, Need::Author)?;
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
    ) -> Answer<v1::SubmitTournamentResponse> {
        let caller = self.authorise(&request, Need::Author)?;
        let v1::SubmitTournamentRequest { tournament, survey } = request.into_inner();
        let tournament = self.permitted(&caller, checked(tournament)?, None).await?;
        let is_built_in = |engine: &Engine| matches!(engine.program, Program::Builtin(_));
        let kind = match survey && tournament.engines.iter().all(is_built_in) {
            true => WorkKind::Survey,
            false if caller.is_confined() => WorkKind::Private,
            false => WorkKind::Official,
        };
        let status = self
            .tournaments_of(&caller)
            .submit(kind, tournament, Vec::new(), |_, _| Ok(()))
            .await?;
        Ok(Response::new(v1::SubmitTournamentResponse { status: Some(status) }))
    }

    async fn update_tournament(
        &self,
        request: Request<v1::UpdateTournamentRequest>,
    ) -> Answer<v1::UpdateTournamentResponse> {
        let caller = self.authorise(&request, Need::Author)?;
        let request = request.into_inner();
        let id = parse(&request.id)?;
        let tournament = self.permitted(&caller, checked(request.tournament)?, Some(id)).await?;
        let status = self.tournaments_of(&caller).update(id, tournament).await?;
        Ok(Response::new(v1::UpdateTournamentResponse { status: Some(status) }))
    }

    async fn set_tournament_state(
        &self,
        request: Request<v1::SetTournamentStateRequest>,
    ) -> Answer<v1::SetTournamentStateResponse> {
        let caller = self.authorise(&request, Need::Author)?;
        let request = request.into_inner();
        let status =
            self.tournaments_of(&caller).set_state(parse(&request.id)?, request.state()).await?;
        Ok(Response::new(v1::SetTournamentStateResponse { status: Some(status) }))
    }

    async fn create_token(
        &self,
        request: Request<v1::CreateTokenRequest>,
    ) -> Answer<v1::CreateTokenResponse> {
        self.authorise(&request, Need::Admin)?;
        let v1::CreateTokenRequest { name, role, existing_account } = request.into_inner();
        let token = self.tokens.create(name, parse(&role)?, existing_account).await?;
        Ok(Response::new(v1::CreateTokenResponse { token }))
    }

    async fn list_tokens(
        &self,
        request: Request<v1::ListTokensRequest>,
    ) -> Answer<v1::ListTokensResponse> {
        self.authorise(&request, Need::Admin)?;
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
    ) -> Answer<v1::RevokeTokenResponse> {
        self.authorise(&request, Need::Admin)?;
        self.tokens.revoke(request.into_inner().name).await?;
        Ok(Response::new(v1::RevokeTokenResponse {}))
    }

    async fn backup(&self, request: Request<v1::BackupRequest>) -> Answer<Self::BackupStream> {
        let caller = self.authorise(&request, Need::Admin)?;
        let parts = self.backups.start().await.map_ok(|data| v1::BackupResponse { data });
        self.streamed(
            &caller,
            parts.map_err(|cause| Status::internal(format!("the arbiter {cause}"))),
        )
    }

    async fn get_tournament(
        &self,
        request: Request<v1::GetTournamentRequest>,
    ) -> Answer<v1::GetTournamentResponse> {
        let caller = self.authorise(&request, Need::Read)?;
        let status = self.tournaments.status(parse(&request.get_ref().id)?).await?;
        Ok(Response::new(v1::GetTournamentResponse {
            status: Some(status_shown_to(&caller, status)),
        }))
    }

    async fn watch_tournament(
        &self,
        request: Request<v1::WatchTournamentRequest>,
    ) -> Answer<Self::WatchTournamentStream> {
        let caller = self.authorise(&request, Need::Read)?;
        let id = parse(&request.get_ref().id)?;
        let (tournaments, finished) = (self.tournaments.clone(), self.finished.clone());
        let reader = caller.clone();
        self.streamed(
            &caller,
            stream::try_unfold(None::<v1::TournamentStatus>, move |sent| {
                let (tournaments, finished) = (tournaments.clone(), finished.clone());
                let reader = reader.clone();
                async move {
                    if sent.as_ref().is_some_and(|status| status.state().has_ended()) {
                        return Ok::<_, Error>(None);
                    }
                    let mut pause = if sent.is_some() { WATCH_INTERVAL } else { Duration::ZERO };
                    loop {
                        let _ = tokio::time::timeout(pause, finished.notified()).await;
                        let status = Some(status_shown_to(&reader, tournaments.status(id).await?));
                        if status != sent {
                            return Ok(Some((
                                v1::WatchTournamentResponse { status: status.clone() },
                                status,
                            )));
                        }
                        pause = WATCH_INTERVAL;
                    }
                }
            }),
        )
    }

    async fn list_tournaments(
        &self,
        request: Request<v1::ListTournamentsRequest>,
    ) -> Answer<v1::ListTournamentsResponse> {
        let caller = self.authorise(&request, Need::Read)?;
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
    ) -> Answer<v1::GetRatingsResponse> {
        self.authorise(&request, Need::Read)?;
        let v1::GetRatingsRequest { signature, tournament } = request.into_inner();
        let tournament = tournament.as_deref().map(parse).transpose()?;
        if let Some(id) = tournament {
            self.tournaments.status(id).await?;
        }
        let ratings =
            self.overall.pooled(Scope::new(signature, tournament).map_err(Error::from)?).await?;
        Ok(Response::new(ratings.ratings.clone()))
    }

    async fn list_workers(
        &self,
        request: Request<v1::ListWorkersRequest>,
    ) -> Answer<v1::ListWorkersResponse> {
        self.authorise(&request, Need::Read)?;
        let v1::ListWorkersRequest { after, limit } = request.into_inner();
        let limit = page_size(limit);
        let items = self.workers.list(after.unwrap_or_default(), limit).await?;
        let next = items.get(limit - 1).map(|last| last.name.clone());
        Ok(Response::new(v1::ListWorkersResponse { items, next }))
    }

    async fn bar_worker(
        &self,
        request: Request<v1::BarWorkerRequest>,
    ) -> Answer<v1::BarWorkerResponse> {
        self.authorise(&request, Need::Admin)?;
        let v1::BarWorkerRequest { name, void_games } = request.into_inner();
        Ok(Response::new(v1::BarWorkerResponse {
            voided: self.workers.bar(name, void_games).await?,
        }))
    }

    async fn unbar_worker(
        &self,
        request: Request<v1::UnbarWorkerRequest>,
    ) -> Answer<v1::UnbarWorkerResponse> {
        self.authorise(&request, Need::Admin)?;
        self.workers.set_barred(&request.get_ref().name, false).await?;
        Ok(Response::new(v1::UnbarWorkerResponse {}))
    }

    async fn list_games(
        &self,
        request: Request<v1::ListGamesRequest>,
    ) -> Answer<Self::ListGamesStream> {
        let caller = self.authorise(&request, Need::Read)?;
        let v1::ListGamesRequest { id, from_index } = request.into_inner();
        let (id, tournaments) = (parse(&id)?, self.tournaments.clone());
        let reader = caller.clone();
        let pages = stream::try_unfold(from_index, move |from_index| {
            let (tournaments, reader) = (tournaments.clone(), reader.clone());
            async move {
                let games = tournaments.games(id, from_index, GAMES_PER_READ).await?;
                let next = games.last().map(|last| last.index + 1);
                Ok::<_, Error>(next.map(|next| {
                    (
                        stream::iter(in_portions(&reader, games))
                            .map(|games| Ok::<_, Error>(v1::ListGamesResponse { games })),
                        next,
                    )
                }))
            }
        });
        self.streamed(&caller, pages.try_flatten())
    }

    async fn watch_games(
        &self,
        request: Request<v1::WatchGamesRequest>,
    ) -> Answer<Self::WatchGamesStream> {
        let caller = self.authorise(&request, Need::Read)?;
        let v1::WatchGamesRequest { id, after } = request.into_inner();
        let id = parse(&id)?;
        let shared =
            (self.tournaments.clone(), self.stored.clone(), self.finished.clone(), caller.clone());
        self.streamed(
            &caller,
            stream::try_unfold(after, move |mut after| {
                let (tournaments, stored, finished, reader) = shared.clone();
                async move {
                    let mut limit = GAMES_PER_READ;
                    loop {
                        // Made before the read, so that nothing can happen unheard between the two.
                        let news =
                            select(Box::pin(stored.notified()), Box::pin(finished.notified()));
                        let (games, cursor, running) =
                            tournaments.games_since(id, after, limit).await?;
                        match &mut in_portions(&reader, games)[..] {
                            [] if !running => return Ok::<_, Error>(None),
                            [] => {
                                after = Some(cursor);
                                let _ = tokio::time::timeout(WATCH_INTERVAL, news).await;
                            }
                            [games] => {
                                return Ok(Some((
                                    v1::WatchGamesResponse { games: std::mem::take(games), cursor },
                                    Some(cursor),
                                )));
                            }
                            // A cursor falls between messages, so read again as many as fit in one.
                            [first, ..] => limit = first.len(),
                        }
                    }
                }
            }),
        )
    }
}

fn checked(tournament: Option<v1::Tournament>) -> Result<Tournament, Status> {
    Ok(tournament
        .ok_or_else(|| Status::invalid_argument("the request has no tournament"))?
        .try_into()?)
}

/// Splits games into as few messages as will hold them.
fn in_portions(reader: &Caller, records: Vec<GameRecord>) -> Vec<Vec<v1::Game>> {
    let mut portions: Vec<Vec<v1::Game>> = Vec::new();
    let mut room = 0;
    for game in records.into_iter().map(|record| shown_to(reader, record)) {
        let size = game.encoded_len();
        match portions.last_mut().filter(|_| size <= room) {
            Some(portion) => portion.push(game),
            None => {
                portions.push(vec![game]);
                room = GAME_BYTES_PER_MESSAGE;
            }
        }
        room = room.saturating_sub(size);
    }
    portions
}
