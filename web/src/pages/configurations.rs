//! The list of all boards that have been played, and the page of one board.

use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use maud::html;
use rookery_proto::v1::{self, ConfigurationStatus};
use rookery_rules::Configuration;
use serde::Deserialize;
use tonic::Status;

use super::{After, PageResult};
use crate::backend::Backend;
use crate::replay::BoardLayout;
use crate::widgets::{Page, badge, count, fairness, json, known, pager, share, sprites, standings};
use crate::wording;

const PAGE: usize = 24;

#[derive(Deserialize)]
pub struct OrderQuery {
    by: Option<String>,
}

pub async fn gallery(
    backend: Backend,
    order: Query<OrderQuery>,
    after: After<usize>,
) -> PageResult {
    let by = match order.by.as_deref() {
        None | Some("" | "playability") => "playability",
        Some("fairness") => "fairness",
        Some(_) => {
            return Err(tonic::Status::invalid_argument("`by` is playability or fairness").into());
        }
    };
    // Sort by the skew's upper bound, so that a board with few games does not look fair.
    let sort_key = |board: &ConfigurationStatus| match by {
        "fairness" => -board.skew_high.unwrap_or(2.0) - board.skew() / 1e3,
        _ => board.playability.unwrap_or(-1.0),
    };
    let mut boards = backend.ratings(Default::default()).await?.configurations;
    boards.sort_by(|a, b| sort_key(b).total_cmp(&sort_key(a)));
    let (after, path) = (after.0.unwrap_or(0), format!("/configurations?by={by}"));
    let next = after.saturating_add(PAGE);
    let body = html! {
        h1 { "Boards" }
        nav.tabs aria-label="Order" { @for (name, order) in [("Most playable", "playability"), ("Fairest", "fairness")] {
            a href={ "/configurations?by=" (order) } aria-current=[(order == by).then_some("page")] { (name) }
        } }
        @if boards.is_empty() {
            section { p.empty { "No board has been played yet. Paint one in the " a href="/editor" { "editor" } "." } }
        }
        .gallery { @for board in boards.iter().skip(after).take(PAGE) { section {
            a href=(fairness::link(board)) { img src={ (fairness::link(board)) "/board.svg" } alt=(board.name) loading="lazy"; }
            h2.spread { a.name href=(fairness::link(board)) { (board.name) } (badge(board.verdict().word())) }
            p.spread { span { "Playability " strong { (share(board.playability)) } } span.quiet { (count(board.games)) " games" } }
            p { "Skew " (fairness::skew(board)) }
            (fairness::seats(board))
        } } }
        (pager((after > 0).then(|| path.clone()), (next < boards.len()).then(|| format!("{path}&after={next}"))))
    };
    Ok(Page::new("Boards", body).under("Boards"))
}

pub async fn board(
    backend: &Backend,
    signature: &str,
    with_heat: bool,
) -> Result<(Configuration, v1::GetBoardResponse), Status> {
    let request = v1::GetBoardRequest { signature: signature.to_owned(), with_heat };
    let found = backend.browse().get_board(request).await?.into_inner();
    Ok((backend.read(|boards| boards.get(found.board.clone()))?, found))
}

pub async fn picture(backend: Backend, signature: Path<String>) -> PageResult<impl IntoResponse> {
    let svg = board(&backend, &signature, false).await?.0.start().svg();
    let caching = (header::CACHE_CONTROL, "private, max-age=600");
    Ok(([(header::CONTENT_TYPE, "image/svg+xml"), caching], svg))
}

pub async fn one(backend: Backend, signature: Path<String>, after: After<usize>) -> PageResult {
    let (board, heat) = board(&backend, &signature, true).await?;
    let signature = board.signature();
    let mut ratings = backend
        .ratings(v1::GetRatingsRequest {
            signature: Some(signature.to_owned()),
            ..Default::default()
        })
        .await?;
    let status = ratings.configurations.pop().unwrap_or_default();
    let mean = |mean| known(mean, |mean: f64| format!("{mean:.0}"));
    let body = html! {
        h1 { (board.name()) " " (badge(status.verdict().word())) }
        (sprites(board.seats()))
        .split {
            figure {
                div #heat data-board=(json(&BoardLayout::of(&board.start()))) data-arrivals=(json(&heat.arrivals)) data-seats=(board.seats()) {}
                figcaption { "Where moves end, in " (count(heat.sampled_games)) " games of its latest tournament. A larger disc is more moves." }
            }
            div {
                section {
                    h2 { "Fairness" }
                    p { "Skew " (fairness::skew(&status)) ", from " (count(status.games - status.forfeited)) " games" }
                    (fairness::seats(&status))
                }
                section {
                    h2 { "Playability " (share(status.playability)) }
                    .seats { @for (name, part) in wording::playability_parts(status.parts) { @if let Some(part) = part {
                        span.quiet { (name) } progress value=(part) max="1" aria-label=(name) {} span.number { (share(Some(part))) }
                    } } }
                    p.quiet { (mean(status.plies)) " plies a game, " (mean(status.branching)) " moves to choose from" }
                }
                section {
                    p { (board.width()) "×" (board.height()) ", " (board.seats()) " players, " (board.rules_name()) }
                    p.quiet { code.long { (signature) } }
                    p.row {
                        a.button href={ "/play?board=" (signature) } { "Play it" }
                        a.button href={ "/editor?from=" (signature) } { "Edit a copy" }
                    }
                }
            }
        }
        @if !ratings.standings.is_empty() {
            section { h2 { "Engines on this board" } (standings::ranking(&ratings.standings, &[], after.0.unwrap_or(0), &format!("/configurations/{signature}"))) }
        }
    };
    Ok(Page::new(board.name(), body).under("Boards").with_script("heat.js"))
}
