//! Scores, in centipawns.

pub type Score = i32;

/// The score of a won position. A win in `n` plies scores `WIN - n`. The table stores 24 bits.
pub const WIN: Score = 8_000_000;
pub const INFINITE: Score = WIN + 1;
/// The limit of a static evaluation, whatever its weights.
pub const MAX_EVALUATION: Score = WIN / 4;
const LONGEST_WIN: Score = 1_000;

/// Returns the plies to the end, if the score is a forced win or loss.
pub fn plies_to_end(score: Score) -> Option<Score> {
    Some(WIN - score.abs()).filter(|&plies| plies <= LONGEST_WIN)
}

pub fn is_decisive(score: Score) -> bool {
    plies_to_end(score).is_some()
}
