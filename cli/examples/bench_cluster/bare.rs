//! The baseline: the least that an arbiter must do, which is to replay each game, and insert it durably.

use std::time::Instant;

use rookery_tournament::{Score, Transcript};
use rusqlite::Connection;

use crate::{Result, games};

const GAMES_A_COMMIT: usize = 16;

pub fn games_a_second(played: &[Transcript]) -> Result<f64> {
    let (chess, folder) = (games::chess()?, tempfile::tempdir()?);
    let mut store = Connection::open(folder.path().join("bare.db"))?;
    store.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE games (number INTEGER PRIMARY KEY, body BLOB NOT NULL)",
    )?;

    let started = Instant::now();
    for group in played.chunks(GAMES_A_COMMIT) {
        let transaction = store.transaction()?;
        for game in group {
            game.replay(chess.start())?;
            transaction
                .prepare_cached("INSERT INTO games (body) VALUES (?)")?
                .execute([body(game)])?;
        }
        transaction.commit()?;
    }
    Ok(played.len() as f64 / started.elapsed().as_secs_f64())
}

/// Two bytes each for a ply's move, time and score.
fn body(game: &Transcript) -> Vec<u8> {
    let plies = game.moves.iter().zip(&game.thoughts).flat_map(|(played, thought)| {
        let score = if let Some(Score::Centipawns(score)) = thought.score { score } else { 0 };
        [played.to_bits() as u16, thought.time_ms as u16, score as u16]
    });
    plies.flat_map(u16::to_le_bytes).collect()
}
