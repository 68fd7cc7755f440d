//! Whether a stage has passed.

use rookery_proto::v1::{Standing, State, TestVerdict, TournamentStatus, Verdict};
use rookery_rules::Termination;
use rookery_tournament::Tournament;

/// A loss on time is left out, since a busy machine causes those.
const CRASHES: [Termination; 4] =
    [Termination::Crash, Termination::IllegalMove, Termination::Memory, Termination::Stall];

/// Why a stage has not passed.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error("it is not strong enough")]
    TooWeak,
    #[error("it crashed, hung or moved illegally in {dev} games, and the base in {base}")]
    Crashes { dev: u64, base: u64 },
    #[error("it forfeited too many games in a row")]
    DevSuspended,
    #[error("the base forfeited too many games in a row")]
    BaseSuspended,
    #[error("{0}")]
    Remark(String),
    #[error("its games ran out before the SPRT had a verdict")]
    OutOfGames,
    #[error("it was cancelled")]
    Cancelled,
}

/// `tournament` names the two engines. Only a stage that has finished passes or fails.
pub fn of_stage(
    status: &TournamentStatus,
    tournament: &Tournament,
) -> (TestVerdict, Option<Reason>) {
    let standing = |engine: usize| {
        let name = tournament.engines.get(engine).map(|engine| &engine.name);
        status.standings.iter().find(|it| Some(&it.engine) == name).cloned().unwrap_or_default()
    };
    let (dev, base) = (standing(0), standing(1));
    let crashes =
        |of: &Standing| CRASHES.iter().filter_map(|it| of.faults.get(it.name())).sum::<u64>();
    let (failed, undecided) =
        (|why| (TestVerdict::Failed, Some(why)), |why| (TestVerdict::Undecided, why));
    match (status.state(), status.sprt.as_ref().map(|sprt| sprt.verdict())) {
        (State::Cancelled, _) => undecided(Some(Reason::Cancelled)),
        (State::Running | State::Paused | State::Failed | State::Unspecified, _) => undecided(None),
        _ if crashes_more(crashes(&dev), crashes(&base)) => {
            failed(Reason::Crashes { dev: crashes(&dev), base: crashes(&base) })
        }
        (_, Some(Verdict::H1)) => (TestVerdict::Passed, None),
        (_, Some(Verdict::H0)) => failed(Reason::TooWeak),
        _ if base.suspended => undecided(Some(Reason::BaseSuspended)),
        _ if dev.suspended => failed(Reason::DevSuspended),
        _ => undecided(Some(status.remark.clone().map_or(Reason::OutOfGames, Reason::Remark))),
    }
}

/// If the base crashes too, dev must crash three standard deviations more often.
fn crashes_more(dev: u64, base: u64) -> bool {
    dev > base && (base == 0 || (dev - base) as f64 > 3.0 * ((dev + base) as f64).sqrt())
}

#[test]
fn one_crash_counts_against_a_base_with_none_and_a_shared_bug_does_not() {
    assert_eq!(
        [(0, 0), (1, 0), (5, 1), (13, 1)].map(|(dev, base)| crashes_more(dev, base)),
        [false, true, false, true]
    );
}
