//! `RegistryService`: authors' bots.

use futures_util::stream;
use prost::Message;
use rookery_proto::v1::registry_service_server::RegistryService;
use rookery_proto::v1::submit_engine_request::Part;
use rookery_proto::v1::*;
use tonic::{Request, Response, Streaming};

use super::{Reply, Service, next_message, page_size, parse};
use crate::logic::error::{Result, invalid};
use crate::logic::registry::Submission;
use crate::logic::tokens::Caller;
use crate::model::role::Permission;

const MAX_MANIFEST_BYTES: usize = 1 << 20;

#[tonic::async_trait]
impl RegistryService for Service {
    async fn submit_engine(
        &self,
        call: Request<Streaming<SubmitEngineRequest>>,
    ) -> Reply<SubmitEngineResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let out_of_order = || invalid("a submission is one manifest, and then data");
        let mut parts = call.into_inner();
        let Some(Part::Manifest(manifest)) = next(&mut parts, &caller).await? else {
            return Err(out_of_order().into());
        };
        if manifest.encoded_len() > MAX_MANIFEST_BYTES {
            return Err(invalid("the manifest is past the limit of 1 MiB; send fewer files").into());
        }
        let Manifest { engine, sizes, enter } = manifest;
        let ladder = enter.as_deref().map(parse).transpose()?;
        let engine = engine.unwrap_or_default().try_into()?;
        let submission = Submission::new(caller.clone(), engine, &sizes, ladder)?;
        let data = stream::try_unfold((parts, caller), |(mut parts, caller)| async move {
            match next(&mut parts, &caller).await? {
                Some(Part::Data(data)) => Ok(Some((data, (parts, caller)))),
                Some(Part::Manifest(_)) => Err(out_of_order()),
                None => Ok(None),
            }
        });
        let engine = Some(self.registry.clone().submit(submission, data, &self.tokens).await?);
        Ok(Response::new(SubmitEngineResponse { engine }))
    }

    async fn get_engine(&self, call: Request<GetEngineRequest>) -> Reply<GetEngineResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let engine = Some(self.registry.show(&caller, parse(&call.get_ref().engine)?).await?);
        Ok(Response::new(GetEngineResponse { engine }))
    }

    async fn list_engines(&self, call: Request<ListEnginesRequest>) -> Reply<ListEnginesResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let ListEnginesRequest { after, limit, own } = call.into_inner();
        let limit = page_size(limit);
        if own {
            return Ok(Response::new(ListEnginesResponse {
                items: self.registry.list_own(caller, limit).await?,
                next: None,
            }));
        }
        let items = self.registry.list(after.as_deref().map(parse).transpose()?, limit).await?;
        let next = items.get(limit - 1).map(EngineVersion::label);
        Ok(Response::new(ListEnginesResponse { items, next }))
    }

    async fn enter_engine(&self, call: Request<EnterEngineRequest>) -> Reply<EnterEngineResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let EnterEngineRequest { engine, tournament } = call.into_inner();
        let engine =
            Some(self.registry.enter(&caller, parse(&engine)?, parse(&tournament)?).await?);
        Ok(Response::new(EnterEngineResponse { engine }))
    }

    async fn retire_engine(
        &self,
        call: Request<RetireEngineRequest>,
    ) -> Reply<RetireEngineResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let RetireEngineRequest { engine, tournament } = call.into_inner();
        let engine =
            Some(self.registry.retire(&caller, parse(&engine)?, parse(&tournament)?).await?);
        Ok(Response::new(RetireEngineResponse { engine }))
    }
}

async fn next(parts: &mut Streaming<SubmitEngineRequest>, caller: &Caller) -> Result<Option<Part>> {
    Ok(next_message(parts, caller).await?.and_then(|message| message.part))
}
