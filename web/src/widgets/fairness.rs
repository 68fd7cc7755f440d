//! A configuration's seats, skew and playability.

use maud::{Markup, html};
use rookery_proto::v1::ConfigurationStatus;

use super::charts::{AxisRange, interval};
use super::{badge, count, known, share, table};
use crate::wording;

pub fn link(board: &ConfigurationStatus) -> String {
    format!("/configurations/{}", board.signature)
}

pub fn skew(board: &ConfigurationStatus) -> Markup {
    let range =
        known(board.skew_low.zip(board.skew_high), |(low, high)| format!("{low:.2} to {high:.2}"));
    html! { (share(board.skew)) @if board.skew.is_some() { " " span.quiet { "(" (range) ")" } } }
}

/// Draws each seat's score with its error bar.
pub fn seats(board: &ConfigurationStatus) -> Markup {
    html! {
        .seats { @for seat in board.seats.iter().filter(|seat| seat.score.is_some()) {
            span.quiet { (wording::seat_name(seat.seat as usize, board.seats.len())) }
            (interval(AxisRange(-0.02, 1.02), 0.5, [seat.score_low(), seat.score(), seat.score_high()]))
            span.number { (share(seat.score)) }
        } }
    }
}

/// Returns a table of a tournament's boards. Plain chess has its fairness only on its own page.
pub fn summary(boards: &[ConfigurationStatus]) -> Markup {
    let with_fairness = !wording::is_plain_chess(boards);
    let rows = html! {
        @for board in boards { tr {
            th scope="row" { a.name href=(link(board)) { (board.name) } }
            td.number { (count(board.games)) }
            td.wide { (seats(board)) }
            @if with_fairness {
                td { (skew(board)) }
                td { (badge(board.verdict().word())) }
                td.number { (share(board.playability)) }
            }
        } }
    };
    let headings = ["Configuration", ">Games", "Score", "Skew", "Fairness", ">Playability"];
    table(if with_fairness { &headings } else { &headings[..3] }, rows)
}
