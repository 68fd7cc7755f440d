//! The parts that pages are made of. Maud escapes every value, so users' text stays text.

pub mod charts;
pub mod event;
pub mod fairness;
pub mod forms;
mod page;
pub mod standings;

use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rookery_proto::v1::TournamentStatus;
use rookery_rules::{Kind, Piece, Seat};

pub use page::Page;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Percent-encodes text for one segment of a path, or one value of a query.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn engine_link(name: &str) -> Markup {
    html! { a.name href={ "/engines/" (escaped(name)) } title=(name) { (name) } }
}

/// Formats a number with commas between its thousands.
pub fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

pub fn known<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map_or_else(|| "–".to_owned(), show)
}

pub fn share(value: Option<f64>) -> String {
    known(value, |value| format!("{value:.2}"))
}

pub fn elo(value: Option<f64>) -> String {
    known(value, |elo| if elo.abs() < 0.5 { "0".to_owned() } else { format!("{elo:+.0}") })
}

pub fn elo_error(value: Option<f64>) -> String {
    known(value, |error| format!("±{error:.0}"))
}

pub fn badge(word: &str) -> Markup {
    html! { span.badge.(word.to_lowercase()) { (word) } }
}

pub fn progress(status: &TournamentStatus) -> Markup {
    html! { progress value=(status.games) max=(status.games_planned.max(1)) aria-label="Games played" {} }
}

/// Shows a time in RFC 3339, which a script rewrites for the visitor's own time zone.
pub fn when(time: &str) -> Markup {
    html! { time datetime=(time) { (time.replace('T', " ").replace('Z', " UTC")) } }
}

/// Returns a table that scrolls on a narrow screen. A heading that starts with `>` is aligned right. One that ends in `?`
/// is hidden on a phone, as are the cells of the class `optional`.
pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        .scroll { table {
            thead { tr { @for heading in headings {
                th.number[heading.starts_with('>')].optional[heading.ends_with('?')] scope="col" { (heading.trim_start_matches('>').trim_end_matches('?')) }
            } } }
            tbody { (rows) }
        } }
    }
}

/// Returns a row of links, each with its name, its path and whom it is for. See `data-for` in `style.css`.
pub fn tabs(label: &str, links: &[(&str, String, Option<&str>)], current: &str) -> Markup {
    html! { nav.tabs aria-label=(label) { @for (name, path, audience) in links {
        a href=(path) data-for=[audience] aria-current=[(*name == current).then_some("page")] { (name) }
    } } }
}

/// Returns links to a list's first page and its next.
pub fn pager(first: Option<String>, next: Option<String>) -> Markup {
    html! {
        @if first.is_some() || next.is_some() {
            nav.pager aria-label="Pages" {
                @if let Some(first) = first { a.button href=(first) { "First page" } }
                @if let Some(next) = next { a.button rel="next" href=(next) { "Next page" } }
            }
        }
    }
}

/// Returns a hidden SVG of every piece, which scripts place by an id such as `piece-K3` or `numbered-K3`.
pub fn sprites(seats: usize) -> Markup {
    let pieces = (1..=seats)
        .filter_map(Seat::new)
        .flat_map(|seat| Kind::ORTHODOX.map(|kind| Piece { seat, kind }));
    html! {
        svg.sprites aria-hidden="true" { defs { @for piece in pieces {
            @if piece.seat.number() <= 2 { g id={ "piece-" (piece) } { (PreEscaped(piece.svg(false))) } }
            g id={ "numbered-" (piece) } { (PreEscaped(piece.svg(true))) }
        } } }
    }
}

/// Serializes a value for a `data-` attribute that a script reads.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}
