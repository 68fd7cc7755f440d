//! `PlayService`: games with people.

use futures_util::StreamExt;
use rookery_proto::v1::{self, play_service_server::PlayService, side::Player, *};
use tonic::{Request, Response, Status};

use super::{Reply, ReplyStream, Service, parse, redaction::without_engine_output};
use crate::logic::play::{Action, NewGame, Side};
use crate::model::role::Permission;

#[tonic::async_trait]
impl PlayService for Service {
    type WatchPlayStream = ReplyStream<WatchPlayResponse>;

    async fn start_play(&self, call: Request<StartPlayRequest>) -> Reply<StartPlayResponse> {
        let caller = self.authorise(&call, Permission::Author)?;
        let StartPlayRequest { board, sides, time_control } = call.into_inner();
        let side = |side: v1::Side| match side.player? {
            Player::Person(name) => Some(Side::Person(name)),
            Player::Bot(name) => Some(Side::Bot(name)),
        };
        let game = NewGame { board, sides: sides.into_iter().map(side).collect(), time_control };
        let (id, invitations) = self.plays.start(&caller, game).await?;
        Ok(Response::new(StartPlayResponse { id, invitations }))
    }

    async fn watch_play(&self, call: Request<WatchPlayRequest>) -> Reply<Self::WatchPlayStream> {
        let caller = self.authorise(&call, Permission::Read)?;
        let WatchPlayRequest { id, secret } = call.into_inner();
        // Players are not counted against the limit on spectators.
        let spectator_permit = secret.is_none().then(|| self.spectator_permit()).transpose()?;
        let updates = self.plays.watch(parse(&id)?, secret).await?;
        let redact = move |update: WatchPlayResponse| {
            let _held = &spectator_permit;
            WatchPlayResponse {
                game: update.game.map(|it| without_engine_output(it, false)),
                ..update
            }
        };
        self.stream_response(&caller, updates.map(redact).map(Ok::<_, Status>))
    }

    async fn make_move(&self, call: Request<MakeMoveRequest>) -> Reply<MakeMoveResponse> {
        self.authorise(&call, Permission::Read)?;
        let MakeMoveRequest { id, secret, action } = call.into_inner();
        let action = match action {
            Some(make_move_request::Action::Move(text)) => Action::Move(text),
            Some(make_move_request::Action::Resign(true)) => Action::Resign,
            _ => return Err(Status::invalid_argument("malformed: send a move, or resign")),
        };
        self.plays.act(parse(&id)?, secret, action).await?;
        Ok(Response::new(MakeMoveResponse {}))
    }

    async fn list_people(&self, call: Request<ListPeopleRequest>) -> Reply<ListPeopleResponse> {
        self.authorise(&call, Permission::Read)?;
        Ok(Response::new(ListPeopleResponse { standings: self.plays.people().await? }))
    }
}
