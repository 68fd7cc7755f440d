//! Workers whose games take no time. A slot asks for a job as soon as its last is acknowledged.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

use rookery_client::Client;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use rookery_proto::v1::{self, Disposition};
use rookery_rules::Configuration;
use rookery_tournament::Transcript;
use tokio::{sync::mpsc, task::JoinSet, time};
use tokio_stream::wrappers::ReceiverStream;

use crate::{Result, cluster::Cluster, games};

/// The interval of a real worker's heartbeats, under the default lease.
const HEARTBEAT: Duration = Duration::from_millis(3_750);

const GLIMPSE: Duration = Duration::from_millis(250);

pub struct Slots {
    shared: Arc<SlotState>,
    workers: JoinSet<Result<()>>,
}

struct SlotState {
    chess: Configuration,
    /// The games of the first indexes.
    ready_made: Arc<[Transcript]>,
    reported: AtomicU64,
    stored: AtomicU64,
    is_resting: AtomicBool,
}

impl Slots {
    pub fn start(
        cluster: &Cluster,
        workers: u32,
        slots_each: u32,
        ready_made: Arc<[Transcript]>,
    ) -> Result<Self> {
        let shared = Arc::new(SlotState {
            chess: games::chess()?,
            ready_made,
            reported: 0.into(),
            stored: 0.into(),
            is_resting: false.into(),
        });
        let worker = |number| Ok(work(cluster.client(number)?, number, slots_each, shared.clone()));
        Ok(Self { workers: (0..workers).map(worker).collect::<Result<_>>()?, shared })
    }

    pub fn stored(&self) -> u64 {
        self.shared.stored.load(Relaxed)
    }

    pub async fn wait_for(&mut self, games: u64) -> Result<()> {
        self.until(|slots| slots.stored() >= games).await
    }

    /// Returns the games acknowledged per second, over the `count` games that follow the first `after`.
    pub async fn rate(&mut self, after: u64, count: u64) -> Result<f64> {
        self.wait_for(after).await?;
        let (started, first) = (Instant::now(), self.stored());
        self.wait_for(first + count).await?;
        Ok((self.stored() - first) as f64 / started.elapsed().as_secs_f64())
    }

    /// At rest, slots hold their jobs and report nothing.
    pub async fn rest(&mut self, is_resting: bool) -> Result<()> {
        self.shared.is_resting.store(is_resting, Relaxed);
        self.until(|slots| !is_resting || slots.stored() == slots.shared.reported.load(Relaxed))
            .await
    }

    async fn until(&mut self, holds: impl Fn(&Self) -> bool) -> Result<()> {
        while !holds(self) {
            if let Ok(Some(ended)) =
                time::timeout(Duration::from_millis(5), self.workers.join_next()).await
            {
                ended??;
            }
        }
        Ok(())
    }
}

async fn work(client: Client, number: u32, slots: u32, shared: Arc<SlotState>) -> Result<()> {
    let (requests, queued) = mpsc::channel(4 * slots as usize + 8);
    let say = async |message| requests.send(v1::WorkRequest { message: Some(message) }).await;
    let builtins = rookery_lab::builtins().iter().map(Into::into).collect();
    let name = format!("worker-{number}");
    say(Say::Hello(v1::Hello {
        name,
        instance: number.into(),
        slots,
        builtins,
        wants_pings: true,
        ..Default::default()
    }))
    .await?;
    say(Say::Demand(v1::Demand { jobs: slots })).await?;
    // Thousands at once would overflow the arbiter's backlog of connections.
    time::sleep(Duration::from_micros(200) * number).await;
    let mut responses = client.work(ReceiverStream::new(queued)).await?;

    // The job of each game that has no receipt, and the games not yet reported.
    let (mut held, mut unplayed) = (HashMap::<u64, v1::JobKey>::new(), Vec::new());
    let mut heartbeat = time::interval(HEARTBEAT);
    let (mut watched, mut glimpses) = (None::<(v1::JobKey, usize)>, time::interval(GLIMPSE));
    glimpses.set_missed_tick_behavior(time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = heartbeat.tick() => {
                let jobs = held.iter().filter(|&(index, _)| !held.contains_key(&(index ^ 1)) || index % 2 == 0);
                say(Say::Heartbeat(v1::Heartbeat { jobs: jobs.map(|(_, job)| job.clone()).collect() })).await?;
            }
            _ = glimpses.tick(), if watched.is_some() => {
                if let Some((job, plies)) = &mut watched {
                    *plies += 1;
                    say(Say::Glimpse(glimpse(&shared.chess, job, *plies)?)).await?;
                }
                watched.take_if(|(job, _)| !held.contains_key(&job.first_index));
            }
            response = responses.message() => match response?.ok_or("the arbiter hung up")?.message {
                Some(Heard::Job(job)) => for game in job.games {
                    held.insert(game.index, job.key.clone().unwrap_or_default());
                    unplayed.push(game.index);
                },
                Some(Heard::Attention(asked)) => watched = asked.job.filter(|_| asked.watched).map(|job| (job, games::MAX_MOVES)),
                Some(Heard::Receipt(receipt)) if receipt.disposition() == Disposition::Stored => {
                    shared.stored.fetch_add(1, Relaxed);
                    held.remove(&receipt.index);
                    if !held.contains_key(&(receipt.index ^ 1)) {
                        say(Say::Demand(v1::Demand { jobs: 1 })).await?;
                    }
                }
                Some(Heard::Receipt(receipt)) => return Err(format!("not stored: {receipt:?}").into()),
                _ => {}
            },
        }
        while let Some(index) = unplayed.pop_if(|_| !shared.is_resting.load(Relaxed)) {
            shared.reported.fetch_add(1, Relaxed);
            let packed_transcript = Some(match shared.ready_made.get(index as usize) {
                Some(game) => game.into(),
                None => (&games::play(&shared.chess, index)?).into(),
            });
            let tournament = held[&index].tournament.clone();
            say(Say::Report(v1::Report {
                tournament,
                index,
                packed_transcript,
                ..Default::default()
            }))
            .await?;
        }
    }
}

/// A job's first game, as if it had come so far.
fn glimpse(chess: &Configuration, job: &v1::JobKey, plies: usize) -> Result<v1::Glimpse> {
    let v1::Transcript { mut moves, mut thoughts, .. } =
        (&games::play(chess, job.first_index)?).into();
    moves.truncate(plies);
    thoughts.truncate(plies);
    let transcript = Some(v1::Transcript { moves, thoughts, ..Default::default() });
    Ok(v1::Glimpse {
        fen: None,
        job: Some(job.clone()),
        index: job.first_index,
        transcript,
        clocks_ms: vec![30_000; 2],
        thinker: Some(1),
    })
}
