//! A knockout's bracket, the links between stages, the winner, and the rulings.

use maud::{Markup, html};
use rookery_proto::v1::{self, TournamentStatus};
use rookery_tournament::{OrganiserRuling, RulingKind};

use super::{engine_link, when};
use crate::wording;

pub fn banner(status: &TournamentStatus) -> Markup {
    let winners = wording::winners(status);
    html! { @if !winners.is_empty() || status.advancing.is_some() || status.previous_stage.is_some() { section.banner #event {
        p {
            @if !winners.is_empty() { span #winner { (wording::winners_label(&winners)) ": " strong { (winners.join(", ")) } } " " }
            @if let Some(top) = status.advancing { "The top " (top) " go on to the next stage." }
        }
        .row {
            @if let Some(id) = &status.previous_stage { a.button #previous-stage href={ "/tournaments/" (id) } { "Previous stage" } }
            @if let Some(id) = &status.next_stage { a.button.primary #next-stage href={ "/tournaments/" (id) } { "Next stage" } }
        }
    } } }
}

pub fn bracket(matches: &[v1::KnockoutMatch]) -> Markup {
    html! { @if !matches.is_empty() { section #bracket { h2 { "Bracket" } .scroll { .bracket {
        @for round in matches.chunk_by(|a, b| a.round == b.round) { .round {
            h3 { (wording::knockout_round(round)) }
            ol { @for own in round { li { .match {
                @for side in &own.sides { .side.winner[side.engine.is_some() && side.engine == own.winner] {
                    @if let Some(engine) = &side.engine { (engine_link(engine)) } @else { span.quiet { "Undecided" } }
                    @if own.sides.len() > 1 && side.engine.is_some() { span { (wording::points(side.points)) } }
                } }
                @if own.sides.len() == 1 { .side.quiet { "Bye" } }
            } } } }
        } }
    } } } } }
}

/// `id` is the tournament's.
pub fn rulings(id: &str, rulings: &[v1::OrganiserRuling]) -> Markup {
    html! { @if !rulings.is_empty() { section #rulings {
        h2 { "Rulings" }
        @for ruling in rulings.iter().map(OrganiserRuling::from) { p.note.warn {
            (ruling) " " span.quiet { (when(&ruling.at)) }
            @if let Some(index) = ruling.index {
                @let game = format!("/tournaments/{id}/games/{}", index + 1);
                " " @if ruling.kind == RulingKind::Replay { a href={ (game) "?replayed_by=" (ruling.number) } { "The original game" } }
                @else { a href=(game) { "The game" } }
            }
        } }
    } } }
}
