//! What a tune shows of its parameters.

use rookery_proto::v1::{TuneStatus, TunedValue};
use rookery_stats::tuning::{Step, Tuner};
use rookery_tournament::{Tournament, Tune, TunedParameter};

const MAX_PATH_POINTS: u64 = 120;

pub(super) fn at_start(tournament: &Tournament, tune: &Tune) -> TuneStatus {
    let value = |it: &TunedParameter| TunedValue {
        name: it.name.clone(),
        start: it.rounded(it.start),
        min: it.min,
        max: it.max,
        ..Default::default()
    };
    let (parameters, budget) = (
        tune.parameters.iter().map(value).collect(),
        tune.check_starts_at(tournament.boards.len()),
    );
    TuneStatus { parameters, budget, ..Default::default() }
}

pub(super) fn show_step(status: &mut TuneStatus, tune: &Tune, tuner: &Tuner, step: &Step) {
    status.games_applied = tuner.games();
    status.next_step_at = (tuner.games() + tuner.games_per_step()).min(status.budget);
    status.has_given_up = tuner.has_given_up();
    // The path's last point is always the latest step's, and stays once it is far enough from the point before.
    let is_too_near = matches!(status.path_games[..], [.., before, last] if (last - before) * MAX_PATH_POINTS < status.budget);
    let kept = status.path_games.len() - usize::from(is_too_near);
    status.path_games.truncate(kept);
    status.path_games.push(tuner.games());
    for (index, (shown, parameter)) in
        status.parameters.iter_mut().zip(&tune.parameters).enumerate()
    {
        let (probes, crashes, rounded) =
            (step.probes[index], &tuner.crashes()[index], |value| parameter.rounded(value));
        [shown.value, shown.low, shown.high] = [probes.best, probes.low, probes.high].map(rounded);
        shown.settled = probes.is_settled;
        (shown.crashes_below, shown.crashes_above) =
            (crashes.below.map(rounded), crashes.above.map(rounded));
        shown.path.truncate(kept);
        shown.path.push(probes.best as f32);
    }
}
