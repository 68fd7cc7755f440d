//! An engine's bench: a fixed search whose count of nodes shows that a build is the right program.

use serde::{Deserialize, Serialize};

/// Asks each worker to run `ENGINE bench` before it plays the engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BenchCheck {
    /// The count that the bench must give. Without one, it must only give the same count every time.
    pub nodes: Option<u64>,
}

/// The result of one `ENGINE bench`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BenchRun {
    pub nodes: u64,
    /// Nodes a second.
    pub nps: u64,
}

/// What one worker found when it built an engine and ran its bench.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildReport {
    pub engine: String,
    /// The end of what the build printed.
    pub log: String,
    /// Empty if the engine has no bench. The engines of a job take turns, so their runs pair up.
    pub runs: Vec<BenchRun>,
}

/// Why a bench shows that a build is not to be played.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum WrongBench {
    #[error("its bench searches {found} nodes, and should search {expected}")]
    Differs { found: u64, expected: u64 },
    #[error("its bench searches {0} nodes in one run and {1} in another")]
    Varies(u64, u64),
    #[error("its bench should search {0} nodes, but it crashes, takes too long or prints no count")]
    Missing(u64),
}

impl BuildReport {
    pub const MAX_LOG_BYTES: usize = 3_000;
    pub const MAX_RUNS: usize = 12;

    pub fn nodes(&self) -> Option<u64> {
        self.runs.first().map(|run| run.nodes)
    }

    /// The mean speed, if the bench reports one.
    pub fn nps(&self) -> Option<f64> {
        let sum: f64 = self.runs.iter().map(|run| run.nps as f64).sum();
        (sum > 0.0).then(|| sum / self.runs.len() as f64)
    }

    pub fn check(&self, check: BenchCheck) -> Result<(), WrongBench> {
        let other =
            self.runs.iter().map(|run| run.nodes).find(|&nodes| Some(nodes) != self.nodes());
        match (self.nodes(), other, check.nodes) {
            (Some(first), Some(other), _) => Err(WrongBench::Varies(first, other)),
            (Some(found), _, Some(expected)) if found != expected => {
                Err(WrongBench::Differs { found, expected })
            }
            (None, _, Some(expected)) => Err(WrongBench::Missing(expected)),
            _ => Ok(()),
        }
    }
}

impl BenchRun {
    /// Reads the last count of nodes and the last speed in a bench's output. A missing speed is 0.
    pub fn parse(output: &str) -> Option<Self> {
        let lines =
            Vec::from_iter(output.lines().rev().map(|line| line.replace(',', "").to_lowercase()));
        let last = |labels: &[&[&str]]| lines.iter().find_map(|line| labelled_number(line, labels));
        let nodes = last(&[&["nodes"], &["nodes", "searched"]])?;
        Some(Self { nodes, nps: last(&[&["nps"], &["nodes", "second"]]).unwrap_or(0) })
    }
}

/// Returns the number beside one of the labels, as in `5 nodes` or `Nodes searched: 5`.
fn labelled_number(line: &str, labels: &[&[&str]]) -> Option<u64> {
    let line = line.replace([':', '='], " : ");
    let words = Vec::from_iter(
        line.split(|c: char| !c.is_ascii_alphanumeric() && !".:".contains(c))
            .filter(|word| !word.is_empty()),
    );
    let number = |at: usize| {
        let word = words.get(at)?;
        word.split_once('.').map_or(*word, |(whole, _)| whole).parse::<u64>().ok()
    };
    // In `nodes 5 nps 7`, the 5 is not the speed.
    let labels_come_first = matches!(words.first(), Some(&("info" | "nodes")));
    let beside = |at: usize, label: &[&str]| {
        let is_label = label
            .iter()
            .enumerate()
            .all(|(i, word)| words.get(at + i).is_some_and(|it| it.trim_end_matches('.') == *word));
        let (end, may_follow_number) = (at + label.len(), label.len() == 1 && !labels_come_first);
        match words.get(end) {
            _ if !is_label => None,
            Some(&":") => number(end + 1),
            _ => at
                .checked_sub(1)
                .filter(|_| may_follow_number)
                .and_then(number)
                .or_else(|| number(end)),
        }
    };
    (0..words.len()).find_map(|at| labels.iter().find_map(|label| beside(at, label)))
}

#[test]
fn the_usual_forms_of_a_benchs_totals_are_read() {
    for output in [
        "info depth 9 nodes 11 nps 22\n4712 nodes 1323 nps",
        "OVERALL:      3561 ms       4712 nodes     1323 nps\n",
        "Total time (ms) : 3561\nNodes searched  : 4712\nNodes/second    : 1323",
        "Time  : 3561ms\r\nNodes : 4712\r\nNPS   : 1323\r\n",
        "Bench: 4,712 nodes 1,323 nps",
        "nodes 4712 nps 1323",
        "4712 nodes 1323.5 nps.",
        "Total nodes: 4712 nps: 1323",
        "Time: 3561 Nodes: 4712 NPS=1323",
        "info depth 13 nodes 4712 time 3561 nps 1323",
    ] {
        assert_eq!(BenchRun::parse(output), Some(BenchRun { nodes: 4712, nps: 1323 }), "{output}");
    }
    assert_eq!(BenchRun::parse("Unknown command: bench"), None);
}
