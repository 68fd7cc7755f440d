//! The pages that start a session: signing in, a person's link, and a contest's code.

use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use maud::{Markup, html};
use rookery_proto::v1;
use serde::Deserialize;
use tonic::Code;

use super::PageResult;
use crate::backend::Backend;
use crate::widgets::Page;
use crate::widgets::forms::{Field, Form, Then, hidden};

pub async fn page() -> Page {
    Page::new("Sign in", html! { h1.narrow { "Sign in" } (form()) }).under("Sign in")
}

pub fn form() -> Markup {
    let fields = html! {
        (Field::new("E-mail address or account name", "name", "text").autocomplete("username"))
        (Field::new("Password", "password", "password").required().autocomplete("current-password").hint("A token works too."))
    };
    html! { section.narrow {
        (Form::new("sign-in", "/sign-in", "Sign in", fields).then(Then::Show("signedIn")))
        p.quiet { "No account yet? " a href="/join" { "Join with a contest’s code" } ", or ask an organiser for a link. An organiser’s link also resets a password." }
    } }
}

/// Only the form uses the link up, since a mail scanner may open this page before its owner does.
pub async fn link(backend: Backend, Path(secret): Path<String>) -> PageResult<impl IntoResponse> {
    let link = match backend
        .accounts()
        .get_link(v1::GetLinkRequest { secret: secret.clone() })
        .await
    {
        Err(status) if status.code() == Code::NotFound => {
            let body = html! { h1.narrow { "This link no longer works" } p.narrow { "It has been used, has expired, or has been replaced. If you have set a password, sign in with it." } (form()) };
            return Ok((StatusCode::NOT_FOUND, Page::new("Sign in", body)));
        }
        found => found?.into_inner(),
    };
    let fields = html! {
        (hidden("secret", &secret))
        @if link.sets_password {
            label.field { "You sign in as" input readonly value=(link.name) autocomplete="username"; }
            (display_name().value(&link.display_name))
            (new_password("Choose a password"))
        }
    };
    let (id, button) = if link.sets_password {
        ("set-password", "Set the password")
    } else {
        ("sign-in-at-once", "Sign in")
    };
    let body = html! {
        h1.narrow { "Welcome, " (link.display_name) }
        section.narrow { (Form::new(id, "/use-link", button, fields).then(Then::Show("signedIn"))) }
    };
    Ok((StatusCode::OK, Page::new("Welcome", body)))
}

#[derive(Deserialize)]
pub struct JoinQuery {
    code: Option<String>,
}

pub async fn join(backend: Backend, Query(JoinQuery { code }): Query<JoinQuery>) -> Page {
    // A private arbiter refuses this to a visitor with no session.
    let has_account = backend.me().await.is_ok_and(|me| me.account.is_some());
    let body = html! {
        h1.narrow { "Join a contest" }
        section.narrow {
            (join_form(code, has_account))
            @if !has_account { p.quiet { "If you have an account, " a href="/sign-in?next=/join" { "sign in" } " first." } }
        }
    };
    Page::new("Join a contest", body)
}

pub fn join_form(code: Option<String>, has_account: bool) -> Markup {
    let fields = html! {
        (Field::new("The contest’s code", "code", "text").required().value_if(code))
        @if !has_account {
            (Field::new("E-mail address or account name", "name", "text").required().autocomplete("username").hint("You sign in with it. Only organisers see it."))
            (display_name())
            (new_password("Choose a password"))
        }
    };
    html! { (Form::new("join", "/join", "Join", fields).then(Then::Open("/tournaments/{contest}/enter"))) }
}

pub fn display_name() -> Field<'static> {
    Field::new("Display name", "display_name", "text")
        .required()
        .autocomplete("nickname")
        .hint("Everyone sees it.")
}

pub fn new_password(label: &'static str) -> Field<'static> {
    Field::new(label, "password", "password")
        .required()
        .autocomplete("new-password")
        .hint("At least 8 characters.")
}
