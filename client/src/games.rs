//! Reading games: those that are stored, and those still to come.

use std::vec;

use backon::BackoffBuilder;
use rookery_proto::{ConfigurationCache, v1};
use rookery_tournament::GameRecord;
use tonic::Streaming;

use crate::{BACKOFF, Client, ClientError};

impl Client {
    /// A tournament's games in the order that they are stored, from the first.
    pub fn new_games(&self, id: &str) -> NewGames {
        let request = v1::WatchGamesRequest { id: id.to_owned(), after: None };
        NewGames {
            client: self.clone(),
            request,
            stream: None,
            boards: ConfigurationCache::default(),
        }
    }

    /// A tournament's stored games from `from_index` on, in index order.
    pub async fn games(&self, id: &str, from_index: u64) -> Result<Games, ClientError> {
        let request = v1::ListGamesRequest { id: id.to_owned(), from_index };
        let pages = self.answer(self.arbiter_service().list_games(request).await)?;
        Ok(Games { pages, page: Vec::new().into_iter(), boards: ConfigurationCache::default() })
    }
}

/// Stored games, fetched as they are read.
#[derive(Debug)]
pub struct Games {
    pages: Streaming<v1::ListGamesResponse>,
    page: vec::IntoIter<v1::Game>,
    boards: ConfigurationCache,
}

impl Games {
    /// The next game, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<GameRecord>, ClientError> {
        loop {
            if let Some(game) = self.page.next() {
                return Ok(Some(self.boards.record(game)?));
            }
            match self.pages.message().await? {
                Some(page) => self.page = page.games.into_iter(),
                None => return Ok(None),
            }
        }
    }
}

/// Games as they come in, through any outage of the arbiter.
#[derive(Debug)]
pub struct NewGames {
    client: Client,
    request: v1::WatchGamesRequest,
    stream: Option<Streaming<v1::WatchGamesResponse>>,
    boards: ConfigurationCache,
}

impl NewGames {
    /// The next few games, or `None` once all are read and the tournament has stopped running.
    ///
    /// No game is lost if the future is dropped.
    pub async fn next(&mut self) -> Result<Option<Vec<GameRecord>>, ClientError> {
        let mut pauses = BACKOFF.build();
        loop {
            match self.receive().await {
                Ok(None) => return Ok(None),
                Ok(Some(v1::WatchGamesResponse { games, cursor })) => {
                    self.request.after = Some(cursor);
                    return Ok(Some(
                        games
                            .into_iter()
                            .map(|game| self.boards.record(game))
                            .collect::<Result<_, _>>()?,
                    ));
                }
                Err(error) if error.is_transient() => {
                    self.stream = None;
                    tokio::time::sleep(pauses.next().unwrap_or_default()).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn receive(&mut self) -> Result<Option<v1::WatchGamesResponse>, ClientError> {
        let stream =
            match &mut self.stream {
                Some(stream) => stream,
                closed => closed.insert(self.client.answer(
                    self.client.arbiter_service().watch_games(self.request.clone()).await,
                )?),
            };
        Ok(stream.message().await?)
    }
}
