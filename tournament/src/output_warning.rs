//! What can be wrong with an engine's `info` lines without costing it the game.

#[derive(Clone, Debug, PartialEq)]
pub struct OutputWarning {
    pub flaw: OutputFlaw,
    /// The move that is at fault, as the engine wrote it. Empty if no move is.
    pub bad_move: String,
    /// The line that shows the flaw. Empty if no line does.
    pub line: String,
}

/// The flaws that fastchess warns of, and on which Fishtest stops a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputFlaw {
    /// The engine printed more than its move, but no score.
    NoScore,
    /// The last score is neither `cp N` nor `mate N`.
    UnreadableScore,
    /// A principal variation (PV) has an illegal move.
    IllegalPvMove,
    PvAfterCheckmate,
    PvAfterStalemate,
    PvAfterRepetition,
    PvAfterFiftyMoves,
    /// A PV has fewer moves than the mate that its score claims.
    MatingPvTooShort,
    /// A PV has more moves than the mate that its score claims.
    MatingPvTooLong,
    /// A PV is as long as the claimed mate, but does not end in checkmate.
    MatingPvWithoutMate,
    /// The move that the engine played is not the first of its last PV.
    BestMoveNotInPv,
    /// The move that the engine played has a capital letter, as in `a7a8Q`.
    BestMoveInCapitals,
}
