//! Staying a live arbiter, and exchanging summaries with the others.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout_at};

use crate::logic::dispatch::{DispatcherHandle, Summary};
use crate::logic::outage::Outage;
use crate::storage::queue::{Queue, RedisQueue};
use crate::storage::store::StoreError;
use crate::storage::store::postgres::{DatabaseError, LiveArbiter, Membership};

const MAX_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
const EXCHANGE_INTERVAL: Duration = Duration::from_millis(200);
const SUMMARY_LIFETIME: Duration = Duration::from_secs(2);
/// Even with a very short lease, a shorter silence of Redis or PostgreSQL is no outage.
const MIN_OUTAGE: Duration = Duration::from_millis(750);
/// An arbiter that reaches Redis, and yet leaves no summary in ours for this long, has another Redis.
const SIGN_OF_ANOTHER_REDIS: Duration = Duration::from_secs(30);

pub struct Peers {
    id: String,
    lease: Duration,
    dispatcher: DispatcherHandle,
    outage: watch::Sender<Option<Outage>>,
    others: Mutex<Vec<LiveArbiter>>,
    redis_answered_at: Mutex<Instant>,
}

impl Peers {
    pub fn new(
        id: String,
        lease: Duration,
        dispatcher: DispatcherHandle,
        outage: watch::Sender<Option<Outage>>,
    ) -> Self {
        let (others, redis_answered_at) = (Mutex::default(), Instant::now().into());
        Self { id, lease, dispatcher, outage, others, redis_answered_at }
    }

    /// Returns only if this arbiter must stop.
    pub async fn run(self, membership: Membership, queue: Queue) -> DatabaseError {
        let exchanges = async {
            match &queue {
                Queue::Redis(redis) => self.keep_exchanging(redis).await,
                Queue::Memory(_) => std::future::pending().await,
            }
        };
        tokio::select! {
            error = self.keep_renewing(membership) => error,
            never = exchanges => match never {},
        }
    }

    async fn keep_renewing(&self, membership: Membership) -> DatabaseError {
        let (membership, mut renewed_at) = (Arc::new(Mutex::new(membership)), Instant::now());
        loop {
            let reaches_redis =
                self.redis_answered_at.lock().elapsed() < MIN_OUTAGE.max(self.lease / 4);
            let membership = membership.clone();
            let mut renewal = spawn_blocking(move || membership.lock().renew(reaches_redis));
            // After half a lease, workers still have the time to renew their jobs through another arbiter.
            let deadline = renewed_at + MIN_OUTAGE.max(self.lease / 2);
            let answer = match timeout_at(deadline, &mut renewal).await {
                Ok(answer) => answer,
                Err(_) => {
                    self.set_outage(Some(Outage::Database));
                    renewal.await
                }
            };
            match answer.unwrap_or_else(|panic| Err(StoreError::from(panic).into())) {
                Ok(others) => {
                    renewed_at = Instant::now();
                    // While Redis is down for all, workers may as well report their games here.
                    let is_alone_without =
                        !reaches_redis && others.iter().any(|it| it.reaches_redis);
                    self.set_outage(is_alone_without.then_some(Outage::Redis));
                    *self.others.lock() = others;
                }
                Err(error @ (DatabaseError::TooNew | DatabaseError::SeveralWithoutRedis)) => {
                    return error;
                }
                Err(error) if Instant::now() >= deadline => {
                    tracing::debug!("{error}");
                    self.set_outage(Some(Outage::Database));
                }
                Err(error) => tracing::warn!("{error}"),
            }
            sleep(MAX_RENEWAL_INTERVAL.min(self.lease / 8)).await;
        }
    }

    fn set_outage(&self, outage: Option<Outage>) {
        if *self.outage.borrow() != outage {
            match outage {
                Some(outage) => tracing::warn!("{outage}, so it takes no workers"),
                None => tracing::info!("the arbiter takes workers again"),
            }
            self.outage.send_replace(outage);
        }
    }

    async fn keep_exchanging(&self, redis: &RedisQueue) -> std::convert::Infallible {
        let mut all_heard_at = Instant::now();
        loop {
            let others = self
                .others
                .lock()
                .iter()
                .filter(|it| it.reaches_redis)
                .map(|it| it.id.clone())
                .collect::<Vec<_>>();
            let own = self.dispatcher.summary().await.unwrap_or_default().encode_to_vec();
            let answer = redis.exchange(&self.id, own, SUMMARY_LIFETIME, &others).await;
            if answer.is_ok() {
                *self.redis_answered_at.lock() = Instant::now();
            }
            let messages = answer.unwrap_or_default();
            if messages.iter().all(Option::is_some) {
                all_heard_at = Instant::now();
            } else if all_heard_at.elapsed() > SIGN_OF_ANOTHER_REDIS.max(2 * self.lease) {
                tracing::error!(
                    "another arbiter uses another Redis, so games are played twice; give all the same `--redis`"
                );
                all_heard_at = Instant::now();
            }
            let summaries =
                messages.iter().flatten().filter_map(|it| Summary::decode(&it[..]).ok());
            self.dispatcher.hear_from_peers(summaries.collect()).await;
            sleep(EXCHANGE_INTERVAL).await;
        }
    }
}
