//! The audit log.

use maud::html;
use rookery_proto::v1;

use crate::backend::Backend;
use crate::pages::{After, PageResult};
use crate::widgets::{pager, table, when};

const PAGE: u32 = 100;

pub async fn page(backend: Backend, After(after): After<String>) -> PageResult {
    let first = after.is_some().then(|| "/manage/audit".to_owned());
    let page = backend
        .accounts()
        .list_audit(v1::ListAuditRequest { after, limit: PAGE })
        .await?
        .into_inner();
    let rows = html! { @for entry in &page.items { tr {
        td.quiet.prose { (when(&entry.at)) }
        td.short { @if entry.account.is_empty() { span.quiet { "the arbiter" } } span.name title=(entry.account) { (entry.account) } }
        td.wraps { strong { (entry.action) } " " (entry.subject) }
    } } };
    let content = html! { section #audit {
        @if page.items.is_empty() { p.empty { "Nothing has been changed yet." } } @else { (table(&["When", "Who", "What"], rows)) }
        (pager(first, page.next.map(|next| format!("/manage/audit?after={next}"))))
    } };
    Ok(super::page("Audit log", content))
}
