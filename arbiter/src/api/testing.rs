//! `TestService`: tests of changes to engines, and the networks that they use.

use rookery_proto::v1::{test_service_server::TestService, *};
use rookery_tournament::TournamentId;
use tonic::{Request, Response};

use super::{Reply, Service, page_size, parse, redaction::test_shown_to};
use crate::logic::error::{Error, NotFound, Result};
use crate::logic::testing::{self, NewTest};
use crate::logic::tokens::Caller;
use crate::model::role::Permission;
use crate::storage::store::{Stage, Transaction};

const MAX_TESTS_LISTED: usize = 100;

#[tonic::async_trait]
impl TestService for Service {
    async fn submit_test(&self, call: Request<SubmitTestRequest>) -> Reply<SubmitTestResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let SubmitTestRequest { change, stages: requested, fresh } = call.into_inner();
        let mut stages = Vec::new();
        for TestStage { name, tournament, .. } in requested {
            let tournament = self.check_and_resolve(&caller, tournament, None).await?;
            caller.check_stage_size(&tournament)?;
            stages.push(Stage { name, tournament });
        }
        let test = NewTest {
            owner: caller.name.clone(),
            change: change.unwrap_or_default(),
            stages,
            is_fresh: fresh,
        };
        let id = testing::submit(&self.tournaments_of(&caller), test).await?;
        Ok(Response::new(SubmitTestResponse { status: Some(self.test_status(&caller, id).await?) }))
    }

    async fn get_test(&self, call: Request<GetTestRequest>) -> Reply<GetTestResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let status = self.test_status(&caller, parse(&call.get_ref().id)?).await?;
        Ok(Response::new(GetTestResponse { status: Some(status) }))
    }

    async fn list_tests(&self, call: Request<ListTestsRequest>) -> Reply<ListTestsResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let ListTestsRequest { after, limit } = call.into_inner();
        let (after, limit) =
            (after.as_deref().map(parse).transpose()?, page_size(limit).min(MAX_TESTS_LISTED));
        let read = self.store.read(move |tx| {
            let (tests, next) = testing::list(tx, after, limit)?;
            Ok::<_, Error>((
                tests.into_iter().map(|test| shown(tx, &caller, test)).collect::<Result<_>>()?,
                next,
            ))
        });
        let (items, next) = read.await?;
        Ok(Response::new(ListTestsResponse { items, next: next.map(|id| id.to_string()) }))
    }

    async fn name_network(&self, call: Request<NameNetworkRequest>) -> Reply<NameNetworkResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let NameNetworkRequest { name, hash } = call.into_inner();
        let network = self.uploads.name_network(&caller, name, parse(&hash)?).await?;
        Ok(Response::new(NameNetworkResponse { network: Some(network) }))
    }

    async fn list_networks(
        &self,
        call: Request<ListNetworksRequest>,
    ) -> Reply<ListNetworksResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let items = self.store.read(move |tx| tx.networks(&caller.name)).await?;
        Ok(Response::new(ListNetworksResponse { items }))
    }

    async fn remove_network(
        &self,
        call: Request<RemoveNetworkRequest>,
    ) -> Reply<RemoveNetworkResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let name = call.into_inner().name;
        let remove = self.store.write(move |tx| match tx.remove_network(&caller.name, &name)? {
            true => Ok(RemoveNetworkResponse {}),
            false => Err(Error::from(NotFound::Network(name))),
        });
        Ok(Response::new(remove.await?))
    }
}

impl Service {
    async fn test_status(&self, caller: &Caller, id: TournamentId) -> Result<TestStatus> {
        let caller = caller.clone();
        let mut test =
            self.store.read(move |tx| shown(tx, &caller, testing::status(tx, id)?)).await?;
        test.stages
            .iter_mut()
            .flat_map(|stage| &mut stage.status)
            .for_each(|status| self.tournaments.add_obstacle(status));
        Ok(test)
    }
}

/// An account's name may be an e-mail address, so the owner is shown by their display name.
fn shown(tx: &Transaction, caller: &Caller, test: TestStatus) -> Result<TestStatus> {
    Ok(TestStatus { owner: tx.display_name(&test.owner)?, ..test_shown_to(caller, test) })
}
