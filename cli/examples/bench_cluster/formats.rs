//! How busy each format keeps 64 slots, whose games take uneven times.

use std::path::Path;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_client::Client;
use rookery_proto::v1;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use tokio::{sync::mpsc, task::JoinSet, time};
use tokio_stream::wrappers::ReceiverStream;

use crate::cluster::{Cluster, Setup, Store};
use crate::{Result, at_least, games};

const SLOTS: u32 = 64;
const GAME_MILLISECONDS: std::ops::Range<u64> = 100..900;
/// A tournament is over when no game has been played for this long.
const QUIET: Duration = Duration::from_secs(3);
/// Each format's name, keys and engines, and the share of the slots that it must keep busy.
const FORMATS: [(&str, &str, u32, f64); 4] = [
    ("adaptive", "format = 'adaptive'\nadaptive.max_games = 5000", 32, 0.9),
    ("ladder", "format = 'ladder'\nladder = { max_games = 300, target_error = 1 }", 32, 0.9),
    ("Swiss", "format = 'swiss'\nrounds = 9", 128, 0.0),
    ("knockout", "format = 'knockout'\nrounds = 2", 128, 0.0),
];

type Requests = mpsc::Sender<v1::WorkRequest>;

/// Returns whether every share reaches its floor. The slots only sleep, so the formats run together.
pub async fn measure(rookery: &Path) -> Result<bool> {
    let (setup, mut runs) = (Setup { store: Store::Sqlite, arbiters: 1 }, Vec::new());
    for (_, keys, engines, _) in FORMATS {
        let cluster = Cluster::start(rookery, setup, keys, engines).await?;
        runs.push((tokio::spawn(busy_share(cluster.client(0)?)), cluster));
    }
    let mut holds = true;
    for ((name, _, engines, floor), (run, _cluster)) in FORMATS.into_iter().zip(runs) {
        holds &= at_least(
            &format!("{name} of {engines} engines, share of slots busy"),
            run.await??,
            floor,
        );
    }
    Ok(holds)
}

/// Plays every job, and returns the slots' share of the time from the first job to the last game's end.
async fn busy_share(client: Client) -> Result<f64> {
    let (requests, queued) = mpsc::channel(1_024);
    let builtins = rookery_lab::builtins().iter().map(Into::into).collect();
    let hello = v1::Hello { name: "sleeper".into(), slots: SLOTS, builtins, ..Default::default() };
    say(&requests, Say::Hello(hello)).await?;
    say(&requests, Say::Demand(v1::Demand { jobs: SLOTS })).await?;
    let mut responses = client.work(ReceiverStream::new(queued)).await?;

    let (mut playing, mut held, mut heartbeat) =
        (JoinSet::new(), Vec::new(), time::interval(QUIET / 3));
    let (mut began, mut ended, mut busy) = (None, Instant::now(), Duration::ZERO);
    while !held.is_empty() || ended.elapsed() < QUIET {
        tokio::select! {
            _ = heartbeat.tick() => say(&requests, Say::Heartbeat(v1::Heartbeat { jobs: held.clone() })).await?,
            Some(played) = playing.join_next() => {
                let (key, time) = played??;
                held.retain(|other| *other != key);
                (ended, busy) = (Instant::now(), busy + time);
                say(&requests, Say::Demand(v1::Demand { jobs: 1 })).await?;
            }
            response = responses.message() => {
                if let Some(Heard::Job(job)) = response?.ok_or("the arbiter hung up")?.message {
                    began.get_or_insert_with(Instant::now);
                    held.extend(job.key.clone());
                    playing.spawn(play(job, requests.clone()));
                }
            }
        }
    }
    Ok(busy.div_duration_f64((ended - began.ok_or("no job came")?) * SLOTS))
}

/// Returns the job's key, and how long its games took.
async fn play(job: v1::Job, requests: Requests) -> Result<(v1::JobKey, Duration)> {
    let (key, began) = (job.key.unwrap_or_default(), Instant::now());
    for index in job.games.iter().map(|game| game.index) {
        let length = ChaCha8Rng::seed_from_u64(index).random_range(GAME_MILLISECONDS);
        time::sleep(Duration::from_millis(length)).await;
        let (tournament, transcript) =
            (key.tournament.clone(), Some((&games::play(&games::chess()?, index)?).into()));
        say(
            &requests,
            Say::Report(v1::Report { tournament, index, transcript, ..Default::default() }),
        )
        .await?;
    }
    Ok((key, began.elapsed()))
}

async fn say(requests: &Requests, message: Say) -> Result<()> {
    Ok(requests.send(v1::WorkRequest { message: Some(message) }).await?)
}
