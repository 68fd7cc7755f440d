//! What is sent to one arbiter is served by the other.

use std::fs;

use rookery_proto::v1;
use rookery_proto::v1::live_service_client::LiveServiceClient;
use rookery_proto::v1::make_move_request::Action;
use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use serde_json::json;

use super::two_arbiters;
use crate::live::{game_when, plies, watch};
use crate::play::start;
use crate::support::{
    Arena, FakeWorker, assert_each_game_once_and_no_forfeit, eventually, from_the_start, gated,
};
use crate::workers::{finished, row, workers};

const BOOK_POSITION: &str = "4k3/8/8/8/8/8/4P3/4K3 w - -";

fn wait_for_worker(arena: &Arena, name: &str, connected: bool) {
    eventually("the worker is listed", || {
        (row(arena, name)["connected"] == connected).then_some(())
    });
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn a_program_and_a_book_outlast_the_arbiter_that_took_them_and_every_cache() {
    let (mut one, mut two) = two_arbiters("2", "");
    let file = gated(&one)
        .replace("random_plies = 4 }", "file = 'book.epd' }\nadjudication.max_moves = 2")
        .replace("['net']", "['net', 'large']");
    let large: Vec<_> = (0..1_000_000_u32).flat_map(u32::to_le_bytes).collect();
    one.folder.write("book.epd", BOOK_POSITION).write("large", large).write("gate", "999");
    let ids = [(); 3].map(|()| {
        let id = one.submit(&file);
        one.tournament(&["pause", &id]).ok();
        id
    });
    one.arbiter = None;
    fs::remove_dir_all(one.folder.path("rookery-data/cache")).unwrap();

    // Each new worker has an empty cache, and downloads the program again.
    let plays = |arena: &Arena, id: &str| {
        let _worker = arena.worker("w", &["--no-sandbox"]);
        arena.tournament(&["resume", id]).ok();
        finished(arena, id);
        let games = arena.games(id);
        assert_each_game_once_and_no_forfeit(&games);
        assert!(games.iter().all(|game| game["fen"].as_str().unwrap().starts_with(BOOK_POSITION)));
        fs::remove_dir_all(arena.folder.path("rookery-data/cache")).unwrap();
    };
    plays(&two, &ids[0]);
    two.start_arbiter();
    plays(&two, &ids[1]);
    // This time the cache was deleted under the running arbiter.
    plays(&two, &ids[2]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_spectator_sees_the_game_of_the_other_arbiters_worker_until_leaving() {
    let (one, two) = two_arbiters("600", "");
    let id = one.submit(&from_the_start("rounds = 1"));
    let mut holder = FakeWorker::join(&one, 1).await;
    let job = holder.job().await.key;
    let (mut live, request) =
        (LiveServiceClient::new(two.channel()), v1::ListLiveJobsRequest { id: id.clone() });
    let runtime = tokio::runtime::Handle::current();
    let listed = eventually("the job is listed", || {
        let call = live.list_live_jobs(request.clone());
        tokio::task::block_in_place(|| runtime.block_on(call)).unwrap().into_inner().items.pop()
    });
    assert_eq!((listed.first_index, &listed.worker[..]), (0, "puppet 1"));

    let mut stream = watch(&two, &id).await;
    let attention = |watched| Heard::Attention(v1::Attention { job: job.clone(), watched });
    assert_eq!(holder.hear().await, attention(true));
    let moves = ["e2e4", "e7e5"].map(String::from);
    for count in 1..=2 {
        let transcript =
            Some(v1::Transcript { moves: moves[..count].into(), ..Default::default() });
        let glimpse = v1::Glimpse { job: job.clone(), transcript, ..Default::default() };
        holder.say(Say::Glimpse(glimpse)).await;
        let seen = game_when(&mut stream, |game| plies(game) == count).await.game.unwrap();
        assert_eq!((seen.engines, &seen.worker[..]), (vec!["a".into(), "b".into()], "puppet 1"));
    }
    drop(stream);
    assert_eq!(holder.hear().await, attention(false));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_person_plays_a_bot_through_either_arbiter() {
    let (one, two) = two_arbiters("15", "");
    let _worker = one.worker("w", &[]);
    let [ann] = start(&two, "chess", &["Ann", "random"]).await;
    ann.play(&two, "e2e4").await.unwrap();
    let opening = ann.after(&two, 2).await;
    ann.play(&one, "d1e2").await.unwrap();
    assert_eq!(ann.after(&two, 4).await[..3], [&opening[..], &["d1e2".into()]].concat());
    ann.act(&two, Action::Resign(true)).await.unwrap();
    let game = ann.result(&two);
    assert_eq!((&game["termination"], &game["worker"]), (&json!("resignation"), &json!("w")));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn two_people_play_each_other_from_an_arbiter_each() {
    let (one, two) = two_arbiters("15", "");
    let _worker = one.worker("w", &[]);
    let [ann, bob] = start(&one, "chess", &["Ann", "Bob"]).await;
    let turns = [(&ann, &one), (&bob, &two)].into_iter().cycle();
    for (played, ((person, arena), text)) in turns.zip(["f2f3", "e7e5", "g2g4", "d8h4"]).enumerate()
    {
        person.after(arena, played).await;
        person.play(arena, text).await.unwrap();
        assert!(ann.play(&two, "f2f3").await.is_err(), "the first move is taken only once");
    }
    assert_eq!(bob.result(&two)["termination"], "checkmate");
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn the_other_arbiter_lists_a_worker_and_bars_it() {
    let (one, two) = two_arbiters("15", "");
    let attic = one.worker("attic", &[]);
    wait_for_worker(&two, "attic", true);
    let id = two.submit(&from_the_start(""));
    finished(&two, &id);
    assert_eq!(row(&two, "attic")["games"], 2);
    let counted = [&one, &two].map(|arena| arena.metric("rookery_workers"));
    assert_eq!(counted, [Some(1.0), Some(0.0)], "a worker is counted by its own arbiter only");

    assert_eq!(workers(&two, &["bar", "attic", "--void", "--json"]).ok().json()["voided"], 2);
    attic.process.wait().fails(1, &["\"attic\" is barred"]);
    wait_for_worker(&two, "attic", false);
    one.worker("attic", &[]).process.wait().fails(1, &["\"attic\" is barred"]);

    workers(&two, &["unbar", "attic"]).ok();
    let _back = one.worker("attic", &[]);
    wait_for_worker(&two, "attic", true);
    one.status_when(&id, |status| status["state"] == "finished" && status["games"] == 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn the_reason_for_waiting_takes_in_the_workers_of_both_arbiters() {
    let (one, two) = two_arbiters("600", "");
    let id = one.submit(&(from_the_start("rounds = 1") + "memory_mb = 9000"));
    let both_say = |words: Option<&str>| {
        for arena in [&one, &two] {
            arena.status_when(&id, |status| match (status["waiting"].as_str(), words) {
                (Some(reason), Some(words)) => reason.contains(words),
                (reason, _) => reason == words,
            });
        }
    };
    both_say(Some("no worker is connected"));
    let host = |memory_mb| Some(v1::Host { memory_mb, ..Default::default() });
    let small = FakeWorker::join_on(&one, 1, host(4_000)).await;
    small.say(Say::Demand(v1::Demand { jobs: 1 })).await;
    both_say(Some("9000"));
    let mut large = FakeWorker::join_on(&two, 2, host(64_000)).await;
    large.job().await;
    both_say(None);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "needs PostgreSQL and Redis"]
async fn a_broken_worker_alone_on_its_arbiter_leaves_a_tournament_to_the_others_worker() {
    let (one, two) = two_arbiters("600", "");
    let (mut broken, mut sound) =
        (FakeWorker::join(&one, 1).await, FakeWorker::join(&two, 2).await);
    wait_for_worker(&one, "puppet 2", true);
    let id = one.submit(&from_the_start(""));
    let key = broken.job().await.key;
    for _ in 0..3 {
        let failure =
            v1::Failure { job: key.clone(), reason: "no python".into(), ..Default::default() };
        broken.say(Say::Demand(v1::Demand { jobs: 1 })).await;
        broken.say(Say::Failure(failure)).await;
    }
    // The receipt for an illegal game shows that the arbiter has read the failures before it.
    broken.report(&id, 0, "e2e5", [1, 2]).await;

    let job = sound.job().await;
    assert_eq!(job.key, key);
    sound.finish(&job).await;
    assert_eq!(one.status_when(&id, |status| status["state"] != "running")["state"], "finished");
}

#[test]
#[ignore = "needs PostgreSQL and Redis"]
fn both_arbiters_export_the_same_series_of_the_arena() {
    let (one, two) = two_arbiters("15", "");
    let _workers = [one.worker("a", &[]), two.worker("b", &[])];
    let id = one.submit(&from_the_start("rounds = 10"));
    assert_eq!(finished(&one, &id), finished(&two, &id));
    let series = |arena: &Arena| {
        let metrics = arena.get("/metrics");
        let mut lines: Vec<_> =
            metrics.lines().filter(|line| line.contains(&id)).map(String::from).collect();
        lines.sort();
        lines
    };
    eventually("the series agree", || (series(&one) == series(&two)).then_some(()));
    assert!(series(&two).iter().any(|line| line.starts_with("rookery_games_total")));
}
