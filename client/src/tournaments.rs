//! Submitting, updating, pausing and following tournaments.

use rookery_proto::v1::{self, State, TournamentStatus};
use rookery_tournament::Tournament;
use tonic::{Status, Streaming};

use crate::error::{body, required};
use crate::retry::{FIRST_PAUSE, log_outage, retry_through_outage};
use crate::{Client, ClientError, Result};

impl Client {
    /// Starts a tournament. Its files must have been [uploaded](Self::upload).
    pub async fn submit(&self, tournament: &Tournament) -> Result<TournamentStatus> {
        let request =
            v1::SubmitTournamentRequest { tournament: Some(tournament.into()), survey: false };
        let answer = body(self.arbiter_service().submit_tournament(request).await)?;
        required(answer.status, "status")
    }

    /// Updates a stored tournament to match its edited file.
    pub async fn update(&self, id: &str, tournament: &Tournament) -> Result<TournamentStatus> {
        let request =
            v1::UpdateTournamentRequest { id: id.to_owned(), tournament: Some(tournament.into()) };
        let answer = body(self.arbiter_service().update_tournament(request).await)?;
        required(answer.status, "status")
    }

    /// Pauses, resumes or cancels a tournament.
    pub async fn set_state(&self, id: &str, state: State) -> Result<TournamentStatus> {
        let request = v1::SetTournamentStateRequest { id: id.to_owned(), state: state.into() };
        let answer = body(self.arbiter_service().set_tournament_state(request).await)?;
        required(answer.status, "status")
    }

    /// Updates a stored tournament, and resumes it if games are left.
    pub async fn update_and_resume(&self, id: &str, edit: &Tournament) -> Result<TournamentStatus> {
        let updated = self.update(id, edit).await?;
        match updated.state() {
            State::Running | State::Finished => Ok(updated),
            _ => self.set_state(id, State::Running).await,
        }
    }

    /// Pauses or cancels a tournament, unless it has just ended.
    pub async fn pause_or_cancel(&self, id: &str, state: State) -> Result<TournamentStatus> {
        match self.set_state(id, state).await {
            Err(refusal @ ClientError::Refused { .. }) => {
                let status = self.status(id).await?;
                if status.state() == State::Running { Err(refusal) } else { Ok(status) }
            }
            halted => halted,
        }
    }

    /// Returns a tournament's state, progress and standings.
    pub async fn status(&self, id: &str) -> Result<TournamentStatus> {
        let request = v1::GetTournamentRequest { id: id.to_owned() };
        let answer = body(self.arbiter_service().get_tournament(request).await)?;
        required(answer.status, "status")
    }

    /// Returns ratings and fairness over all stored games, or over one signature or tournament.
    pub async fn ratings(&self, scope: v1::GetRatingsRequest) -> Result<v1::GetRatingsResponse> {
        body(self.arbiter_service().get_ratings(scope).await)
    }

    /// Returns all tournaments, or all of one name, newest first and without their standings.
    pub async fn tournaments(&self, name: Option<&str>) -> Result<Vec<TournamentStatus>> {
        let mut request =
            v1::ListTournamentsRequest { name: name.map(str::to_owned), ..Default::default() };
        let mut all = Vec::new();
        loop {
            let page = body(self.arbiter_service().list_tournaments(request.clone()).await)?;
            all.extend(page.items);
            request.after = page.next;
            if request.after.is_none() {
                return Ok(all);
            }
        }
    }

    /// Waits for a tournament to end, through any outage. Calls `watch` with each new status.
    pub async fn wait(
        &self,
        id: &str,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus> {
        let open = || async {
            let request = v1::WatchTournamentRequest { id: id.to_owned() };
            let mut changes = body(self.arbiter_service().watch_tournament(request).await)?;
            Ok((next_status(&mut changes).await?, changes))
        };
        let (mut status, mut changes) = retry_through_outage(open, log_outage).await?;
        loop {
            watch(&status);
            if status.state().has_ended() {
                return Ok(status);
            }
            match next_status(&mut changes).await {
                Err(error) if error.is_transient() => {
                    tokio::time::sleep(FIRST_PAUSE).await;
                    (status, changes) = retry_through_outage(open, log_outage).await?;
                }
                next => status = next?,
            }
        }
    }
}

async fn next_status(
    changes: &mut Streaming<v1::WatchTournamentResponse>,
) -> Result<TournamentStatus> {
    let ended = || Status::unavailable("it is shutting down");
    required(changes.message().await?.ok_or_else(ended)?.status, "status")
}
