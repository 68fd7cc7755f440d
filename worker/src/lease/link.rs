//! The worker's one stream to the arbiter, opened again whenever it breaks.

use std::time::Duration;

use futures_util::future::BoxFuture;
use rookery_client::{Client, ClientError};
use rookery_proto::v1::{self, work_request, work_response};
use tokio::sync::mpsc;

use super::opening::{Loss, Stream, open};

pub(super) struct Link {
    client: Client,
    hello: v1::Hello,
    state: LinkState,
}

enum LinkState {
    Opening(BoxFuture<'static, Result<(Stream, v1::Welcome), ClientError>>),
    Open(Box<Stream>),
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
        Self { state: opening(&client, &hello, None, None), client, hello }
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
                        biased;
                        response = stream.responses.message() => response,
                        limit = stream.silence.exceeded() => {
                            self.reopen(Some(Loss::Silent(limit)));
                            return Ok(LinkEvent::Ended);
                        }
                        Some(()) = async { full?.reserve().await.ok().map(drop) } => return Ok(LinkEvent::Writable),
                    };
                    stream.silence.reset();
                    let loss = match response {
                        Ok(Some(v1::WorkResponse { message: Some(message) })) => {
                            return Ok(LinkEvent::Message(message));
                        }
                        // A newer arbiter may say things that this worker does not know.
                        Ok(Some(_)) => continue,
                        _ if stream.requests.is_none() => None,
                        Ok(None) => Some(Loss::Ended),
                        Err(status) => match ClientError::from(status) {
                            error if error.is_transient() => Some(Loss::Broken(error)),
                            error => {
                                self.reopen(None);
                                return Err(error);
                            }
                        },
                    };
                    self.reopen(loss);
                    return Ok(LinkEvent::Ended);
                }
            }
        }
    }

    fn reopen(&mut self, loss: Option<Loss>) {
        let mut silence_limit = None;
        if let LinkState::Open(stream) = &self.state {
            silence_limit = stream.silence.limit();
            if loss.is_some() {
                stream.connection.discard();
            }
            if let Some(Loss::Silent(limit)) = loss {
                let address = stream.connection.address();
                tracing::warn!(
                    "the arbiter at {address} has sent nothing for {limit:?}; leaving it"
                );
            }
        }
        self.state = opening(&self.client, &self.hello, loss, silence_limit);
    }
}

fn opening(
    client: &Client,
    hello: &v1::Hello,
    loss: Option<Loss>,
    silence_limit: Option<Duration>,
) -> LinkState {
    LinkState::Opening(Box::pin(open(client.clone(), hello.clone(), loss, silence_limit)))
}
