//! `BrowseService`: what dashboards read.

use std::collections::BTreeMap;

use prost::Message;
use rookery_proto::MAX_MESSAGE_BYTES;
use rookery_proto::v1::{browse_service_server::BrowseService, *};
use rookery_rules::Termination;
use tonic::{Request, Response};

use super::{Reply, Service, page_size, parse, redaction::shown_to};
use crate::logic::error::{Error, Invalid, NotFound};
use crate::logic::tournaments::require_tournament;
use crate::model::role::Permission;
use crate::storage::store::GameSearch;

const DEFAULT_PAGE: u32 = 100;
/// A heat map samples `HEAT_GAMES` games, starting about `HEAT_REACH` games before a tournament's last.
const HEAT_GAMES: usize = 300;
const HEAT_REACH: u64 = 5_000;

#[tonic::async_trait]
impl BrowseService for Service {
    async fn search_games(&self, call: Request<SearchGamesRequest>) -> Reply<SearchGamesResponse> {
        let caller = self.authorise(&call, Permission::Read)?;
        let SearchGamesRequest {
            id,
            engine,
            configuration,
            termination,
            after,
            limit,
            replayed_by,
        } = call.into_inner();
        let id = parse(&id)?;
        let is_unknown = |word: &&String| Termination::from_name(word).is_none();
        if let Some(word) = termination.as_ref().filter(is_unknown) {
            return Err(Error::from(Invalid::Termination(word.clone())).into());
        }
        let search = self.store.read(move |tx| {
            let schedule = tx.schedule(&require_tournament(tx, id)?)?;
            let engines = schedule.tournament.engines.iter().map(|engine| engine.name.as_str());
            let boards = schedule.tournament.boards.iter().map(|board| board.configuration.name());
            let search = GameSearch {
                engine: number_of("engine", engine, engines)?,
                board: number_of("configuration", configuration, boards)?,
                termination,
                from_index: after.map_or(0, |index| index.saturating_add(1)),
                limit: page_size(if limit == 0 { DEFAULT_PAGE } else { limit }),
            };
            let (games, next) = match replayed_by {
                Some(ruling) => (Vec::from_iter(tx.original_game(&schedule, ruling)?), None),
                None => tx.search(&schedule, &search)?,
            };
            let (count, mut bytes) = (games.len(), 0);
            let has_room = |game: &Game| {
                let before = bytes;
                bytes += game.encoded_len();
                before < MAX_MESSAGE_BYTES / 2
            };
            let shown = games.into_iter().map(|game| shown_to(&caller, game));
            let items: Vec<_> = shown.take_while(has_room).collect();
            let next = if items.len() < count { items.last().map(|game| game.index) } else { next };
            Ok::<_, Error>(SearchGamesResponse { items, next })
        });
        Ok(Response::new(search.await?))
    }

    async fn get_pace(&self, call: Request<GetPaceRequest>) -> Reply<GetPaceResponse> {
        self.authorise(&call, Permission::Read)?;
        let id = parse(&call.get_ref().id)?;
        let pace = self.store.read(move |tx| match require_tournament(tx, id)?.state {
            State::Running => Ok::<_, Error>(tx.pace(id)?),
            _ => Ok(None),
        });
        Ok(Response::new(GetPaceResponse { games_per_second: pace.await? }))
    }

    async fn get_career(&self, call: Request<GetCareerRequest>) -> Reply<GetCareerResponse> {
        self.authorise(&call, Permission::Read)?;
        let engine = call.into_inner().engine;
        let ratings = self.overall.get(Default::default()).await?;
        let unknown = Error::from(NotFound::Engine(engine.clone()));
        let career = self.store.read(move |tx| ratings.records.of(tx, &engine)).await?;
        Ok(Response::new(career.ok_or(unknown)?))
    }

    async fn get_board(&self, call: Request<GetBoardRequest>) -> Reply<GetBoardResponse> {
        self.authorise(&call, Permission::Read)?;
        let GetBoardRequest { signature, with_heat } = call.into_inner();
        let ratings = match self.overall.last().filter(|last| last.boards.contains_key(&signature))
        {
            Some(last) => last,
            None => self.overall.get(Default::default()).await?,
        };
        let board = ratings.boards.get(&signature).cloned();
        let (configuration, id) = board.ok_or(Error::from(NotFound::Signature(signature)))?;
        let mut response =
            GetBoardResponse { board: configuration.to_json(), ..Default::default() };
        if with_heat {
            let sample = self.store.read(move |tx| {
                let progress = require_tournament(tx, id)?;
                let schedule = tx.schedule(&progress)?;
                let mut boards = schedule.tournament.boards.iter();
                let board = boards.position(|it| it.configuration.name() == configuration.name());
                let search = GameSearch { board, limit: HEAT_GAMES, ..GameSearch::default() };
                let from =
                    |from_index| tx.search(&schedule, &GameSearch { from_index, ..search.clone() });
                let late = from(progress.games.saturating_sub(HEAT_REACH))?.0;
                Ok::<_, Error>(if late.is_empty() { from(0)?.0 } else { late })
            });
            let (sample, mut arrivals) = (sample.await?, BTreeMap::<_, u64>::new());
            for played in sample.iter().flat_map(|game| &game.transcript.moves) {
                *arrivals.entry(played.to()).or_default() += 1;
            }
            response.arrivals =
                arrivals.into_iter().map(|(square, moves)| (square.to_string(), moves)).collect();
            response.sampled_games = sample.len() as u64;
        }
        Ok(Response::new(response))
    }

    async fn get_rating_list(
        &self,
        call: Request<GetRatingListRequest>,
    ) -> Reply<GetRatingListResponse> {
        self.authorise(&call, Permission::Read)?;
        Ok(Response::new(self.lists.get(call.into_inner()).await?))
    }

    async fn get_imported_pgn(
        &self,
        call: Request<GetImportedPgnRequest>,
    ) -> Reply<GetImportedPgnResponse> {
        self.authorise(&call, Permission::Read)?;
        let (id, part) = (parse(&call.get_ref().id)?, call.get_ref().part);
        let read = self.store.read(move |tx| {
            let packed = tx.imported_pgn(require_tournament(tx, id)?.id, part)?;
            Ok::<_, Error>(
                packed
                    .map(|bytes| std::io::read_to_string(zstd::Decoder::new(&bytes[..])?))
                    .transpose()?,
            )
        });
        Ok(Response::new(GetImportedPgnResponse { pgn: read.await? }))
    }

    async fn get_queue(&self, call: Request<GetQueueRequest>) -> Reply<GetQueueResponse> {
        self.authorise(&call, Permission::Read)?;
        let tournaments = self.tournaments.dispatcher.queue().await?;
        Ok(Response::new(GetQueueResponse { tournaments }))
    }
}

/// Returns the position of `wanted` among `names`, or `None` if no name is wanted.
fn number_of<'a>(
    kind: &'static str,
    wanted: Option<String>,
    mut names: impl Iterator<Item = &'a str>,
) -> Result<Option<usize>, Invalid> {
    let Some(name) = wanted else { return Ok(None) };
    names.position(|known| known == name).map(Some).ok_or(Invalid::NotInTournament { kind, name })
}
