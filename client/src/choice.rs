//! Choosing one of several arbiters, by gRPC health checks.

use std::time::Duration;

use backon::BackoffBuilder;
use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::{sleep, timeout};
use tonic::Status;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::error::{outage, root_cause};
use crate::{BACKOFF, ClientError, Connection, address::Address};

/// How long one arbiter has to answer before the next is asked too.
const HEAD_START: Duration = Duration::from_millis(100);
/// How long each arbiter is asked for.
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);

/// Returns a connection to the first arbiter that says it is serving. The order is random, so that
/// workers spread out, but the `previous` arbiter, which has just failed, comes last.
pub(crate) async fn choose(
    addresses: Vec<Address>,
    previous: Option<String>,
) -> Result<Connection, Status> {
    let mut order: Vec<_> = addresses.iter().enumerate().collect();
    order.sort_by_cached_key(|(_, address)| {
        (previous.as_deref() == Some(&*address.url), getrandom::u32().unwrap_or_default())
    });
    let mut checks = FuturesUnordered::new();
    for (turn, (index, address)) in (0..).zip(order) {
        checks.push(async move {
            if turn > 0 {
                sleep(HEAD_START * turn).await;
            }
            (index, wait_until_serving(address).await)
        });
    }
    let mut failures = Vec::new();
    while let Some((index, outcome)) = checks.next().await {
        match outcome {
            Ok(connection) => return Ok(connection),
            Err(status) => failures.push((index, status)),
        }
    }
    failures.sort_by_key(|&(index, _)| index);
    let failures: Vec<_> = failures.into_iter().map(|(_, status)| status).collect();
    Err(explain(&addresses, &failures, previous.is_some()))
}

/// Checks an arbiter until it serves. Returns the last failure if it does not serve in time.
async fn wait_until_serving(address: &Address) -> Result<Connection, Status> {
    let mut last_failure = outage("it does not answer");
    let attempts = async {
        let mut pauses = BACKOFF.build();
        loop {
            match check(address).await {
                Err(status) if is_transient(&status) => last_failure = status,
                outcome => return outcome,
            }
            sleep(pauses.next().unwrap_or_default()).await;
        }
    };
    timeout(CHECK_TIMEOUT, attempts).await.unwrap_or(Err(last_failure))
}

/// Asks over a new connection, so that a load balancer can pick another arbiter each time.
async fn check(address: &Address) -> Result<Connection, Status> {
    let connection = address.connect();
    let answer = HealthClient::new(connection.clone()).check(HealthCheckRequest::default()).await?;
    match answer.get_ref().status() {
        ServingStatus::Serving => Ok(connection),
        _ => Err(outage("it is not serving, and its /readyz says why")),
    }
}

/// Returns the error for a list in which no arbiter serves. `failures` has one for each address.
///
/// A lasting failure, such as a bad certificate, is final unless the list `has_worked` and another
/// arbiter may come back. Otherwise one arbiter's expired certificate would end every worker
/// during a short outage of the others.
fn explain(addresses: &[Address], failures: &[Status], has_worked: bool) -> Status {
    let all = addresses.iter().zip(failures);
    let may_recover = has_worked && failures.iter().any(is_transient);
    if !may_recover && let Some((address, status)) = all.clone().find(|it| !is_transient(it.1)) {
        return match ClientError::from(status.clone()) {
            ClientError::Tls { .. } => status.clone(),
            _ => Status::failed_precondition(format!("{}: {}", address.url, cause(status))),
        };
    }
    let describe = |(address, status): (&Address, _)| format!("{}: {}", address.url, cause(status));
    outage(all.map(describe).collect::<Vec<_>>().join("; "))
}

fn cause(status: &Status) -> String {
    match ClientError::from(status.clone()) {
        ClientError::Tls { failure, .. } => failure.to_string(),
        ClientError::Refused { code, message } if message.is_empty() => format!(
            "its gRPC health check failed ({code:?}); check the address, and that any proxy passes on grpc.health.v1.Health"
        ),
        _ => root_cause(status),
    }
}

fn is_transient(status: &Status) -> bool {
    ClientError::from(status.clone()).is_transient()
}
