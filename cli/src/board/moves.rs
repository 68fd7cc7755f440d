//! `board moves`: a position's legal moves, or how its game has ended.

use std::fmt;

use rookery_rules::{Game, Move, MoveError, Position, Termination};
use rookery_web::wording::seat_name;
use serde::Serialize;
use serde_json::json;

use crate::{CommandError, Output, Result};

#[derive(Serialize)]
struct MovesReport<'a> {
    fen: String,
    turn: usize,
    #[serde(skip)]
    seats: usize,
    legal: Vec<String>,
    termination: Option<Termination>,
    places: Option<&'a [u8]>,
}

impl MovesReport<'_> {
    fn of(game: &Game) -> MovesReport<'_> {
        let outcome = game.outcome();
        // A drawn position may still have moves on the board, but none would be accepted.
        let mut legal = if outcome.is_none() { game.position().legal_moves() } else { Vec::new() };
        legal.sort_unstable();
        MovesReport {
            fen: game.position().fen(),
            turn: game.turn().number(),
            seats: game.position().configuration().seats(),
            legal: legal.iter().map(Move::to_string).collect(),
            termination: outcome.map(|outcome| outcome.termination),
            places: outcome.map(|outcome| &outcome.places[..]),
        }
    }
}

impl fmt::Display for MovesReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "fen: {}", self.fen)?;
        match self.termination.zip(self.places) {
            Some((termination, places)) => {
                write!(f, "termination: {termination}\nplaces: {places:?}")
            }
            None => {
                writeln!(f, "turn: {}", seat_name(self.turn, self.seats))?;
                write!(f, "legal ({}): {}", self.legal.len(), self.legal.join(" "))
            }
        }
    }
}

pub fn run(start: Position, play: &str, out: Output) -> Result<()> {
    let mut game = Game::new(start);
    for text in play.split_whitespace() {
        let mv = if game.outcome().is_some() { Err(MoveError::GameOver) } else { text.parse() };
        let Err(reason) = mv.and_then(|mv| game.play(mv)) else { continue };
        if out.json {
            out.json(&json!({ "illegal": text, "reason": reason.to_string() }))?;
            return Err(CommandError::Silent);
        }
        let (number, fen) = (game.moves().len() + 1, game.position().fen());
        let hint = hint(&game, text, reason).unwrap_or_default();
        return Err(failed!(
            "move {number} of --play, {text:?}, is illegal in {fen}: {reason}{hint}"
        ));
    }
    let report = MovesReport::of(&game);
    out.either(&report, &report)
}

/// Returns a hint on how to write an illegal move, if only its notation is wrong.
fn hint(game: &Game, text: &str, reason: MoveError) -> Option<String> {
    let position = game.position();
    match reason {
        MoveError::Malformed => Some(match position.parse_san(text) {
            Ok(meant) => format!("; write it as {meant}"),
            Err(_) => "; write each move as two squares, such as e2e4, with spaces between".into(),
        }),
        MoveError::PieceRule => {
            let promotion = format!("{text}q").parse().ok()?;
            let meant = position.check(promotion).ok()?;
            Some(format!("; name the new piece, as in {meant}"))
        }
        _ => None,
    }
}
