//! Inviting people, and changing their accounts.

use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{self, Account};

use crate::backend::{Backend, ORGANISERS};
use crate::pages::{After, PageResult};
use crate::widgets::forms::{Field, Form, Then, checkbox, hidden, select_word};
use crate::widgets::{badge, escaped, known, pager, table, when};

const PAGE: u32 = 200;

/// The roles that this account may give to a person.
fn roles_given_by(own: &Account) -> &'static [&'static str] {
    if own.role == "admin" {
        &["author", "reader", "organiser", "admin"]
    } else {
        &["author", "reader"]
    }
}

pub async fn list(backend: Backend, After(after): After<String>) -> PageResult {
    let (own, first) = (
        backend.account_as(ORGANISERS).await?,
        after.is_some().then(|| "/manage/people".to_owned()),
    );
    let page = backend
        .accounts()
        .list_accounts(v1::ListAccountsRequest { after, limit: PAGE })
        .await?
        .into_inner();
    let roles = roles_given_by(&own);
    let rows = html! { @for account in &page.items { tr {
        th.short scope="row" {
            @if own.role == "admin" || roles.contains(&&*account.role) { a.name href={ "/manage/people/" (escaped(&account.name)) } { (account.display_name) } }
            @else { span.name { (account.display_name) } }
        }
        td.short { span.name { (account.name) } }
        td.optional { (account.role) }
        td.optional { span.name { (account.team()) } }
        td { @if account.disabled { (badge("disabled")) } @else if !account.has_password { span.quiet { "no password" } } }
    } } };
    let content = html! { .split {
        section #people data-refresh {
            h2 { "Accounts" }
            (table(&["Display name", "Signs in as", "Role?", "Team?", ""], rows))
            (pager(first, page.next.map(|next| format!("/manage/people?after={}", escaped(&next)))))
        }
        section { h2 { "Invite people" } (invitation_form(None, roles)) }
    } };
    Ok(super::page("People", content))
}

/// Without `roles` to choose from, the people are authors.
pub(super) fn invitation_form(contest: Option<&str>, roles: &[&str]) -> Markup {
    let fields = html! {
        @if let Some(id) = contest { (hidden("contest", id)) }
        (Field::new("One person on each line", "people", "lines").required().example("Ada Lovelace, ada@example.org").hint("A name, an e-mail address, or both. Rookery sends no mail: you get a link for each."))
        label.field { "Or read the list from a CSV file" input type="file" accept=".csv,.txt,.tsv" data-fills="people"; }
        @if !roles.is_empty() { (select_word("Role", "role", roles.iter().copied(), "")) }
    };
    html! { (Form::new("invite", "/invitations", "Make the links", fields).then(Then::Show("links"))) }
}

pub async fn one(backend: Backend, Path(name): Path<String>) -> PageResult {
    let found = backend.accounts().get_account(v1::GetAccountRequest { name }).await?.into_inner();
    let (own, account) = (backend.account_as(ORGANISERS).await?, found.account.unwrap_or_default());
    let (quotas, usual) =
        (account.quotas.unwrap_or_default(), found.usual_quotas.unwrap_or_default());
    let (route, is_person) =
        (format!("/accounts/{}", escaped(&account.name)), account.role != "worker");
    let quota = |label, name, value: Option<u64>, usual: Option<u64>| {
        Field::new(label, name, "number").value_if(value).example(known(usual, |it| it.to_string()))
    };
    let details = html! {
        (Field::new("Display name", "display_name", "text").required().value(&account.display_name))
        @if is_person { (select_word("Role", "role", roles_given_by(&own).iter().copied(), &account.role)) }
        (checkbox("Disabled: it cannot sign in, and loses its tokens", "disabled", account.disabled))
    };
    let limits = html! { .fields data-always="quotas" {
        (quota("Files, in MiB", "quotas.upload_mb", quotas.upload_mb, usual.upload_mb))
        (quota("Open tournaments", "quotas.tournaments", quotas.tournaments, usual.tournaments))
        (quota("Planned games", "quotas.games", quotas.games, usual.games))
        (quota("Challenges a day", "quotas.challenges", quotas.challenges, usual.challenges))
        (quota("Seconds for 100 moves", "quotas.time", quotas.time, usual.time))
        (quota("Threads", "quotas.threads", quotas.threads.map(u64::from), usual.threads.map(u64::from)))
        (quota("Memory, in MiB", "quotas.memory_mb", quotas.memory_mb, usual.memory_mb))
    } };
    let content = html! { .columns {
        section {
            h2.long { (account.name) " " small { "since " (when(&account.created)) } }
            (Form::new("edit-account", &route, "Save", details))
        }
        @if account.role == "author" { section { h2 { "Quotas " small { "an empty one is the arbiter’s" } } (Form::new("quotas", &route, "Save", limits)) } }
        section {
            h2 { "Access" }
            @if is_person { (Form::new("reset", format!("{route}/link"), "Make a link that sets the password", html! {}).then(Then::Show("links"))) }
            @if own.role == "admin" { p { (Form::button(format!("{route}/revoke"), "Revoke its tokens and sessions", &[]).asking("Revoke them all?").then(Then::Show("saved"))) } }
        }
    } };
    Ok(super::page("People", content))
}
