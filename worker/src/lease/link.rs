//! The worker's one stream to the arbiter, opened again whenever it breaks.

use std::time::Duration;

use futures_util::future::BoxFuture;
use rookery_client::{Client, ClientError, retry_through_outage};
use rookery_proto::v1::{self, work_request, work_response};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::{Status, Streaming};

const MAX_QUEUED_REQUESTS: usize = 64;
const WELCOME_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Link {
    client: Client,
    hello: v1::Hello,
    state: LinkState,
}

enum LinkState {
    Opening(BoxFuture<'static, Result<(Stream, v1::Welcome), ClientError>>),
    Open(Box<Stream>),
}

struct Stream {
    /// `None` once the worker has closed its half of the stream.
    requests: Option<mpsc::Sender<v1::WorkRequest>>,
    responses: Streaming<v1::WorkResponse>,
}

/// What happened on the stream to the arbiter.
#[expect(clippy::large_enum_variant, reason = "each is taken apart at once")]
pub(super) enum LinkEvent {
    /// A message from the arbiter. The first on each stream is a `Welcome`.
    Message(work_response::Message),
    /// There is room to send again.
    Writable,
    /// The stream has ended, and another will be opened.
    Ended,
}

impl Link {
    pub fn new(client: Client, hello: v1::Hello) -> Self {
        Self { state: opening(&client, &hello, None), client, hello }
    }

    pub fn is_open(&self) -> bool {
        matches!(self.state, LinkState::Open(_))
    }

    /// Sends messages from `next` for as long as the stream has room. Never waits.
    pub fn send(&self, mut next: impl FnMut() -> Option<work_request::Message>) {
        let LinkState::Open(stream) = &self.state else { return };
        while let Some(Ok(room)) = stream.requests.as_ref().map(mpsc::Sender::try_reserve) {
            let Some(message) = next() else { return };
            room.send(v1::WorkRequest { message: Some(message) });
        }
    }

    /// Ends the worker's half of the stream. The arbiter ends its own once it has read it all.
    pub fn finish(&mut self) {
        if let LinkState::Open(stream) = &mut self.state {
            stream.requests = None;
        }
    }

    /// Waits for the next event. Fails only if trying again cannot help. Safe to cancel.
    pub async fn next_event(&mut self) -> Result<LinkEvent, ClientError> {
        loop {
            match &mut self.state {
                LinkState::Opening(attempts) => {
                    let (stream, welcome) = attempts.await.inspect_err(|_| self.reopen(None))?;
                    self.state = LinkState::Open(Box::new(stream));
                    return Ok(LinkEvent::Message(work_response::Message::Welcome(welcome)));
                }
                LinkState::Open(stream) => {
                    let full = stream.requests.as_ref().filter(|requests| requests.capacity() == 0);
                    let response = tokio::select! {
                        response = stream.responses.message() => response,
                        Some(_) = async { full?.reserve().await.ok() } => return Ok(LinkEvent::Writable),
                    };
                    let error = match response {
                        Ok(Some(v1::WorkResponse { message: Some(message) })) => {
                            return Ok(LinkEvent::Message(message));
                        }
                        // A newer arbiter may say things that this worker does not know.
                        Ok(Some(_)) => continue,
                        _ if stream.requests.is_none() => None,
                        Ok(None) => Some(Status::unavailable("it ended the stream").into()),
                        Err(status) => Some(ClientError::from(status)),
                    };
                    match error {
                        Some(error) if !error.is_transient() => {
                            self.reopen(None);
                            return Err(error);
                        }
                        outage => self.reopen(outage),
                    }
                    return Ok(LinkEvent::Ended);
                }
            }
        }
    }

    fn reopen(&mut self, outage: Option<ClientError>) {
        self.state = opening(&self.client, &self.hello, outage);
    }
}

/// Tries to open a stream until one opens, or is refused. The `outage` that ended the last stream
/// counts as the first attempt, so that it is logged and a pause follows it.
fn opening(client: &Client, hello: &v1::Hello, mut outage: Option<ClientError>) -> LinkState {
    let (client, hello) = (client.clone(), hello.clone());
    LinkState::Opening(Box::pin(async move {
        let (address, mut was_lost) = (client.address(), false);
        let attempt = || {
            let (outage, opened) = (outage.take(), open(&client, hello.clone()));
            async {
                outage.map_or(Ok(()), Err)?;
                timeout(WELCOME_TIMEOUT, opened).await.unwrap_or_else(|_| Err(no_welcome()))
            }
        };
        let opened = retry_through_outage(attempt, |error| {
            tracing::warn!("no answer from the arbiter at {address}; trying again: {error}");
            was_lost = true;
        })
        .await?;
        tracing::debug!("connected to the arbiter at {address}");
        if was_lost {
            tracing::info!("reached the arbiter at {address}");
        }
        Ok(opened)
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
        _ => Err(no_welcome()),
    }
}

fn no_welcome() -> ClientError {
    Status::unavailable("it sent no welcome").into()
}
