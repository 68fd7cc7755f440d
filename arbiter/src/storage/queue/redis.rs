//! The queue on Redis Streams. The work is done by `operations.lua`, one round trip for each operation.

use std::{collections::BTreeMap, time::Duration};

use redis::{Client, FromRedisValue, InfoDict, RedisError, Script, ToRedisArgs};
use rookery_tournament::TournamentId;

use super::{Holder, Lease, Queue, QueueError, Result, access::Link};

/// The first with `XPENDING … IDLE`, which finds the leases that have expired.
const OLDEST_VERSION: [u32; 2] = [6, 2];
const NO_ARGUMENTS: &[u64] = &[];

pub struct RedisQueue {
    connection: Link,
    script: Script,
    /// The start of every key.
    prefix: String,
}

impl From<RedisError> for QueueError {
    fn from(error: RedisError) -> Self {
        Self(error.to_string())
    }
}

impl RedisQueue {
    /// Fails unless Redis is recent enough, answers and runs our script. After that, a broken connection is made again.
    pub async fn connect(client: Client) -> Result<Self> {
        let script = Script::new(include_str!("operations.lua"));
        let mut queue = Self { connection: Link::new(client), script, prefix: "rookery".into() };
        // An ACL may forbid `INFO`. The trial below then finds what an old Redis lacks.
        let info =
            redis::cmd("INFO").arg("server").query_async::<InfoDict>(&mut queue.connection).await;
        if let Some(version) = info.ok().and_then(|info| info.get::<String>("redis_version")) {
            check_version(&version)?;
        }
        queue.try_out().await?;
        Ok(queue)
    }

    /// A queue of the same cluster, with a connection of its own.
    pub fn with_new_connection(&self) -> Self {
        let connection = self.connection.unopened();
        Self { connection, script: self.script.clone(), prefix: self.prefix.clone() }
    }

    /// Puts a job through the queue of a tournament that does not exist.
    pub async fn try_out(&mut self) -> Result<()> {
        let tournament = TournamentId::from(0);
        self.offer(tournament, &[0]).await?;
        self.expire(tournament, Duration::ZERO).await?;
        self.remove(tournament).await
    }

    /// Keeps to keys of this cluster's own. One restored from its backup has the same tournament ids.
    pub fn set_cluster(&mut self, id: &str) {
        self.prefix = format!("rookery:{id:.16}");
    }

    async fn run<T: FromRedisValue>(
        &mut self,
        operation: &str,
        tournament: TournamentId,
        arguments: impl ToRedisArgs,
    ) -> Result<Vec<T>> {
        let keys = ["jobs", "entries"].map(|key| format!("{}:{{{tournament}}}:{key}", self.prefix));
        let mut call = self.script.key(&keys);
        let answer = call.arg(operation).arg(arguments).invoke_async(&mut self.connection).await;
        if answer.as_ref().is_err_and(|error: &RedisError| error.to_string().contains("NOGROUP")) {
            redis::cmd("DEL").arg(&keys).exec_async(&mut self.connection).await?;
        }
        Ok(answer?)
    }
}

impl Queue for RedisQueue {
    async fn offer(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()> {
        self.run::<u64>("offer", tournament, jobs).await.map(drop)
    }

    async fn claim(&mut self, tournament: TournamentId, leases: &[Lease]) -> Result<Vec<Lease>> {
        let named: Vec<_> = leases.iter().map(|&(job, holder)| (job, consumer(holder))).collect();
        let refused: Vec<usize> = self.run("claim", tournament, named).await?;
        Ok(refused.into_iter().filter_map(|position| leases.get(position).copied()).collect())
    }

    async fn release(
        &mut self,
        tournament: TournamentId,
        holder: Holder,
        jobs: &[u64],
    ) -> Result<()> {
        self.run::<u64>("release", tournament, (consumer(holder), jobs)).await.map(drop)
    }

    async fn expire(&mut self, tournament: TournamentId, lease: Duration) -> Result<Vec<u64>> {
        self.run("expire", tournament, lease.as_millis() as u64).await
    }

    async fn finish(&mut self, tournament: TournamentId, jobs: &[u64]) -> Result<()> {
        self.run::<u64>("finish", tournament, jobs).await.map(drop)
    }

    async fn contents(
        &mut self,
        tournament: TournamentId,
    ) -> Result<BTreeMap<u64, Option<Holder>>> {
        let entries: Vec<(u64, String)> = self.run("contents", tournament, NO_ARGUMENTS).await?;
        Ok(entries
            .into_iter()
            .map(|(job, consumer)| (job, u64::from_str_radix(&consumer, 16).ok().map(Holder)))
            .collect())
    }

    async fn remove(&mut self, tournament: TournamentId) -> Result<()> {
        self.run::<u64>("remove", tournament, NO_ARGUMENTS).await.map(drop)
    }
}

fn check_version(version: &str) -> Result<()> {
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    if numbers.len() >= 2 && numbers[..] < OLDEST_VERSION[..] {
        let [major, minor] = OLDEST_VERSION;
        return Err(QueueError(format!(
            "it is version {version}, and Rookery needs {major}.{minor} or later"
        )));
    }
    Ok(())
}

fn consumer(holder: Holder) -> String {
    format!("{:016x}", holder.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redis_before_6_2_is_refused() {
        let is_taken = ["5.0.14", "6.0.16", "6.2.0", "6.10.1", "10.0.0"]
            .map(|version| check_version(version).is_ok());
        assert_eq!(is_taken, [false, false, true, true, true]);
    }
}
