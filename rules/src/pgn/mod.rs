//! Portable Game Notation, for every configuration.
//!
//! A game replays from its PGN alone, through these tags:
//!
//! |Tag|Present|Holds|
//! |-|-|-|
//! |`Variant`|Except in chess|The name of the rules|
//! |`OtherChessBoard`|Unless the game is built in|[`Configuration::to_json`](crate::Configuration::to_json)|
//! |`SetUp`, `FEN`|Except from the game's usual start|The start position|
//! |`Forfeits`|If there were any|`seat ply reason`, with commas between them|
//! |`Adjudication`|If the game ended so|A winning seat, or `draw`|
//! |`Places`|With more than two seats|The places by seat, with spaces between them|
//!
//! `Result` is given for the team of seat 1. With more than two teams it is `*` unless all drew.

mod error;
mod read;
mod record;
mod scan;
mod tokens;
mod write;

use std::borrow::Cow;

pub use error::ReadError;
pub use read::Reader;
pub use record::{Record, variant_name};
pub use tokens::ResultTag;
pub use write::{Notation, Style, write, write_as};

/// The size limit for one game, with any text between it and the game before.
const MAX_GAME_BYTES: usize = 16 << 20;

const VARIANT: &str = "Variant";
const BOARD: &str = "OtherChessBoard";
const FEN: &str = "FEN";
const FORFEITS: &str = "Forfeits";
const ADJUDICATION: &str = "Adjudication";

/// Returns the name of the player tag for a seat index: `White`, `Black`, `Seat3` and so on.
pub fn seat_tag(index: usize) -> Cow<'static, str> {
    match index {
        0 => "White".into(),
        1 => "Black".into(),
        _ => format!("Seat{}", index + 1).into(),
    }
}
