//! Comparing the benches that a test's workers have reported.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rookery_tournament::{BenchCheck, BuildReport};

use crate::storage::store::{StoredTest, WorkerBuilds};

#[derive(Default)]
pub struct Comparison<'a> {
    /// The workers whose counts are taken to be right.
    pub agreeing: Vec<&'a WorkerBuilds>,
    /// Why each other worker is left out. Empty while no worker is right, since the engine is then at fault.
    pub left_out: BTreeMap<String, String>,
    /// What is wrong, if no worker is right.
    pub wrong_bench: Option<String>,
}

pub fn compare<'a>(workers: &'a [WorkerBuilds], test: &StoredTest) -> Comparison<'a> {
    let engines = test.stages.iter().take(1).flat_map(|stage| &stage.tournament.engines);
    compare_with(
        workers,
        &Vec::from_iter(engines.map(|engine| engine.bench_check().unwrap_or_default())),
    )
}

/// The right counts are those that pass `checks` and that most workers have, or on a tie that came first.
fn compare_with<'a>(workers: &'a [WorkerBuilds], checks: &[BenchCheck]) -> Comparison<'a> {
    let counts =
        |worker: &WorkerBuilds| Vec::from_iter(worker.builds.iter().map(BuildReport::nodes));
    let problem = |worker: &WorkerBuilds, checks: &[BenchCheck]| {
        let mut verdicts = worker
            .builds
            .iter()
            .zip(checks)
            .map(|(build, &check)| (&build.engine, build.check(check)));
        verdicts.find_map(|(engine, verdict)| Some(format!("{engine}: {}", verdict.err()?)))
    };
    let passing = Vec::from_iter(workers.iter().filter(|worker| problem(worker, checks).is_none()));
    let mut votes = BTreeMap::<_, usize>::new();
    passing.iter().for_each(|worker| *votes.entry(counts(worker)).or_default() += 1);
    // A bench that gives no count may only have run out of time, so it outvotes none that gives one.
    let rank =
        |counts: &Vec<Option<u64>>| Reverse((counts.iter().flatten().count(), votes[counts]));
    let Some(right) = passing.iter().map(|worker| counts(worker)).min_by_key(rank) else {
        return Comparison {
            wrong_bench: workers.first().and_then(|it| problem(it, checks)),
            ..Default::default()
        };
    };
    let checks = Vec::from_iter(right.into_iter().map(|nodes| BenchCheck { nodes }));
    let mut comparison = Comparison::default();
    for worker in workers {
        match problem(worker, &checks) {
            Some(reason) => _ = comparison.left_out.insert(worker.worker.clone(), reason),
            None => comparison.agreeing.push(worker),
        }
    }
    comparison
}

#[test]
fn the_stated_count_wins_and_otherwise_the_most_workers_or_the_first() {
    use rookery_tournament::BenchRun;
    let left_out = |counts: &[u64], stated| {
        let worker = |(number, &nodes): (usize, &u64)| {
            let build = BuildReport {
                engine: "dev".into(),
                runs: vec![BenchRun { nodes, nps: 1 }],
                ..Default::default()
            };
            WorkerBuilds { worker: number.to_string(), builds: vec![build], left_out: None }
        };
        let workers = Vec::from_iter(counts.iter().enumerate().map(worker));
        let Comparison { left_out, wrong_bench, .. } =
            compare_with(&workers, &[BenchCheck { nodes: stated }]);
        wrong_bench.unwrap_or(left_out.into_keys().collect())
    };
    assert_eq!(left_out(&[7, 8], None), "1");
    assert_eq!(left_out(&[7, 8, 8], None), "0");
    assert_eq!(left_out(&[7, 8, 8], Some(7)), "12");
    assert_eq!(left_out(&[8, 8], Some(7)), "dev: its bench searches 8 nodes, and should search 7");
}
