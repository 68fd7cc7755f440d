//! Printing a tune's parameters, faults and closing check.

use rookery_proto::v1::{TournamentStatus, TuneStatus};
use rookery_web::tune_wording;

use crate::output::table;

const MAX_FAULTS_SHOWN: usize = 3;

pub fn text(tune: &TuneStatus, status: &TournamentStatus) -> String {
    let mut table = table(["Parameter", "Start", "Value", "Min", "Max", "State"]);
    for it in &tune.parameters {
        let [start, value, min, max] =
            [it.start, it.value, it.min, it.max].map(|number| number.to_string());
        table.add_row([&it.name, &start, &value, &min, &max, tune_wording::settled(it)]);
    }
    let mut faults = tune_wording::faults(tune);
    faults.extend(tune.first_faults.iter().take(MAX_FAULTS_SHOWN).map(|fault| {
        format!(
            "Game {}, {}: {}",
            fault.index + 1,
            fault.reason,
            tune_wording::values_of(fault, tune)
        )
    }));
    faults.extend(tune_wording::check_faults(tune, status));
    let check = tune_wording::check(tune).map(|conclusion| format!("Closing check: {conclusion}"));
    let values = if tune.has_given_up {
        String::new()
    } else {
        format!("Values to paste:\n{}", tune_wording::values_to_paste(tune))
    };
    let parts = [table.trim_fmt(), faults.join("\n"), check.unwrap_or_default(), values];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}
