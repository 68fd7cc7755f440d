//! A tournament's main page: its progress, SPRT and standings.

use super::CachedPage;
use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{self, GetSettingsResponse, SprtStatus, State, TournamentStatus};

use super::{After, PageResult, cached};
use crate::backend::Backend;
use crate::widgets::{
    Page, badge, charts, count, escaped, event, fairness, progress, standings, tabs, when,
};
use crate::{tune_wording, wording};

const MAX_LISTED: usize = 4;

pub async fn page(backend: Backend, Path(id): Path<String>, after: After<usize>) -> CachedPage {
    let after = after.0.unwrap_or(0);
    cached(&backend, format!("tournament {after} {id}"), make(&backend, &id, after)).await
}

async fn make(backend: &Backend, id: &str, after: usize) -> PageResult {
    let (mut status, settings) = (backend.status(id).await?, backend.settings(id).await?);
    // Every visitor gets this page, and only an organiser may see more than the first line of these.
    let last_faults = status.standings.iter_mut().flat_map(|standing| &mut standing.last_fault);
    status
        .error
        .iter_mut()
        .chain(last_faults)
        .for_each(|text| text.truncate(text.find('\n').unwrap_or(text.len())));
    let ranked = standings::current(&status);
    let pace =
        backend.browse().get_pace(v1::GetPaceRequest { id: status.id.clone() }).await?.into_inner();
    let path = format!("/tournaments/{}", status.id);
    let body = html! {
        div #tournament data-refresh[!matches!(status.state(), State::Finished | State::Cancelled)] {
            (heading(&status, "Standings"))
            (contest_note(&status, &settings))
            (event::banner(&status))
            @if settings.format == "ladder" && status.contest.is_none() { p data-for="author" { a.button href={ (path) "/enter" } { "Enter a bot" } } }
            section #settings { @if !status.imported { (conditions(&settings)) } (progress_section(&status, pace.games_per_second)) @if let Some(reason) = &status.waiting_reason { p.note { "Waiting: " (reason) "." } } }
            (event::rulings(&status.id, &status.rulings))
            (event::bracket(&status.bracket))
            @if let Some(test) = &status.sprt { section { h2 { "Sequential test" } (sprt(&status, test)) } }
            @if let Some(tune) = &status.tune { (super::tune::sections(tune, &status, &path)) }
            @else if let Some(datagen) = &status.datagen { section #datagen {
                h2 { "Training data" }
                p { (tune_wording::datagen(datagen)) }
                p { "To write the files: " code { "rookery tournament games " (status.id) " --out DIR" } }
            } }
            @else { section #standings {
                h2 { "Standings" }
                @if ranked.is_empty() { p.empty { "No engine has entered yet." } }
                @else { (standings::ranking(&ranked, &settings.entrants, after, &path)) }
                @if let Some(lead) = &status.difference {
                    p { "Elo difference: " strong { (format!("{:+.1}", lead.elo)) } (format!(" ±{:.1}, ", lead.elo_error)) (lead.engine) " against " (lead.opponent) }
                }
            }
            @if let Some(crosstable) = standings::crosstable(&ranked) {
                section { h2 { "Crosstable " small { "won–drawn–lost" } } (crosstable) }
            }
            @if !status.imported { section { h2 { "Boards" } (fairness::summary(&status.configurations)) } } }
            @if status.imported { p { a.button href={ "/api/v1" (path) "/export/pgn" } download { "Download PGN" } } }
            @else if status.games > 0 { section {
                h2 { "Games" }
                p.row { @for (ending, games) in &status.terminations {
                    a.chip href={ (path) "/games?termination=" (escaped(ending)) } { (ending) " " strong { (count(*games)) } }
                } }
                p.row { a.button href={ "/api/v1" (path) "/results.csv" } download { "Download the results" } @for (name, format) in [("PGN", "pgn"), ("JSON Lines", "jsonl"), ("CSV", "csv")] {
                    a.button href={ "/api/v1" (path) "/export/" (format) } download { "Download " (name) }
                } }
            } }
        }
    };
    Ok(Page::new(&status.name, body).under("Arena"))
}

/// Returns a tournament's name and state, and the tabs of its pages.
pub fn heading(status: &TournamentStatus, current: &str) -> Markup {
    let tab = |name, path, audience| (name, format!("/tournaments/{}{path}", status.id), audience);
    let mut links =
        vec![tab("Standings", "", None), tab("Games", "/games", None), tab("Live", "/live", None)];
    links.truncate(if status.imported { 1 } else { links.len() });
    links.extend(status.contest.as_ref().map(|_| tab("My entry", "/enter", Some("author"))));
    links.push(tab("Manage", "/manage", Some("organiser")));
    html! {
        h1 { (status.name) " " (badge(if status.imported { "imported" } else { status.state().word() })) @if status.unrated { " " (badge("unrated")) } }
        (tabs("This tournament", &links, current))
    }
}

/// Says where a contest stands, or which contest a final is of.
pub fn contest_note(status: &TournamentStatus, settings: &GetSettingsResponse) -> Markup {
    let now = jiff::Timestamp::now().as_millisecond();
    html! {
        @if let Some(contest) = &settings.final_of { p.note { "This is the final of " a href={ "/tournaments/" (contest) } { "a contest" } "." } }
        @if let Some((contest, rules)) = status.contest.as_ref().zip(settings.contest.as_ref()) { section.banner #contest {
            @if let Some(id) = &contest.final_id {
                p { "The contest closed on " (when(rules.closes())) "." }
                a.button.primary #final href={ "/tournaments/" (id) } { "See the final" }
            } @else if contest.has_ended || status.state() == State::Cancelled {
                p { "The contest is over." }
            } @else if now >= contest.closes_ms {
                p { "The contest closed on " (when(rules.closes())) ". The final starts once the last uploads have been admitted." }
            } @else {
                p {
                    @if contest.opens_ms > Some(now) { "Opens on " strong { (when(rules.opens())) } ". " }
                    "Closes on " strong { (when(rules.closes())) } ", in " (duration((contest.closes_ms - now) as f64 / 1e3)) ". "
                    span.quiet { "The final is a " (rules.final_format()) " of " (rules.final_rounds()) @if rules.final_rounds() == 1 { " round." } @else { " rounds." } }
                }
                a.button.primary data-for="nobody" href=(if contest.has_join_code { "/join".into() } else { format!("/sign-in?next=/tournaments/{}/enter", status.id) }) { "Take part" }
            }
        } }
    }
}

fn conditions(settings: &GetSettingsResponse) -> Markup {
    let listed = |text: fn(&v1::BoardDescription) -> &str| {
        let mut texts = Vec::from_iter(settings.configurations.iter().map(text));
        texts.dedup();
        let more = if texts.len() > MAX_LISTED {
            format!(", and {} more", texts.len() - MAX_LISTED)
        } else {
            String::new()
        };
        texts[..texts.len().min(MAX_LISTED)].join(", ") + &more
    };
    html! { dl.facts {
        div { dt { "Format" } dd { (settings.format) } }
        div { dt { "Boards" } dd { (listed(|board| &board.name)) } }
        div { dt { "Time control" } dd { (listed(|board| &board.time_control)) } }
        div { dt { "Openings" } dd { (listed(|board| &board.openings)) } }
        div { dt { "Started" } dd { (when(&settings.started)) } }
    } }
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
            span { strong { (wording::sprt_conclusion(test.verdict(), candidate)) } " " (wording::llr_of(test)) }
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
