//! Tests of changes to engines, and named networks.

use rookery_proto::v1::{self, Network, State, TestStatus, TournamentStatus};
use rookery_tournament::ContentHash;

use crate::error::{body, required};
use crate::retry::{log_outage, retry_through_outage};
use crate::{Client, Result};

impl Client {
    /// Starts a test, or resumes the same one. Its files must have been [uploaded](Self::upload).
    pub async fn submit_test(&self, request: v1::SubmitTestRequest) -> Result<TestStatus> {
        required(body(self.test_service().submit_test(request).await)?.status, "status")
    }

    pub async fn test(&self, id: &str) -> Result<TestStatus> {
        let request = v1::GetTestRequest { id: id.to_owned() };
        required(body(self.test_service().get_test(request).await)?.status, "status")
    }

    /// Waits for a test to end, through any outage. Calls `watch` with each new status of each stage.
    pub async fn wait_for_test(
        &self,
        id: &str,
        mut watch: impl FnMut(&TestStatus, &TournamentStatus),
    ) -> Result<TestStatus> {
        loop {
            let test = retry_through_outage(|| self.test(id), log_outage).await?;
            let is_going_on = |status: &&TournamentStatus| {
                matches!(status.state(), State::Running | State::Paused)
            };
            let Some(stage) = test
                .started_stages()
                .map(|(_, status)| status)
                .find(is_going_on)
                .filter(|_| test.verdict() != v1::TestVerdict::Failed)
            else {
                return Ok(test);
            };
            self.wait(&stage.id, |status| watch(&test, status)).await?;
        }
    }

    /// Names a file that this client has uploaded.
    pub async fn name_network(&self, name: &str, hash: ContentHash) -> Result<Network> {
        let request = v1::NameNetworkRequest { name: name.to_owned(), hash: hash.to_string() };
        required(body(self.test_service().name_network(request).await)?.network, "network")
    }

    pub async fn networks(&self) -> Result<Vec<Network>> {
        Ok(body(self.test_service().list_networks(v1::ListNetworksRequest {}).await)?.items)
    }

    pub async fn remove_network(&self, name: &str) -> Result<()> {
        body(
            self.test_service()
                .remove_network(v1::RemoveNetworkRequest { name: name.to_owned() })
                .await,
        )
        .map(drop)
    }
}
