//! Standard Algebraic Notation, extended to large boards, other pieces and drops.
//!
//! Shogi is written as Cute Chess writes it: every move has its piece's letter, `+` after the move is
//! a promotion, and checks are not marked.

mod read;

pub use read::SanError;

use crate::{Kind, Move, Outcome, Position, Square, Variant, board::on_board};

impl Position {
    /// Returns a legal move in SAN, or an illegal one in UCI notation.
    ///
    /// If several OtherChess pawns could make the move, the SAN starts with the pawn's file or, if
    /// that is not enough, with its square: `de4`, `e3e4`.
    pub fn san(&self, mv: Move) -> String {
        let Ok(mv) = self.check(mv) else { return mv.to_string() };
        let mut text = String::new();
        self.clone().make_with_san(mv, &mut text);
        text
    }

    /// Makes a legal move and appends its SAN, including any `+` or `#`.
    pub(crate) fn make_with_san(&mut self, mv: Move, text: &mut String) {
        match self.castles_short(mv) {
            Some(true) => text.push_str("O-O"),
            Some(false) => text.push_str("O-O-O"),
            None => self.write_san(mv, text),
        }
        self.make(mv);
        if self.configuration.variant() == Variant::Fairy {
            text.extend(self.fairy_mark());
        } else if self.in_check() {
            text.push(if on_board!(&self.board, board => board.has_move()) { '+' } else { '#' });
        }
    }

    /// Returns the mark for the move that has led here. As on Lichess, any move that decides the
    /// game has a `#`.
    fn fairy_mark(&self) -> Option<char> {
        let is_decided = |outcome: Outcome| outcome.places.iter().any(|&place| place > 1);
        match self.outcome().is_some_and(is_decided) {
            _ if self.configuration.has_promoted_kinds() => None,
            true => Some('#'),
            false => self.in_check().then_some('+'),
        }
    }

    fn castles_short(&self, mv: Move) -> Option<bool> {
        on_board!(&self.board, board => board.castles_short(mv))
    }

    fn write_san(&self, mv: Move, text: &mut String) {
        let (from, to) = (mv.from(), mv.to());
        if mv.dropped().is_some() {
            return text.push_str(&mv.to_string());
        }
        let (kind, captures) = (self.mover(mv).kind, self.captured(mv).is_some());
        let is_pawn = kind == Kind::Pawn && !self.configuration.has_promoted_kinds();

        let (mut is_ambiguous, mut shares_file, mut shares_rank) = (false, false, false);
        let note = |other: Square| {
            is_ambiguous = true;
            shares_file |= other.file() == from.file();
            shares_rank |= other.rank() == from.rank();
        };
        on_board!(&self.board, board => board.for_each_alternative(mv, kind, note));
        // The file `x` alone would read as a capture.
        let needs_rank = shares_file || is_ambiguous && !captures && from.file_letter() == 'x';
        let needs_file = match is_pawn {
            true => is_ambiguous || captures,
            false => is_ambiguous && (!needs_rank || shares_rank),
        };

        text.extend(kind.is_promoted().then_some('+'));
        text.extend((!is_pawn).then_some(kind.letter()));
        text.extend(needs_file.then_some(from.file_letter()));
        if needs_rank {
            from.write_rank_number(|byte| text.push(byte.into()));
        }
        text.extend(captures.then_some('x'));
        to.write_name(|byte| text.push(byte.into()));
        if let Some(promotion) = mv.promotion() {
            text.extend(['=', promotion.letter()]);
        } else if mv.is_promotion() {
            text.push('+');
        }
    }
}
