//! gRPC's health checks, by which clients and load balancers choose an arbiter.

use rookery_proto::v1::{arbiter_service_server, registry_service_server, worker_service_server};
use tonic_health::{ServingStatus, server::HealthReporter};

use crate::logic::outage::OutageWatch;

/// The empty name stands for the whole arbiter.
const SERVICES: [&str; 4] = [
    "",
    arbiter_service_server::SERVICE_NAME,
    registry_service_server::SERVICE_NAME,
    worker_service_server::SERVICE_NAME,
];

/// Sets the status of each service, now and whenever an outage begins or ends.
pub async fn report(reporter: HealthReporter, mut outage: OutageWatch) {
    set_all(&reporter, true).await;
    tokio::spawn(async move {
        while outage.changed().await.is_ok() {
            let is_serving = outage.borrow().is_none();
            set_all(&reporter, is_serving).await;
        }
    });
}

async fn set_all(reporter: &HealthReporter, is_serving: bool) {
    let status = if is_serving { ServingStatus::Serving } else { ServingStatus::NotServing };
    for service in SERVICES {
        reporter.set_service_status(service, status).await;
    }
}
