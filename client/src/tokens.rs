//! Making, listing and revoking tokens.

use rookery_proto::v1;

use crate::{Client, ClientError};

impl Client {
    /// Returns the new token, which the arbiter cannot tell again.
    pub async fn create_token(&self, name: &str, role: &str) -> Result<String, ClientError> {
        self.create(name, role, false).await
    }

    /// As [`Self::create_token`], for an account whose token is revoked. The new token's holder gets
    /// the account's bots, files and tournaments.
    pub async fn create_token_for_account(
        &self,
        name: &str,
        role: &str,
    ) -> Result<String, ClientError> {
        self.create(name, role, true).await
    }

    async fn create(
        &self,
        name: &str,
        role: &str,
        existing_account: bool,
    ) -> Result<String, ClientError> {
        let request =
            v1::CreateTokenRequest { name: name.into(), role: role.into(), existing_account };
        Ok(self.answer(self.arbiter_service().create_token(request).await)?.token)
    }

    /// Those that are not revoked, by name.
    pub async fn tokens(&self) -> Result<Vec<v1::Token>, ClientError> {
        Ok(self.answer(self.arbiter_service().list_tokens(v1::ListTokensRequest {}).await)?.items)
    }

    /// Has the token of this name refused from now on, and ends its streams.
    pub async fn revoke_token(&self, name: &str) -> Result<(), ClientError> {
        let request = v1::RevokeTokenRequest { name: name.to_owned() };
        self.answer(self.arbiter_service().revoke_token(request).await).map(drop)
    }
}
