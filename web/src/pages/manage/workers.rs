//! Barring workers, and making tokens for new ones.

use maud::html;
use rookery_proto::v1;

use crate::backend::Backend;
use crate::pages::PageResult;
use crate::widgets::forms::{Field, Form, Then, checkbox, hidden};
use crate::widgets::table;

pub async fn page(backend: Backend) -> PageResult {
    backend.account_as(&["admin"]).await?;
    let workers =
        backend.arbiter().list_workers(v1::ListWorkersRequest::default()).await?.into_inner().items;
    let (barred, others): (Vec<_>, Vec<_>) = workers.into_iter().partition(|worker| worker.barred);
    let names = Vec::from_iter(others.into_iter().map(|worker| worker.name));
    let bar = html! {
        (Field::new("Worker", "name", "text").required().suggesting(&names))
        (checkbox("Void its games, so that they are played again", "void_games", false))
    };
    let rows = html! { @for worker in &barred { tr {
        th.wide scope="row" { span.name { (worker.name) } }
        td { (Form::button("/workers/unbar", "Let it back in", &[("name", &worker.name)])) }
    } } };
    let token = html! { (hidden("role", "worker")) (Field::new("The token’s name", "name", "text").required().example("lab-machines")) };
    let content = html! { .columns {
        section {
            h2 { "Add workers" }
            p { "Give the token to " code { "rookery worker" } " as " code { "ROOKERY_TOKEN" } ". It can download every uploaded bot." }
            (Form::new("worker-token", "/tokens", "Make a token", token).then(Then::Show("token")))
        }
        section {
            h2 { "Bar a worker" }
            (Form::new("bar", "/workers/bar", "Bar", bar).asking("Bar this worker?"))
            @if !barred.is_empty() { (table(&["Barred", ""], rows)) }
        }
    } };
    Ok(super::page("Workers", content))
}
