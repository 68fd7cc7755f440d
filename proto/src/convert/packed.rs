//! A transcript to and from its form in columns. Stored games have this form, so its meaning must never change.

use rookery_rules::{Move, MoveError};
use rookery_tournament::{MAX_PLIES, MoveInfo, Score, Transcript};

use super::game::without_plies;
use super::{BadMessage, required};
use crate::v1;

const NO_SCORE: u8 = 0;
const CENTIPAWNS: u8 = 1;
const MATE: u8 = 2;
/// How many bytes of each move are in `moves`.
const LOW_BYTES: usize = 3;

impl From<&Transcript> for v1::PackedTranscript {
    fn from(transcript: &Transcript) -> Self {
        let Transcript { moves, thoughts, .. } = transcript;
        let score = |thought: &MoveInfo| match thought.score {
            None => (NO_SCORE, 0),
            Some(Score::Centipawns(centipawns)) => (CENTIPAWNS, centipawns),
            Some(Score::Mate(moves)) => (MATE, moves),
        };
        let (score_kinds, scores) = thoughts.iter().map(score).unzip();
        let column = |byte: usize| moves.iter().map(move |mv| mv.to_bits().to_le_bytes()[byte]);
        let mut low_bytes = Vec::with_capacity(LOW_BYTES * moves.len());
        (0..LOW_BYTES).for_each(|byte| low_bytes.extend(column(byte)));
        let has_tops = column(LOW_BYTES).any(|top| top > 0);
        let has_details = thoughts.iter().any(|thought| thought.details.is_some());
        let depth = |it: &MoveInfo| it.depth.map_or(0, |depth| u64::from(depth) + 1);
        let details = |it: &MoveInfo| it.details.as_deref().map(Into::into).unwrap_or_default();
        Self {
            fen: String::new(),
            moves: low_bytes,
            move_tops: if has_tops { column(LOW_BYTES).collect() } else { Vec::new() },
            times_ms: thoughts.iter().map(|thought| thought.time_ms).collect(),
            score_kinds,
            scores,
            depths: thoughts.iter().map(depth).collect(),
            rest: Some(without_plies(transcript)),
            details: if has_details { thoughts.iter().map(details).collect() } else { Vec::new() },
        }
    }
}

impl TryFrom<v1::PackedTranscript> for Transcript {
    type Error = BadMessage;

    fn try_from(message: v1::PackedTranscript) -> Result<Self, BadMessage> {
        let plies = message.moves.len() / LOW_BYTES;
        if plies.max(message.times_ms.len()) > MAX_PLIES {
            return Err(BadMessage::TooManyMoves);
        }
        if !has_even_columns(&message) {
            return Err(BadMessage::UnevenColumns);
        }
        let mut moves = Vec::with_capacity(plies);
        for ply in 0..plies {
            let [low, middle, high] = [0, 1, 2].map(|byte| message.moves[byte * plies + ply]);
            let top = message.move_tops.get(ply).copied().unwrap_or(0);
            let bits = u32::from_le_bytes([low, middle, high, top]);
            moves.push(Move::from_bits(bits).ok_or_else(|| BadMessage::Move {
                number: ply + 1,
                text: format!("{bits:#x}"),
                cause: MoveError::Malformed,
            })?);
        }
        let mut details = message.details.into_iter();
        let thought = |(at, &time_ms): (usize, &u32)| MoveInfo {
            time_ms,
            score: match message.score_kinds[at] {
                CENTIPAWNS => Some(Score::Centipawns(message.scores[at])),
                MATE => Some(Score::Mate(message.scores[at])),
                _ => None,
            },
            depth: message.depths[at].checked_sub(1).and_then(|depth| depth.try_into().ok()),
            details: details
                .next()
                .filter(|it| *it != v1::Details::default())
                .map(|it| Box::new(it.into())),
        };
        let thoughts = message.times_ms.iter().enumerate().map(thought).collect();
        Ok(Self { moves, thoughts, ..required("rest", message.rest)?.try_into()? })
    }
}

fn has_even_columns(message: &v1::PackedTranscript) -> bool {
    let (plies, thoughts) = (message.moves.len() / LOW_BYTES, message.times_ms.len());
    message.moves.len().is_multiple_of(LOW_BYTES)
        && [0, plies].contains(&message.move_tops.len())
        && [message.score_kinds.len(), message.scores.len(), message.depths.len()] == [thoughts; 3]
        && [0, thoughts].contains(&message.details.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn transcript() -> Transcript {
        let moves = ["e2e4", "a10a12", "d7d8q", "N@f3", "c7c8+", "b7b8a"].map(String::from).into();
        let score = Some(v1::thought::Score::Mate(-3));
        let thoughts =
            vec![v1::Thought::default(), v1::Thought { time_ms: 7, score, ..Default::default() }];
        let (termination, places) = ("checkmate".into(), vec![1, 2]);
        v1::Transcript { moves, thoughts, termination, places, ..Default::default() }
            .try_into()
            .unwrap()
    }

    #[test]
    fn both_messages_carry_the_same_game() {
        let game = transcript();
        assert_eq!(Transcript::try_from(v1::PackedTranscript::from(&game)).unwrap(), game);
        assert_eq!(Transcript::try_from(v1::Transcript::from(&game)).unwrap(), game);
    }

    #[test]
    fn columns_that_hold_no_game_are_refused() {
        let refusal = |damage: fn(&mut v1::PackedTranscript)| {
            let mut message = (&transcript()).into();
            damage(&mut message);
            Transcript::try_from(message).unwrap_err().to_string()
        };
        assert!(refusal(|it| it.move_tops[1] = 255).starts_with("move 2, "));
        assert!(refusal(|it| it.times_ms = vec![0; MAX_PLIES + 1]).contains("at most"));
        assert!(refusal(|it| it.scores.clear()).contains("different lengths"));
        assert!(refusal(|it| it.moves.push(0)).contains("different lengths"));
        assert_eq!(refusal(|it| it.rest = None), "rest: it is missing");
    }
}
