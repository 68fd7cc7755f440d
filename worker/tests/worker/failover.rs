//! A worker and its client, with several arbiters on TCP ports of this machine.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rookery_client::{Client, ClientError};
use rookery_proto::v1;
use rookery_proto::v1::work_request::Message as Said;
use rookery_proto::v1::work_response::Message as Told;
use rookery_proto::v1::worker_service_server::WorkerServiceServer;
use rookery_worker::WorkerSettings;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::mpsc;
use tokio_stream::{StreamExt, wrappers::TcpListenerStream};
use tonic::{Status, transport::Server};
use tonic_health::ServingStatus::{self, NotServing, Serving};
use tonic_health::server::{HealthReporter, health_reporter};

use crate::arbiter::{Arbiter, Ends, Files, Service};
use crate::leases::{GATED, open_gate};
use crate::mock::{Mock, job, programs};

/// Makes the worker leave after a second of silence.
const WITH_PINGS: v1::Welcome = v1::Welcome { lease_ms: 200, ping_ms: 50 };

/// A mock arbiter on a port of its own.
struct Listening {
    address: String,
    health: HealthReporter,
    connections: Arc<AtomicUsize>,
}

impl Listening {
    /// Starts an arbiter that passes its workers' streams to `streams`.
    async fn start(status: ServingStatus, streams: &mpsc::Sender<Ends>) -> Self {
        let (address, listener) = frozen().await;
        let (health, health_service) = health_reporter();
        health.set_service_status("", status).await;
        let connections = Arc::new(AtomicUsize::new(0));
        let count = connections.clone();
        let incoming = TcpListenerStream::new(listener).map(move |connection| {
            count.fetch_add(1, Ordering::Relaxed);
            connection
        });
        let service = Service { streams: streams.clone(), files: Files::default() };
        let routes = Server::builder()
            .add_service(health_service)
            .add_service(WorkerServiceServer::new(service));
        tokio::spawn(routes.serve_with_incoming(incoming));
        Self { address, health, connections }
    }

    fn connections(&self) -> usize {
        self.connections.load(Ordering::Relaxed)
    }
}

/// Returns an address that accepts connections and never answers, while the listener lives.
async fn frozen() -> (String, TcpListener) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    (format!("http://{}", listener.local_addr().unwrap()), listener)
}

/// Returns an address that refuses connections, while the socket lives.
fn dead() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}

fn client(addresses: &[&str]) -> Client {
    Client::new(&addresses.join(","), None).unwrap()
}

fn start_worker(addresses: &[&str], streams: mpsc::Receiver<Ends>, mocks: &[&Mock]) -> Arbiter {
    let settings = WorkerSettings::new("test".into(), 1, programs(mocks));
    Arbiter::start(client(addresses), settings, streams, Files::default())
}

#[tokio::test]
async fn concurrent_calls_share_the_one_arbiter_that_serves() {
    let (streams, _unread) = mpsc::channel(8);
    let (dead, frozen) = (dead(), frozen().await);
    let unready = Listening::start(NotServing, &streams).await;
    let serving = Listening::start(Serving, &streams).await;
    let list = format!(" {} ,{}, {},{}, ", dead.0, frozen.0, unready.address, serving.address);
    let client = Client::new(&list, None).unwrap();
    let (first, second) = tokio::join!(client.connection(), client.connection());
    assert_eq!([first.unwrap().address(), second.unwrap().address()], [&serving.address; 2]);
    client.work(tokio_stream::pending()).await.unwrap();
    assert_eq!(serving.connections(), 1);
}

#[tokio::test]
async fn clients_spread_over_the_arbiters() {
    let (streams, _unread) = mpsc::channel(8);
    let a = Listening::start(Serving, &streams).await;
    let b = Listening::start(Serving, &streams).await;
    let mut chose_a = 0;
    for _ in 0..40 {
        let connection = client(&[&a.address, &b.address]).connection().await.unwrap();
        chose_a += usize::from(connection.address() == a.address);
    }
    assert!((1..40).contains(&chose_a), "{chose_a}");
}

#[tokio::test]
async fn if_no_arbiter_serves_the_error_has_each_cause_and_a_later_call_chooses_again() {
    let (streams, _unread) = mpsc::channel(8);
    let (dead, frozen) = (dead(), frozen().await);
    let unready = Listening::start(NotServing, &streams).await;
    let client = client(&[&dead.0, &frozen.0, &unready.address]);
    let error = client.tournaments(None).await.unwrap_err();
    assert!(error.is_transient());
    for cause in [
        format!("{}: Connection refused", dead.0),
        format!("{}: it does not answer", frozen.0),
        format!("{}: it is not serving", unready.address),
    ] {
        assert!(error.to_string().contains(&cause), "{error}");
    }
    unready.health.set_service_status("", Serving).await;
    assert_eq!(client.connection().await.unwrap().address(), unready.address);
}

