//! Tests of the rules through their public interface.

mod activity;
mod board_files;
mod cozy;
mod damaged_input;
mod fairy;
mod fen;
mod game;
mod illegal_moves;
mod import;
mod notation;
mod pgn;
mod random_boards;
mod random_games;
mod reference;
mod signature;
mod support;
mod svg;
mod vectors;
