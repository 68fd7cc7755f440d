//! `cozy-perft DEPTH`: perft from the start of chess with the crate `cozy-chess`, for `scripts/bench perft`.

use std::{env, error::Error};

use cozy_chess::Board;

/// Counts the moves of the last ply without making them, as Rookery does.
fn perft(board: &Board, depth: u32) -> u64 {
    let mut nodes = 0;
    board.generate_moves(|moves| {
        if depth == 1 {
            nodes += moves.len() as u64;
            return false;
        }
        for played in moves {
            let mut next = board.clone();
            next.play_unchecked(played);
            nodes += perft(&next, depth - 1);
        }
        false
    });
    nodes
}

fn main() -> Result<(), Box<dyn Error>> {
    let depth: std::num::NonZeroU32 = env::args().nth(1).ok_or("give a depth")?.parse()?;
    println!("{}", perft(&Board::default(), depth.get()));
    Ok(())
}
