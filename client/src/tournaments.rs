//! Submitting tournaments, steering them and following them.

use rookery_proto::v1::{self, State, TournamentStatus};
use rookery_tournament::Tournament;
use tonic::{Status, Streaming};

use crate::{
    Client, ClientError,
    error::present,
    retry::{FIRST_PAUSE, log_outage, retry_through_outage},
};

impl Client {
    /// Starts a tournament. Its files must have been [uploaded](Self::upload).
    pub async fn submit(&self, tournament: &Tournament) -> Result<TournamentStatus, ClientError> {
        let request =
            v1::SubmitTournamentRequest { tournament: Some(tournament.into()), survey: false };
        present(
            self.answer(self.arbiter_service().submit_tournament(request).await)?.status,
            "status",
        )
    }

    /// Brings a tournament in line with its edited file.
    pub async fn update(
        &self,
        id: &str,
        tournament: &Tournament,
    ) -> Result<TournamentStatus, ClientError> {
        let request =
            v1::UpdateTournamentRequest { id: id.to_owned(), tournament: Some(tournament.into()) };
        present(
            self.answer(self.arbiter_service().update_tournament(request).await)?.status,
            "status",
        )
    }

    /// Pauses, resumes or cancels a tournament.
    pub async fn set_state(&self, id: &str, state: State) -> Result<TournamentStatus, ClientError> {
        let request = v1::SetTournamentStateRequest { id: id.to_owned(), state: state.into() };
        present(
            self.answer(self.arbiter_service().set_tournament_state(request).await)?.status,
            "status",
        )
    }

    /// Brings a stored tournament in line with its edited form, and has it run if games are left.
    pub async fn go_on(
        &self,
        id: &str,
        tournament: &Tournament,
    ) -> Result<TournamentStatus, ClientError> {
        let updated = self.update(id, tournament).await?;
        match updated.state() {
            State::Running | State::Finished => Ok(updated),
            _ => self.set_state(id, State::Running).await,
        }
    }

    /// Pauses or cancels a tournament, unless it has just ended.
    pub async fn halt(&self, id: &str, state: State) -> Result<TournamentStatus, ClientError> {
        match self.set_state(id, state).await {
            Err(refusal @ ClientError::Refused { .. }) => {
                let status = self.status(id).await?;
                if status.state() == State::Running { Err(refusal) } else { Ok(status) }
            }
            halted => halted,
        }
    }

    /// How a tournament stands.
    pub async fn status(&self, id: &str) -> Result<TournamentStatus, ClientError> {
        let request = v1::GetTournamentRequest { id: id.to_owned() };
        present(self.answer(self.arbiter_service().get_tournament(request).await)?.status, "status")
    }

    /// Ratings and fairness over all stored games, or over those of one signature or tournament.
    pub async fn ratings(
        &self,
        scope: v1::GetRatingsRequest,
    ) -> Result<v1::GetRatingsResponse, ClientError> {
        self.answer(self.arbiter_service().get_ratings(scope).await)
    }

    /// All tournaments, or all of one name, newest first and without their standings.
    pub async fn tournaments(
        &self,
        name: Option<&str>,
    ) -> Result<Vec<TournamentStatus>, ClientError> {
        let mut request =
            v1::ListTournamentsRequest { name: name.map(str::to_owned), ..Default::default() };
        let mut all = Vec::new();
        loop {
            let page =
                self.answer(self.arbiter_service().list_tournaments(request.clone()).await)?;
            all.extend(page.items);
            request.after = page.next;
            if request.after.is_none() {
                return Ok(all);
            }
        }
    }

    /// Follows a tournament to its end, through any outage of the arbiter, and shows `watch` each change.
    pub async fn wait(
        &self,
        id: &str,
        mut watch: impl FnMut(&TournamentStatus),
    ) -> Result<TournamentStatus, ClientError> {
        let open = || async {
            let request = v1::WatchTournamentRequest { id: id.to_owned() };
            let mut changes =
                self.answer(self.arbiter_service().watch_tournament(request).await)?;
            Ok((self.next_status(&mut changes).await?, changes))
        };
        let (mut status, mut changes) = retry_through_outage(open, log_outage).await?;
        loop {
            watch(&status);
            if status.state().has_ended() {
                return Ok(status);
            }
            match self.next_status(&mut changes).await {
                Err(error) if error.is_transient() => {
                    tokio::time::sleep(FIRST_PAUSE).await;
                    (status, changes) = retry_through_outage(open, log_outage).await?;
                }
                next => status = next?,
            }
        }
    }

    async fn next_status(
        &self,
        changes: &mut Streaming<v1::WatchTournamentResponse>,
    ) -> Result<TournamentStatus, ClientError> {
        let ended = || Status::unavailable(format!("{} is shutting down", self.address()));
        present(changes.message().await?.ok_or_else(ended)?.status, "status")
    }
}
