//! A real Redis, a real store and real arbiters, with one long round-robin.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fmt, fs};

use rookery_client::Client;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::process::{Process, number_after};
use crate::{Result, games::MAX_MOVES};

const POSTGRES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/postgres");

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Store {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub store: Store,
    pub arbiters: usize,
}

impl fmt::Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&match (self.store, self.arbiters) {
            (Store::Sqlite, _) => "SQLite".into(),
            (Store::Postgres, 1) => "PostgreSQL, 1 arbiter".into(),
            (Store::Postgres, arbiters) => format!("PostgreSQL, {arbiters} arbiters"),
        })
    }
}

pub struct Cluster {
    pub id: String,
    /// One for each arbiter.
    pub addresses: Vec<String>,
    arbiters: Vec<Process>,
    /// The server and its URL, or `None` on SQLite.
    postgres: Option<(Process, String)>,
    redis: Process,
    redis_port: String,
    folder: TempDir,
}

impl Cluster {
    /// Submits a tournament of `engines` bots, with the keys in `format`.
    pub async fn start(rookery: &Path, setup: Setup, format: &str, engines: u32) -> Result<Self> {
        let (folder, redis_port) = (tempfile::tempdir()?, free_port()?);
        let mut redis = Command::new("redis-server");
        redis
            .args(["--bind", "127.0.0.1", "--port", &redis_port, "--save", ""])
            .stdout(Stdio::null());
        let redis = Process::start(&mut redis, Signal::KILL)?;
        until("Redis", async || ask("redis-cli", &["-p", &redis_port, "ping"]).is_ok()).await?;
        let postgres = match setup.store {
            Store::Sqlite => None,
            Store::Postgres => Some(start_postgres(&folder.path().join("postgres")).await?),
        };
        let (id, addresses, arbiters) = Default::default();
        let mut cluster = Self { id, addresses, arbiters, postgres, redis, redis_port, folder };
        for _ in 0..setup.arbiters {
            cluster.add_arbiter(rookery).await?;
        }

        let mut file = format!(
            "configurations = ['chess']\ntime_control = '60+0.6'\nadjudication.max_moves = {MAX_MOVES}\n{format}\n"
        );
        file.extend((0..engines).map(|number| {
            format!(
                "[[engines]]\nname = 'e{number}'\nbuiltin = 'random'\noptions.Seed = {number}\n"
            )
        }));
        let path = cluster.folder.path().join("bench.toml");
        fs::write(&path, file)?;
        let tournament = rookery_files::load(&path, &rookery_lab::builtins())?.tournament;
        cluster.id = cluster.client(0)?.submit(&tournament).await?.id;
        Ok(cluster)
    }

    async fn add_arbiter(&mut self, rookery: &Path) -> Result<()> {
        let address = format!("127.0.0.1:{}", free_port()?);
        let mut arbiter = Command::new(rookery);
        arbiter
            .args(["arbiter", "--listen", &address])
            .args(["--redis", &format!("redis://127.0.0.1:{}", self.redis_port)])
            .args(self.postgres.iter().flat_map(|(_, url)| ["--database", url]))
            .arg("--data")
            .arg(self.folder.path().join("data"))
            .env_remove("ROOKERY_DATABASE")
            .env("ROOKERY_LOG", "warn");
        self.arbiters.push(Process::start(&mut arbiter, Signal::KILL)?);
        let reader = Client::new(&address, None)?;
        self.addresses.push(address);
        until("an arbiter", async || reader.tournaments(None).await.is_ok()).await
    }

    /// Returns a client with a connection of its own. Consecutive numbers take the arbiters in turn.
    pub fn client(&self, number: u32) -> Result<Client> {
        let token = fs::read_to_string(self.folder.path().join("data/tokens/admin"))?;
        Ok(Client::new(&self.addresses[number as usize % self.addresses.len()], Some(&token))?)
    }

    /// Returns the processor time so far of all the arbiters, of PostgreSQL and of Redis.
    pub fn processor_seconds(&self) -> Result<[f64; 3]> {
        Ok([
            self.arbiters.iter().map(Process::processor_seconds).sum::<Result<_>>()?,
            self.postgres.as_ref().map_or(Ok(0.0), |(server, _)| server.processor_seconds())?,
            self.redis.processor_seconds()?,
        ])
    }

    /// Returns the peak memory of the largest arbiter.
    pub fn peak_megabytes(&self) -> Result<f64> {
        self.arbiters.iter().try_fold(0.0, |most, arbiter| Ok(arbiter.peak_megabytes()?.max(most)))
    }

    pub fn redis_megabytes(&self) -> Result<f64> {
        let memory = ask("redis-cli", &["-p", &self.redis_port, "info", "memory"])?;
        Ok(number_after(&memory, "used_memory:")? / 1e6)
    }

    /// Returns the size of the store. SQLite's includes its write-ahead log, and PostgreSQL's does not.
    pub fn store_bytes(&self) -> Result<u64> {
        if let Some((_, url)) = &self.postgres {
            let sql = "SELECT pg_database_size(current_database())";
            return Ok(ask("psql", &["-XAtc", sql, url])?.trim().parse()?);
        }
        let size = |name| Ok(fs::metadata(self.folder.path().join("data").join(name))?.len());
        ["rookery.db", "rookery.db-wal"].into_iter().map(size).sum()
    }
}

/// Starts a server with the default settings, so that every commit waits for the disk.
async fn start_postgres(folder: &Path) -> Result<(Process, String)> {
    let (port, mut command) = (free_port()?, Command::new(POSTGRES));
    command.arg(folder).args(["-h", "127.0.0.1", "-p", &port, "-c", "log_min_messages=panic"]);
    let server = Process::start(&mut command, Signal::QUIT)?;
    let url = format!("postgres://rookery@127.0.0.1:{port}/postgres");
    until("PostgreSQL", async || ask("psql", &["-Xc", "SELECT 1", &url]).is_ok()).await?;
    Ok((server, url))
}

fn free_port() -> Result<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string())
}

/// Runs a server's client program, and returns what it prints.
fn ask(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).output()?;
    if !output.status.success() {
        return Err(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

async fn until(server: &str, answers: impl AsyncFn() -> bool) -> Result<()> {
    for _ in 0..1_000 {
        if answers().await {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Err(format!("{server} did not start").into())
}
