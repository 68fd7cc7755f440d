//! A test's status, from its stages and its workers' benches.

use std::collections::BTreeMap;

use rookery_proto::v1::{self, State, TestStatus, TestVerdict};
use rookery_stats::SpeedChange;
use rookery_tournament::TournamentId;

use super::{benches, verdict};
use crate::logic::error::{NotFound, Result};
use crate::storage::store::{StoredTest, Transaction, WorkerBuilds};

/// `id` may be that of any stage.
pub fn status(tx: &Transaction, id: TournamentId) -> Result<TestStatus> {
    let test = tx.test_of(id)?.ok_or(NotFound::Test(id))?;
    let reports = tx.test_workers(test.id)?;
    let worker = |WorkerBuilds { worker, builds, left_out }: &WorkerBuilds| {
        let (name, builds) = (worker.clone(), builds.iter().map(Into::into).collect());
        (
            worker.clone(),
            v1::TestWorker { name, builds, left_out: left_out.clone(), ..Default::default() },
        )
    };
    let mut workers = BTreeMap::from_iter(reports.iter().map(worker));
    test.started.iter().try_for_each(|stage| tx.add_results_by_worker(stage, &mut workers))?;

    let benches::Comparison { agreeing, wrong_bench, .. } = benches::compare(&reports, &test);
    let summary = |side: usize| {
        let builds = || agreeing.iter().filter_map(|worker| worker.builds.get(side));
        let speeds = Vec::from_iter(builds().filter_map(|build| build.nps()));
        let nps = (!speeds.is_empty()).then(|| speeds.iter().sum::<f64>() / speeds.len() as f64);
        Some(v1::BenchSummary { nodes: builds().next()?.nodes()?, nps })
    };
    let pairs =
        agreeing.iter().filter_map(|worker| worker.builds.first().zip(worker.builds.last()));
    let speeds = pairs.flat_map(|(dev, base)| {
        dev.runs.iter().zip(&base.runs).map(|(dev, base)| [dev.nps as f64, base.nps as f64])
    });
    let outline = outline(tx, test)?;
    Ok(TestStatus {
        // While the test runs, another worker may yet have the right count.
        wrong_bench: wrong_bench.filter(|_| outline.state() == State::Failed),
        dev_bench: summary(0),
        base_bench: summary(1),
        speed: SpeedChange::of(speeds)
            .map(|SpeedChange { change, error }| v1::SpeedChange { change, error }),
        workers: workers.into_values().collect(),
        ..outline
    })
}

/// Returns a page of tests without their benches and workers, and the `after` of the next page.
pub fn list(
    tx: &Transaction,
    after: Option<TournamentId>,
    limit: usize,
) -> Result<(Vec<TestStatus>, Option<TournamentId>)> {
    let running = if after.is_none() { tx.running_tests()? } else { Vec::new() };
    let stopped = tx.stopped_tests(after, limit)?;
    let mut tests = Vec::new();
    for &id in running.iter().chain(&stopped) {
        tests.extend(tx.test_of(id)?.map(|test| outline(tx, test)).transpose()?);
    }
    for status in
        tests.iter_mut().flat_map(|test| &mut test.stages).flat_map(|stage| &mut stage.status)
    {
        status.sprt.iter_mut().for_each(|sprt| sprt.path.clear());
    }
    Ok((tests, stopped.get(limit - 1).copied()))
}

fn outline(tx: &Transaction, test: StoredTest) -> Result<TestStatus> {
    let StoredTest { id, owner, created_at_ms, change, stages, started } = test;
    let state = started.last().map(|last| last.state).unwrap_or_default().into();
    let mut status = TestStatus {
        id: id.to_string(),
        owner,
        created_at_ms,
        change: Some(change),
        state,
        ..Default::default()
    };
    // The first stage that has not passed decides.
    status.set_verdict(TestVerdict::Passed);
    for (position, stage) in stages.into_iter().enumerate() {
        let (tournament, played) = match started.get(position) {
            // The stored tournament has any change of priority.
            Some(progress) => {
                ((&tx.schedule(progress)?.tournament).into(), Some(tx.status(progress.clone())?))
            }
            None => ((&stage.tournament).into(), None),
        };
        let (verdict, reason) = played
            .as_ref()
            .map_or((TestVerdict::Undecided, None), |it| verdict::of_stage(it, &stage.tournament));
        if status.verdict() == TestVerdict::Passed {
            (status.verdict, status.reason) =
                (verdict.into(), reason.map(|reason| reason.to_string()));
        }
        status.stages.push(v1::TestStage {
            name: stage.name,
            tournament: Some(tournament),
            status: played,
            verdict: verdict.into(),
        });
    }
    Ok(status)
}
