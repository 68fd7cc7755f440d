//! Reading a tournament's games, and playing games with people.

use std::vec;

use backon::BackoffBuilder;
use rookery_proto::{ConfigurationCache, v1};
use rookery_tournament::{Engine, Fault, GameRecord};
use tonic::Streaming;

use crate::error::{body, required};
use crate::{BACKOFF, Client, Result};

impl Client {
    /// Starts a game with people in it. Only this response has the secrets that let them move.
    pub async fn start_play(&self, request: v1::StartPlayRequest) -> Result<v1::StartPlayResponse> {
        body(self.play_service().start_play(request).await)
    }

    /// Moves or resigns for the person whose secret is in the request.
    pub async fn make_move(&self, request: v1::MakeMoveRequest) -> Result<()> {
        body(self.play_service().make_move(request).await).map(drop)
    }

    /// Returns one page of a tournament's games that match a filter, and the `after` of the next page.
    pub async fn search_games(
        &self,
        request: v1::SearchGamesRequest,
    ) -> Result<(Vec<GameRecord>, Option<u64>)> {
        let (page, mut configurations) = (
            body(self.browse_service().search_games(request).await)?,
            ConfigurationCache::default(),
        );
        Ok((
            page.items
                .into_iter()
                .map(|game| configurations.record(game))
                .collect::<Result<_, _>>()?,
            page.next,
        ))
    }

    /// Returns a game's forfeit with its dialogue, and the engine that forfeited.
    pub async fn forfeit(&self, id: &str, index: u64) -> Result<(Fault, Engine)> {
        let answer = body(
            self.arbiter_service()
                .get_forfeit(v1::GetForfeitRequest { id: id.to_owned(), index })
                .await,
        )?;
        Ok((
            required(answer.fault, "fault")?.try_into()?,
            required(answer.engine, "engine")?.try_into()?,
        ))
    }

    /// Follows a tournament's games from the first, in the order that they are stored.
    pub fn watch_games(&self, id: &str) -> GameStream {
        let request = v1::WatchGamesRequest { id: id.to_owned(), after: None };
        let configurations = ConfigurationCache::default();
        GameStream { client: self.clone(), request, stream: None, configurations }
    }

    /// Returns a tournament's stored games from `from_index` on, in index order.
    pub async fn games(&self, id: &str, from_index: u64) -> Result<Games> {
        let request = v1::ListGamesRequest { id: id.to_owned(), from_index };
        let pages = body(self.arbiter_service().list_games(request).await)?;
        Ok(Games { pages, page: Vec::new().into_iter(), configurations: Default::default() })
    }
}

/// Stored games, fetched as they are read.
#[derive(Debug)]
pub struct Games {
    pages: Streaming<v1::ListGamesResponse>,
    page: vec::IntoIter<v1::Game>,
    configurations: ConfigurationCache,
}

impl Games {
    /// Returns the next game, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<GameRecord>> {
        loop {
            if let Some(game) = self.page.next() {
                return Ok(Some(self.configurations.record(game)?));
            }
            match self.pages.message().await? {
                Some(page) => self.page = page.games.into_iter(),
                None => return Ok(None),
            }
        }
    }
}

/// A tournament's games as they are stored. The stream reconnects after an outage of the arbiter.
#[derive(Debug)]
pub struct GameStream {
    client: Client,
    request: v1::WatchGamesRequest,
    stream: Option<Streaming<v1::WatchGamesResponse>>,
    configurations: ConfigurationCache,
}

impl GameStream {
    /// Returns the next few games, or `None` once all are read and the tournament has stopped.
    ///
    /// No game is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<Vec<GameRecord>>> {
        let mut pauses = BACKOFF.build();
        loop {
            match self.receive().await {
                Ok(None) => return Ok(None),
                Ok(Some(v1::WatchGamesResponse { games, cursor })) => {
                    self.request.after = Some(cursor);
                    let records = games.into_iter().map(|game| self.configurations.record(game));
                    return Ok(Some(records.collect::<Result<_, _>>()?));
                }
                Err(error) if error.is_transient() => {
                    self.stream = None;
                    tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn receive(&mut self) -> Result<Option<v1::WatchGamesResponse>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            closed => {
                let opened = self.client.arbiter_service().watch_games(self.request.clone()).await;
                closed.insert(body(opened)?)
            }
        };
        Ok(stream.message().await?)
    }
}
