//! A real Redis and a real arbiter, with one long round-robin.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rookery_client::Client;
use tempfile::TempDir;

use crate::{Result, games::MAX_MOVES};

pub struct Cluster {
    pub id: String,
    pub address: String,
    redis_port: String,
    arbiter: Process,
    _redis: Process,
    folder: TempDir,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Cluster {
    pub async fn start(rookery: &Path, engines: u32) -> Result<Self> {
        let (folder, redis_port, address) =
            (tempfile::tempdir()?, free_port()?, format!("127.0.0.1:{}", free_port()?));
        let mut redis = Command::new("redis-server");
        redis
            .args(["--bind", "127.0.0.1", "--port", &redis_port, "--save", ""])
            .stdout(Stdio::null());
        let redis = Process(redis.spawn()?);
        until(async || tell_redis(&redis_port, &["ping"]).is_ok()).await?;

        let mut arbiter = Command::new(rookery);
        arbiter.args([
            "arbiter",
            "--listen",
            &address,
            "--redis",
            &format!("redis://127.0.0.1:{redis_port}"),
        ]);
        let arbiter =
            Process(arbiter.arg("--data").arg(folder.path()).env("ROOKERY_LOG", "warn").spawn()?);
        let reader = Client::new(&address, None)?;
        until(async || reader.tournaments(None).await.is_ok()).await?;

        let mut file = format!(
            "configurations = ['chess']\nrounds = 1000000\ntime_control = '60+0.6'\nadjudication.max_moves = {MAX_MOVES}\n"
        );
        file.extend((0..engines).map(|number| {
            format!(
                "[[engines]]\nname = 'e{number}'\nbuiltin = 'random'\noptions.Seed = {number}\n"
            )
        }));
        let path = folder.path().join("bench.toml");
        fs::write(&path, file)?;
        let tournament = rookery_files::load(&path, &rookery_lab::builtins())?.tournament;
        let mut cluster =
            Self { id: String::new(), address, redis_port, arbiter, _redis: redis, folder };
        cluster.id = cluster.client()?.submit(&tournament).await?.id;
        Ok(cluster)
    }

    /// Returns a client with a connection of its own.
    pub fn client(&self) -> Result<Client> {
        let token = fs::read_to_string(self.folder.path().join("tokens/admin"))?;
        Ok(Client::new(&self.address, Some(&token))?)
    }

    pub fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.arbiter.0.id()))?;
        Ok(number_after(&status, "VmHWM:")? * 1_024.0 / 1e6)
    }

    pub fn redis_megabytes(&self) -> Result<f64> {
        Ok(number_after(&tell_redis(&self.redis_port, &["info", "memory"])?, "used_memory:")? / 1e6)
    }

    /// Returns the size of the store, with its write-ahead log.
    pub fn store_bytes(&self) -> Result<u64> {
        let size = |name| Ok(fs::metadata(self.folder.path().join(name))?.len());
        ["rookery.db", "rookery.db-wal"].into_iter().map(size).sum()
    }
}

fn free_port() -> Result<String> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string())
}

fn tell_redis(port: &str, command: &[&str]) -> Result<String> {
    let output = Command::new("redis-cli").args(["-p", port]).args(command).output()?;
    Ok(String::from_utf8(
        output.status.success().then_some(output.stdout).ok_or("Redis does not answer")?,
    )?)
}

fn number_after(text: &str, label: &str) -> Result<f64> {
    let rest = text.split_once(label).ok_or_else(|| format!("no {label}"))?.1;
    Ok(rest.split_whitespace().next().unwrap_or_default().parse()?)
}

async fn until(holds: impl AsyncFn() -> bool) -> Result<()> {
    for _ in 0..1_000 {
        if holds().await {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Err("a server did not start".into())
}
