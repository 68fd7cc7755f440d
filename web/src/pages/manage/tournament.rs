//! Changing one tournament or contest.

use axum::extract::Path;
use maud::{Markup, html};
use rookery_proto::v1::{ContestSettings, GetSettingsResponse, State, TournamentStatus};
use tonic::Status;

use super::create::{FINAL_FORMATS, from_file};
use super::people::invitation_form;
use crate::backend::{AUTHORS, Backend};
use crate::pages::{PageResult, tournament::heading};
use crate::widgets::forms::{Field, Form, Then, checklist, copyable, hidden, select_word};
use crate::widgets::{Page, count, escaped};

/// A longer list of engines is typed, and not ticked.
const MAX_TICKED: usize = 300;

pub async fn page(backend: Backend, Path(id): Path<String>) -> PageResult {
    backend.account_as(AUTHORS).await?;
    let (status, settings) = (backend.status(&id).await?, backend.settings(&id).await?);
    if !settings.may_change {
        return Err(Status::permission_denied("").into());
    }
    let (id, state) = (&status.id, status.state());
    let route = format!("/tournaments/{id}/settings");
    let set_state = |button, state| Form::button(&route, button, &[("state", state)]);
    let contest = settings
        .contest
        .as_ref()
        .filter(|_| status.contest.as_ref().is_some_and(|it| !it.has_ended));
    let has_suspensions = status.standings.iter().any(|standing| standing.suspended);
    let body = html! {
        (heading(&status, "Manage"))
        @if state != State::Cancelled && (state != State::Finished || has_suspensions) { section #state { .row {
            @if state == State::Running { (set_state("Pause", "paused")) }
            @if matches!(state, State::Paused | State::Failed) { (set_state("Resume", "running")) }
            @else if has_suspensions { (set_state("Let suspended engines play again", "running")) }
            @if state != State::Finished { (set_state("Cancel", "cancelled").asking("Cancel it for good? Its games are kept.")) }
            @if contest.is_some() { span.quiet { "A pause stops the ladder’s games. It does not stop uploads, the deadline or the final." } }
        } } }
        .columns {
            @if state != State::Cancelled && !status.imported {
                @if let Some(contest) = contest {
                    section { h2 { "Contest" } (Form::new("edit-contest", &route, "Save", contest_fields(contest))) }
                    section {
                        h2 { "Invite people" }
                        @if let Some(code) = &contest.join_code { (copyable("Anyone can join at this address", &format!("/join?code={}", escaped(code)))) }
                        (invitation_form(Some(id), &[]))
                    }
                }
                section { h2 { "Settings" } (Form::new("edit", &route, "Save", fields(&status, &settings))) }
                (from_file(Some(id)))
                @if status.tune.is_none() && status.datagen.is_none() { (rulings(&status)) }
            }
            @if !status.imported { section #rated data-for="organiser" {
                h2 { "Ratings" }
                p { "Its games " @if status.unrated { "do not " } "count in the overall ratings and the lists." }
                (Form::inline(&route, if status.unrated { "Rate them" } else { "Mark it unrated" }, html! { input type="checkbox" name="rated" checked[status.unrated] hidden; }))
            } }
            section {
                h2 { "Delete" }
                p { "This removes the tournament and its " (count(status.games)) " games for good, and changes the overall ratings." }
                (Form::new("delete", format!("/tournaments/{id}/delete"), "Delete", html! { (Field::new("To confirm, type its name", "name", "text").required()) })
                    .asking("Delete it for good?").then(Then::Open("/")))
            }
        }
    };
    Ok(Page::new(&status.name, body).under("Arena"))
}

fn rulings(status: &TournamentStatus) -> Markup {
    let engines = status.standings.iter().filter(|it| !it.disqualified).map(|it| &*it.engine);
    let fields = html! { (hidden("kind", "disqualify")) (select_word("Engine", "engine", engines, "")) (reason()) };
    html! { section data-for="organiser" {
        h2 { "Disqualify an engine" }
        p { "To replay a game or change its result, open " a href={ "/tournaments/" (status.id) "/games" } { "the game" } "." }
        (Form::new("disqualify", format!("/tournaments/{}/rulings", status.id), "Disqualify", fields).asking("Disqualify it for good?"))
    } }
}

pub fn reason() -> Field<'static> {
    Field::new("Reason", "reason", "text").required().hint("Everyone sees it.")
}

fn contest_fields(contest: &ContestSettings) -> Markup {
    html! { .fields.roomy {
        (Field::new("Opens", "contest.opens", "datetime-local").value_if(contest.opens.as_ref()))
        (Field::new("Closes", "contest.closes", "datetime-local").required().value(contest.closes()))
        (Field::new("Join code", "contest.join_code", "text").value(contest.join_code()).sending_empty())
        (Field::new("Uploads a day", "contest.uploads_per_day", "number").value(contest.uploads_per_day()))
        (select_word("The final’s format", "contest.final_format", FINAL_FORMATS, contest.final_format()))
        (Field::new("The final’s rounds", "contest.final_rounds", "number").value(contest.final_rounds()))
    } }
}

fn fields(status: &TournamentStatus, settings: &GetSettingsResponse) -> Markup {
    let has_rounds = ["round-robin", "gauntlet", "sprt", "swiss"].contains(&&*settings.format);
    let rounds = settings.configurations.iter().map(|board| board.rounds).max().unwrap_or(1);
    let playing =
        Vec::from_iter(status.standings.iter().filter(|it| !it.withdrawn).map(|it| &*it.engine));
    html! {
        .fields {
            (Field::new("Priority", "priority", "number").value(settings.priority).hint("A higher one is played first."))
            @if has_rounds { (Field::new("Extend to these rounds", "rounds", "number").example(rounds)) }
        }
        @if status.tune.is_none() && status.datagen.is_none() {
            (Field::new("Add engines", "add_engines", "list").hint("Built-in or uploaded bots, with commas between them."))
            @if playing.len() > MAX_TICKED { (Field::new("Withdraw engines", "withdraw_engines", "list")) }
            @else if !playing.is_empty() { (checklist("Withdraw engines", "withdraw_engines", playing, &[])) }
        }
    }
}
