//! Turning the HTTP errors of a reverse proxy in front of the arbiter into gRPC statuses.
//!
//! A proxy's error page is HTML. tonic would try to decode it as a message, and report an internal
//! error in place of the outage that it is.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body::Frame;
use tonic::body::Body;
use tonic::codegen::Bytes;
use tonic::transport::{Channel, Error};
use tonic::{Code, Status};
use tower::Service;

/// A channel that converts every response which is not gRPC into a gRPC status.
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
    if headers.contains_key("grpc-status") {
        return response;
    } else if code == StatusCode::OK && is_grpc {
        return response.map(|body| Body::new(CheckedBody { body, has_ended: false }));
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

/// A response body that fails unless it ends with the status `OK`. Without this, tonic reports a
/// body that a proxy cuts in the middle of a message as an internal error.
struct CheckedBody {
    body: Body,
    has_ended: bool,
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
            Some(Err(_)) => None,
            None => Some(Status::unavailable("the answer was cut short")),
        };
        Poll::Ready(status.filter(|status| status.code() != Code::Ok).map(Err).or(frame))
    }
}

#[tokio::test]
async fn an_answer_that_ends_in_the_middle_of_a_message_is_an_outage() {
    let body = Body::new(String::from("\0\0\0\0\x09half"));
    let response = Response::builder().header(CONTENT_TYPE, "application/grpc").body(body).unwrap();
    let mut body = as_grpc(response).into_body();
    let mut next = async || {
        std::future::poll_fn(|cx| http_body::Body::poll_frame(Pin::new(&mut body), cx)).await
    };
    assert!(next().await.unwrap().unwrap().is_data());
    assert!(crate::ClientError::from(next().await.unwrap().unwrap_err()).is_transient());
}
