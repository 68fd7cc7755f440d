//! `PlayService`: games with people.

use futures_util::StreamExt;
use rookery_proto::v1::{self, make_move_request, play_service_server::PlayService, side::Player};
use tonic::{Request, Response, Status};

use super::{Reply, ReplyStream, Service, parse, redaction::without_engine_output};
use crate::logic::play::{Action, NewGame, Side};
use crate::model::role::Permission;

#[tonic::async_trait]
impl PlayService for Service {
    type WatchPlayStream = ReplyStream<v1::WatchPlayResponse>;

    async fn start_play(
        &self,
        request: Request<v1::StartPlayRequest>,
    ) -> Reply<v1::StartPlayResponse> {
        let caller = self.authorise(&request, Permission::Author)?;
        let v1::StartPlayRequest { board, sides, time_control } = request.into_inner();
        let side = |side: v1::Side| match side.player? {
            Player::Person(name) => Some(Side::Person(name)),
            Player::Bot(name) => Some(Side::Bot(name)),
        };
        let game = NewGame { board, sides: sides.into_iter().map(side).collect(), time_control };
        let (id, invitations) = self.plays.start(&caller, game).await?;
        Ok(Response::new(v1::StartPlayResponse { id, invitations }))
    }

    async fn watch_play(
        &self,
        request: Request<v1::WatchPlayRequest>,
    ) -> Reply<Self::WatchPlayStream> {
        let caller = self.authorise(&request, Permission::Read)?;
        let v1::WatchPlayRequest { id, secret } = request.into_inner();
        // Players are not counted against the limit on spectators.
        let spectator_permit = secret.is_none().then(|| self.spectator_permit()).transpose()?;
        let updates = self.plays.watch(parse(&id)?, secret).await?;
        let redact = move |update: v1::WatchPlayResponse| {
            let _held = &spectator_permit;
            v1::WatchPlayResponse { game: update.game.map(without_engine_output), ..update }
        };
        self.stream_response(&caller, updates.map(redact).map(Ok::<_, Status>))
    }

    async fn make_move(
        &self,
        request: Request<v1::MakeMoveRequest>,
    ) -> Reply<v1::MakeMoveResponse> {
        self.authorise(&request, Permission::Read)?;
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
    ) -> Reply<v1::ListPeopleResponse> {
        self.authorise(&request, Permission::Read)?;
        Ok(Response::new(v1::ListPeopleResponse { standings: self.plays.people().await? }))
    }
}
