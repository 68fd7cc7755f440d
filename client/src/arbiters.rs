//! Sending each call over the current connection, and replacing that connection after an outage.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::{BoxFuture, FutureExt, Shared, ready};
use http::{Request, Response};
use parking_lot::Mutex;
use tonic::{Status, body::Body, transport::Channel};
use tower::Service;

use crate::{Connection, address::Address, choice::choose};

const IN_PROCESS: &str = "this process";

type Choice = Shared<BoxFuture<'static, Result<Connection, Status>>>;

/// Where a client's connections lead.
#[derive(Debug)]
pub(crate) enum Target {
    InProcess(Channel),
    Addresses(Vec<Address>),
}

/// The arbiters that a client may call. Clones share one connection. No call is ever repeated.
#[derive(Clone, Debug)]
pub(crate) struct Arbiters {
    target: Arc<Target>,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    /// The latest choice of an arbiter, which may be in progress.
    choice: Option<Choice>,
    /// The address of the last connection that was discarded.
    previous: Option<String>,
}

impl Arbiters {
    pub fn new(target: Target) -> Self {
        Self { target: Arc::new(target), state: Arc::default() }
    }

    /// Returns the current connection, or a new one if the last was discarded.
    pub async fn connection(&self) -> Result<Connection, Status> {
        self.choice().await
    }

    fn choice(&self) -> Choice {
        let state = &mut *self.state.lock();
        if let Some(choice) = &state.choice {
            match choice.peek() {
                Some(Ok(old)) if old.is_discarded() => state.previous = Some(old.address().into()),
                Some(Err(_)) => {}
                Some(Ok(_)) | None => return choice.clone(),
            }
        }
        let without_check = |connection| ready(Ok(connection)).boxed().shared();
        let choice = match &*self.target {
            Target::InProcess(channel) => {
                without_check(Connection::new(IN_PROCESS.into(), channel.clone()))
            }
            Target::Addresses(list) if list.len() == 1 => without_check(list[0].connect()),
            Target::Addresses(list) => {
                let choice = choose(list.clone(), state.previous.clone()).boxed().shared();
                // If every caller is cancelled, a later one must not inherit an expired deadline.
                tokio::spawn(choice.clone());
                choice
            }
        };
        state.choice.insert(choice).clone()
    }
}

impl Service<Request<Body>> for Arbiters {
    type Response = Response<Body>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Response<Body>, Status>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let choice = self.choice();
        Box::pin(async { choice.await?.send(request).await })
    }
}
