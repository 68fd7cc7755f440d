//! The front page: every tournament.

use maud::html;
use rookery_proto::v1;

use super::{After, PageResult};
use crate::backend::Backend;
use crate::widgets::{Page, badge, count, pager, progress, table};

const PAGE: u32 = 50;

pub async fn page(backend: Backend, After(after): After<String>) -> PageResult {
    let first = after.is_some().then(|| "/".to_owned());
    let request = v1::ListTournamentsRequest { name: None, after, limit: PAGE };
    let v1::ListTournamentsResponse { items, next } =
        backend.arbiter().list_tournaments(request).await?.into_inner();
    let rows = html! {
        @for status in &items { tr {
            th scope="row" { a.name href={ "/tournaments/" (status.id) } { (status.name) } }
            td { (badge(status.state().word())) }
            td.number { (count(status.games)) span.quiet { " / " (count(status.games_planned)) } }
            td.wide { (progress(status)) }
            td.quiet { code { (status.id) } }
        } }
    };
    let body = html! {
        h1 { "Tournaments" }
        section #tournaments data-refresh {
            @if items.is_empty() {
                p.empty { "No tournament yet. Start one with " code { "rookery tournament submit FILE" } "." }
            } @else {
                (table(&["Name", "State", ">Games", "", "Id"], rows))
            }
            (pager(first, next.map(|next| format!("/?after={next}"))))
        }
    };
    Ok(Page::new("Tournaments", body).under("Tournaments"))
}
