//! What every queue must do. Each test runs on both.

use super::*;

const ANN: Holder = Holder(1);
const BOB: Holder = Holder(u64::MAX);
const NONE: [u64; 0] = [];

/// Redis is shared by all tests, so each takes a tournament of its own.
fn new_tournament() -> TournamentId {
    getrandom::u64().unwrap().into()
}

fn redis_client() -> ::redis::Client {
    let url = std::env::var("ROOKERY_TEST_REDIS")
        .expect("ROOKERY_TEST_REDIS names a Redis; scripts/test starts one");
    ::redis::Client::open(url).unwrap()
}

macro_rules! on_both_queues {
    ($(async fn $name:ident($queue:ident, $tournament:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn check(mut $queue: impl Queue, $tournament: TournamentId) -> Result<()> {
                $body
                $queue.remove($tournament).await
            }

            #[tokio::test]
            async fn in_memory() -> Result<()> {
                check(MemoryQueue::default(), new_tournament()).await
            }

            #[tokio::test]
            async fn on_redis() -> Result<()> {
                check(RedisQueue::connect(redis_client()).await?, new_tournament()).await
            }
        }
    )*};
}

on_both_queues! {
    async fn offering_a_job_again_changes_nothing(queue, tournament) {
        queue.offer(tournament, &[0, 1 << 53]).await?;
        queue.claim(tournament, &[(0, ANN)]).await?;
        queue.offer(tournament, &[0, 1 << 53, 6]).await?;
        assert_eq!(queue.contents(tournament).await?, [(0, Some(ANN)), (6, None), (1 << 53, None)].into());
    }

    async fn only_its_holder_releases_a_job(queue, tournament) {
        queue.claim(tournament, &[(0, ANN), (2, ANN)]).await?;
        queue.release(tournament, BOB, &[0]).await?;
        queue.release(tournament, ANN, &[2, 99]).await?;
        assert_eq!(queue.contents(tournament).await?, [(0, Some(ANN)), (2, None)].into());
    }

    async fn a_claim_takes_a_waiting_or_forgotten_job_but_never_anothers(queue, tournament) {
        queue.offer(tournament, &[0, 2, 4]).await?;
        queue.claim(tournament, &[(0, ANN), (2, BOB)]).await?;
        let claims = [(0, ANN), (2, ANN), (4, ANN), (4, BOB), (99, BOB)];
        assert_eq!(queue.claim(tournament, &claims).await?, [(2, ANN), (4, BOB)]);
        assert_eq!(queue.contents(tournament).await?, [(0, Some(ANN)), (2, Some(BOB)), (4, Some(ANN)), (99, Some(BOB))].into());
    }

    async fn only_old_leases_expire(queue, tournament) {
        queue.offer(tournament, &[0, 2, 4]).await?;
        queue.claim(tournament, &[(0, ANN), (2, ANN)]).await?;
        assert_eq!(queue.expire(tournament, Duration::from_secs(3_600)).await?, NONE);
        assert_eq!(queue.expire(tournament, Duration::ZERO).await?, [0, 2]);
        assert_eq!(queue.claim(tournament, &[(0, BOB), (0, ANN)]).await?, [(0, ANN)]);
    }

    async fn a_finished_job_is_forgotten_whether_held_or_waiting(queue, tournament) {
        queue.offer(tournament, &[0, 2, 4]).await?;
        queue.claim(tournament, &[(0, ANN)]).await?;
        queue.finish(tournament, &[0, 2, 99]).await?;
        assert_eq!(queue.contents(tournament).await?, [(4, None)].into());
        queue.finish(tournament, &[4]).await?;
        assert_eq!(queue.expire(tournament, Duration::ZERO).await?, NONE);
        assert_eq!(queue.contents(tournament).await?, [].into());
    }

    async fn a_removed_tournament_is_empty_and_others_are_not(queue, tournament) {
        let other = new_tournament();
        queue.offer(tournament, &[0]).await?;
        queue.offer(other, &[2]).await?;
        queue.remove(other).await?;
        assert_eq!(queue.contents(other).await?, [].into());
        assert_eq!(queue.contents(tournament).await?, [(0, None)].into());
    }
}

#[tokio::test]
async fn a_tournament_that_redis_has_partly_lost_starts_again() -> Result<()> {
    let mut raw = redis_client().get_connection()?;
    let mut queue = RedisQueue::connect(redis_client()).await?;
    let tournament = new_tournament();
    let (stream, entries) =
        (format!("rookery:{{{tournament}}}:jobs"), format!("rookery:{{{tournament}}}:entries"));
    for damage in
        [vec!["DEL", &stream], vec!["DEL", &entries], vec!["XGROUP", "DESTROY", &stream, "workers"]]
    {
        queue.offer(tournament, &[0, 2]).await?;
        ::redis::cmd(damage[0]).arg(&damage[1..]).exec(&mut raw)?;
        assert_eq!(queue.contents(tournament).await.unwrap_or_default(), [].into());
        queue.offer(tournament, &[2]).await?;
        assert_eq!(queue.contents(tournament).await?, [(2, None)].into());
    }
    queue.remove(tournament).await
}
