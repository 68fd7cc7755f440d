//! Submitting, updating, pausing and following tournaments.

use rookery_proto::v1::{self, State, TournamentStatus};
use rookery_tournament::{Tournament, TournamentId};
use tonic::{Status, Streaming};

use crate::error::{body, required};
use crate::retry::{FIRST_PAUSE, log_outage, retry_through_outage};
use crate::{BadSetting, Client, ClientError, Result};

const MAX_NAMED: usize = 5;

impl Client {
    /// Removes a tournament with its games, for good. `name` confirms which one is meant.
    pub async fn delete(&self, id: &str, name: &str) -> Result<()> {
        let request = v1::DeleteTournamentRequest { id: id.into(), name: name.into() };
        body(self.arena_service().delete_tournament(request).await).map(drop)
    }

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

    pub async fn set_priority(&self, id: &str, priority: i32) -> Result<TournamentStatus> {
        let request = v1::SetTournamentPriorityRequest { id: id.to_owned(), priority };
        required(
            body(self.arbiter_service().set_tournament_priority(request).await)?.status,
            "status",
        )
    }

    /// Returns the id of the tournament that a user means by its id, its name or the start of its id. The
    /// name of a test also stands for its stages, which are called `NAME/PRESET`.
    pub async fn find_tournament(&self, typed: &str) -> Result<String> {
        if typed.parse::<TournamentId>().is_ok() {
            return Ok(typed.to_owned());
        }
        let mut found = self.tournaments(Some(typed)).await?;
        let mut is_by_name = true;
        if found.is_empty() {
            let is_its_stage = |it: &TournamentStatus| {
                it.name.rsplit_once('/').is_some_and(|(test, _)| test == typed)
            };
            found = self.tournaments(None).await?;
            is_by_name = found.iter().any(is_its_stage);
            found.retain(|it| {
                if is_by_name {
                    is_its_stage(it)
                } else {
                    !typed.is_empty() && it.id.starts_with(typed)
                }
            });
        }
        // Of several with one name, only one that can still be played is likely to be meant.
        let is_open = |it: &TournamentStatus| matches!(it.state(), State::Running | State::Paused);
        if is_by_name && found.iter().any(is_open) {
            found.retain(is_open);
        }
        match &found[..] {
            [] => Err(BadSetting::NoSuchTournament(typed.to_owned()).into()),
            [only] => Ok(only.id.clone()),
            several => {
                let newest = several
                    .iter()
                    .take(MAX_NAMED)
                    .map(|it| format!("{} ({:?}, {})", it.id, it.name, it.state().word()));
                Err(BadSetting::SeveralTournaments {
                    typed: typed.to_owned(),
                    newest: newest.collect(),
                }
                .into())
            }
        }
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
