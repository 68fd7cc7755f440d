//! Staying a live arbiter, and exchanging summaries with the others.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use prost::Message;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout_at};

use crate::logic::dispatch::{DispatcherHandle, Summary};
use crate::logic::outage::{Outage, OutageWatch};
use crate::storage::queue::RedisQueue;
use crate::storage::store::StoreError;
use crate::storage::store::postgres::{DatabaseError, LiveArbiter, Membership, Postgres};

const MAX_RENEWAL_INTERVAL: Duration = Duration::from_secs(1);
const EXCHANGE_INTERVAL: Duration = Duration::from_millis(200);
const SUMMARY_LIFETIME: Duration = Duration::from_secs(2);
/// Even with a very short lease, a shorter silence of Redis or PostgreSQL is no outage.
const MIN_OUTAGE: Duration = Duration::from_millis(750);
/// An arbiter that reaches Redis, and yet leaves no summary in ours for this long, has another Redis.
const MAX_PEER_SILENCE: Duration = Duration::from_secs(30);

pub struct Peers {
    id: String,
    postgres: Postgres,
    lease: Duration,
    outage: watch::Sender<Option<Outage>>,
    others: Mutex<Vec<LiveArbiter>>,
    /// `None` until the arbiter starts to serve.
    redis_answered_at: Mutex<Option<Instant>>,
}

impl Peers {
    pub fn new(id: String, postgres: Postgres, lease: Duration) -> Arc<Self> {
        let (outage, others, redis_answered_at) = Default::default();
        Arc::new(Self { id, postgres, lease, outage, others, redis_answered_at })
    }

    pub fn outage(&self) -> OutageWatch {
        self.outage.subscribe()
    }

    /// Keeps this arbiter live. Returns only if the arbiter must stop.
    pub async fn keep_renewing(self: Arc<Self>, membership: Membership) -> DatabaseError {
        let (membership, mut renewed_at) = (Arc::new(Mutex::new(membership)), Instant::now());
        let mut is_failing = false;
        loop {
            let is_recent = |at: Instant| at.elapsed() < MIN_OUTAGE.max(self.lease / 4);
            let reaches_redis = self.redis_answered_at.lock().is_none_or(is_recent);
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
                    (renewed_at, is_failing) = (Instant::now(), false);
                    // While Redis is down for all, workers may as well report their games here.
                    let only_others_reach_redis =
                        !reaches_redis && others.iter().any(|it| it.reaches_redis);
                    self.set_outage(only_others_reach_redis.then_some(Outage::Redis));
                    *self.others.lock() = others;
                }
                Err(error @ (DatabaseError::TooNew | DatabaseError::SeveralWithoutRedis)) => {
                    return error;
                }
                Err(error) => {
                    if !std::mem::replace(&mut is_failing, true) {
                        tracing::warn!("{error}");
                    }
                    if Instant::now() >= deadline {
                        self.set_outage(Some(Outage::Database));
                    }
                }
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
            self.postgres.set_down(outage == Some(Outage::Database));
            self.outage.send_replace(outage);
        }
    }

    /// Tells the other arbiters what this one's dispatcher is doing, and the dispatcher what they are doing.
    pub async fn keep_exchanging(self: Arc<Self>, redis: RedisQueue, dispatcher: DispatcherHandle) {
        let mut all_heard_at = Instant::now();
        loop {
            let reachable = |others: &[LiveArbiter]| -> Vec<_> {
                others.iter().filter(|it| it.reaches_redis).map(|it| it.id.clone()).collect()
            };
            let others = reachable(&self.others.lock());
            let own = dispatcher.summary().await.unwrap_or_default().encode_to_vec();
            self.redis_answered_at.lock().get_or_insert_with(Instant::now);
            let answer = redis.exchange(&self.id, own, SUMMARY_LIFETIME, &others).await;
            if answer.is_ok() {
                *self.redis_answered_at.lock() = Some(Instant::now());
            }
            let messages = answer.unwrap_or_default();
            if messages.iter().all(Option::is_some) {
                all_heard_at = Instant::now();
            } else if all_heard_at.elapsed() > MAX_PEER_SILENCE.max(2 * self.lease) {
                tracing::error!(
                    "an arbiter of this arena is not heard through this Redis; unless it is still starting, give all the same `--redis`, or games are played twice"
                );
                all_heard_at = Instant::now();
            }
            let summaries =
                messages.iter().flatten().filter_map(|it| Summary::decode(&it[..]).ok());
            dispatcher.hear_from_peers(summaries.collect()).await;
            sleep(EXCHANGE_INTERVAL).await;
        }
    }
}
