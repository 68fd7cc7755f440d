//! A connection to Redis that is opened again after any failure.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use redis::{AsyncConnectionConfig, Client, RedisResult, aio::MultiplexedConnection};

const TIMEOUT: Duration = Duration::from_secs(3);

/// `redis::aio::ConnectionManager` is not used, because it gives up for good once its password is
/// refused, and keeps to a server that has gone silent or become a replica.
#[derive(Clone)]
pub(super) struct Connection {
    client: Arc<Client>,
    open: Arc<Mutex<Option<MultiplexedConnection>>>,
}

impl Connection {
    pub fn new(client: Client) -> Self {
        Self { client: client.into(), open: Arc::default() }
    }

    /// Runs `commands` on the open connection, or else on a new one. The caller does any retrying.
    pub async fn run<T, F: Future<Output = RedisResult<T>>>(
        &self,
        commands: impl FnOnce(MultiplexedConnection) -> F,
    ) -> RedisResult<T> {
        let open = self.open.lock().clone();
        let connection = match open {
            Some(connection) => connection,
            None => {
                let config = AsyncConnectionConfig::new()
                    .set_connection_timeout(Some(TIMEOUT))
                    .set_response_timeout(Some(TIMEOUT));
                let new = self.client.get_multiplexed_async_connection_with_config(&config).await?;
                self.open.lock().insert(new).clone()
            }
        };
        commands(connection).await.inspect_err(|_| *self.open.lock() = None)
    }
}
