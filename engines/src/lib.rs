//! Rookery's built-in bots, which play every configuration and speak UCI.
//!
//! [`serve`] is a bot. A [`Trainer`] learns a board's [`Values`] from games, for those that search.
//!
//! ```no_run
//! use std::io::{BufReader, stdin, stdout};
//!
//! use rookery_engines::{Bot, Files, serve};
//!
//! serve(Bot::AlphaBeta, Files::Allowed, BufReader::new(stdin()), stdout())?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod alphabeta;
mod bot;
mod budget;
mod eval;
mod history;
mod mcts;
mod player;
mod score;
mod simple;
mod stakes;
mod task;
mod training;
mod uci;
mod values;

pub use bot::Bot;
pub use training::Trainer;
pub use uci::{Files, serve};
pub use values::{Values, ValuesError};
