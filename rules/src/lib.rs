//! Rules, legal moves and notation for chess, its kin and OtherChess.
//!
//! A [`Configuration`] is one set of rules with its board. A [`Position`] generates and makes
//! moves, for engines. A [`Game`] is the referee: it checks each move and says how the game ended.
//!
//! ```
//! use rookery_rules::{Configuration, Game, Refusal, Termination};
//!
//! let chess = Configuration::builtin("chess").expect("chess is built in");
//! let mut game = Game::new(chess.start());
//! assert_eq!(game.play("e2e5".parse()?), Err(Refusal::PieceRule));
//! for text in ["f2f3", "e7e5", "g2g4", "d8h4"] {
//!     game.play(text.parse()?)?;
//! }
//! let outcome = game.outcome().expect("White is mated");
//! assert_eq!(outcome.termination, Termination::Checkmate);
//! assert_eq!(outcome.places, [2, 1]);
//! # Ok::<(), Refusal>(())
//! ```

mod board;
mod configuration;
mod fen;
mod game;
mod moves;
mod outcome;
pub mod pgn;
mod piece;
mod position;
mod san;
mod seat;
mod spelling;
mod square;
mod svg;
mod variant;

pub use board::{Activity, Undo};
pub use configuration::{BoardError, Configuration, MAX_BOARD_FILE_BYTES, MAX_IMPORT_BYTES};
pub use fen::FenError;
pub use game::{Forfeit, Game, ReplayError};
pub use moves::{Move, Refusal};
pub use outcome::{Outcome, Termination};
pub use piece::{Kind, Piece};
pub use position::Position;
pub use san::SanError;
pub use seat::{MAX_SEATS, Seat};
pub use spelling::nearest_name;
pub use square::Square;
pub use variant::{Ending, Knights, Riders, Variant};
