//! Phrases about a tune or a datagen that the dashboard and the command line share.

use rookery_proto::v1::{
    DatagenStatus, TournamentStatus, TuneFault, TuneStatus, TunedValue, Verdict,
};

use crate::widgets::count;
use crate::wording::llr_of;

pub fn settled(parameter: &TunedValue) -> &'static str {
    if parameter.settled { "settled" } else { "wanders" }
}

/// Returns lines of `name, value`, as OpenBench prints them.
pub fn values_to_paste(tune: &TuneStatus) -> String {
    Vec::from_iter(tune.parameters.iter().map(|it| format!("{}, {}", it.name, it.value))).join("\n")
}

/// Says what the closing check has found, once it has begun.
pub fn check(tune: &TuneStatus) -> Option<String> {
    let check = tune.check.as_ref()?;
    let conclusion = match check.verdict() {
        Verdict::H1 => "Passed: the tuned values are stronger than the start (H1).",
        Verdict::H0 => "Failed: the tuned values are not stronger than the start (H0).",
        _ => "Undecided: the tuned values have neither passed nor failed.",
    };
    let elo =
        tune.gain.as_ref().map(|gain| format!(" Elo {:+.1} ±{:.1},", gain.elo, gain.elo_error));
    let games = count(check.games.iter().sum());
    Some(format!("{conclusion}{} {}, {games} games.", elo.unwrap_or_default(), llr_of(check)))
}

/// Says how many games of the closing check were forfeited, if any.
pub fn check_faults(tune: &TuneStatus, status: &TournamentStatus) -> Option<String> {
    let faults = status.standings.iter().flat_map(|it| &it.faults);
    let all =
        faults.filter(|(reason, _)| *reason != "resignation").map(|(_, count)| count).sum::<u64>();
    let in_check = all.saturating_sub(tune.faults);
    (tune.check.is_some() && in_check > 0).then(|| {
        format!(
            "The engine forfeited {} games of the closing check, which count as losses there.",
            count(in_check)
        )
    })
}

/// Returns a sentence about the tune's faults, and one for each value that is known to crash.
pub fn faults(tune: &TuneStatus) -> Vec<String> {
    let total = (tune.faults > 0).then(|| {
        format!("The engine forfeited {} of the tune's games. Losses on time count as losses, and the others are left out.", count(tune.faults))
    });
    let crashes = tune.parameters.iter().flat_map(|it| {
        let sentence = |(value, side): (Option<f64>, _)| {
            Some(format!(
                "The engine crashes with {} = {}, so the tune stays {side} that value.",
                it.name, value?
            ))
        };
        [(it.crashes_below, "above"), (it.crashes_above, "below")]
            .map(sentence)
            .into_iter()
            .flatten()
    });
    total.into_iter().chain(crashes).collect()
}

/// Lists the values of the side that forfeited a game, as in "Delta=3 LmrBase=80".
pub fn values_of(fault: &TuneFault, tune: &TuneStatus) -> String {
    Vec::from_iter(
        tune.parameters.iter().zip(&fault.values).map(|(it, value)| format!("{}={value}", it.name)),
    )
    .join(" ")
}

pub fn datagen(datagen: &DatagenStatus) -> String {
    format!(
        "{} of {} positions. Dropped openings: {} lopsided, {} repeated. Games left out for a forfeit: {}.",
        count(datagen.positions),
        count(datagen.positions_wanted()),
        count(datagen.lopsided_openings),
        count(datagen.repeated_openings),
        count(datagen.forfeited_games),
    )
}
