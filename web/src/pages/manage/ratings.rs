//! Importing games, saving a list, and editing entries.

use maud::{Markup, html};
use rookery_proto::v1::{self, ConfigurationStatus, RatingList};

use crate::backend::{Backend, ORGANISERS};
use crate::pages::PageResult;
use crate::widgets::forms::{Field, Form, Then, checkbox, hidden, select};
use crate::widgets::table;

pub async fn page(backend: Backend) -> PageResult {
    backend.account_as(ORGANISERS).await?;
    let ratings = backend.ratings(Default::default()).await?;
    let edits =
        backend.lists().list_entry_edits(v1::ListEntryEditsRequest {}).await?.into_inner().items;
    let names = Vec::from_iter(ratings.standings.iter().map(|it| it.engine.clone()));
    let edit_fields = html! {
        (Field::new("Entry", "entries", "item").required().suggesting(&names))
        .fields.roomy {
            (Field::new("Rename it to", "name", "text"))
            (Field::new("It is the same as", "same_as", "text").suggesting(&names))
            (Field::new("Family", "family", "text"))
        }
        label.check { input type="checkbox" name="excluded" data-only-ticked; "Exclude its games" }
    };
    let undo = |entry: &str, field: Markup| {
        Form::inline(
            "/entries",
            "Undo",
            html! { input type="hidden" name="entries" value=(entry) data-item; (field) },
        )
    };
    let rows = html! { @for edit in &edits {
        @for (what, key, value) in [("Renamed to", "name", &edit.name), ("The same as", "same_as", &edit.same_as), ("In the family", "family", &edit.family)] {
            @if let Some(value) = value { tr { th scope="row" { (edit.entry) } td.wide { (what) " " strong { (value) } } td { (undo(&edit.entry, hidden(key, ""))) } } }
        }
        @if edit.excluded { tr { th scope="row" { (edit.entry) } td.wide { "Excluded" } td { (undo(&edit.entry, html! { input type="checkbox" name="excluded" hidden; })) } } }
    } };
    let file = Field::new("PGN file", "file", "file")
        .required()
        .hint("Plain or packed, of at most 128 MiB. The command line takes larger files.");
    Ok(super::page(
        "Ratings",
        html! {
            .columns {
                section { h2 { "Import games" } (Form::new("import", "/imports", "Import", html! { (file) }).then(Then::Show("imported"))) }
                section { h2 { "Save a list" } (list_form(None, &ratings.configurations)) }
                section { h2 { "Edit an entry" } (Form::new("edit-entry", "/entries", "Save", edit_fields)) }
            }
            @if !edits.is_empty() { section #edits { h2 { "Edits" } (table(&["Entry", "Edit", ""], rows)) } }
        },
    ))
}

/// Returns the form for a new list, or for a saved one.
pub fn list_form(saved: Option<&RatingList>, boards: &[ConfigurationStatus]) -> Markup {
    let list = saved.cloned().unwrap_or_default();
    let (filter, chosen) = (list.filter.clone().unwrap_or_default(), list.signature());
    let mut choices = Vec::from_iter(
        [("", "All boards")].into_iter().chain(boards.iter().map(|it| (&*it.signature, &*it.name))),
    );
    if choices.iter().all(|(signature, _)| *signature != chosen) {
        choices.push((chosen, chosen));
    }
    let fields = html! {
        @if saved.is_some() { (hidden("list.name", &list.name)) } @else { (Field::new("Name", "list.name", "text").required()) }
        (Field::new("Anchors", "list.filter.anchors", "list").value(filter.anchors.join(", ")).example("Toga II 3.0=2850").hint("With commas between them."))
        .fields.roomy {
            (select("Board", "list.signature", choices, chosen))
            (Field::new("Time control", "list.filter.time_control", "text").value_if(filter.time_control.as_ref()).example("Any"))
            (Field::new("Least games", "list.filter.min_games", "number").value(filter.min_games))
            (Field::new("Target error", "list.target_error", "number").value_if(list.target_error).hint("Workers play each engine until its error is at most this."))
        }
        (checkbox("Show only the best of each family", "list.filter.best_of_family", filter.best_of_family))
    };
    html! { (Form::new("list", "/lists", "Save", fields).then(Then::Open("/lists/{name}"))) }
}
