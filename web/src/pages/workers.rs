//! The workers, and the queue that feeds them.

use axum::extract::Query;
use maud::html;
use rookery_proto::v1;
use rookery_tournament::Tournament;

use super::{After, Shown};
use crate::{
    backend::Backend,
    documents::time,
    widgets::{Page, badge, count, escaped, known, pager, share, table},
};

const PAGE: u32 = 100;

pub async fn page(backend: Backend, Query(After { after }): Query<After<String>>) -> Shown {
    let first = after.is_some().then(|| "/workers".to_owned());
    let workers = backend
        .arbiter()
        .list_workers(v1::ListWorkersRequest { after, limit: PAGE })
        .await?
        .into_inner();
    let queue = backend.browse().get_queue(v1::GetQueueRequest {}).await?.into_inner().tournaments;
    let queue_rows = html! {
        @for lane in &queue { tr {
            th scope="row" { a.name href={ "/tournaments/" (lane.id) } { (lane.name) } }
            td.number { @if lane.priority >= Tournament::AWAITED_PRIORITY { "first" } @else { (lane.priority) } }
            td.number { (count(lane.leased)) }
            td.number { (count(lane.waiting)) }
            td.wide.prose.quiet { (lane.obstacle()) }
        } }
    };
    let worker_rows = html! {
        @for worker in &workers.items {
            tr {
                th scope="row" { span.name title=(worker.name) { (worker.name) } }
                td {
                    (badge(if worker.barred { "barred" } else if worker.connected { "connected" } else { "away" }))
                    @if worker.flagged.is_some() { " " (badge("flagged")) }
                }
                td { (known(worker.platform.clone(), |platform| platform)) }
                td.number { (worker.slots) }
                td.number { (share(worker.speed)) }
                @for number in [worker.games, worker.faults, worker.failures, worker.refused] { td.number { (count(number)) } }
                td.quiet { (time(worker.last_seen_ms)) }
            }
            @if let Some(reason) = &worker.flagged { tr { td.prose.quiet colspan="10" { (reason) } } }
        }
    };
    let headings = [
        "Name",
        "State",
        "Platform",
        ">Slots",
        ">Speed",
        ">Games",
        ">Faults",
        ">Failures",
        ">Refused",
        "Last seen",
    ];
    let body = html! {
        h1 { "Workers" }
        div #workers data-refresh {
            section {
                @if workers.items.is_empty() { p.empty { "No worker has connected yet. Start one with " code { "rookery worker" } "." } }
                @else { (table(&headings, worker_rows)) }
                (pager(first, workers.next.map(|next| format!("/workers?after={}", escaped(&next)))))
            }
            section {
                h2 { "Queue " small { "in jobs" } }
                @if queue.is_empty() { p.empty { "No tournament is running." } }
                @else { (table(&["Tournament", ">Priority", ">Being played", ">Waiting", ""], queue_rows)) }
            }
        }
    };
    Ok(Page::new("Workers", body).under("Workers"))
}
