//! A person's own account: their name and password, their team and their tokens.

use maud::{Markup, html};
use rookery_proto::v1::{OwnToken, Team};

use super::PageResult;
use super::sign_in::{display_name, new_password};
use crate::backend::{AUTHORS, Backend};
use crate::widgets::forms::{Field, Form, Then, copyable};
use crate::widgets::{Page, badge, table, when};

pub async fn page(backend: Backend) -> PageResult {
    let (account, me) =
        (backend.account_as(&[AUTHORS, &["reader"]].concat()).await?, backend.me().await?);
    let passwords = html! {
        (Field::new("Old password", "old_password", "password").required().autocomplete("current-password"))
        (new_password("New password"))
    };
    let body = html! {
        .spread { h1 { (account.display_name) " " (badge(&account.role)) } (Form::button("/sign-out", "Sign out", &[]).then(Then::Open("/"))) }
        .columns {
            section {
                h2 { "Name" }
                p.long { "You sign in as " strong { (account.name) } "." }
                (Form::new("display-name", "/me", "Save", html! { (display_name().value(&account.display_name)) }))
            }
            section {
                h2 { "Password" }
                @if account.has_password { (Form::new("password", "/me", "Change the password", passwords).then(Then::Show("saved"))) }
                @else { p.quiet { "You have signed in without a password. To set one, ask an organiser or an admin for a link." } }
            }
            @if AUTHORS.contains(&&*account.role) { section #team { h2 { "Team" } (team(me.team.as_ref())) } }
            section { h2 { "Tokens " small { "for the command line and the JSON API" } } (tokens(&me.tokens)) }
        }
    };
    Ok(Page::new("Account", body).under("Account"))
}

fn team(team: Option<&Team>) -> Markup {
    html! {
        @if let Some(team) = team {
            p.long { "You are in " strong { (team.name) } ": " (team.members.join(", ")) "." }
            (copyable("The code that another person joins with", &team.code))
            p { (Form::button("/me/team/leave", "Leave the team", &[]).asking("Leave the team? It keeps its bots, unless you are its last member.")) }
        } @else {
            p.quiet { "A team owns its members’ bots, and has one entry in a contest. Your bots become the team’s." }
            (Form::new("form-team", "/me/team", "Form a team", html! { (Field::new("A new team’s name", "name", "text").required()) }))
            (Form::new("join-team", "/me/team", "Join a team", html! { (Field::new("A team’s code", "code", "text").required()) }))
        }
    }
}

fn tokens(tokens: &[OwnToken]) -> Markup {
    let rows = html! { @for token in tokens { tr {
        th.wide scope="row" { span.name { @if token.label.is_empty() { "From an admin" } (token.label) } }
        td.quiet.prose { (when(&token.created)) }
        td { (Form::button("/me/tokens/revoke", "Revoke", &[("label", &token.label)]).asking("Revoke this token?")) }
    } } };
    html! {
        div #tokens data-refresh { @if !tokens.is_empty() { (table(&["Label", "Made", ""], rows)) } }
        (Form::new("new-token", "/me/tokens", "Make a token", html! { (Field::new("Label", "label", "text").required().example("laptop")) }).then(Then::Show("token")))
    }
}
