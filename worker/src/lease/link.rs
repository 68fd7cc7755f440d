//! The worker's one stream to the arbiter, opened again whenever it breaks.

use std::{pin::Pin, time::Duration};

use rookery_client::{Backoff, Client, ClientError};
use rookery_proto::v1::{self, work_request, work_response};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::{Status, Streaming};

const MAX_QUEUED_REQUESTS: usize = 64;
const WELCOME_TIMEOUT: Duration = Duration::from_secs(30);

type Opening =
    Pin<Box<dyn Future<Output = (Backoff, Result<(Stream, v1::Welcome), ClientError>)> + Send>>;

pub(super) struct Link {
    client: Client,
    hello: v1::Hello,
    state: State,
    /// Whether the log has been told that the arbiter is out of reach.
    lost: bool,
}

enum State {
    Opening(Opening),
    Open(Box<Stream>),
}

struct Stream {
    /// `None` once the worker has said its last.
    requests: Option<mpsc::Sender<v1::WorkRequest>>,
    responses: Streaming<v1::WorkResponse>,
}

/// What the link has to tell.
#[expect(clippy::large_enum_variant, reason = "each is taken apart at once")]
pub(super) enum LinkEvent {
    /// A new stream begins with a `Welcome`.
    Message(work_response::Message),
    /// There is room to send again.
    Room,
    /// The stream has ended, and another will be opened.
    Ended,
}

impl Link {
    pub fn new(client: Client, hello: v1::Hello) -> Self {
        Self { state: opening(&client, &hello, None), client, hello, lost: false }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open(_))
    }

    /// Sends messages for as long as there are any and the stream has room. It never waits.
    pub fn send(&self, mut next: impl FnMut() -> Option<work_request::Message>) {
        let State::Open(stream) = &self.state else { return };
        while let Some(Ok(room)) = stream.requests.as_ref().map(mpsc::Sender::try_reserve) {
            let Some(message) = next() else { return };
            room.send(v1::WorkRequest { message: Some(message) });
        }
    }

    /// Ends the worker's half of the stream. The arbiter ends its own once it has read it all.
    pub fn finish(&mut self) {
        if let State::Open(stream) = &mut self.state {
            stream.requests = None;
        }
    }

    /// Fails only if trying again cannot help. Nothing is lost if this is cancelled.
    pub async fn news(&mut self) -> Result<LinkEvent, ClientError> {
        loop {
            match &mut self.state {
                State::Opening(attempt) => match attempt.await {
                    (_, Ok((stream, welcome))) => {
                        tracing::debug!("connected to the arbiter at {}", self.client.address());
                        if std::mem::take(&mut self.lost) {
                            tracing::info!("reached the arbiter at {}", self.client.address());
                        }
                        self.state = State::Open(Box::new(stream));
                        return Ok(LinkEvent::Message(work_response::Message::Welcome(welcome)));
                    }
                    (backoff, Err(error)) => self.retry(error, backoff)?,
                },
                State::Open(stream) => {
                    let full = stream.requests.as_ref().filter(|requests| requests.capacity() == 0);
                    let response = tokio::select! {
                        response = stream.responses.message() => response,
                        Some(_) = async { full?.reserve().await.ok() } => return Ok(LinkEvent::Room),
                    };
                    match response {
                        Ok(Some(v1::WorkResponse { message: Some(message) })) => {
                            return Ok(LinkEvent::Message(message));
                        }
                        // A newer arbiter may say things that this worker does not know.
                        Ok(Some(_)) => continue,
                        _ if stream.requests.is_none() => {
                            self.state = opening(&self.client, &self.hello, None)
                        }
                        Ok(None) => self.retry(
                            Status::unavailable("it ended the stream").into(),
                            Backoff::default(),
                        )?,
                        Err(status) => self.retry(status.into(), Backoff::default())?,
                    }
                    return Ok(LinkEvent::Ended);
                }
            }
        }
    }

    fn retry(&mut self, error: ClientError, backoff: Backoff) -> Result<(), ClientError> {
        self.state = opening(&self.client, &self.hello, Some(backoff));
        if !error.is_transient() {
            return Err(error);
        }
        if !std::mem::replace(&mut self.lost, true) {
            tracing::warn!(
                "no word from the arbiter at {}, and trying again: {error}",
                self.client.address()
            );
        }
        Ok(())
    }
}

/// Opens a stream, after waiting out `backoff` if there is one.
fn opening(client: &Client, hello: &v1::Hello, mut backoff: Option<Backoff>) -> State {
    let (client, hello) = (client.clone(), hello.clone());
    State::Opening(Box::pin(async move {
        if let Some(backoff) = &mut backoff {
            backoff.wait().await;
        }
        let opened = timeout(WELCOME_TIMEOUT, open(&client, hello)).await;
        (backoff.unwrap_or_default(), opened.unwrap_or_else(|_| Err(unwelcome())))
    }))
}

async fn open(client: &Client, hello: v1::Hello) -> Result<(Stream, v1::Welcome), ClientError> {
    let (requests, queued) = mpsc::channel(MAX_QUEUED_REQUESTS);
    let hello = v1::WorkRequest { message: Some(work_request::Message::Hello(hello)) };
    let mut responses =
        client.work(tokio_stream::once(hello).chain(ReceiverStream::new(queued))).await?;
    match responses.message().await?.and_then(|response| response.message) {
        Some(work_response::Message::Welcome(welcome)) => {
            Ok((Stream { requests: Some(requests), responses }, welcome))
        }
        _ => Err(unwelcome()),
    }
}

fn unwelcome() -> ClientError {
    Status::unavailable("it sent no welcome").into()
}
