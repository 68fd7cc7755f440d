//! Watching games in progress.

use std::time::Duration;

use rookery_proto::v1;
use rookery_proto::v1::live_service_client::LiveServiceClient;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use tonic::Streaming;

use crate::support::{
    Arena, FakeWorker, ROOKERY, SKIP_WHEN_TRIED, eventually, from_the_start, next, randoms,
};

const GLIMPSES: &str = "rookery_live_updates_total";

pub async fn watch(arena: &Arena, id: &str) -> Streaming<v1::WatchLiveGamesResponse> {
    let request = v1::WatchLiveGamesRequest { id: id.into(), first_index: None };
    LiveServiceClient::new(arena.channel()).watch_live_games(request).await.unwrap().into_inner()
}

pub async fn game_when(
    stream: &mut Streaming<v1::WatchLiveGamesResponse>,
    holds: impl Fn(&v1::Game) -> bool,
) -> v1::LiveGame {
    loop {
        let live = next(stream).await.unwrap().game.unwrap();
        if holds(live.game.as_ref().unwrap()) {
            return live;
        }
    }
}

pub fn plies(game: &v1::Game) -> usize {
    game.transcript.as_ref().unwrap().moves.len()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_game_is_streamed_only_once_watched_even_in_mid_move_and_again_after_a_restart() {
    let mut arena = Arena::without_redis("");
    let place = arena.folder.path("").display().to_string();
    arena.folder.write("gate", "1").script(
        "engine",
        &format!(
            "{SKIP_WHEN_TRIED}
             while read -r line; do
               case $line in go*)
                 echo >> '{place}/asked'
                 until [ $(wc -l < '{place}/asked') -le \"0$(cat '{place}/gate')\" ]; do sleep 0.02; done ;;
               esac
               echo \"$line\"
             done | '{ROOKERY}' bot random"
        ),
    );
    let id = arena.submit(
        "name = 'slow'\nconfigurations = ['chess']\nrounds = 1\ntime_control = '1000'\n\
         [[engines]]\nname = 'a'\ncommand = './engine'\n[[engines]]\nname = 'b'\ncommand = './engine'",
    );
    let _worker = arena.worker("w", &["--no-sandbox"]);
    eventually("Black thinks", || (arena.folder.read("asked").len() == 2).then_some(()));
    let request = v1::ListLiveJobsRequest { id: id.clone() };
    let jobs = LiveServiceClient::new(arena.channel()).list_live_jobs(request).await.unwrap();
    let job = v1::LiveJob {
        first_index: 0,
        configuration: "chess".into(),
        engines: vec!["a".into(), "b".into()],
        worker: "w".into(),
    };
    assert_eq!((jobs.into_inner().items, arena.metric(GLIMPSES)), (vec![job], Some(0.0)));

    let mut stream = watch(&arena, &id).await;
    let first = game_when(&mut stream, |_| true).await;
    let game = first.game.as_ref().unwrap();
    assert_eq!(
        (game.index, &game.engines[..], &game.worker[..]),
        (0, &["a", "b"].map(String::from)[..], "w")
    );
    assert_eq!(game.transcript.as_ref().unwrap().thoughts.len(), 1);

    tokio::time::sleep(Duration::from_millis(20)).await;
    let late = game_when(&mut watch(&arena, &id).await, |_| true).await;
    assert_eq!((&late.game, late.clocks_ms[0]), (&first.game, first.clocks_ms[0]));
    assert!(late.clocks_ms[1] < first.clocks_ms[1], "Black's clock runs");
    assert_eq!(arena.metric(GLIMPSES), Some(1.0), "both spectators share one update");

    arena.folder.write("gate", "2");
    game_when(&mut stream, |later| plies(later) == plies(game) + 1).await;
    arena.start_arbiter();
    game_when(&mut watch(&arena, &id).await, |later| plies(later) == plies(game) + 1).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_spectator_of_fast_games_is_moved_from_job_to_job_until_the_tournament_stops() {
    let arena = Arena::without_redis("");
    let id = arena.submit(&randoms("configurations = ['chess']\nrounds = 1000000", &["a", "b"]));
    let _worker = arena.worker("w", &[]);
    let mut stream = watch(&arena, &id).await;
    let first = game_when(&mut stream, |game| plies(game) > 0).await.game.unwrap().index;
    game_when(&mut stream, |game| game.index / 2 > first / 2 && plies(game) > 0).await;
    arena.tournament(&["cancel", &id]).ok();
    while next(&mut stream).await.is_some() {}
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn only_the_holder_is_believed_and_it_stops_when_the_last_spectator_leaves() {
    let arena = Arena::without_redis("");
    let id = arena.submit(&from_the_start("rounds = 1"));
    let (mut holder, mut other) =
        (FakeWorker::join(&arena, 1).await, FakeWorker::join(&arena, 2).await);
    let job = holder.job().await.key;
    let mut stream = watch(&arena, &id).await;
    let attention = |watched| Heard::Attention(v1::Attention { job: job.clone(), watched });
    assert_eq!(holder.hear().await, attention(true));

    let glimpse = |moves: Vec<String>| {
        let transcript = Some(v1::Transcript { moves, ..Default::default() });
        Say::Glimpse(v1::Glimpse { job: job.clone(), transcript, ..Default::default() })
    };
    holder.say(glimpse(vec!["e2e4".into()])).await;
    game_when(&mut stream, |game| plies(game) == 1).await;
    other.say(glimpse(Vec::new())).await;
    holder.say(glimpse(vec!["e2e4".into(); 100_000])).await;
    for fake_worker in [&mut other, &mut holder] {
        // A receipt shows that all before its report has been read.
        fake_worker.report(&id, 0, "e2e5", [1, 2]).await;
    }
    let seen = game_when(&mut watch(&arena, &id).await, |_| true).await;
    assert_eq!(plies(&seen.game.unwrap()), 1);
    drop(stream);
    assert_eq!(holder.hear().await, attention(false));
}
