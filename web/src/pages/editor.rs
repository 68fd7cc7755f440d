//! The board editor. Its script writes a board file, which the server checks.

use axum::{Json, extract::Query};
use maud::{Markup, html};
use rookery_proto::v1;
use rookery_rules::{BoardError, Configuration, MAX_SEATS};
use serde::Deserialize;
use serde_json::{Value, json};
use tonic::Status;
use utoipa::ToSchema;

use super::{PageResult, configurations::board};
use crate::backend::Backend;
use crate::error::{ApiResult, JsonBody};
use crate::replay::BoardLayout;
use crate::widgets::{Page, json, sprites};
use crate::wording;

/// The values are the keys of `SYMMETRIES` in `editor.js`.
const SYMMETRIES: [(&str, &str); 5] = [
    ("none", "None"),
    ("across", "Mirror left and right"),
    ("facing", "Mirror for the opponent"),
    ("half", "Half turn"),
    ("quarter", "Quarter turns, for 4 seats"),
];
const FIRST_BOARD: &str = "bastion-10x10";

#[derive(Deserialize)]
pub struct EditorQuery {
    /// The board to start from: a built-in name, or a signature.
    from: Option<String>,
}

pub async fn page(backend: Backend, Query(EditorQuery { from }): Query<EditorQuery>) -> PageResult {
    let from = from.as_deref().unwrap_or(FIRST_BOARD);
    let origin = match Configuration::builtin(from) {
        Some(builtin) => builtin,
        None => board(&backend, from, false).await?.0,
    };
    let body = html! {
        h1 { "Board editor" }
        (sprites(MAX_SEATS))
        .split #editor data-origin=(origin.to_json()) data-look=(json(&BoardLayout::of(&origin.start()))) data-opponent=[backend.bots().first()] {
            div { div #canvas tabindex="0" role="application" aria-label="The board. Arrow keys move, and the space bar paints." {} }
            div {
                section {
                    h2 { "Brush" }
                    .row #brushes role="radiogroup" aria-label="Brush" {}
                    p.row {
                        label { "Seat " select #seat { @for seat in 1..=MAX_SEATS { option value=(seat) { (seat) @if seat <= 2 { " (" (wording::seat_name(seat, 2)) ")" } } } } }
                        label { "Symmetry " select #symmetry { @for (value, name) in SYMMETRIES { option value=(value) { (name) } } } }
                    }
                    p.row {
                        button #undo type="button" title="Ctrl+Z" { "Undo" }
                        button #redo type="button" title="Ctrl+Shift+Z" { "Redo" }
                        button #clear type="button" { "Clear the board" }
                    }
                }
                section {
                    h2 { "Rules" }
                    p { label { "Start again from " select #from {
                        option value="" { "…" }
                        @for name in Configuration::builtin_names() { option { (name) } }
                    } } }
                    form.fields #rules {
                        label { "Name" input name="name" value="my-board" maxlength="60"; }
                        label { "Width" input name="width" type="number" min="4" max="26"; }
                        label { "Height" input name="height" type="number" min="4" max="26"; }
                        (choice("Riders", "riders", &["free", "all-the-way", "halfling"]))
                        (choice("Knights", "knights", &["around", "jump"]))
                        (choice("Ending", "ending", &["last-standing", "first-out"]))
                        label { "Teams" input name="teams" placeholder="1 3, 2 4"; }
                        label { "Turn order" input name="turn_order" placeholder="by seat"; }
                        label { "Quiet plies" input name="quiet_plies" type="number" min="1" placeholder="the game’s own"; }
                        input name="rules" type="hidden";
                        label.wide { "More rules, as lines of a board file" textarea name="more" rows="4" spellcheck="false" placeholder="pieces.A = \"BN\"\nchecks = 3" {} }
                    }
                }
                section {
                    p #verdict role="status" {}
                    p.row {
                        button.primary #play type="button" { "Play" }
                        button #download type="button" { "Download the file" }
                    }
                    p { label.field { "Open a board file" input #open type="file" accept=".toml,.json,.txt"; } }
                    form.row #survey method="post" {
                        input name="token" type="password" data-for="nobody" placeholder="An author’s or organiser’s token" aria-label="An author’s or organiser’s token" autocomplete="off";
                        button { "Start a survey" }
                    }
                }
            }
        }
    };
    Ok(Page::new("Board editor", body).under("Editor").with_script("editor.js"))
}

fn choice(label: &str, name: &str, options: &[&str]) -> Markup {
    html! { label { (label) select name=(name) { @for option in options { option { (option) } } } } }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BoardFile {
    file: String,
}

impl BoardFile {
    fn board(&self) -> Result<Configuration, BoardError> {
        Configuration::from_board_file(&self.file, "board")
    }
}

/// Checks a board file. An invalid board is answered with status 200 and an `error`.
#[utoipa::path(post, path = "/editor/check", request_body = BoardFile, responses((status = OK, body = Object), (status = "4XX", body = crate::documents::Problem)))]
pub async fn check(draft: JsonBody<BoardFile>) -> ApiResult<Json<Value>> {
    Ok(Json(match draft?.board() {
        Ok(board) => {
            json!({"signature": board.signature(), "seats": board.seats(), "teams": board.teams().len(), "board": board.to_json(), "look": BoardLayout::of(&board.start())})
        }
        Err(error) => json!({"error": error.to_string()}),
    }))
}

/// Starts a survey of a board file, and returns its `id`.
#[utoipa::path(post, path = "/editor/survey", request_body = BoardFile, responses((status = OK, body = Object), (status = "4XX", body = crate::documents::Problem)))]
pub async fn survey(backend: Backend, draft: JsonBody<BoardFile>) -> ApiResult<Json<Value>> {
    let board = draft?.board().map_err(|cause| Status::invalid_argument(cause.to_string()))?;
    let survey = backend.survey(board)?;
    let request = v1::SubmitTournamentRequest { tournament: Some((&survey).into()), survey: true };
    let status =
        backend.arbiter().submit_tournament(request).await?.into_inner().status.unwrap_or_default();
    Ok(Json(json!({"id": status.id})))
}
