//! Rules, legal moves and notation for chess, its variants, shogi and OtherChess.
//!
//! A [`Configuration`] is one set of rules with its board. A [`Position`] generates and makes
//! moves, for engines. A [`Game`] checks each move and says how the game ended. A [`Seat`] is one
//! colour of pieces; OtherChess has up to 16, on boards with walls of up to 26×26.
//!
//! ```
//! use rookery_rules::{Configuration, Game, MoveError, Termination};
//!
//! let chess = Configuration::builtin("chess").expect("chess is built in");
//! let mut game = Game::new(chess.start());
//! assert_eq!(game.play("e2e5".parse()?), Err(MoveError::PieceRule));
//! for text in ["f2f3", "e7e5", "g2g4", "d8h4"] {
//!     game.play(text.parse()?)?;
//! }
//! let outcome = game.outcome().expect("White is mated");
//! assert_eq!(outcome.termination, Termination::Checkmate);
//! assert_eq!(outcome.places, [2, 1]);
//! # Ok::<(), MoveError>(())
//! ```

#![warn(missing_docs)]

mod board;
mod configuration;
mod definition;
mod fen;
mod game;
mod grid;
pub mod ini;
mod moves;
mod named_enum;
mod outcome;
pub mod pgn;
mod piece;
mod position;
mod ruleset;
mod san;
mod seat;
mod square;
mod suggestion;
mod svg;
pub mod usi;
mod variant;

pub use board::{PieceActivity, Undo};
pub use configuration::{BoardError, Configuration, MAX_BOARD_FILE_BYTES, MAX_IMPORT_BYTES};
pub use fen::FenError;
pub use game::{Forfeit, Game, GameEvent, ReplayError};
pub use moves::{Move, MoveError};
pub use outcome::{Outcome, Termination};
pub use piece::{Kind, Piece};
pub use position::Position;
pub use ruleset::RULE_KEYS;
pub use san::SanError;
pub use seat::{MAX_SEATS, Seat};
pub use square::Square;
pub use suggestion::nearest_name;
pub use variant::{EndCondition, Knights, Riders, Variant};
