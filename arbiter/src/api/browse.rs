//! `BrowseService`: what dashboards read.

use std::collections::BTreeMap;

use prost::Message;
use rookery_proto::{
    MAX_MESSAGE_BYTES,
    v1::{self, State, browse_service_server::BrowseService},
};
use rookery_rules::Termination;
use tonic::{Request, Response};

use super::{Answer, Service, page_size, parse, redaction::shown_to};
use crate::logic::error::{Error, Invalid, NotFound};
use crate::model::role::Need;
use crate::{logic::tournaments::found, storage::store::Search};

const DEFAULT_PAGE: u32 = 100;
/// A heat map is of so many games, from about this far before a tournament's last.
const HEAT_GAMES: usize = 300;
const HEAT_REACH: u64 = 5_000;

#[tonic::async_trait]
impl BrowseService for Service {
    async fn search_games(
        &self,
        request: Request<v1::SearchGamesRequest>,
    ) -> Answer<v1::SearchGamesResponse> {
        let caller = self.authorise(&request, Need::Read)?;
        let v1::SearchGamesRequest { id, engine, configuration, termination, after, limit } =
            request.into_inner();
        let id = parse(&id)?;
        if let Some(word) =
            termination.as_ref().filter(|word| Termination::from_name(word).is_none())
        {
            return Err(Error::from(Invalid::Termination(word.clone())).into());
        }
        let search = self.tournaments.store.read(move |tx| {
            let schedule = tx.schedule(&found(tx, id)?)?;
            let (engines, boards) = (&schedule.tournament.engines, &schedule.tournament.boards);
            let search = Search {
                engine: number_of(
                    "engine",
                    engine,
                    engines.iter().map(|engine| engine.name.as_str()),
                )?,
                board: number_of(
                    "configuration",
                    configuration,
                    boards.iter().map(|board| board.configuration.name()),
                )?,
                termination,
                from_index: after.map_or(0, |index| index.saturating_add(1)),
                limit: page_size(if limit == 0 { DEFAULT_PAGE } else { limit }),
            };
            let (games, next) = tx.search(&schedule, &search)?;
            let (count, mut bytes) = (games.len(), 0);
            let has_room = |game: &v1::Game| {
                let before = bytes;
                bytes += game.encoded_len();
                before < MAX_MESSAGE_BYTES / 2
            };
            let items: Vec<_> = games
                .into_iter()
                .map(|game| shown_to(&caller, game))
                .take_while(has_room)
                .collect();
            let next = if items.len() < count { items.last().map(|game| game.index) } else { next };
            Ok::<_, Error>(v1::SearchGamesResponse { items, next })
        });
        Ok(Response::new(search.await?))
    }

    async fn get_pace(&self, request: Request<v1::GetPaceRequest>) -> Answer<v1::GetPaceResponse> {
        self.authorise(&request, Need::Read)?;
        let id = parse(&request.get_ref().id)?;
        let pace = self.tournaments.store.read(move |tx| match found(tx, id)?.state {
            State::Running => Ok::<_, Error>(tx.pace(id)?),
            _ => Ok(None),
        });
        Ok(Response::new(v1::GetPaceResponse { games_per_second: pace.await? }))
    }

    async fn get_career(
        &self,
        request: Request<v1::GetCareerRequest>,
    ) -> Answer<v1::GetCareerResponse> {
        self.authorise(&request, Need::Read)?;
        let engine = request.into_inner().engine;
        let pooled = self.overall.pooled(Default::default()).await?;
        let unknown = Error::from(NotFound::Engine(engine.clone()));
        let career = self.tournaments.store.read(move |tx| pooled.careers.of(tx, &engine)).await?;
        Ok(Response::new(career.ok_or(unknown)?))
    }

    async fn get_board(
        &self,
        request: Request<v1::GetBoardRequest>,
    ) -> Answer<v1::GetBoardResponse> {
        self.authorise(&request, Need::Read)?;
        let v1::GetBoardRequest { signature, with_heat } = request.into_inner();
        let pooled = match self.overall.last().filter(|last| last.boards.contains_key(&signature)) {
            Some(last) => last,
            None => self.overall.pooled(Default::default()).await?,
        };
        let (configuration, id) = pooled
            .boards
            .get(&signature)
            .cloned()
            .ok_or_else(|| Error::from(NotFound::Signature(signature)))?;
        let mut answer =
            v1::GetBoardResponse { board: configuration.to_json(), ..Default::default() };
        if with_heat {
            let sample = self.tournaments.store.read(move |tx| {
                let progress = found(tx, id)?;
                let schedule = tx.schedule(&progress)?;
                let board = schedule
                    .tournament
                    .boards
                    .iter()
                    .position(|board| board.configuration.name() == configuration.name());
                let from = |from_index| {
                    tx.search(
                        &schedule,
                        &Search { board, from_index, limit: HEAT_GAMES, ..Search::default() },
                    )
                };
                let late = from(progress.games.saturating_sub(HEAT_REACH))?.0;
                Ok::<_, Error>(if late.is_empty() { from(0)?.0 } else { late })
            });
            let (sample, mut arrivals) = (sample.await?, BTreeMap::<_, u64>::new());
            for played in sample.iter().flat_map(|game| &game.transcript.moves) {
                *arrivals.entry(played.to()).or_default() += 1;
            }
            answer.arrivals =
                arrivals.into_iter().map(|(square, moves)| (square.to_string(), moves)).collect();
            answer.sampled_games = sample.len() as u64;
        }
        Ok(Response::new(answer))
    }

    async fn get_queue(
        &self,
        request: Request<v1::GetQueueRequest>,
    ) -> Answer<v1::GetQueueResponse> {
        self.authorise(&request, Need::Read)?;
        let tournaments = self.tournaments.dispatcher.queue().await?;
        Ok(Response::new(v1::GetQueueResponse { tournaments }))
    }
}

/// The position of the name that is wanted, if one is.
fn number_of<'a>(
    kind: &'static str,
    wanted: Option<String>,
    mut names: impl Iterator<Item = &'a str>,
) -> Result<Option<usize>, Invalid> {
    let find = |wanted: String| {
        names
            .position(|name| name == wanted)
            .ok_or_else(|| Invalid::NotInTournament { kind, name: wanted })
    };
    wanted.map(find).transpose()
}
