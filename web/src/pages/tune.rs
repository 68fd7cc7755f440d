//! The part of a tune's page that shows its parameters, its faults and its closing check.

use maud::{Markup, html};
use rookery_proto::v1::{TournamentStatus, TuneStatus, TunedValue};

use super::tournament::llr_chart;
use crate::tune_wording;
use crate::widgets::{badge, charts, count, table};

/// `path` is the tournament's own.
pub fn sections(tune: &TuneStatus, status: &TournamentStatus, path: &str) -> Markup {
    html! {
        @if let Some((check, conclusion)) = tune.check.as_ref().zip(tune_wording::check(tune)) {
            section #check { h2 { "Closing check" } p { (conclusion) } @if let Some(faults) = tune_wording::check_faults(tune, status) { p.note.bad { (faults) } } (llr_chart(check)) }
        }
        @if tune.faults > 0 { section #faults {
            h2 { "Faults" }
            @for sentence in tune_wording::faults(tune) { p.note.bad { (sentence) } }
            (table(&["Game", "Fault", "Values"], html! { @for fault in &tune.first_faults { tr {
                td { a href={ (path) "/games/" (fault.index + 1) } { (fault.index + 1) } }
                td { (fault.reason) }
                td { (tune_wording::values_of(fault, tune)) }
            } } }))
        } }
        section #parameters {
            h2 { "Parameters" }
            .parameters { @for parameter in &tune.parameters { article {
                h3 { (parameter.name) " " (badge(tune_wording::settled(parameter))) }
                p.spread {
                    span { (parameter.start) " → " strong { (parameter.value) } }
                    span.quiet { "range " (parameter.min) " to " (parameter.max) }
                }
                (chart(parameter, &tune.path_games))
            } } }
        }
        section { h2 { "Values to paste" } pre #values { (tune_wording::values_to_paste(tune)) } }
    }
}

fn chart(parameter: &TunedValue, games: &[u64]) -> Markup {
    let points = Vec::from_iter(
        games.iter().zip(&parameter.path).map(|(&games, &value)| [games as f64, value.into(), 0.0]),
    );
    let levels = [(parameter.start, format!("Start: {}", parameter.start))];
    let last = format!("{} games", count(games.last().copied().unwrap_or(0)));
    charts::line(
        &format!("{} as the tune goes on", parameter.name),
        &points,
        &levels,
        ["0".into(), last],
    )
}
