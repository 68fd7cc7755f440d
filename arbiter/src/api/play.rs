//! `PlayService`: games with people.

use futures_util::TryStreamExt;
use rookery_proto::v1::{self, make_move_request, play_service_server::PlayService};
use tonic::{Request, Response, Status};

use super::{Answer, Answers, Service, parse, redaction::wordless};
use crate::logic::{play::Action, tokens::Need};

#[tonic::async_trait]
impl PlayService for Service {
    type WatchPlayStream = Answers<v1::WatchPlayResponse>;

    async fn start_play(
        &self,
        request: Request<v1::StartPlayRequest>,
    ) -> Answer<v1::StartPlayResponse> {
        let caller = self.tokens.require(&request, Need::Author)?;
        self.plays.start(&caller, request.into_inner()).await.map(Response::new)
    }

    async fn watch_play(
        &self,
        request: Request<v1::WatchPlayRequest>,
    ) -> Answer<Self::WatchPlayStream> {
        let caller = self.tokens.require(&request, Need::Read)?;
        let v1::WatchPlayRequest { id, secret } = request.into_inner();
        // Players get in however full the stands are.
        let ticket = secret.is_none().then(|| self.ticket()).transpose()?;
        let updates = self.plays.watch(parse(&id)?, secret).await?;
        let hushed = move |update: v1::WatchPlayResponse| {
            let _held = &ticket;
            v1::WatchPlayResponse { game: update.game.map(wordless), ..update }
        };
        self.streamed(&caller, updates.map_ok(hushed))
    }

    async fn make_move(
        &self,
        request: Request<v1::MakeMoveRequest>,
    ) -> Answer<v1::MakeMoveResponse> {
        self.tokens.require(&request, Need::Read)?;
        let v1::MakeMoveRequest { id, secret, action } = request.into_inner();
        let action = match action {
            Some(make_move_request::Action::Move(text)) => Action::Move(text),
            Some(make_move_request::Action::Resign(true)) => Action::Resign,
            _ => return Err(Status::invalid_argument("malformed: send a move, or resign")),
        };
        self.plays.act(parse(&id)?, secret, action).await?;
        Ok(Response::new(v1::MakeMoveResponse {}))
    }

    async fn list_people(
        &self,
        request: Request<v1::ListPeopleRequest>,
    ) -> Answer<v1::ListPeopleResponse> {
        self.tokens.require(&request, Need::Read)?;
        Ok(Response::new(v1::ListPeopleResponse { standings: self.plays.people().await? }))
    }
}
