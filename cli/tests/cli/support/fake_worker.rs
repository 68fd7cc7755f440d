//! A worker of the tests' own, on the real API.

use rookery_proto::v1::work_request::Message as Say;
use rookery_proto::v1::work_response::Message as Heard;
use rookery_proto::v1::{self, Disposition};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Streaming;

use super::Arena;

pub const FOOLS_MATE: &str = "f2f3 e7e5 g2g4 d8h4";

/// The report of a game that is said to end in checkmate.
pub fn mate(id: &str, index: u64, moves: &str, places: [u32; 2]) -> v1::Report {
    let moves: Vec<_> = moves.split(' ').map(String::from).collect();
    let thoughts = vec![v1::Thought::default(); moves.len()];
    let transcript = v1::Transcript {
        moves,
        thoughts,
        termination: "checkmate".into(),
        places: places.into(),
        ..Default::default()
    };
    v1::Report { tournament: id.into(), index, transcript: Some(transcript), ..Default::default() }
}

/// A fake worker that sends exactly what the test tells it to.
pub struct FakeWorker {
    says: mpsc::Sender<v1::WorkRequest>,
    hears: Streaming<v1::WorkResponse>,
}

impl FakeWorker {
    pub async fn join(arena: &Arena, instance: u64) -> Self {
        Self::join_on(arena, instance, None).await
    }

    pub async fn join_on(arena: &Arena, instance: u64, host: Option<v1::Host>) -> Self {
        let client = arena.client(&arena.folder.read("rookery-data/tokens/worker"));
        let builtins = rookery_lab::builtins().iter().map(Into::into).collect();
        let hello = v1::Hello {
            name: format!("puppet {instance}"),
            instance,
            slots: 1,
            builtins,
            host,
            ..Default::default()
        };
        let (says, requests) = mpsc::channel(8);
        says.send(v1::WorkRequest { message: Some(Say::Hello(hello)) }).await.unwrap();
        let mut fake_worker =
            Self { says, hears: client.work(ReceiverStream::new(requests)).await.unwrap() };
        assert!(matches!(fake_worker.hear().await, Heard::Welcome(_)));
        fake_worker
    }

    pub async fn say(&self, message: Say) {
        self.says.send(v1::WorkRequest { message: Some(message) }).await.unwrap();
    }

    pub async fn hear(&mut self) -> Heard {
        self.hears.message().await.unwrap().unwrap().message.unwrap()
    }

    /// Asks for a job, and keeps saying that it is alive until it has one.
    pub async fn job(&mut self) -> v1::Job {
        self.say(Say::Demand(v1::Demand { jobs: 1 })).await;
        loop {
            match tokio::time::timeout(std::time::Duration::from_millis(100), self.hear()).await {
                Ok(Heard::Job(job)) => return job,
                Ok(other) => panic!("{other:?}"),
                Err(_) => self.say(Say::Heartbeat(v1::Heartbeat::default())).await,
            }
        }
    }

    /// Reports every game of a job from the start of chess.
    pub async fn finish(&mut self, job: &v1::Job) {
        let id = &job.key.as_ref().unwrap().tournament;
        for game in &job.games {
            assert_eq!(self.report(id, game.index, FOOLS_MATE, [2, 1]).await, Disposition::Stored);
        }
    }

    pub async fn report(
        &mut self,
        id: &str,
        index: u64,
        moves: &str,
        places: [u32; 2],
    ) -> Disposition {
        self.say(Say::Report(mate(id, index, moves, places))).await;
        self.receipt().await
    }

    pub async fn receipt(&mut self) -> Disposition {
        loop {
            if let Heard::Receipt(receipt) = self.hear().await {
                return receipt.disposition();
            }
        }
    }
}
