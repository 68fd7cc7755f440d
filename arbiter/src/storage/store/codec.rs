//! A game's body on disk: protobuf under Zstandard.
//!
//! The body is laid out in columns, since similar values side by side compress best. Fields may be added, but
//! never renumbered.

use std::cell::RefCell;

use prost::Message;
use rookery_proto::v1;
use rookery_rules::{Configuration, Move, Position};
use rookery_tournament::{MoveInfo, Score, Transcript};

use super::error::{Result, StoreError};

/// A stored game. A "thought" is the [`MoveInfo`] of one move after the opening.
#[derive(Message)]
struct Body {
    #[prost(string, tag = 1)]
    fen: String,
    /// Three planes: the low byte of each move, then each middle byte, then each high byte.
    #[prost(bytes, tag = 2)]
    moves: Vec<u8>,
    #[prost(uint32, repeated, tag = 3)]
    times_ms: Vec<u32>,
    /// For each thought: 0 for no score, 1 for centipawns, 2 for mate.
    #[prost(bytes, tag = 4)]
    score_kinds: Vec<u8>,
    #[prost(sint32, repeated, tag = 5)]
    scores: Vec<i32>,
    /// Each depth plus one, or 0 for none.
    #[prost(uint64, repeated, tag = 6)]
    depths: Vec<u64>,
    /// All but the moves and thoughts.
    #[prost(message, required, tag = 7)]
    rest: v1::Transcript,
    /// One entry for each thought, or empty if no thought has details.
    #[prost(message, repeated, tag = 8)]
    details: Vec<v1::Details>,
    /// The fourth byte of each move. Empty unless some move promotes to a kind that chess lacks.
    #[prost(bytes, tag = 9)]
    move_tops: Vec<u8>,
}

pub fn encode(start: &Position, transcript: &Transcript) -> Result<Vec<u8>> {
    let Transcript {
        moves,
        thoughts,
        faults,
        ruling,
        outcome,
        time_scale,
        labels,
        stderr,
        tune_step,
    } = transcript;
    let rest = Transcript {
        moves: Vec::new(),
        thoughts: Vec::new(),
        faults: faults.clone(),
        ruling: *ruling,
        time_scale: *time_scale,
        outcome: outcome.clone(),
        labels: labels.clone(),
        stderr: stderr.clone(),
        tune_step: *tune_step,
    };
    let score = |thought: &MoveInfo| match thought.score {
        None => (0, 0),
        Some(Score::Centipawns(centipawns)) => (1, centipawns),
        Some(Score::Mate(moves)) => (2, moves),
    };
    let (score_kinds, scores) = thoughts.iter().map(score).unzip();
    let detailed = thoughts.iter().any(|thought| thought.details.is_some());
    let plane = |plane: usize| moves.iter().map(move |mv| mv.to_bits().to_le_bytes()[plane]);
    let depth = |it: &MoveInfo| it.depth.map_or(0, |depth| u64::from(depth) + 1);
    let details = |it: &MoveInfo| it.details.as_deref().map(Into::into).unwrap_or_default();
    let body = Body {
        fen: start.fen(),
        moves: (0..3).flat_map(plane).collect(),
        move_tops: if plane(3).any(|top| top > 0) { plane(3).collect() } else { Vec::new() },
        times_ms: thoughts.iter().map(|thought| thought.time_ms).collect(),
        score_kinds,
        scores,
        depths: thoughts.iter().map(depth).collect(),
        rest: (&rest).into(),
        details: thoughts.iter().filter(|_| detailed).map(details).collect(),
    };
    let plain = body.encode_to_vec();
    COMPRESSOR.with_borrow_mut(|it| it.compress(&plain)).map_err(StoreError::damaged)
}

pub fn decode(configuration: &Configuration, bytes: &[u8]) -> Result<(Position, Transcript)> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten().unwrap_or(0);
    let capacity = size.min(rookery_proto::MAX_MESSAGE_BYTES as u64) as usize;
    let plain =
        DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(bytes, capacity));
    let body =
        Body::decode(&plain.map_err(StoreError::damaged)?[..]).map_err(StoreError::damaged)?;

    let plies = body.moves.len() / 3;
    let moves = (0..plies).map(|ply| {
        let byte = |plane: usize| body.moves[plane * plies + ply];
        let bits = u32::from_le_bytes([
            byte(0),
            byte(1),
            byte(2),
            body.move_tops.get(ply).copied().unwrap_or(0),
        ]);
        Move::from_bits(bits).ok_or_else(|| StoreError::damaged("an invalid move"))
    });
    let details_at = |at: usize| body.details.get(at).filter(|&it| *it != v1::Details::default());
    let thought = |(at, &time_ms): (usize, &u32)| MoveInfo {
        time_ms,
        score: match (body.score_kinds.get(at), body.scores.get(at)) {
            (Some(1), Some(&centipawns)) => Some(Score::Centipawns(centipawns)),
            (Some(2), Some(&moves)) => Some(Score::Mate(moves)),
            _ => None,
        },
        depth: body.depths.get(at).and_then(|depth| depth.checked_sub(1)?.try_into().ok()),
        details: details_at(at).map(|details| Box::new(details.clone().into())),
    };
    let transcript = Transcript {
        moves: moves.collect::<Result<_, _>>()?,
        thoughts: body.times_ms.iter().enumerate().map(thought).collect(),
        ..body.rest.try_into().map_err(StoreError::damaged)?
    };
    Ok((configuration.position(&body.fen).map_err(StoreError::damaged)?, transcript))
}

// Setting a context up costs more than packing one game.
thread_local! {
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::verify::examples::fools_mate;

    #[test]
    fn an_unknown_score_or_depth_is_not_stored_as_zero() {
        let chess = Configuration::builtin("chess").unwrap();
        let mut transcript = fools_mate();
        transcript.thoughts = vec![
            MoveInfo::default(),
            MoveInfo {
                time_ms: u32::MAX,
                score: Some(Score::Centipawns(0)),
                depth: Some(0),
                details: None,
            },
            MoveInfo {
                time_ms: 7,
                score: Some(Score::Mate(i32::MIN)),
                depth: Some(u32::MAX),
                details: Some(Box::new(rookery_tournament::SearchDetails {
                    nodes: Some(0),
                    ..Default::default()
                })),
            },
        ];
        let (start, read) = decode(&chess, &encode(&chess.start(), &transcript).unwrap()).unwrap();
        assert_eq!((start.fen(), read), (chess.start().fen(), transcript));
    }
}
