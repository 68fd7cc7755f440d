//! A test's result: as text, as Markdown, and as an exit status.

use std::path::Path;

use rookery_client::Client;
use rookery_proto::v1::{self, State, TestStatus, TestVerdict};
use rookery_rules::Termination;
use rookery_web::documents;
use rookery_web::test_wording::{self, block, conclusion, faults, outcome, short_commit};

use crate::testing::engines::{BASE, DEV};
use crate::testing::{FAILED, UNDECIDED};
use crate::{CommandError, Output, Result, failed, output_files};

/// Prints a test that was waited for. Fails unless the change has passed.
pub async fn conclude(
    client: &Client,
    test: &TestStatus,
    markdown: Option<&Path>,
    out: Output,
) -> Result<()> {
    for worker in &test.workers {
        worker.left_out.iter().for_each(|reason| {
            warn!("worker {:?} is left out of this test: {reason}", worker.name)
        });
    }
    if test.dev_bench.is_none() && test.base_bench.is_some() {
        warn!(
            "the base has a bench, and dev's crashed, took too long or printed no count; run it by hand"
        );
    }
    let is_scaled = |stage: &v1::TestStage| {
        stage.tournament.iter().flat_map(|it| &it.conditions).any(|it| it.reference_nps.is_some())
    };
    if test.stages.iter().any(is_scaled)
        && !test.workers.is_empty()
        && test.base_bench.and_then(|it| it.nps).is_none()
    {
        warn!(
            "the base's bench reports no speed, so `nps` was not used, and each worker scaled the clocks by its own benchmark"
        );
    }
    if out.json || test.state() != State::Failed {
        out.either(&documents::Test::from(test), text(test))?;
    }
    if let Some(path) = markdown {
        output_files::write(path, &self::markdown(test))?;
    }
    note_how_to_reproduce(client, test).await?;
    let error = test.started_stages().find_map(|(_, status)| status.error.as_deref());
    match (test.verdict(), test.state(), &test.wrong_bench) {
        (TestVerdict::Passed, ..) => Ok(()),
        (TestVerdict::Failed, ..) => Err(CommandError::Verdict(FAILED)),
        (_, _, Some(wrong)) => Err(bad_input!(
            "{wrong}; no game counts. Run the bench by hand: it must give the same count every time, and that of the commit's `Bench:` line"
        )),
        (_, State::Failed, _) => Err(failed(error.unwrap_or("the test has stopped"))),
        (_, State::Paused, _) => Err(failed("interrupted; run the same command to go on")),
        _ => Err(CommandError::Verdict(UNDECIDED)),
    }
}

/// One line for each side.
pub fn sides(test: &TestStatus) -> String {
    let line = |(label, revision): (&str, v1::Revision)| {
        let network = if revision.network.is_empty() {
            String::new()
        } else {
            format!(", network {}", revision.network)
        };
        format!(
            "{label:5} {} ({}{network}): {}",
            revision.name,
            short_commit(&revision),
            revision.subject
        )
    };
    Vec::from_iter([DEV, BASE].into_iter().zip(test.revisions()).map(line)).join("\n")
}

fn benches(test: &TestStatus) -> String {
    let bench = |summary: Option<v1::BenchSummary>| match summary {
        Some(v1::BenchSummary { nodes, nps: Some(nps) }) => {
            format!("{nodes} nodes at {nps:.0} nps")
        }
        Some(v1::BenchSummary { nodes, nps: None }) => format!("{nodes} nodes"),
        None => "gave no count".to_owned(),
    };
    let speed = test
        .speed
        .map(|speed| format!("\nSpeed: {} (95%)", test_wording::speed(speed)))
        .unwrap_or_default();
    format!("Bench: {DEV} {}; {BASE} {}{speed}", bench(test.dev_bench), bench(test.base_bench))
}

fn text(test: &TestStatus) -> String {
    let mut parts = vec![format!("{}\n{}", sides(test), benches(test))];
    for (stage, status) in test.started_stages() {
        let results = block(stage).unwrap_or("No pair of games has ended.".to_owned());
        parts.push(
            format!(
                "{} ({}): {}\n{results}\nFaults: {}",
                stage.name,
                status.id,
                stage.verdict().word(),
                faults(stage)
            ) + &differing_options(stage),
        );
    }
    parts.push(conclusion(test));
    parts.join("\n\n")
}

/// A line with the options that only one side has, or nothing.
fn differing_options(stage: &v1::TestStage) -> String {
    let sides = [0, 1].map(|side| test_wording::options(stage, side));
    let own = |side: usize| {
        Vec::from_iter(sides[side].iter().filter(|it| !sides[1 - side].contains(it)).cloned())
    };
    let list = |side: usize| {
        Some(own(side).join(" ")).filter(|it| !it.is_empty()).unwrap_or("the defaults".to_owned())
    };
    if own(0).is_empty() && own(1).is_empty() {
        String::new()
    } else {
        format!("\nOptions that differ: {DEV}: {}; {BASE}: {}", list(0), list(1))
    }
}

/// Users' text is all in code blocks, where it can make no link, mention or markup.
fn markdown(test: &TestStatus) -> String {
    let code = |text: &str| {
        let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        format!("{fence}text\n{text}\n{fence}")
    };
    let error = test
        .wrong_bench
        .iter()
        .chain(test.started_stages().filter_map(|(_, it)| it.error.as_ref()))
        .next();
    let mut parts = vec![format!("### Rookery test: {}", outcome(test)), code(&text(test))];
    parts.extend(error.map(|error| code(error)));
    parts.join("\n\n") + "\n"
}

/// Names a game for each kind of forfeit that a dialogue can repeat.
async fn note_how_to_reproduce(client: &Client, test: &TestStatus) -> Result<()> {
    for (_, status) in test.started_stages() {
        for ending in [Termination::Crash, Termination::IllegalMove].map(Termination::name) {
            if !status.terminations.contains_key(ending) {
                continue;
            }
            let request = v1::SearchGamesRequest {
                id: status.id.clone(),
                termination: Some(ending.to_owned()),
                limit: 1,
                ..Default::default()
            };
            for game in client.search_games(request).await?.0 {
                note!(
                    "To repeat the first {ending}: rookery reproduce {} {}",
                    status.id,
                    game.index + 1
                );
            }
        }
    }
    Ok(())
}
