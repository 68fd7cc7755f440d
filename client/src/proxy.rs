//! Turning the HTTP errors of a reverse proxy in front of the arbiter into gRPC statuses.
//!
//! A proxy's error page is HTML. tonic would try to decode it as a message, and report an internal
//! error in place of the outage that it is.

use http::{Response, StatusCode, header::CONTENT_TYPE};
use tonic::{Status, body::Body};

use crate::error::outage;

/// Returns a gRPC response as it is, and converts any other into a status.
pub(crate) fn as_grpc(response: Response<Body>) -> Result<Response<Body>, Status> {
    let (code, headers) = (response.status(), response.headers());
    let is_grpc = headers
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
    if headers.contains_key("grpc-status") || (code == StatusCode::OK && is_grpc) {
        return Ok(response);
    }
    Err(match code.as_u16() {
        413 => Status::failed_precondition(format!(
            "a proxy in front of the arbiter answered {code}; raise its limit on a request's size, in nginx with `client_max_body_size 0`"
        )),
        // Traefik answers 404 while the arbiter's container is down.
        404 | 408 | 429 | 500.. => {
            outage(format!("a proxy in front of the arbiter answered {code}"))
        }
        _ => Status::failed_precondition(format!(
            "the server answered {code}, and not in gRPC; check the arbiter's address, and that any proxy passes gRPC on"
        )),
    })
}
