//! Positions in which an engine that has lost track of the game is likely to move illegally.

use rookery_rules::{Configuration, Game, Move, Position};

use super::dialogue::quote;
use super::runner::{StepProblem, StepResult};

const MAX_LISTED_MOVES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct TestPosition {
    pub name: &'static str,
    /// `None` for the standard start position.
    pub fen: Option<&'static str>,
    pub moves: &'static [&'static str],
    /// Advice for an engine that moves illegally in this position.
    pub hint: &'static str,
}

pub(super) const START: TestPosition = TestPosition {
    name: "first move",
    fen: None,
    moves: &[],
    hint: "write a move as its two squares, such as e2e4",
};

pub(super) const WITH_MOVES: TestPosition = TestPosition {
    name: "after moves",
    fen: None,
    moves: &["e2e4", "e7e5", "f2f4", "d8h4"],
    hint: "play each move that is sent, and never leave the king in check",
};

pub(super) const AS_BLACK: TestPosition = TestPosition {
    name: "as Black",
    fen: None,
    moves: &["e2e4", "f7f6", "d1h5"],
    hint: "move for the side whose turn it is, and never leave the king in check",
};

pub(super) const FROM_FEN: TestPosition = TestPosition {
    name: "from a FEN",
    fen: Some("8/5k2/3p4/8/3P2K1/2R5/8/8 w - - 0 40"),
    moves: &[],
    hint: "set up the position that is sent; games from an opening book start so",
};

pub(super) const PROMOTION: TestPosition = TestPosition {
    name: "promotion",
    fen: Some("8/P7/8/8/8/6k1/7p/7K w - - 0 60"),
    moves: &[],
    hint: "end a promotion with the new piece's letter in lower case, such as a7a8q",
};

/// Each position ends in a check that exists only if the special move was made correctly. An engine
/// that misses the check is tempted by a promotion.
pub(super) const SPECIAL_MOVES: [TestPosition; 3] = [
    TestPosition {
        name: "after an underpromotion",
        fen: Some("8/5P1k/8/8/8/8/p7/2K5 w - - 0 60"),
        moves: &["f7f8n"],
        hint: "read a move's fifth letter: f7f8n makes a knight",
    },
    TestPosition {
        name: "after en passant",
        fen: Some("8/3p4/8/R3P2k/8/8/6p1/2K5 b - - 0 50"),
        moves: &["d7d5", "e5d6"],
        hint: "remove the pawn that is taken en passant: here e5d6 takes the one on d5",
    },
    TestPosition {
        name: "after castling",
        fen: Some("5k2/8/8/8/8/8/1p6/4K2R w K - 0 40"),
        moves: &["e1g1"],
        hint: "move the rook too when the king castles: e1g1 puts it on f1",
    },
];

impl TestPosition {
    pub fn game(&self) -> Game {
        let chess = Configuration::builtin("chess").expect("chess is built in");
        let start = match self.fen {
            Some(fen) => chess.position(fen).expect("a test position's FEN is valid"),
            None => chess.start(),
        };
        let moves: Vec<Move> = self.moves.iter().flat_map(|text| text.parse()).collect();
        Game::replay(start, &moves, &[]).expect("a test position's moves are legal")
    }

    /// Returns the move that `text` names in `position`, or a problem that lists the legal moves.
    pub fn legal_move(&self, position: &Position, text: &str) -> StepResult<Move> {
        let refusal = match text.parse().map(|named| position.check(named)) {
            Ok(Ok(legal)) => return Ok(legal),
            Ok(Err(refusal)) => format!("is illegal ({refusal})"),
            Err(_) => "is not a move".into(),
        };
        let mut legal = move_texts(&position.legal_moves());
        legal.sort();
        if legal.len() > MAX_LISTED_MOVES {
            legal.splice(MAX_LISTED_MOVES.., ["...".into()]);
        }
        let finding =
            format!("`{}` {refusal}; the legal moves are {}", quote(text), legal.join(" "));
        Err(StepProblem::wrong(finding, self.hint))
    }
}

pub(super) fn move_texts(moves: &[Move]) -> Vec<String> {
    moves.iter().map(Move::to_string).collect()
}
