//! Fairy-Stockfish's `variants.ini`: reading a game from one, and writing a game as one.

mod export;
mod import;
mod piece_types;
mod sections;
mod state;

pub use export::{Inexpressible, export};
pub use import::import;
pub use sections::ImportError;

/// One variant's keys with their values, in order.
type Section = Vec<(String, String)>;
