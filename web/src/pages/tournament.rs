//! A tournament's main page: its progress, SPRT and standings.

use super::CachedPage;
use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{self, SprtStatus, State, TournamentStatus};

use super::{After, PageResult, cached};
use crate::backend::Backend;
use crate::widgets::{Page, badge, charts, count, escaped, fairness, progress, standings};
use crate::{tune_wording, wording};

pub async fn page(backend: Backend, Path(id): Path<String>, after: After<usize>) -> CachedPage {
    let after = after.0.unwrap_or(0);
    cached(&backend, format!("tournament {after} {id}"), make(&backend, &id, after)).await
}

async fn make(backend: &Backend, id: &str, after: usize) -> PageResult {
    let status = backend.status(id).await?;
    let pace =
        backend.browse().get_pace(v1::GetPaceRequest { id: status.id.clone() }).await?.into_inner();
    let path = format!("/tournaments/{}", status.id);
    let body = html! {
        div #tournament data-refresh[!matches!(status.state(), State::Finished | State::Cancelled)] {
            (heading(&status, "Standings"))
            section { (progress_section(&status, pace.games_per_second)) @if let Some(reason) = &status.waiting_reason { p.note { "Waiting: " (reason) "." } } }
            @if let Some(test) = &status.sprt { section { h2 { "Sequential test" } (sprt(&status, test)) } }
            @if let Some(tune) = &status.tune { (super::tune::sections(tune, &status, &path)) }
            @else if let Some(datagen) = &status.datagen { section #datagen {
                h2 { "Training data" }
                p { (tune_wording::datagen(datagen)) }
                p { "To write the files: " code { "rookery tournament games " (status.id) " --out DIR" } }
            } }
            @else { section #standings {
                h2 { "Standings" }
                @if status.standings.is_empty() { p.empty { "No engine has entered yet." } }
                @else { (standings::ranking(&status.standings, after, &path)) }
                @if let Some(lead) = &status.difference {
                    p { "Elo difference: " strong { (format!("{:+.1}", lead.elo)) } (format!(" ±{:.1}, ", lead.elo_error)) (lead.engine) " against " (lead.opponent) }
                }
            }
            @if let Some(crosstable) = standings::crosstable(&status.standings) {
                section { h2 { "Crosstable " small { "won–drawn–lost" } } (crosstable) }
            }
            section { h2 { "Configurations" } (fairness::summary(&status.configurations)) } }
            @if status.games > 0 { section {
                h2 { "Games" }
                p.row { @for (ending, games) in &status.terminations {
                    a.chip href={ (path) "/games?termination=" (escaped(ending)) } { (ending) " " strong { (count(*games)) } }
                } }
                p.row { @for (name, format) in [("PGN", "pgn"), ("JSON Lines", "jsonl"), ("CSV", "csv")] {
                    a.button href={ "/api/v1" (path) "/export/" (format) } download { "Download " (name) }
                } }
            } }
        }
    };
    Ok(Page::new(&status.name, body).under("Tournaments"))
}

/// Returns a tournament's name and state, and the tabs of its pages.
pub fn heading(status: &TournamentStatus, current: &str) -> Markup {
    html! {
        h1 { (status.name) " " (badge(status.state().word())) }
        nav.tabs aria-label="This tournament" { @for (name, path) in [("Standings", ""), ("Games", "/games"), ("Live", "/live")] {
            a href={ "/tournaments/" (status.id) (path) } aria-current=[(name == current).then_some("page")] { (name) }
        } }
    }
}

fn progress_section(status: &TournamentStatus, games_per_second: Option<f64>) -> Markup {
    let left = status.games_planned.saturating_sub(status.games);
    // An SPRT usually ends long before its last planned game, so it gets no estimate.
    let pace = games_per_second.filter(|&rate| rate > 0.0 && left > 0 && status.sprt.is_none());
    let seconds = pace.map(|rate| left as f64 / rate);
    html! {
        p.spread {
            span { strong #games { (count(status.games)) } " of " (count(status.games_planned)) " games" }
            @if let Some(seconds) = seconds { span.quiet { "about " (duration(seconds)) " left" } }
            @if let Some(seed) = status.seed { span.quiet { "seed " (seed) } }
        }
        (progress(status))
        @if let Some(error) = &status.error { p.note.bad { "Failed: " (error) } }
        @if let Some(remark) = &status.remark { p.note { (remark) } }
        @if status.repeated_games > 0 {
            p.note { (count(status.repeated_games)) " games repeat an earlier one move for move, and add no evidence." }
        }
    }
}

fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| seconds >= 1.5 * size).unwrap_or((1.0, "seconds"));
    format!("{} {unit}", count((seconds / size).round().max(2.0) as u64))
}

fn sprt(status: &TournamentStatus, test: &SprtStatus) -> Markup {
    let candidate = status.difference.as_ref().map_or("the candidate", |lead| &lead.engine);
    html! {
        p.spread {
            span { strong { (wording::sprt_conclusion(test.verdict(), candidate)) } " " (wording::llr(test.llr, [test.lower, test.upper])) }
            span.quiet { "pairs by points: " (test.pairs.iter().map(|&pairs| count(pairs)).collect::<Vec<_>>().join(" · ")) }
        }
        (llr_chart(test))
    }
}

pub(super) fn llr_chart(test: &SprtStatus) -> Markup {
    let pairs: u64 = test.pairs.iter().sum();
    let mut points = vec![[0.0; 3]];
    points.extend(test.path.iter().map(|point| [point.pairs as f64, point.llr, 0.0]));
    points.push([pairs as f64, test.llr, 0.0]);
    let levels = [
        (test.upper, format!("Passes at {:.2}", test.upper)),
        (0.0, String::new()),
        (test.lower, format!("Fails at {:.2}", test.lower)),
    ];
    charts::line(
        "The log-likelihood ratio between its bounds",
        &points,
        &levels,
        ["0".into(), format!("{} pairs", count(pairs))],
    )
}
