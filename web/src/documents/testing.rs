//! The JSON of a test of a change.

use std::collections::BTreeMap;

use rookery_proto::v1;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Tournament, all, time};
use crate::test_wording::{self, sprt};

documents! {
    /// A test of a change. `verdict` is passed, failed or undecided. `presets` has every stage's settings, and
    /// `stages` the status of those that have started. A list has no benches, speed or workers.
    struct Test from |test: v1::TestStatus| {
        id: String,
        owner: String,
        created_at: String = time(test.created_at_ms),
        state: String = test.state().word().into(),
        verdict: String = test.verdict().word().into(),
        reason: Option<String>,
        wrong_bench: Option<String>,
        dev: Side = Side::of(test, 0),
        base: Side = Side::of(test, 1),
        diff_url: Option<String> = test.change.as_ref().map(|it| it.diff_url.clone()).filter(|it| !it.is_empty()),
        speed: Option<Speed> = test.speed.as_ref().map(Into::into),
        presets: Vec<Preset> = all(&test.stages),
        stages: Vec<Tournament> = test.started_stages().map(|(_, status)| status.into()).collect(),
        workers: Vec<TestWorker> = all(&test.workers),
    }

    /// One side's source, with the nodes and the nodes a second of its bench.
    struct Side from |revision: v1::Revision| {
        commit: String,
        name: String,
        author: String,
        subject: String,
        has_uncommitted_changes: bool,
        network: Option<String> = Some(revision.network.clone()).filter(|name| !name.is_empty()),
        bench: Option<u64> = None,
        nps: Option<u64> = None,
    }

    /// How much faster dev's bench is than base's: 0.05 for 5%. `error` is half of a 95% interval.
    struct Speed from |speed: v1::SpeedChange| {
        change: f64,
        error: f64,
    }

    /// One stage's settings. `settings` has them all in words, as the test's page does.
    struct Preset from |stage: v1::TestStage| {
        name: String,
        verdict: String = stage.verdict().word().into(),
        time_control: String = test_wording::time_control(stage).into(),
        elo0: f64 = sprt(stage).elo0,
        elo1: f64 = sprt(stage).elo1,
        settings: BTreeMap<String, String> = test_wording::settings(stage).into_iter().map(|(label, text)| (label.into(), text)).collect(),
    }

    /// One worker's builds, and dev's results on it. `left_out` says why its games do not count.
    struct TestWorker from |worker: v1::TestWorker| {
        name: String,
        left_out: Option<String>,
        wins: u64,
        draws: u64,
        losses: u64,
        faults: u64,
        builds: Vec<Build> = all(&worker.builds),
    }

    /// One build on one worker. `log` is empty for anyone but the test's owner, organisers and admins.
    struct Build from |build: v1::BuildReport| {
        engine: String,
        bench: Option<u64> = build.runs.first().map(|run| run.nodes),
        speeds: Vec<u64> = build.runs.iter().map(|run| run.nps).collect(),
        log: String,
    }
}

impl Side {
    fn of(test: &v1::TestStatus, side: usize) -> Self {
        let bench = [test.dev_bench, test.base_bench][side];
        let nps = bench.and_then(|it| it.nps).map(|nps| nps.round() as u64);
        Self { bench: bench.map(|it| it.nodes), nps, ..(&test.revisions()[side]).into() }
    }
}
