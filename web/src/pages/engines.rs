//! The ratings of all engines over all tournaments, and the page of one engine.

use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{self, RatingPoint};
use tonic::Code;

use super::{After, PageResult};
use crate::backend::Backend;
use crate::documents::time;
use crate::widgets::{
    Page, badge, charts, count, elo, elo_error, engine_link, escaped, standings, table, when,
};
use crate::wording;

const MAX_VERSIONS: usize = 50;

pub async fn list(backend: Backend, After(after): After<usize>) -> PageResult {
    let all = backend.ratings(Default::default()).await?.standings;
    let body = html! {
        h1 { "Engines " small { "over all tournaments" } }
        section {
            @if all.is_empty() { p.empty { "No engine has played yet." } }
            @else { (standings::ranking(&all, &[], after.unwrap_or(0), "/engines")) }
        }
    };
    Ok(Page::new("Engines", body).under("Engines"))
}

pub async fn one(backend: Backend, Path(name): Path<String>) -> PageResult {
    let versions = versions(&backend, name.split('@').next().unwrap_or_default()).await;
    let request = v1::GetCareerRequest { engine: name.clone() };
    let career = match backend.browse().get_career(request).await {
        Err(status) if status.code() == Code::NotFound && !versions.is_empty() => {
            Default::default()
        }
        found => found?.into_inner(),
    };
    let mut builds = backend.ratings(Default::default()).await?.standings;
    builds.retain(|standing| career.entries.contains(&standing.engine));
    let build_rows = html! {
        @for build in &builds { tr {
            th scope="row" { (engine_link(&build.engine)) }
            td { (build.time_control()) }
            td.number { strong { (wording::rating(build)) } }
            td.number.quiet { (elo_error(build.elo_error)) }
            td.number { (count(build.games)) }
            td.number { (format!("{:.1}", build.score)) }
            td.wide { @if build.faults.is_empty() { span.quiet { "none" } } (wording::counts(&build.faults)) }
            td.quiet { code { (format!("{:.12}", build.identity)) } }
        } }
    };
    let board_rows = html! {
        @for board in &career.boards { tr {
            th.wide scope="row" { a.name href={ "/configurations/" (board.signature) } { (board.name) } }
            td.number { strong { (elo(board.performance)) } }
            td.number { (count(board.games)) }
            td.number { (format!("{:.1}%", 100.0 * board.score / board.games.max(1) as f64)) }
        } }
    };
    let version_rows = html! {
        @for version in &versions { tr {
            th scope="row" { (engine_link(&version.label())) }
            td { a href={ "/bots/" (escaped(&version.label())) } { (badge(version.admission().word())) } }
            td.wide { (version.owner) }
            td.quiet { (when(&time(version.submitted_at_ms))) }
        } }
    };
    let body = html! {
        h1 { (name) }
        section {
            h2 { "Overall" }
            @if builds.is_empty() { p.empty { "No engine of this name has a rated game." } }
            @else { (table(&["Rated as", "Time control", ">Elo", ">95%", ">Games", ">Points", "Faults", "Build"], build_rows)) }
        }
        @if let Some(chart) = history(&career.history) { section { h2 { "Rating history" } (chart) } }
        @if !career.boards.is_empty() {
            section { h2 { "By configuration " small { (career.rated_as) } } (table(&["Configuration", ">Performance", ">Games", ">Score"], board_rows)) }
        }
        @if !versions.is_empty() { section { h2 { "Versions" } (table(&["Version", "Admission", "Author", "Submitted"], version_rows)) } }
    };
    Ok(Page::new(&name, body).under("Engines"))
}

/// Returns the versions of the registered bot `name`, newest first, if there is such a bot.
async fn versions(backend: &Backend, name: &str) -> Vec<v1::EngineVersion> {
    let (mut versions, mut engine) = (Vec::new(), name.to_owned());
    while let Ok(found) = backend.registry().get_engine(v1::GetEngineRequest { engine }).await {
        let version = found.into_inner().engine.unwrap_or_default();
        engine = format!("{name}@{}", version.version.saturating_sub(1));
        let is_last = version.version <= 1 || versions.len() + 1 == MAX_VERSIONS;
        versions.push(version);
        if is_last {
            break;
        }
    }
    versions
}

pub(super) fn history(points: &[RatingPoint]) -> Option<Markup> {
    let (first, last) = points.first().zip(points.last()).filter(|_| points.len() > 1)?;
    let line: Vec<_> =
        (0..).zip(points).map(|(at, point)| [f64::from(at), point.elo, point.elo_error]).collect();
    let levels = [(last.elo, format!("{:.0} ±{:.0}", last.elo, last.elo_error))];
    let ends = [first, last].map(|point| format!("{:.10}", time(point.at_ms)));
    Some(charts::line("Elo, within its 95% interval", &line, &levels, ends))
}
