//! A rating list as CSV and as a page that needs no other file, and its settings in words.

use maud::{DOCTYPE, PreEscaped, html};
use rookery_proto::v1::{RatingList, Standing};

use crate::api::cell;
use crate::wording;

const STYLE: &str = "body{font:16px system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem;color-scheme:light dark}\
table{border-collapse:collapse;width:100%}th,td{padding:.3rem .6rem;text-align:right;border-bottom:1px solid #8884}\
.name{text-align:left}html{color-scheme:light dark}";

/// Returns each entry's rank within its group.
fn ranked(standings: &[Standing]) -> impl Iterator<Item = (usize, &Standing)> {
    standings.chunk_by(|a, b| a.group == b.group).flat_map(|group| (1..).zip(group))
}

pub fn csv(standings: &[Standing]) -> String {
    let row = |(rank, it): (usize, &Standing)| {
        let (name, family, control) =
            (cell(&it.engine), cell(it.family()), cell(it.time_control()));
        format!(
            "{rank},{name},{:.1},{:.1},{},{},{family},{control},{}\r\n",
            it.elo(),
            it.elo_error(),
            it.games,
            it.score,
            it.group()
        )
    };
    String::from_iter(
        ["rank,engine,elo,elo_error,games,points,family,time_control,group\r\n".to_owned()]
            .into_iter()
            .chain(ranked(standings).map(row)),
    )
}

pub fn page(title: &str, standings: &[Standing]) -> String {
    let has_groups = standings.iter().any(|it| it.group() > 1);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; meta name="viewport" content="width=device-width, initial-scale=1"; title { (title) } style { (PreEscaped(STYLE)) } }
            body {
                h1 { (title) }
                p { "As of " (jiff::Timestamp::now().strftime("%F")) ". Errors are half of a 95% interval."
                    @if has_groups { " Groups have never met, so ratings can be compared only within a group." } }
                table {
                    thead { tr { th { "#" } th.name { "Engine" } th { "Elo" } th { "Error" } th { "Games" } th { "Score" } @if has_groups { th { "Group" } } } }
                    tbody { @for (rank, it) in ranked(standings) { tr {
                        td { (rank) } td.name { (it.engine) } td { strong { (wording::rating(it)) } } td { (format!("±{:.0}", it.elo_error())) }
                        td { (it.games) } td { (format!("{:.1}%", 100.0 * it.score / it.games.max(1) as f64)) } @if has_groups { td { (it.group()) } }
                    } } }
                }
            }
        }
    };
    page.into_string()
}

pub fn settings(list: &RatingList) -> String {
    let filter = list.filter.clone().unwrap_or_default();
    let parts = [
        Some(
            list.signature
                .as_ref()
                .map_or("all boards".into(), |digits| format!("board {digits:.12}")),
        ),
        Some(filter.time_control.unwrap_or("all time controls".into())),
        (!filter.anchors.is_empty()).then(|| format!("anchored at {}", filter.anchors.join(", "))),
        (filter.min_games > 0).then(|| format!("at least {} games", filter.min_games)),
        filter.best_of_family.then(|| "the best of each family".into()),
        list.target_error.map(|error| format!("played to ±{error}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}
