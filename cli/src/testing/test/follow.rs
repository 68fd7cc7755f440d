//! Showing a test's progress until it ends.

use rookery_client::Client;
use rookery_proto::v1::{State, TestStatus, TournamentStatus};
use rookery_web::test_wording::{bounds, time_control};
use tokio_util::sync::CancellationToken;

use crate::progress::Progress;
use crate::{Result, failed};

/// Waits for a test to end. If a signal comes first, a test on this machine is paused.
pub async fn follow(
    client: &Client,
    test: &TestStatus,
    stop: &CancellationToken,
    is_on_a_cluster: bool,
) -> Result<TestStatus> {
    if test.state() == State::Finished {
        note!("This test has been played. --fresh starts another.");
    }
    let mut current: Option<(String, Progress)> = None;
    let watch = |test: &TestStatus, status: &TournamentStatus| {
        if current.as_ref().is_none_or(|(id, _)| *id != status.id) {
            current = None;
            for (stage, at_start) in test.started_stages().filter(|(_, it)| it.id == status.id) {
                let start = match at_start.games {
                    0 => "Building both engines if need be, and running their benches.".to_owned(),
                    games => format!("Going on after {games} games."),
                };
                note!(
                    "Stage {}: {}, bounds {}. {start}",
                    stage.name,
                    time_control(stage),
                    bounds(stage)
                );
            }
        }
        let (_, progress) =
            current.get_or_insert_with(|| (status.id.clone(), Progress::new(status)));
        // This machine's worker is on its way, so "no worker is connected" is not shown. A build's log comes at the end.
        let waiting = status
            .waiting
            .iter()
            .flat_map(|it| it.lines())
            .next()
            .filter(|_| is_on_a_cluster)
            .map(str::to_owned);
        progress.show(&TournamentStatus { waiting, ..status.clone() });
    };
    match stop.run_until_cancelled(client.wait_for_test(&test.id, watch)).await {
        Some(ended) => Ok(ended?),
        None if is_on_a_cluster => {
            Err(failed("interrupted; the test goes on, and the same command waits for it again"))
        }
        None => {
            if let Some((_, last)) = client.test(&test.id).await?.started_stages().next_back() {
                client.pause_or_cancel(&last.id, State::Paused).await?;
            }
            Ok(client.test(&test.id).await?)
        }
    }
}
