//! A training's games, written out for other learners.

use rookery_lab::Training;
use rookery_tournament::GameRecord;
use serde_json::json;

use crate::{
    export::{Backup, Reserved, Sink},
    failure::Failure,
};

pub async fn export(
    training: &Training,
    games: Option<Reserved>,
    positions: Option<Reserved>,
) -> Result<(), Failure> {
    let mut games = games.map(|file| file.into_sink(Backup::UnlessRewritten)).transpose()?;
    let mut positions =
        positions.map(|file| file.into_sink(Backup::UnlessRewritten)).transpose()?;
    if games.is_none() && positions.is_none() {
        return Ok(());
    }
    // Each generation counts its games from 0, and the file must not.
    let mut indexes = 0..;
    let write = |game: &GameRecord| {
        let game = GameRecord { index: indexes.next().unwrap_or_default(), ..game.clone() };
        games.iter_mut().try_for_each(|sink| sink.game(&game))?;
        positions.iter_mut().try_for_each(|sink| write_positions(sink, &game))
    };
    training.games(write).await?;
    games.into_iter().chain(positions).try_for_each(Sink::finish)
}

/// A line for each move that a bot chose, with the score and the result for its seat.
fn write_positions(sink: &mut Sink, game: &GameRecord) -> Result<(), Failure> {
    let (transcript, mut position) = (&game.transcript, game.start.clone());
    if !transcript.faults.is_empty() {
        return Ok(());
    }
    for (ply, &mv) in transcript.moves.iter().enumerate() {
        if let Some(score) = transcript.thought(ply).and_then(|thought| thought.score) {
            let result = transcript.outcome.score(position.configuration(), position.turn());
            sink.line(&json!({
                "game": game.index, "fen": position.fen(), "move": mv.to_string(),
                "score": score.as_number(), "result": result,
            }))?;
        }
        position.make(mv);
    }
    Ok(())
}