#[tokio::test]
async fn an_arbiters_own_outage_is_named_and_does_not_discard_a_newer_connection() {
    let (sender, mut streams) = mpsc::channel(8);
    // A single address gets no health check.
    let arbiter = Listening::start(NotServing, &sender).await;
    let client = client(&[&arbiter.address]);
    let open = async || client.work(tokio_stream::pending()).await.unwrap();
    for mut old in [open().await, open().await] {
        let outage = Status::unavailable("the arbiter cannot reach PostgreSQL");
        streams.recv().await.unwrap().1.send(Err(outage)).await.unwrap();
        assert_eq!(
            ClientError::from(old.message().await.unwrap_err()).to_string(),
            format!(
                "the arbiter cannot serve for now: {}: the arbiter cannot reach PostgreSQL",
                arbiter.address
            )
        );
        open().await;
        assert_eq!(arbiter.connections(), 2);
    }
}

#[tokio::test]
async fn a_call_that_finds_its_arbiter_unavailable_is_not_repeated_but_the_next_moves_on() {
    let ((gone, _), (working, _unread)) = (mpsc::channel(8), mpsc::channel(8));
    let a = Listening::start(Serving, &gone).await;
    let b = Listening::start(NotServing, &working).await;
    let client = client(&[&a.address, &b.address]);
    client.connection().await.unwrap();
    a.health.set_service_status("", NotServing).await;
    b.health.set_service_status("", Serving).await;
    assert!(client.work(tokio_stream::pending()).await.unwrap_err().is_transient());
    client.work(tokio_stream::pending()).await.unwrap();
}

#[test]
fn a_list_with_a_bad_entry_is_refused() {
    for (list, named) in [
        ("", r#""""#),
        (",", r#"",""#),
        ("a:1,,b:1", r#""a:1,,b:1""#),
        ("a:1,ftp://b:1", r#""ftp://b:1""#),
        ("a:1 b:1", r#""http://a:1 b:1""#),
    ] {
        let error = Client::new(list, None).unwrap_err();
        let start = format!("{named} is not an arbiter's address");
        assert!(error.is_bad_input() && error.to_string().starts_with(&start), "{error}");
    }
}

#[tokio::test]
async fn a_worker_leaves_a_silent_arbiter_and_reports_its_game_in_progress_to_the_next() {
    let mocks = [&Mock::new("a", GATED), &Mock::new("b", "")];
    let (sender, streams) = mpsc::channel(8);
    let first = Listening::start(Serving, &sender).await;
    let next = Listening::start(NotServing, &sender).await;
    let mut arbiter = start_worker(&[&first.address, &next.address], streams, &mocks);
    arbiter.welcome_with(WITH_PINGS).await;
    first.health.set_service_status("", NotServing).await;
    next.health.set_service_status("", Serving).await;
    arbiter.assign(&job(4, "chess", "nodes=1", &mocks)).await;
    mocks[0].thinking().await;

    arbiter.welcome().await;
    let held = vec![v1::JobKey { tournament: "0000000000000007".into(), first_index: 4 }];
    assert_eq!(arbiter.next().await, Some(Said::Heartbeat(v1::Heartbeat { jobs: held })));
    open_gate(mocks[0]);
    assert_eq!(arbiter.report().await.index, 4);
    assert_eq!(mocks[0].heard("ucinewgame").len(), 1);
}

#[tokio::test]
async fn a_worker_stays_while_pings_come_and_opens_a_new_connection_for_each_silence() {
    let (sender, streams) = mpsc::channel(8);
    let balancer = Listening::start(Serving, &sender).await;
    let mut arbiter = start_worker(&[&balancer.address], streams, &[]);
    arbiter.welcome_with(WITH_PINGS).await;
    let mut pings = tokio::time::interval(Duration::from_millis(50));
    for _ in 0..30 {
        pings.tick().await;
        arbiter.tell(Told::Ping(v1::Ping {})).await;
    }
    assert_eq!(balancer.connections(), 1);

    // The second stream gets no `Welcome`.
    arbiter.hello().await;
    assert_eq!(balancer.connections(), 2);
    arbiter.welcome().await;
    assert_eq!(balancer.connections(), 3);
}
