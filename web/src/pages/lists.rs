//! Saved rating lists, and the progress of a family over its versions.

use axum::extract::{Path, Query};
use maud::html;
use rookery_proto::v1::{self, GetRatingListRequest, Standing};
use serde::Deserialize;
use tonic::Status;

use super::manage::ratings::list_form;
use super::{After, PageResult, engines};
use crate::api::lists::EntryQuery;
use crate::backend::Backend;
use crate::widgets::forms::{Field, Form, Then};
use crate::widgets::{Page, charts, count, elo_error, engine_link, escaped, standings, table};
use crate::{rating_export, wording};

pub async fn all(backend: Backend) -> PageResult {
    let lists =
        backend.lists().list_rating_lists(v1::ListRatingListsRequest {}).await?.into_inner().items;
    let rows = html! { @for list in &lists { tr {
        th scope="row" { a.name href={ "/lists/" (escaped(&list.name)) } { (list.name) } }
        td.wide { (rating_export::settings(list)) }
    } } };
    let body = html! {
        h1 { "Rating lists" }
        section {
            @if lists.is_empty() { p.empty { "No list is saved yet." } } @else { (table(&["List", "Settings"], rows)) }
            p data-for="organiser" { a.button href="/manage/ratings" { "Import games, or save a list" } }
        }
    };
    Ok(Page::new("Rating lists", body).under("Lists"))
}

pub async fn one(
    backend: Backend,
    Path(name): Path<String>,
    Query(EntryQuery { entry }): Query<EntryQuery>,
    After(after): After<usize>,
) -> PageResult {
    let found = backend
        .rating_list(GetRatingListRequest {
            name: name.clone(),
            history_of: entry.clone(),
            ..Default::default()
        })
        .await?;
    let (list, ratings, path) = (
        found.list.unwrap_or_default(),
        found.ratings.unwrap_or_default(),
        format!("/lists/{}", escaped(&name)),
    );
    let names = Vec::from_iter(ratings.standings.iter().map(|it| it.engine.clone()));
    let body = html! {
        h1 { (name) " " small { (rating_export::settings(&list)) } }
        section #standings {
            @if let Some(problem) = &ratings.problem { p.note.bad { "These ratings are off the list’s scale: " (problem) } }
            @if names.is_empty() { p.empty { "No entry has the games for this list yet." } }
            @else { (standings::ranking(&ratings.standings, &[], after.unwrap_or(0), &path)) }
            p.row {
                @for (text, format) in [("CSV", "csv"), ("a web page", "html")] { a.button href={ "/api/v1" (path) "/export/" (format) } download { "Download as " (text) } }
                @if let Some(id) = &found.gauntlet { a.button href={ "/tournaments/" (id) } { "The list’s latest gauntlet" } }
            }
        }
        section #history {
            h2 { "History" }
            form.row action={ (path) "#history" } { (Field::new("Entry", "entry", "text").required().value_if(entry.as_ref()).suggesting(&names)) button { "Show" } }
            @if let Some(chart) = engines::history(&found.history) { (chart) }
            @else if let [only] = &found.history[..] { p { (format!("{:.0} ±{:.0} since it came on the list.", only.elo, only.elo_error)) } }
            @else if entry.is_some() { p.empty { "No entry of that name is on this list." } }
        }
        section data-for="organiser" {
            h2 { "Settings" }
            (list_form(Some(&list), &ratings.configurations))
            (Form::button("/delete-list", "Delete the list", &[("name", &name)]).asking("Delete the list and its history? Its games are kept.").then(Then::Open("/lists")))
        }
    };
    Ok(Page::new(&name, body).under("Lists"))
}

#[derive(Deserialize)]
pub struct FamilyQuery {
    list: Option<String>,
}

pub async fn family(
    backend: Backend,
    Path(name): Path<String>,
    Query(FamilyQuery { list }): Query<FamilyQuery>,
) -> PageResult {
    let ratings = match list.clone() {
        Some(name) => {
            backend
                .rating_list(GetRatingListRequest { name, all_entries: true, ..Default::default() })
                .await?
                .ratings
        }
        None => Some(backend.ratings(Default::default()).await?),
    };
    let mut versions = ratings.unwrap_or_default().standings;
    versions.retain(|it| it.family.as_ref() == Some(&name));
    versions.sort_by_cached_key(|it| version_order(&it.engine));
    let newest =
        versions.last().ok_or_else(|| Status::not_found("no rated entry is in this family"))?;
    let is_on_scale = |it: &&Standing| it.group == newest.group;
    let charted = Vec::from_iter(versions.iter().filter(is_on_scale));
    let points = Vec::from_iter(
        (0..).zip(&charted).map(|(at, it)| [f64::from(at), it.elo(), it.elo_error()]),
    );
    let rows = html! { @for (at, version) in versions.iter().enumerate() { tr {
        th.wide scope="row" { (engine_link(&version.engine)) @if !is_on_scale(&version) { " " span.badge { "another scale" } } }
        td.number { strong { (wording::rating(version)) } }
        td.number.quiet { (elo_error(version.elo_error)) }
        td.number { @if let Some(before) = versions[..at].last().filter(|it| it.group == version.group) { (format!("{:+.0}", version.elo() - before.elo())) } }
        td.number.optional { (count(version.games)) }
    } } };
    let body = html! {
        h1 { (name) " " small { @if let Some(list) = &list { "on " a href={ "/lists/" (escaped(list)) } { (list) } } @else { "over all tournaments" } } }
        @if charted.len() > 1 { section { (charts::line("Elo of each version, within its 95% interval", &points, &[], [charted[0].engine.clone(), newest.engine.clone()])) } }
        section #versions { (table(&["Version", ">Elo", ">95%", ">Gain", ">Games?"], rows)) }
    };
    Ok(Page::new(&name, body).under("Lists"))
}

/// Returns a key that compares the numbers in a name by value, so that 9 comes before 10, and 1 before 1.1.
fn version_order(name: &str) -> Vec<(Vec<u8>, u64)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| match str::from_utf8(run).ok().and_then(|text| text.parse().ok()) {
        Some(number) => (Vec::new(), number),
        None => (run.to_ascii_lowercase(), 0),
    };
    runs.map(key).collect()
}

#[test]
fn versions_are_in_the_order_of_their_numbers() {
    let mut names = ["sf 15.1 64-bit", "sf 10", "SF 9", "sf 15 64-bit", "sf 15.10", "sf 15.2"];
    names.sort_by_key(|name| version_order(name));
    assert_eq!(names, ["SF 9", "sf 10", "sf 15 64-bit", "sf 15.1 64-bit", "sf 15.2", "sf 15.10"]);
}
