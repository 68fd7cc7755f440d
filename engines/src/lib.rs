//! Rookery's built-in bots, which play every configuration and speak UCI.
//!
//! [`serve`] runs a bot. A [`Trainer`] fits a board's evaluation weights, or [`Values`], to games.
//!
//! ```no_run
//! use std::io::{BufReader, stdin, stdout};
//!
//! use rookery_engines::{Bot, FileAccess, serve};
//!
//! serve(Bot::AlphaBeta, FileAccess::Allowed, BufReader::new(stdin()), stdout())?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod alphabeta;
mod bot;
mod budget;
mod eval;
mod history;
mod mcts;
mod perspective;
mod player;
mod score;
mod simple;
mod task;
mod training;
mod uci;
mod values;

pub use bot::Bot;
pub use training::Trainer;
pub use uci::{FileAccess, serve};
pub use values::{MalformedValues, Values, ValuesError};
