//! Standings with their error bars, and the crosstable.

use maud::{Markup, html};
use rookery_proto::v1::{Encounters, Entrant, Standing, TournamentStatus};

use super::charts::{AxisRange, interval};
use super::{badge, count, elo_error, engine_link, escaped, known, pager, table};
use crate::wording;

const PAGE: usize = 50;

/// Returns a tournament's standings. A contest's leave out the versions that are no longer active.
pub fn current(status: &TournamentStatus) -> Vec<Standing> {
    status
        .standings
        .iter()
        .filter(|it| status.contest.is_none() || !it.withdrawn)
        .cloned()
        .collect()
}

/// Returns the page of standings that follows the first `after`. The pager links to `path`.
pub fn ranking(all: &[Standing], entrants: &[Entrant], after: usize, path: &str) -> Markup {
    let shown = || all.iter().enumerate().skip(after).take(PAGE);
    let bounds = |standing: &Standing| {
        Some([-1.0, 0.0, 1.0].map(|sign| standing.elo() + sign * standing.elo_error()))
            .filter(|_| standing.elo.is_some())
    };
    // Limit the axis, so that one very wide error bar does not squash the others.
    let ratings = AxisRange::around(shown().filter_map(|(_, standing)| standing.elo));
    let reach = (ratings.1 - ratings.0).max(400.0) / 2.0;
    let ends = shown().filter_map(|(_, standing)| bounds(standing)).flatten();
    let span = AxisRange::around(ends.map(|end| end.clamp(ratings.0 - reach, ratings.1 + reach)));
    let groups = all.iter().filter_map(|standing| standing.group).max().unwrap_or(1);
    let faults =
        if shown().any(|(_, standing)| !standing.faults.is_empty()) { "Faults?" } else { "?" };
    // If engines have places, rows follow the places and a badge names each engine's group.
    let is_by_group = groups > 1 && all.iter().all(|standing| standing.place.is_none());
    let first_of_group = |row: usize| {
        let above = if is_by_group { &all[..row] } else { &[] };
        above.iter().rposition(|other| other.group != all[row].group).map_or(0, |last| last + 1)
    };
    let figures = Vec::from_iter(shown().map(|(_, standing)| wording::figures(standing)));
    let columns = (0..figures.first().map_or(0, Vec::len))
        .filter(|&at| figures.iter().any(|row| row[at].1.is_some()));
    let columns = Vec::from_iter(columns.map(|at| (at, format!(">{}?", figures[0][at].0))));
    let headings = [">#", "Engine", ">Points", ">Games?", ">Elo", ">95%", "?", ">LOS?"]
        .into_iter()
        .chain(columns.iter().map(|(_, it)| &**it));
    let headings = Vec::from_iter(headings.chain([faults]));
    // A family's page is on the scale of the list that links to it.
    let list = path.strip_prefix("/lists/").map(|name| format!("?list={name}")).unwrap_or_default();
    let rows = html! {
        @for (row, standing) in shown() {
        @if is_by_group && (row == after || row == first_of_group(row)) { tr {
            th colspan=(headings.len()) scope="rowgroup" { (standing.group.map_or("No games yet".into(), |group| format!("Group {group}"))) }
        } }
        tr {
            td.number.quiet { (standing.place.map_or(row - first_of_group(row) + 1, |place| place as usize)) }
            th.marked-name scope="row" { (engine_link(&standing.engine)) (marks(standing, groups > 1 && !is_by_group))
                    @if let Some(family) = &standing.family { " " a.badge href={ "/families/" (escaped(family)) (list) } { (family) } }
                @if let Some(entrant) = entrants.iter().find(|it| it.engine == standing.engine) { " " small.name { (entrant.owner) } } }
                td.number { (format!("{:.1}", standing.score)) }
                td.number.optional { (count(standing.games)) }
            td.number { strong { (wording::rating(standing)) } }
            td.number.quiet { (elo_error(standing.elo_error)) }
            td.wide.optional { @if let Some(bounds) = bounds(standing) { (interval(span, 0.0, bounds)) } }
            td.number.optional { (known(standing.los, |chance| format!("{:.0}%", 100.0 * chance))) }
            @for (at, _) in &columns { td.number.optional { (figures[row - after][*at].1.as_deref().unwrap_or_default()) } }
            td.quiet.optional { (wording::counts(&standing.faults)) }
        } }
    };
    let next = after.saturating_add(PAGE);
    html! {
        (table(&headings, rows))
        @if groups > 1 { p.note { "These are " (groups) " groups that never met. Ratings can be compared only within a group." } }
        (pager((after > 0).then(|| path.to_owned()), (next < all.len()).then(|| format!("{path}?after={next}"))))
    }
}

fn marks(standing: &Standing, with_group: bool) -> Markup {
    html! {
        @if standing.disqualified { " " span.badge.bad { "disqualified" } }
        @else if standing.withdrawn { " " (badge("withdrawn")) }
        @else if standing.suspended { " " span title=(standing.last_fault()) { (badge("suspended")) } }
        @if let Some(tie) = &standing.tie_break { " " span.badge { (tie) } }
        @if standing.imported { " " span.badge { "imported" } }
        @if let Some(control) = &standing.time_control { " " span.badge { (control) } }
        @if let Some(group) = standing.group.filter(|_| with_group) { " " span.badge { "group " (group) } }
    }
}

/// Returns the crosstable of the leading engines, or `None` until two of them have met.
pub fn crosstable(all: &[Standing]) -> Option<Markup> {
    let leaders = &all[..=all.iter().rposition(|standing| !standing.opponents.is_empty())?];
    Some(html! {
        .scroll { table.cross {
            thead { tr { th {} th {} @for (rank, standing) in (1..).zip(leaders) { th scope="col" title=(standing.engine) { (rank) } } } }
            tbody { @for (rank, standing) in (1..).zip(leaders) { tr {
                td.number.quiet { (rank) }
                th scope="row" { (engine_link(&standing.engine)) }
                @for other in leaders { (cell(standing.opponents.iter().find(|met| met.engine == other.engine))) }
            } } }
        } }
    })
}

fn cell(met: Option<&Encounters>) -> Markup {
    let Some(Encounters { wins, draws, losses, .. }) = met else {
        return html! { td.quiet { "·" } };
    };
    html! { td.ahead[wins > losses].behind[wins < losses] { (wins) "–" (draws) "–" (losses) } }
}
