//! The pages of organisers and admins.

pub mod audit;
pub mod create;
pub mod git;
pub mod people;
pub mod ratings;
pub mod tournament;
pub mod workers;

use maud::{Markup, html};

use crate::widgets::{Page, tabs};

fn page(current: &str, content: Markup) -> Page {
    let tab = |name, path, audience| (name, format!("/manage{path}"), audience);
    let links = [
        tab("New tournament", "", None),
        tab("New contest", "/contest", None),
        tab("Tests and tunes", "/git", None),
        tab("Ratings", "/ratings", None),
        tab("People", "/people", None),
        tab("Workers", "/workers", Some("admin")),
        tab("Audit log", "/audit", None),
    ];
    Page::new(current, html! { h1 { "Manage" } (tabs("Manage", &links, current)) (content) })
        .under("Manage")
}
