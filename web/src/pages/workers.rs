//! The workers, and the queue that feeds them.

use maud::html;
use rookery_proto::v1;
use rookery_tournament::Tournament;

use super::{After, PageResult};
use crate::backend::Backend;
use crate::documents::time;
use crate::widgets::{Page, badge, count, escaped, known, pager, share, table, when};
use crate::wording;

const PAGE: u32 = 100;

pub async fn page(backend: Backend, After(after): After<String>) -> PageResult {
    let first = after.is_some().then(|| "/workers".to_owned());
    let request = v1::ListWorkersRequest { after, limit: PAGE };
    let workers = backend.arbiter().list_workers(request).await?.into_inner();
    let queue = backend.browse().get_queue(v1::GetQueueRequest {}).await?.into_inner().tournaments;
    let queue_rows = html! {
        @for tournament in &queue { tr {
            th scope="row" { a.name href={ "/tournaments/" (tournament.id) } { (tournament.name) } }
            td.number { @if tournament.priority >= Tournament::INTERACTIVE_PRIORITY { "first" } @else { (tournament.priority) } }
            td.number { (count(tournament.leased)) }
            td.number { (count(tournament.waiting)) }
            td.wide.prose.quiet { (tournament.obstacle_reason()) }
        } }
    };
    let worker_rows = html! {
        @for worker in &workers.items {
            tr {
                th scope="row" { span.name title=(worker.name) { (worker.name) } }
                td {
                    (badge(wording::worker_state(worker)))
                    @if worker.flagged.is_some() { " " (badge("flagged")) }
                }
                td { (known(worker.platform.clone(), |platform| platform)) }
                td title={ "Runtimes: " (worker.runtimes.join(", ")) } { (wording::sandbox(worker)) }
                td.number { (worker.slots) }
                td.number { (share(worker.speed)) }
                @for number in [worker.games, worker.faults, worker.failures, worker.refused] { td.number { (count(number)) } }
                td.quiet { (when(&time(worker.last_seen_ms))) }
            }
            @if let Some(reason) = &worker.flagged { tr { td.prose.quiet colspan="11" { (reason) } } }
        }
    };
    let body = html! {
        h1 { "Workers" }
        div #workers data-refresh {
            section {
                @if workers.items.is_empty() { p.empty { "No worker has connected yet. Start one with " code { "rookery worker" } "." } }
                @else { (table(&["Name", "State", "Platform", "Sandbox", ">Slots", ">Speed", ">Games", ">Faults", ">Failures", ">Refused", "Last seen"], worker_rows)) }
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
