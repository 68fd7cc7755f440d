//! The style sheet, scripts and icon, built into the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files![
    "style.css",
    "icon.svg",
    "page.js",
    "dom.js",
    "forms.js",
    "board.js",
    "graphs.js",
    "viewer.js",
    "game.js",
    "heat.js",
    "editor.js",
    "lobby.js",
    "play.js"
];

pub async fn file(Path(wanted): Path<String>) -> Response {
    let Some((name, content)) = FILES.iter().find(|(name, _)| *name == wanted) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=60")], *content)
        .into_response()
}
