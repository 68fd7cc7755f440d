//! Opening a stream to an arbiter, for as many attempts as that takes.

use std::time::Duration;

use backon::BackoffBuilder;
use rookery_client::{BACKOFF, Client, ClientError, Connection};
use rookery_proto::v1::{self, work_request, work_response};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_stream::{StreamExt, wrappers::ReceiverStream};
use tonic::Streaming;

use super::silence::SilenceTimer;

const MAX_QUEUED_REQUESTS: usize = 64;
/// The wait for a `Welcome` starts short, so that a frozen arbiter behind a load balancer is left
/// quickly. It doubles after each timeout, so that a slow arbiter is reached in the end.
const FIRST_WELCOME_TIMEOUT: Duration = Duration::from_secs(5);
const MAX_WELCOME_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Stream {
    pub connection: Connection,
    /// `None` once the worker has closed its half of the stream.
    pub requests: Option<mpsc::Sender<v1::WorkRequest>>,
    pub responses: Streaming<v1::WorkResponse>,
    pub silence: SilenceTimer,
}

/// How the last stream was lost.
pub(super) enum Loss {
    /// The arbiter ended the stream without an error. The next attempt shows why.
    Ended,
    Broken(ClientError),
    /// The arbiter sent nothing for this long.
    Silent(Duration),
}

/// Tries to open a stream until one opens, or is refused. `silence_limit` is the last stream's.
pub(super) async fn open(
    client: Client,
    hello: v1::Hello,
    loss: Option<Loss>,
    silence_limit: Option<Duration>,
) -> Result<(Stream, v1::Welcome), ClientError> {
    let mut pauses = BACKOFF.build();
    let mut has_warned = false;
    if let Some(Loss::Broken(error)) = &loss {
        warn_once(&mut has_warned, error);
    }
    // After a silence, half of each lease's time has passed already.
    if matches!(loss, Some(Loss::Ended | Loss::Broken(_))) {
        sleep(pauses.next().unwrap_or_default()).await;
    }
    let mut patience = silence_limit.unwrap_or(FIRST_WELCOME_TIMEOUT).min(MAX_WELCOME_TIMEOUT);
    loop {
        match attempt(&client, &hello, &mut patience).await {
            Ok((stream, welcome)) => {
                let address = stream.connection.address();
                tracing::debug!("connected to the arbiter at {address}");
                if has_warned || loss.is_some() {
                    tracing::info!("reached the arbiter at {address}");
                }
                return Ok((stream, welcome));
            }
            Err(error) if error.is_transient() => warn_once(&mut has_warned, &error),
            Err(error) => return Err(error),
        }
        sleep(pauses.next().unwrap_or_default()).await;
    }
}

fn warn_once(has_warned: &mut bool, error: &ClientError) {
    if !std::mem::replace(has_warned, true) {
        tracing::warn!("{error}. Still trying");
    }
}

/// Waits for a `Welcome` for `patience`, and doubles `patience` if none comes.
async fn attempt(
    client: &Client,
    hello: &v1::Hello,
    patience: &mut Duration,
) -> Result<(Stream, v1::Welcome), ClientError> {
    let connection = client.connection().await?;
    let waited = *patience;
    timeout(waited, greet(client, connection.clone(), hello.clone())).await.unwrap_or_else(|_| {
        *patience = (2 * waited).min(MAX_WELCOME_TIMEOUT);
        Err(connection.give_up(format!("it sent no welcome in {waited:?}")))
    })
}

async fn greet(
    client: &Client,
    connection: Connection,
    hello: v1::Hello,
) -> Result<(Stream, v1::Welcome), ClientError> {
    let (requests, queued) = mpsc::channel(MAX_QUEUED_REQUESTS);
    let hello = v1::WorkRequest { message: Some(work_request::Message::Hello(hello)) };
    let messages = tokio_stream::once(hello).chain(ReceiverStream::new(queued));
    let mut responses = client.work_on(&connection, messages).await?;
    match responses.message().await?.and_then(|response| response.message) {
        Some(work_response::Message::Welcome(welcome)) => {
            let silence = SilenceTimer::new(welcome.ping_ms);
            Ok((Stream { connection, requests: Some(requests), responses, silence }, welcome))
        }
        _ => Err(connection.give_up("it sent no welcome")),
    }
}
