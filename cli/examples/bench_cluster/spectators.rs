//! Browsers that follow the tournament: half on its page, and half on its live view.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy, sink};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time;

use crate::{Result, cluster::Cluster};

/// The interval at which the pages' script refreshes a page.
const REFRESH: Duration = Duration::from_secs(2);

/// The simulated browsers, which disconnect when this is dropped.
pub struct Spectators(JoinSet<Result<()>>);

impl Spectators {
    pub fn start(cluster: &Cluster, count: u32) -> Self {
        let (page, mut all) = (format!("/tournaments/{}", cluster.id), JoinSet::new());
        for number in 0..count {
            let (address, delay) = (cluster.addresses[0].clone(), REFRESH * number / count);
            if number % 2 == 0 {
                all.spawn(refresh(address, page.clone(), delay));
            } else {
                all.spawn(refresh(address.clone(), format!("{page}/live"), delay));
                all.spawn(listen(address, format!("{page}/live/events")));
            }
        }
        Self(all)
    }

    /// Fails if the arbiter has refused any spectator.
    pub fn check(mut self) -> Result<()> {
        self.0
            .try_join_next()
            .map_or(Ok(()), |ended| ended?.and(Err("a spectator's stream ended".into())))
    }
}

/// Reads up to the body, and returns its length if that is known.
async fn get(stream: &mut BufReader<TcpStream>, path: &str) -> Result<u64> {
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: arbiter\r\n\r\n").as_bytes()).await?;
    let mut head = String::new();
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    if !head.starts_with("HTTP/1.1 200") {
        return Err(format!("{path}: {head}").into());
    }
    Ok(head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
        .unwrap_or(u64::MAX))
}

async fn refresh(address: String, path: String, delay: Duration) -> Result<()> {
    time::sleep(delay).await;
    let mut stream = BufReader::new(TcpStream::connect(address).await?);
    loop {
        let length = get(&mut stream, &path).await?;
        copy(&mut (&mut stream).take(length), &mut sink()).await?;
        time::sleep(REFRESH).await;
    }
}

async fn listen(address: String, path: String) -> Result<()> {
    let mut stream = BufReader::new(TcpStream::connect(address).await?);
    get(&mut stream, &path).await?;
    Ok(copy(&mut stream, &mut sink()).await.map(drop)?)
}
