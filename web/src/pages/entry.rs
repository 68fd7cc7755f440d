//! An author's own part in a contest or a ladder.

use axum::extract::Path;
use maud::html;
use rookery_proto::v1::{self, LadderEntry};

use super::own_bots::{entry_cells, link, upload_form};
use super::tournament::{contest_note, heading};
use super::{PageResult, sign_in::join_form};
use crate::backend::Backend;
use crate::widgets::{Page, table};

const MAX_VERSIONS: u32 = 25;

pub async fn page(backend: Backend, Path(id): Path<String>) -> PageResult {
    let entry =
        backend.arena().get_entry(v1::GetEntryRequest { id: id.clone() }).await?.into_inner();
    let (status, settings, mut versions) =
        (backend.status(&id).await?, backend.settings(&id).await?, Vec::new());
    for version in backend.own_versions(MAX_VERSIONS).await? {
        versions.push(backend.version(version.label()).await?);
    }
    let is_open = status
        .contest
        .as_ref()
        .is_none_or(|contest| jiff::Timestamp::now().as_millisecond() < contest.closes_ms);
    let not_entered = LadderEntry { tournament: status.id.clone(), ..Default::default() };
    let rows = html! { @for version in &versions { tr {
        th.wide.short scope="row" { (link(version)) }
        (entry_cells(version, version.ladders.iter().find(|it| it.tournament == status.id).unwrap_or(&not_entered), is_open && !entry.needs_code))
    } } };
    let body = html! {
        div #heading data-refresh { (heading(&status, "My entry")) (contest_note(&status, &settings)) }
        .columns {
            section #entry {
                @if entry.needs_code { h2 { "Join" } (join_form(None, true)) }
                @else {
                    h2 { "Upload a version " @if let Some(left) = entry.uploads_left.filter(|_| is_open) { small { (left) " left for now" } } }
                    @if let Some(refusal) = &entry.refusal { p.note.paused { "You cannot upload: " (refusal) "." } }
                    @if is_open { (upload_form(&backend, Some(&status.id), versions.first())) }
                }
            }
            section #versions data-refresh {
                h2 { "Your versions" }
                @if versions.is_empty() { p.empty { "You have uploaded nothing yet." } }
                @else { (table(&["Version", "", ">Elo", ">95%?", ">Games", ""], rows)) }
                @if status.contest.is_some() { p.quiet { "Your newest admitted upload is active, until you choose another. The active version at the deadline plays the final." } }
            }
        }
    };
    Ok(Page::new(&status.name, body).under("Arena"))
}
