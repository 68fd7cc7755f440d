//! `ArenaService`: what a browser needs to take part in an arena or to manage it.

use futures_util::{Stream, StreamExt, stream};
use rookery_proto::v1::{arena_service_server::ArenaService, *};
use tonic::{Request, Response, Streaming};

use super::{Reply, Service, next_message, parse};
use crate::logic::error::{Error, Invalid, NotFound, Result, invalid};
use crate::logic::testing;
use crate::logic::text::one_line;
use crate::logic::tokens::Caller;
use crate::logic::tournaments::overview;
use crate::model::role::{Permission, Role};

const MAX_NAME_CHARS: usize = 40;
const MAX_URL_CHARS: usize = 1_000;

#[tonic::async_trait]
impl ArenaService for Service {
    async fn get_overview(&self, call: Request<GetOverviewRequest>) -> Reply<GetOverviewResponse> {
        self.authorise(&call, Permission::Read)?;
        let after = call.get_ref().after.as_deref().map(parse).transpose()?;
        Ok(Response::new(self.store.read(move |tx| overview::overview(tx, after)).await?))
    }

    async fn get_settings(&self, call: Request<GetSettingsRequest>) -> Reply<GetSettingsResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let id = parse(&call.get_ref().id)?;
        Ok(Response::new(self.store.read(move |tx| overview::settings(tx, &caller, id)).await?))
    }

    async fn get_entry(&self, call: Request<GetEntryRequest>) -> Reply<GetEntryResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        Ok(Response::new(self.registry.entry(caller, parse(&call.get_ref().id)?).await?))
    }

    async fn upload_bot(
        &self,
        call: Request<Streaming<UploadBotRequest>>,
    ) -> Reply<UploadBotResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let (request, data) =
            header_and_data(call.into_inner(), &caller, |part| &mut part.data).await?;
        Ok(Response::new(UploadBotResponse {
            engine: self.loader.clone().bot(caller, request, data).await?,
        }))
    }

    async fn challenge(&self, call: Request<ChallengeRequest>) -> Reply<ChallengeResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        Ok(Response::new(ChallengeResponse {
            id: self.registry.challenge(caller, call.into_inner()).await?,
        }))
    }

    async fn upload_tournament(
        &self,
        call: Request<Streaming<UploadTournamentRequest>>,
    ) -> Reply<UploadTournamentResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let (request, data) =
            header_and_data(call.into_inner(), &caller, |part| &mut part.data).await?;
        let id = request.id.as_deref().map(parse).transpose()?;
        if let Some(id) = id {
            self.check_may_change(&caller, id).await?;
        }
        let tournament = self.loader.tournament(&caller, &request.file_name, id, data).await?;
        let tournament = self.resolve(&caller, tournament, id).await?;
        let status = match id {
            Some(id) => self.tournaments_of(&caller).update(id, tournament).await?,
            None => self.start(&caller, tournament, false).await?,
        };
        Ok(Response::new(UploadTournamentResponse { id: status.id }))
    }

    async fn edit_tournament(
        &self,
        call: Request<EditTournamentRequest>,
    ) -> Reply<EditTournamentResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let mut request = call.into_inner();
        let (id, tournaments) = (parse(&request.id)?, self.tournaments_of(&caller));
        self.check_may_change(&caller, id).await?;
        let states = [State::Running, State::Paused, State::Cancelled];
        let state = request
            .state
            .take()
            .map(|word| {
                states
                    .into_iter()
                    .find(|it| it.word() == word)
                    .ok_or(Error::from(Invalid::WantedState))
            })
            .transpose()?;
        let changes_ratings = request.rated.is_some() && !caller.is_restricted();
        if let Some(edited) = tournaments.with_settings(id, request).await? {
            tournaments.update(id, self.registry.resolve(&caller, edited, Some(id)).await?).await?;
            if changes_ratings {
                tournaments.wait_for_fit(id).await?;
                self.lists.refresh().await?;
            }
        }
        if let Some(state) = state {
            tournaments.set_state(id, state).await?;
        }
        Ok(Response::new(EditTournamentResponse {}))
    }

    async fn delete_tournament(
        &self,
        call: Request<DeleteTournamentRequest>,
    ) -> Reply<DeleteTournamentResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let DeleteTournamentRequest { id, name } = call.into_inner();
        self.tournaments_of(&caller).delete(parse(&id)?, name).await?;
        if !caller.is_restricted() {
            self.lists.refresh().await?;
        }
        Ok(Response::new(DeleteTournamentResponse {}))
    }

    async fn make_ruling(&self, call: Request<MakeRulingRequest>) -> Reply<MakeRulingResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        self.tournaments_of(&caller).rule(parse(&call.get_ref().id)?, call.into_inner()).await?;
        self.lists.refresh().await?;
        Ok(Response::new(MakeRulingResponse {}))
    }

    async fn list_repositories(
        &self,
        call: Request<ListRepositoriesRequest>,
    ) -> Reply<ListRepositoriesResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let item =
            |(name, url)| Repository { name, url: (caller.role == Role::Admin).then_some(url) };
        let items = self.store.read(|tx| tx.repositories()).await?.into_iter().map(item).collect();
        Ok(Response::new(ListRepositoriesResponse { items }))
    }

    async fn set_repository(
        &self,
        call: Request<SetRepositoryRequest>,
    ) -> Reply<SetRepositoryResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        let SetRepositoryRequest { name, url } = call.into_inner();
        let name = one_line("a repository's name", &name, MAX_NAME_CHARS).map_err(invalid)?;
        let url = one_line("a repository's address", &url, MAX_URL_CHARS).map_err(invalid)?;
        self.store
            .write(move |tx| {
                tx.set_repository(&name, &url)
                    .and_then(|()| tx.audit(&caller.name, "listed the repository", &name, None))
            })
            .await?;
        Ok(Response::new(SetRepositoryResponse {}))
    }

    async fn remove_repository(
        &self,
        call: Request<RemoveRepositoryRequest>,
    ) -> Reply<RemoveRepositoryResponse> {
        let caller = self.authorise(&call, Permission::Admin)?;
        let name = one_line("a repository's name", &call.get_ref().name, MAX_NAME_CHARS)
            .map_err(invalid)?;
        let remove = self.store.write(move |tx| match tx.remove_repository(&name)? {
            true => Ok(tx.audit(&caller.name, "removed the repository", &name, None)?),
            false => Err(Error::from(NotFound::Repository(name))),
        });
        remove.await?;
        Ok(Response::new(RemoveRepositoryResponse {}))
    }

    async fn start_test(&self, call: Request<StartTestRequest>) -> Reply<StartTestResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let test = self.loader.test(&caller, call.into_inner()).await?;
        Ok(Response::new(StartTestResponse {
            id: testing::submit(&self.tournaments_of(&caller), test).await?.to_string(),
        }))
    }

    async fn start_tune(&self, call: Request<StartTuneRequest>) -> Reply<StartTuneResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let tune = self.loader.tune(&caller, call.into_inner()).await?;
        Ok(Response::new(StartTuneResponse { id: self.start(&caller, tune, false).await?.id }))
    }
}

impl Service {
    /// Refuses a change before its details are read, since an error about those could reveal the tournament's.
    async fn check_may_change(
        &self,
        caller: &Caller,
        id: rookery_tournament::TournamentId,
    ) -> Result<()> {
        let caller = caller.clone();
        self.store.read(move |tx| caller.check_is_own(tx, id).map(drop)).await
    }
}

/// Returns an upload's first message, and the data of all its messages. `data_of` finds a message's data.
pub(super) async fn header_and_data<T: Default + Send + 'static>(
    mut parts: Streaming<T>,
    caller: &Caller,
    data_of: fn(&mut T) -> &mut Vec<u8>,
) -> Result<(T, impl Stream<Item = Result<Vec<u8>>> + use<T>)> {
    let mut header = next_message(&mut parts, caller).await?.unwrap_or_default();
    let first = std::mem::take(data_of(&mut header));
    let others =
        stream::try_unfold((parts, caller.clone()), move |(mut parts, caller)| async move {
            let part = next_message(&mut parts, &caller).await?;
            Ok(part.map(|mut part| (std::mem::take(data_of(&mut part)), (parts, caller))))
        });
    Ok((header, stream::iter([Ok(first)]).chain(others)))
}
