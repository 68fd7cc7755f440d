//! Legal games that differ from each other, with the times and scores that engines might give.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rookery_rules::{Configuration, Game};
use rookery_tournament::{MoveInfo, Rule, Ruling, Score, Transcript};

use crate::Result;

pub const MAX_MOVES: usize = 60;

pub fn chess() -> Result<Configuration> {
    Ok(Configuration::builtin("chess").ok_or("chess is built in")?)
}

/// Random moves, to a draw after `MAX_MOVES` unless the game ends sooner.
pub fn play(chess: &Configuration, seed: u64) -> Result<Transcript> {
    let (mut rng, mut game) = (ChaCha8Rng::seed_from_u64(seed), Game::new(chess.start()));
    let (mut legal, mut thoughts, mut score, mut ruling) = (Vec::new(), Vec::new(), 20, None);
    while game.outcome().is_none() {
        if thoughts.len() == 2 * MAX_MOVES {
            ruling = Some(Ruling { rule: Rule::MaxMoves, winner: None });
            game.adjudicate(None)?;
            break;
        }
        game.position().legal_moves_into(&mut legal);
        game.play(legal[rng.random_range(0..legal.len())])?;
        score = rng.random_range(-40..=40) - score;
        thoughts.push(MoveInfo {
            time_ms: rng.random_range(20..1_200),
            score: Some(Score::Centipawns(score)),
            depth: Some(rng.random_range(14..30)),
            details: None,
        });
    }
    let outcome = game.outcome().ok_or("the game has ended")?.clone();
    Ok(Transcript {
        moves: game.moves().to_vec(),
        thoughts,
        faults: Vec::new(),
        ruling,
        outcome,
        time_scale: None,
        labels: Default::default(),
        stderr: Vec::new(),
        tune_step: None,
    })
}
