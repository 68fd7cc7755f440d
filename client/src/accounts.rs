//! People's accounts.

use rookery_proto::v1::{self, Link};

use crate::error::{body, required};
use crate::{Client, Result};

impl Client {
    pub async fn invite(&self, request: v1::InviteRequest) -> Result<Vec<Link>> {
        Ok(body(self.account_service().invite(request).await)?.links)
    }

    /// Makes a link that sets an account's password, or that only signs the caller in.
    pub async fn create_link(&self, name: &str, only_signs_in: bool) -> Result<Link> {
        let request = v1::CreateLinkRequest { name: name.to_owned(), only_signs_in };
        required(body(self.account_service().create_link(request).await)?.link, "link")
    }

    /// Returns every account, sorted by name.
    pub async fn accounts(&self) -> Result<Vec<v1::Account>> {
        let (mut all, mut request) = (Vec::new(), v1::ListAccountsRequest::default());
        loop {
            let page = body(self.account_service().list_accounts(request.clone()).await)?;
            all.extend(page.items);
            request.after = page.next;
            if request.after.is_none() {
                return Ok(all);
            }
        }
    }

    /// Joins the contest that has this code, and returns its id.
    pub async fn join(&self, code: String) -> Result<String> {
        Ok(body(self.account_service().join(v1::JoinRequest { code, ..Default::default() }).await)?
            .contest)
    }
}
