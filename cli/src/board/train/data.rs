//! Exporting the games and positions of `board train`, as data for other training programs.

use rookery_lab::Training;
use rookery_tournament::GameRecord;
use serde_json::json;

use crate::Result;
use crate::export::{GameWriter, KeepOldFile, ReservedFile};

pub async fn export(
    training: &Training,
    games: Option<ReservedFile>,
    positions: Option<ReservedFile>,
) -> Result<()> {
    let open = |file: ReservedFile| file.into_writer(KeepOldFile::UnlessRewritten);
    let mut games = games.map(open).transpose()?;
    let mut positions = positions.map(open).transpose()?;
    if games.is_none() && positions.is_none() {
        return Ok(());
    }
    // Each generation numbers its games from 0, but indexes in the file must be unique.
    let mut indexes = 0..;
    let write = |game: &GameRecord| {
        let game = GameRecord { index: indexes.next().unwrap_or_default(), ..game.clone() };
        games.iter_mut().try_for_each(|writer| writer.game(&game))?;
        positions.iter_mut().try_for_each(|writer| write_positions(writer, &game))
    };
    training.games(write).await?;
    games.into_iter().chain(positions).try_for_each(GameWriter::finish)
}

/// Writes a JSON line for each move that a bot chose, with the mover's score and final result.
fn write_positions(writer: &mut GameWriter, game: &GameRecord) -> Result<()> {
    let (transcript, mut position) = (&game.transcript, game.start.clone());
    if !transcript.faults.is_empty() {
        return Ok(());
    }
    for (ply, &mv) in transcript.moves.iter().enumerate() {
        if let Some(score) = transcript.thought(ply).and_then(|thought| thought.score) {
            let result = transcript.outcome.score(position.configuration(), position.turn());
            writer.line(&json!({
                "game": game.index, "fen": position.fen(), "move": mv.to_string(),
                "score": score.as_number(), "result": result,
            }))?;
        }
        position.make(mv);
    }
    Ok(())
}
