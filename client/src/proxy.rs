//! Understanding the answers of a proxy that stands before the arbiter.
//!
//! A proxy's error page is HTML. tonic would try to decode it as a message, and report an internal
//! error in place of the outage that it is.

use std::{
    pin::Pin,
    task::{Context, Poll},
};

use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use tonic::{
    Status,
    body::Body,
    transport::{Channel, Error},
};
use tower::Service;

/// A channel on which every answer is gRPC.
#[derive(Clone, Debug)]
pub(crate) struct GrpcChannel(pub Channel);

impl Service<Request<Body>> for GrpcChannel {
    type Response = Response<Body>;
    type Error = Error;
    type Future = Pin<Box<dyn Future<Output = Result<Response<Body>, Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.0.poll_ready(context)
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        let response = self.0.call(request);
        Box::pin(async { response.await.map(as_grpc) })
    }
}

fn as_grpc(response: Response<Body>) -> Response<Body> {
    let (code, headers) = (response.status(), response.headers());
    let is_grpc = headers
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
    if headers.contains_key("grpc-status") || code == StatusCode::OK && is_grpc {
        return response;
    }
    let status = match code.as_u16() {
        413 => Status::failed_precondition(format!(
            "a proxy in front of the arbiter answered {code}; raise its limit on a request's size, in nginx with `client_max_body_size 0`"
        )),
        // Traefik answers 404 while the arbiter's container is down.
        404 | 408 | 429 | 500.. => {
            Status::unavailable(format!("a proxy in front of the arbiter answered {code}"))
        }
        _ => Status::failed_precondition(format!(
            "the server answered {code}, and not in gRPC; check the arbiter's address, and that any proxy passes gRPC on"
        )),
    };
    status.into_http()
}
