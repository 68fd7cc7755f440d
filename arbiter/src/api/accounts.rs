//! `AccountService`: people's accounts.

use rookery_proto::ADDRESS_HEADER;
use rookery_proto::v1::{account_service_server::AccountService, *};
use tonic::{Request, Response};

use super::{Reply, Service, gate::token_hash, page_size, parse};
use crate::model::role::Permission;

#[tonic::async_trait]
impl AccountService for Service {
    async fn sign_in(&self, call: Request<SignInRequest>) -> Reply<SignInResponse> {
        let address = address_of(&call);
        Ok(Response::new(SignInResponse {
            session: self.accounts.sign_in(call.into_inner(), &address).await?,
        }))
    }

    async fn get_link(&self, call: Request<GetLinkRequest>) -> Reply<GetLinkResponse> {
        Ok(Response::new(self.accounts.link(&call.get_ref().secret).await?))
    }

    async fn use_link(&self, call: Request<UseLinkRequest>) -> Reply<UseLinkResponse> {
        Ok(Response::new(self.accounts.use_link(call.into_inner()).await?))
    }

    async fn join(&self, call: Request<JoinRequest>) -> Reply<JoinResponse> {
        let (caller, address) =
            (self.authorise(&call, Permission::OwnAccount).ok(), address_of(&call));
        Ok(Response::new(self.accounts.join(caller, call.into_inner(), &address).await?))
    }

    async fn sign_out(&self, call: Request<SignOutRequest>) -> Reply<SignOutResponse> {
        self.authorise(&call, Permission::OwnAccount)?;
        if let Some(session) = token_hash(call.metadata().as_ref()) {
            self.accounts.sign_out(session).await?;
        }
        Ok(Response::new(SignOutResponse {}))
    }

    async fn get_me(&self, call: Request<GetMeRequest>) -> Reply<GetMeResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        Ok(Response::new(self.accounts.me(caller).await?))
    }

    async fn update_me(&self, call: Request<UpdateMeRequest>) -> Reply<UpdateMeResponse> {
        let caller = self.authorise(&call, Permission::OwnAccount)?;
        let (token, address) = (token_hash(call.metadata().as_ref()), address_of(&call));
        self.accounts.update_me(caller, token, call.into_inner(), &address).await?;
        Ok(Response::new(UpdateMeResponse {}))
    }

    async fn create_own_token(
        &self,
        call: Request<CreateOwnTokenRequest>,
    ) -> Reply<CreateOwnTokenResponse> {
        let caller = self.authorise(&call, Permission::OwnAccount)?;
        Ok(Response::new(CreateOwnTokenResponse {
            token: self.accounts.create_own_token(caller, &call.get_ref().label).await?,
        }))
    }

    async fn revoke_own_token(
        &self,
        call: Request<RevokeOwnTokenRequest>,
    ) -> Reply<RevokeOwnTokenResponse> {
        let caller = self.authorise(&call, Permission::OwnAccount)?;
        let session = token_hash(call.metadata().as_ref());
        let label = call
            .into_inner()
            .label
            .ok_or_else(|| tonic::Status::invalid_argument("give the token's `label`"))?;
        self.accounts.revoke_own_token(caller, session, label).await?;
        Ok(Response::new(RevokeOwnTokenResponse {}))
    }

    async fn join_team(&self, call: Request<JoinTeamRequest>) -> Reply<JoinTeamResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        self.accounts.join_team(caller, call.into_inner()).await?;
        Ok(Response::new(JoinTeamResponse {}))
    }

    async fn leave_team(&self, call: Request<LeaveTeamRequest>) -> Reply<LeaveTeamResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        self.accounts.leave_team(caller).await?;
        Ok(Response::new(LeaveTeamResponse {}))
    }

    async fn invite(&self, call: Request<InviteRequest>) -> Reply<InviteResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        let InviteRequest { people, role, contest } = call.into_inner();
        let (role, contest) = (
            parse(role.as_deref().unwrap_or("author"))?,
            contest.as_deref().map(parse).transpose()?,
        );
        Ok(Response::new(InviteResponse {
            links: self.accounts.invite(caller, &people, role, contest).await?,
        }))
    }

    async fn create_link(&self, call: Request<CreateLinkRequest>) -> Reply<CreateLinkResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        Ok(Response::new(CreateLinkResponse {
            link: Some(self.accounts.create_link(caller, call.into_inner()).await?),
        }))
    }

    async fn list_accounts(
        &self,
        call: Request<ListAccountsRequest>,
    ) -> Reply<ListAccountsResponse> {
        self.authorise(&call, Permission::Organise)?;
        let ListAccountsRequest { after, limit } = call.into_inner();
        Ok(Response::new(self.accounts.list(after.unwrap_or_default(), page_size(limit)).await?))
    }

    async fn get_account(&self, call: Request<GetAccountRequest>) -> Reply<GetAccountResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        Ok(Response::new(self.accounts.get(caller, call.into_inner().name).await?))
    }

    async fn update_account(
        &self,
        call: Request<UpdateAccountRequest>,
    ) -> Reply<UpdateAccountResponse> {
        let caller = self.authorise(&call, Permission::Organise)?;
        self.accounts.update(caller, call.into_inner()).await?;
        Ok(Response::new(UpdateAccountResponse {}))
    }

    async fn list_audit(&self, call: Request<ListAuditRequest>) -> Reply<ListAuditResponse> {
        self.authorise(&call, Permission::Organise)?;
        let ListAuditRequest { after, limit } = call.into_inner();
        let (before, limit) = (after.as_deref().map_or(Ok(u64::MAX), parse)?, page_size(limit));
        let (numbers, items): (Vec<_>, _) =
            self.store.read(move |tx| tx.audit_entries(before, limit)).await?.into_iter().unzip();
        Ok(Response::new(ListAuditResponse {
            items,
            next: numbers.get(limit - 1).map(u64::to_string),
        }))
    }
}

/// Returns the address that the gate has found. A caller in the process has none.
fn address_of<T>(call: &Request<T>) -> String {
    call.metadata()
        .get(ADDRESS_HEADER)
        .and_then(|address| address.to_str().ok())
        .unwrap_or_default()
        .to_owned()
}
