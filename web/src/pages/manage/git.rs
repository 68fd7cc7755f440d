//! Starting tests and tunes of the repositories that an admin has listed.

use maud::{Markup, html};
use rookery_proto::v1::{self, Repository};

use crate::backend::{Backend, ORGANISERS};
use crate::pages::PageResult;
use crate::widgets::forms::{Field, Form, Then, select_word};
use crate::widgets::table;

pub async fn page(backend: Backend) -> PageResult {
    let listed =
        backend.arena().list_repositories(v1::ListRepositoriesRequest {}).await?.into_inner().items;
    let is_admin = backend.account_as(ORGANISERS).await?.role == "admin";
    let repository = select_word("Repository", "repository", listed.iter().map(|it| &*it.name), "");
    let test = html! { .fields {
        (repository)
        (Field::new("Branch or commit", "rev", "text").required())
        (Field::new("Base", "base", "text").example("where it branched"))
        (Field::new("Presets", "presets", "list").example("stc, ltc"))
        (Field::new("Or one time control", "time_control", "text").example("8+0.08"))
        (Field::new("Elo under H0", "elo0", "number").example(0))
        (Field::new("Elo under H1", "elo1", "number").example(5))
        (Field::new("Most games", "max_games", "number"))
        (Field::new("Priority", "priority", "number").example(0))
    } };
    let tune = html! {
        .fields {
            (repository)
            (Field::new("Branch or commit", "rev", "text").example("the default branch"))
            (Field::new("Games", "games", "number").required().value(100_000))
            (Field::new("Time control", "time_control", "text").example("8+0.08"))
            (Field::new("Priority", "priority", "number").example(0))
        }
        (Field::new("Parameters", "parameters", "lines").required().example("LmrBase, 75, 25, 150").hint("On each line: name, start, min, max. OpenBench’s and Fishtest’s lines work too."))
    };
    let content = html! { .columns {
        @if !listed.is_empty() {
            section { h2 { "Test a change" } (Form::new("new-test", "/tests", "Start the test", test).then(Then::Open("/tests/{id}"))) }
            section { h2 { "Tune parameters" } (Form::new("new-tune", "/tunes", "Start the tune", tune).then(Then::Open("/tournaments/{id}"))) }
        }
        @if is_admin || listed.is_empty() { section #repositories { h2 { "Repositories" } (repositories(&listed, is_admin)) } }
    } };
    Ok(super::page("Tests and tunes", content))
}

fn repositories(listed: &[Repository], is_admin: bool) -> Markup {
    let rows = html! { @for repository in listed { tr {
        th scope="row" { span.name { (repository.name) } }
        td.wraps { (repository.url()) }
        td { (Form::button("/repositories/remove", "Remove", &[("name", &repository.name)])) }
    } } };
    let fields = html! {
        (Field::new("Name", "name", "text").required())
        (Field::new("Address", "url", "text").required().example("https://example.org/engine.git"))
    };
    html! {
        p.quiet { "The arbiter fetches only from the addresses that an admin lists here." }
        @if !listed.is_empty() { (table(&["Name", "Address", ""], rows)) }
        @if is_admin { (Form::new("new-repository", "/repositories", "List it", fields)) }
    }
}
