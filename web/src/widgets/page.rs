//! The HTML around every page's content: the head, the navigation bar and the footer.

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

const SECTIONS: [(&str, &str); 8] = [
    ("Arena", "/"),
    ("Tests", "/tests"),
    ("Engines", "/engines"),
    ("Lists", "/lists"),
    ("Boards", "/configurations"),
    ("Editor", "/editor"),
    ("Play", "/play"),
    ("Workers", "/workers"),
];

/// Every visitor gets the same page, so that it can be cached. A script shows the links that are for this visitor.
const OWN_SECTIONS: [(&str, &str, &str); 4] = [
    ("My bots", "/bots", "author"),
    ("Manage", "/manage", "organiser"),
    ("Account", "/account", "account"),
    ("Sign in", "/sign-in", "nobody"),
];

pub struct Page {
    title: String,
    body: Markup,
    section: &'static str,
    script: Option<&'static str>,
}

impl Page {
    pub fn new(title: &str, body: Markup) -> Self {
        Self { title: title.to_owned(), body, section: "", script: None }
    }

    pub fn under(self, section: &'static str) -> Self {
        Self { section, ..self }
    }

    pub fn with_script(self, script: &'static str) -> Self {
        Self { script: Some(script), ..self }
    }

    pub fn into_text(self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · Rookery" }
                    link rel="icon" href="/assets/icon.svg";
                    link rel="stylesheet" href="/assets/style.css";
                    @for script in ["page.js"].into_iter().chain(self.script) {
                        script type="module" src={ "/assets/" (script) } {}
                    }
                }
                body {
                    header {
                        a.brand href="/" { img src="/assets/icon.svg" alt="" width="26" height="26"; "Rookery" }
                        nav aria-label="Sections" { @for (name, path) in SECTIONS {
                            a href=(path) aria-current=[(name == self.section).then_some("page")] { (name) }
                        } }
                        nav #visitor aria-label="Your account" { @for (name, path, audience) in OWN_SECTIONS {
                            a href=(path) data-for=(audience) aria-current=[(name == self.section).then_some("page")] { (name) }
                        } }
                    }
                    main { (self.body) }
                    footer { a href="/api/v1/openapi.json" { "JSON API" } a href="/metrics" { "Metrics" } }
                }
            }
        };
        page.into_string()
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        Html(self.into_text()).into_response()
    }
}
