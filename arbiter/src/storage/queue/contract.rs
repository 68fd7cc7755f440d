//! What every queue must do.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const ANN: WorkerId = WorkerId(1);
const BOB: WorkerId = WorkerId(u64::MAX);

fn redis_url() -> String {
    std::env::var("ROOKERY_TEST_REDIS").expect("scripts/test names its Redis in ROOKERY_TEST_REDIS")
}

fn listing() -> QueueRequest {
    QueueRequest { list_waiting: true, ..Default::default() }
}

fn offer(jobs: &[u64]) -> QueueRequest {
    QueueRequest { offer: jobs.iter().map(|&job| (job, None)).collect(), ..listing() }
}

fn leases(leases: &[(u64, WorkerId)]) -> Vec<Lease> {
    leases.iter().map(|&(job, worker)| Lease { job, worker }).collect()
}

#[test]
fn jobs_are_leased_in_order_and_only_their_workers_renew_or_release_them() {
    let (mut queue, start) = (MemoryQueue::default(), Instant::now());
    let mut apply =
        |seconds, request| queue.apply(7.into(), &request, start + Duration::from_secs(seconds));
    let wanted = [(ANN, None), (BOB, Some(0)), (BOB, Some(4))];
    let lease = wanted.map(|(worker, job)| LeaseRequest { worker, job }).into();
    let reply = apply(0, QueueRequest { lease, ..offer(&[0, 2, 4, 6]) });
    assert_eq!((reply.granted, reply.waiting_jobs), (vec![Some(0), None, Some(4)], vec![2, 6]));
    assert_eq!(apply(0, offer(&[0, 2, 8])).waiting_jobs, [2, 6, 8]);

    let (renew, release) =
        (leases(&[(0, BOB), (4, BOB), (99, ANN)]), leases(&[(0, BOB), (99, ANN)]));
    let reply = apply(5, QueueRequest { renew, release, finish: vec![2], ..listing() });
    assert_eq!((reply.refused, reply.waiting_jobs), (leases(&[(0, BOB)]), vec![6, 8, 99]));

    let reply =
        apply(10, QueueRequest { expire_after: Some(Duration::from_secs(10)), ..listing() });
    assert_eq!((reply.expired, reply.leased, reply.waiting_jobs), (1, 1, vec![0, 6, 8, 99]));
    assert_eq!(apply(10, QueueRequest { clear: true, ..listing() }), QueueReply::default());
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn redis_answers_random_requests_as_the_memory_queue_does() {
    let redis = Queue::Redis(RedisQueue::connect(&redis_url(), None).await.unwrap());
    let (memory, id) = (Queue::Memory(Default::default()), getrandom::u64().unwrap().into());
    let (mut rng, mut next_job) = (ChaCha8Rng::seed_from_u64(1), 1 << 53);
    for step in 0..1_000 {
        // Redis keeps jobs in the order of their arrival, so new jobs get rising numbers here.
        let offer: Vec<_> = (next_job..next_job + rng.random_range(0..3))
            .map(|job| (job, rng.random_ratio(1, 4).then_some(BOB)))
            .collect();
        next_job += offer.len() as u64;
        let mut recent = |most| -> Vec<Lease> {
            let count = rng.random_range(0..=most);
            let lease = |_| Lease {
                job: next_job - rng.random_range(1..8),
                worker: [ANN, BOB][rng.random_range(0..2)],
            };
            (0..count).map(lease).collect()
        };
        let ask =
            |Lease { job, worker }| LeaseRequest { worker, job: (job % 2 == 0).then_some(job) };
        let request = QueueRequest {
            clear: step % 100 == 99,
            offer,
            renew: leases(&[(next_job, ANN), (next_job, BOB)]),
            release: recent(4),
            finish: recent(2).iter().map(|lease| lease.job).collect(),
            expire_after: [None, Some(Duration::MAX / u32::MAX), Some(Duration::ZERO)]
                [step % 7 / 3],
            lease: recent(3).into_iter().map(ask).collect(),
            list_waiting: true,
        };
        next_job += 1;
        let expected = memory.apply(id, &request).await.unwrap();
        assert_eq!(redis.apply(id, &request).await.unwrap(), expected, "step {step}: {request:?}");
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_tournament_that_redis_has_partly_lost_starts_again() {
    let mut raw = ::redis::Client::open(redis_url()).unwrap().get_connection().unwrap();
    let queue = RedisQueue::connect(&redis_url(), None).await.unwrap();
    let id = TournamentId::from(getrandom::u64().unwrap());
    let [stream, entries] = ["jobs", "entries"].map(|key| format!("rookery:{{{id}}}:{key}"));
    for damage in
        [vec!["DEL", &stream], vec!["DEL", &entries], vec!["XGROUP", "DESTROY", &stream, "workers"]]
    {
        queue.apply(id, &offer(&[0, 2])).await.unwrap();
        ::redis::cmd(damage[0]).arg(&damage[1..]).exec(&mut raw).unwrap();
        assert_eq!(queue.apply(id, &offer(&[2])).await.unwrap().waiting_jobs, [2]);
    }
}
