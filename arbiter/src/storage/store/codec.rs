//! A game's body on disk: a `PackedTranscript` under Zstandard.

use std::cell::RefCell;

use prost::Message;
use rookery_proto::v1::PackedTranscript;
use rookery_rules::{Configuration, Position};
use rookery_tournament::Transcript;

use super::error::{Result, StoreError};

pub fn encode(start_fen: String, transcript: &Transcript) -> Result<Vec<u8>> {
    let plain = PackedTranscript { fen: start_fen, ..transcript.into() }.encode_to_vec();
    COMPRESSOR.with_borrow_mut(|it| it.compress(&plain)).map_err(StoreError::damaged)
}

pub fn decode(configuration: &Configuration, bytes: &[u8]) -> Result<(Position, Transcript)> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten().unwrap_or(0);
    let capacity = size.min(rookery_proto::MAX_MESSAGE_BYTES as u64) as usize;
    let plain = DECOMPRESSOR.with_borrow_mut(|it| it.decompress(bytes, capacity));
    let plain = plain.map_err(StoreError::damaged)?;
    let body = PackedTranscript::decode(&plain[..]).map_err(StoreError::damaged)?;
    let start = configuration.position(&body.fen).map_err(StoreError::damaged)?;
    Ok((start, body.try_into().map_err(StoreError::damaged)?))
}

// Setting a context up costs more than packing one game.
thread_local! {
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

#[cfg(test)]
mod tests {
    use rookery_tournament::{MoveInfo, Score};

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
        let (start, read) =
            decode(&chess, &encode(chess.start().fen(), &transcript).unwrap()).unwrap();
        assert_eq!((start.fen(), read), (chess.start().fen(), transcript));
    }
}
