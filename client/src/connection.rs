//! One connection to one arbiter, which notes the first outage that any call meets.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use http_body::Frame;
use tonic::body::Body;
use tonic::codegen::Bytes;
use tonic::transport::Channel;
use tonic::{Code, Status};
use tower::{Service, ServiceExt};

use crate::error::{is_outage, outage, with_address};
use crate::{ClientError, proxy};

/// A connection to the arbiter that a [`Client`](crate::Client) has chosen. Clones share it.
#[derive(Clone, Debug)]
pub struct Connection {
    address: Arc<str>,
    channel: Channel,
    is_discarded: Arc<AtomicBool>,
}

impl Connection {
    pub(crate) fn new(address: Arc<str>, channel: Channel) -> Self {
        Self { address, channel, is_discarded: Arc::default() }
    }

    /// Returns the arbiter's address, for messages.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Makes the client open a new connection for its next call, unless it has already replaced
    /// this one. Calls in progress go on.
    pub fn discard(&self) {
        self.is_discarded.store(true, Ordering::Relaxed);
    }

    /// Discards the connection after an outage that the caller detected, and returns the error.
    pub fn give_up(&self, cause: impl Into<String>) -> ClientError {
        self.note_failure(outage(cause)).into()
    }

    pub(crate) fn is_discarded(&self) -> bool {
        self.is_discarded.load(Ordering::Relaxed)
    }

    pub(crate) async fn send(self, request: Request<Body>) -> Result<Response<Body>, Status> {
        let response = self.channel.clone().oneshot(request).await;
        let response = response.map_err(|error| Status::from_error(error.into()));
        let response = response.and_then(proxy::as_grpc).map_err(|it| self.note_failure(it))?;
        match Status::from_header_map(response.headers()) {
            Some(status) if status.code() == Code::Ok => Ok(response),
            Some(status) => Err(self.note_failure(status)),
            None => Ok(response.map(|body| Body::new(CheckedBody::new(body, self)))),
        }
    }

    fn note_failure(&self, status: Status) -> Status {
        if is_outage(&status) {
            self.discard();
        }
        with_address(status, &self.address)
    }
}

impl Service<Request<Body>> for Connection {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        Box::pin(self.clone().send(request))
    }
}

/// A response body that fails unless it ends with the status `OK`. Without this, tonic reports a
/// body that a proxy cuts in the middle of a message as an internal error.
struct CheckedBody {
    body: Body,
    connection: Connection,
    has_ended: bool,
}

impl CheckedBody {
    fn new(body: Body, connection: Connection) -> Self {
        Self { body, connection, has_ended: false }
    }
}

impl http_body::Body for CheckedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        let status = match &frame {
            Some(Ok(frame)) if frame.is_data() => None,
            _ if std::mem::replace(&mut self.has_ended, true) => None,
            Some(Ok(frame)) => frame.trailers_ref().and_then(Status::from_header_map),
            Some(Err(status)) => Some(status.clone()),
            None => Some(outage("the answer was cut short")),
        };
        let failure = status.filter(|status| status.code() != Code::Ok);
        Poll::Ready(failure.map(|status| Err(self.connection.note_failure(status))).or(frame))
    }
}

#[tokio::test]
async fn an_answer_that_ends_in_the_middle_of_a_message_is_an_outage() {
    let unused = Channel::from_static("http://unused").connect_lazy();
    let connection = Connection::new("unused".into(), unused);
    let body = Body::new(String::from("\0\0\0\0\x09half"));
    let mut body = CheckedBody::new(body, connection.clone());
    let mut next = async || {
        std::future::poll_fn(|cx| http_body::Body::poll_frame(Pin::new(&mut body), cx)).await
    };
    assert!(next().await.unwrap().unwrap().is_data());
    assert!(ClientError::from(next().await.unwrap().unwrap_err()).is_transient());
    assert!(connection.is_discarded());
}
