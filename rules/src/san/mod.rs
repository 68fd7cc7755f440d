//! Standard Algebraic Notation, widened to large boards and to pawns that go four ways.

mod read;

pub use read::SanError;

use crate::board::on_board;
use crate::{Kind, Move, Position, Square, Undo};

impl Position {
    /// A legal move in SAN. Any other move is given as its coordinates.
    ///
    /// Where several OtherChess pawns could make the move, it starts with the pawn's file or, if
    /// that is not enough, with its square: `de4`, `e3e4`.
    pub fn san(&self, mv: Move) -> String {
        let Ok(mv) = self.check(mv) else { return mv.to_string() };
        let mut text = String::new();
        self.clone().make_spelling(mv, &mut text);
        text
    }

    /// Makes a legal move and appends its SAN, whose mark of check depends on what follows.
    pub(crate) fn make_spelling(&mut self, mv: Move, text: &mut String) -> Undo {
        match self.castles_short(mv) {
            Some(true) => text.push_str("O-O"),
            Some(false) => text.push_str("O-O-O"),
            None => self.spell(mv, text),
        }
        let undo = self.make(mv);
        if self.in_check() {
            text.push(if on_board!(&self.board, board => board.has_move()) { '+' } else { '#' });
        }
        undo
    }

    fn castles_short(&self, mv: Move) -> Option<bool> {
        on_board!(&self.board, board => board.castles_short(mv))
    }

    fn spell(&self, mv: Move, text: &mut String) {
        let (from, to) = (mv.from(), mv.to());
        let kind = self.piece_at(from).map_or(Kind::Pawn, |piece| piece.kind);
        let is_pawn = kind == Kind::Pawn;
        let captures = self.piece_at(to).is_some() || is_pawn && is_slantwise(mv);

        let (mut rivalled, mut shares_file, mut shares_rank) = (false, false, false);
        let note = |rival: Square| {
            rivalled = true;
            shares_file |= rival.file() == from.file();
            shares_rank |= rival.rank() == from.rank();
        };
        on_board!(&self.board, board => board.rivals(mv, kind, note));
        // The file `x` alone would read as a capture.
        let needs_rank = shares_file || rivalled && !captures && from.file_letter() == 'x';
        let needs_file = match is_pawn {
            true => rivalled || captures,
            false => rivalled && (!needs_rank || shares_rank),
        };

        text.extend((!is_pawn).then_some(kind.letter()));
        text.extend(needs_file.then_some(from.file_letter()));
        if needs_rank {
            from.spell_rank(|byte| text.push(byte.into()));
        }
        text.extend(captures.then_some('x'));
        to.spell(|byte| text.push(byte.into()));
        if let Some(promotion) = mv.promotion() {
            text.extend(['=', promotion.letter()]);
        }
    }
}

/// For a pawn's move, whether it captures. It then always names its file.
fn is_slantwise(mv: Move) -> bool {
    mv.from().file() != mv.to().file() && mv.from().rank() != mv.to().rank()
}
