//! Tests of the rules through their public interface.

mod activity;
mod board_files;
mod cozy;
mod fen;
mod import;
mod mangled;
mod notation;
mod pgn;
mod plain;
mod random_games;
mod referee;
mod refusals;
mod signature;
mod sketch;
mod support;
mod svg;
mod vectors;
