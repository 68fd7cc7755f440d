//! Starting a tournament or a contest, by form or from its file. The fields are the keys of a tournament file.

use maud::{Markup, html};
use rookery_rules::Configuration;
use rookery_tournament::Contest;

use crate::backend::{Backend, ORGANISERS};
use crate::pages::PageResult;
use crate::widgets::forms::{Field, Form, Then, checklist, hidden, select_word};

const FORMATS: [&str; 5] = ["round-robin", "swiss", "knockout", "adaptive", "ladder"];
pub(super) const FINAL_FORMATS: [&str; 3] = ["round-robin", "swiss", "knockout"];

pub async fn tournament(backend: Backend) -> PageResult {
    backend.account_as(ORGANISERS).await?;
    let registered = backend.admitted_bots().await?;
    let fields = html! {
        .fields {
            (Field::new("Name", "name", "text").required())
            (select_word("Format", "format", FORMATS, ""))
            (Field::new("Rounds", "rounds", "number").value(2))
            (Field::new("Priority", "priority", "number").example(0))
        }
        (conditions())
        (checklist("Engines", "engines", registered.iter().map(|it| &**it).chain(backend.bots().iter().copied()), &[]))
    };
    let form = Form::new("new-tournament", "/tournaments", "Start the tournament", fields)
        .then(Then::Open("/tournaments/{id}"));
    Ok(super::page(
        "New tournament",
        html! { .split { section { h2 { "By form" } (form) } (from_file(None)) } },
    ))
}

pub async fn contest(backend: Backend) -> PageResult {
    backend.account_as(ORGANISERS).await?;
    let fields = html! {
        (hidden("format", "ladder"))
        (Field::new("Name", "name", "text").required())
        .fields.roomy {
            (Field::new("Opens", "contest.opens", "datetime-local").hint("Empty for now."))
            (Field::new("Closes", "contest.closes", "datetime-local").required().hint("In your own time zone."))
            (Field::new("Join code", "contest.join_code", "text").hint("Anyone who has it can make an account. With none, every author may enter."))
            (Field::new("Uploads a day", "contest.uploads_per_day", "number").value(Contest::DEFAULT_UPLOADS_PER_DAY))
            (select_word("The final’s format", "contest.final.format", FINAL_FORMATS, ""))
            (Field::new("The final’s rounds", "contest.final.rounds", "number").example("1; in a Swiss, 7"))
        }
        (conditions())
        (checklist("Opponents on the ladder, which do not play the final", "engines", backend.bots().iter().copied(), &["random"]))
    };
    let form = Form::new("new-contest", "/tournaments", "Open the contest", fields)
        .then(Then::Open("/tournaments/{id}/manage"));
    Ok(super::page(
        "New contest",
        html! { .split { section { h2 { "By form" } (form) } (from_file(None)) } },
    ))
}

fn conditions() -> Markup {
    html! {
        .fields {
            (Field::new("Time control", "time_control", "text").required().value("10+0.1"))
            (Field::new("Random opening plies", "openings.random_plies", "number").value(4))
            (Field::new("A draw after move", "adjudication.max_moves", "number").example("never"))
        }
        (checklist("Boards", "configurations", Configuration::builtin_names(), &["chess"]))
    }
}

/// With `edited`, the file is an edit of the tournament of that id.
pub(super) fn from_file(edited: Option<&str>) -> Markup {
    let fields = html! {
        @if let Some(id) = edited { (hidden("id", id)) }
        (Field::new("Tournament file", "file", "file").required().hint("To use a book or a board file, upload a zip that has those too. Engines are “registered” or “builtin”."))
    };
    html! { section {
        h2 { @if edited.is_some() { "Edit by file" } @else { "From a file" } }
        (Form::new("tournament-file", "/tournament-files", "Upload", fields).then(Then::Open("/tournaments/{id}")))
    } }
}
