//! `RatingService`: imports, saved lists, and the edits of entries.

use rookery_proto::v1::{rating_service_server::RatingService, *};
use tonic::{Request, Response, Streaming};

use super::{Reply, Service, arena::header_and_data};
use crate::logic::{imports, lists};
use crate::model::role::Permission;

#[tonic::async_trait]
impl RatingService for Service {
    async fn import_games(
        &self,
        call: Request<Streaming<ImportGamesRequest>>,
    ) -> Reply<ImportGamesResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let (request, data) =
            header_and_data(call.into_inner(), &caller, |part| &mut part.data).await?;
        let imported =
            imports::import(&self.store, caller.name.clone(), &request.file_name, data).await?;
        self.lists.refresh().await?;
        Ok(Response::new(imported))
    }

    async fn list_rating_lists(
        &self,
        call: Request<ListRatingListsRequest>,
    ) -> Reply<ListRatingListsResponse> {
        self.authorise(&call, Permission::Read)?;
        let items = self
            .store
            .read(|tx| tx.rating_lists())
            .await?
            .into_iter()
            .map(|it| it.settings)
            .collect();
        Ok(Response::new(ListRatingListsResponse { items }))
    }

    async fn save_rating_list(
        &self,
        call: Request<SaveRatingListRequest>,
    ) -> Reply<SaveRatingListResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let name = self.lists.save(caller.name, call.into_inner().list.unwrap_or_default()).await?;
        Ok(Response::new(SaveRatingListResponse { name }))
    }

    async fn delete_rating_list(
        &self,
        call: Request<DeleteRatingListRequest>,
    ) -> Reply<DeleteRatingListResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        self.lists.delete(caller.name, call.into_inner().name).await?;
        Ok(Response::new(DeleteRatingListResponse {}))
    }

    async fn list_entry_edits(
        &self,
        call: Request<ListEntryEditsRequest>,
    ) -> Reply<ListEntryEditsResponse> {
        self.authorise(&call, Permission::Read)?;
        Ok(Response::new(ListEntryEditsResponse {
            items: self.store.read(lists::list_edits).await?,
        }))
    }

    async fn edit_entries(&self, call: Request<EditEntriesRequest>) -> Reply<EditEntriesResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        self.lists.edit_entries(caller.name, call.into_inner()).await?;
        Ok(Response::new(EditEntriesResponse {}))
    }
}
