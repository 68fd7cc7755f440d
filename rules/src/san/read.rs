//! Reading a move in any common spelling.

use crate::{Kind, Move, Position, Square};

/// Why a move in SAN cannot be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SanError {
    /// The text is not a move in any known spelling.
    #[error("not a move")]
    Malformed,
    /// No legal move matches the text.
    #[error("not a legal move")]
    Illegal,
    /// Several legal moves match the text.
    #[error("ambiguous: add the file or rank that the piece comes from")]
    Ambiguous,
}

impl Position {
    /// Reads a move as real PGN and XBoard engines write it. Marks such as `+`, `!?` and `±` are
    /// ignored, `x` and `=` may be missing, and castling may have zeros. `Ng1-f3`, `g1-f3`, `g1f3`,
    /// `♘f3`, the German `Sf3` and the pawn capture `ed` are read too.
    ///
    /// # Errors
    /// The text does not match exactly one legal move.
    pub fn parse_san(&self, text: &str) -> Result<Move, SanError> {
        let (written, text) = (text.trim(), without_marks(text));
        if self.configuration.has_promoted_kinds() {
            if let Some(mv) = crate::usi::read_move(written, &self.configuration)
                && let Some(mv) = mv.parse().ok().and_then(|mv| self.check(mv).ok())
            {
                return Ok(mv);
            }
            // Some programs name the promoted piece, as in `Bxh8=+B`.
            if let Some((plain, _)) = text.split_once("=+") {
                return self.parse_promotion_with_plus(plain);
            }
            if written[text.len()..].starts_with('+') {
                return self.parse_promotion_with_plus(text);
            }
        }
        if let Some(square) = text.strip_prefix('@') {
            return self.parse_san(&format!("P@{square}"));
        }
        if text.contains('@') {
            let drop = text.parse().map_err(|_| SanError::Malformed)?;
            return self.check(drop).map_err(|_| SanError::Illegal);
        }
        if let Some(mv) = text.parse().ok().and_then(|mv| self.check(mv).ok()) {
            return Ok(mv);
        }
        let as_written = self.unique_match(text);
        as_written.or_else(|error| match self.unique_match(&in_plain_letters(text)) {
            Ok(mv) => Ok(mv),
            Err(error_in_plain_letters) => self.parse_rare_spelling(text).ok_or(match error {
                SanError::Malformed => error_in_plain_letters,
                _ => error,
            }),
        })
    }

    /// Reads a move of shogi that was followed by `+`. Where it cannot promote, that marks a check.
    fn parse_promotion_with_plus(&self, text: &str) -> Result<Move, SanError> {
        let plain = self.parse_san(text)?;
        let promoted = Move::new(plain.from(), plain.to(), Some(Kind::PromotedPawn));
        Ok(self.check(promoted).ok().filter(|_| plain.dropped().is_none()).unwrap_or(plain))
    }

    /// Tries `Nc3TN`, `bc4` for a bishop and `e1h1` for castling, which could mean other moves.
    fn parse_rare_spelling(&self, text: &str) -> Option<Move> {
        let without_a_word = || {
            let rest = ["TN", "N", "ch", "mate"].iter().find_map(|word| text.strip_suffix(word))?;
            self.unique_match(without_marks(rest)).ok()
        };
        let bishop = || self.unique_match(&format!("B{}", text.strip_prefix('b')?)).ok();
        let king_takes_rook = || {
            let written: Move = text.parse().ok()?;
            let (king, rook) = (self.piece_at(written.from())?, self.piece_at(written.to())?);
            let is_short = written.to().file_letter() > written.from().file_letter();
            let is_castling = (king.kind, rook.kind, rook.seat)
                == (Kind::King, Kind::Rook, king.seat)
                && written.from().rank() == written.to().rank();
            self.unique_match(if is_short { "O-O" } else { "O-O-O" }).ok().filter(|_| is_castling)
        };
        without_a_word().or_else(bishop).or_else(king_takes_rook)
    }

    fn unique_match(&self, text: &str) -> Result<Move, SanError> {
        let is_of_this_game = |pattern: &Pattern| match *pattern {
            Pattern::Piece { kind, promotion, .. } => kind
                .into_iter()
                .chain(promotion)
                .all(|kind| self.configuration.kind_set().contains(kind)),
            _ => true,
        };
        let pattern = Pattern::parse(text).filter(is_of_this_game).ok_or(SanError::Malformed)?;
        let mut fitting = self.legal_moves().into_iter().filter(|&mv| pattern.fits(self, mv));
        match (fitting.next(), fitting.next()) {
            (Some(mv), None) => Ok(mv),
            (None, _) => Err(SanError::Illegal),
            _ => Err(SanError::Ambiguous),
        }
    }
}

fn without_marks(text: &str) -> &str {
    let is_mark = |c: char| !c.is_ascii_alphanumeric() && c != ')' && !FIGURINES.contains(c);
    let text = text.trim().trim_end_matches(is_mark);
    let en_passant = text.strip_suffix("e.p").or_else(|| text.strip_suffix("ep"));
    en_passant.map_or(text, |rest| rest.trim_end_matches(is_mark))
}

const FIGURINES: &str = "♔♕♖♗♘♙♚♛♜♝♞♟";

/// Rewrites figurines, German and lower-case piece letters, and dashes as plain SAN.
fn in_plain_letters(text: &str) -> String {
    let plain = |(at, letter): (usize, char)| match letter {
        '♔' | '♚' => 'K',
        '♕' | '♛' | 'D' => 'Q',
        '♖' | '♜' | 'T' => 'R',
        '♗' | '♝' | 'L' => 'B',
        '♘' | '♞' | 'S' => 'N',
        '♙' | '♟' => 'P',
        '–' | '—' | '‑' => '-',
        '×' | 'X' => 'x',
        'k' | 'q' | 'r' | 'n' if at == 0 => letter.to_ascii_uppercase(),
        _ => letter,
    };
    text.char_indices().map(plain).collect()
}

/// The facts that a SAN gives about its move.
enum Pattern {
    /// `O-O` or `O-O-O`.
    Castle { short: bool },
    /// A pawn's capture by its two files, as in `ed`.
    Files { from: char, to: char, promotion: Option<Kind> },
    /// Any other move. `kind` is `None` if it has both squares and no letter, as in `g1-f3`.
    Piece {
        kind: Option<Kind>,
        file: Option<char>,
        rank: Option<usize>,
        to: Square,
        promotion: Option<Kind>,
    },
}

impl Pattern {
    fn parse(text: &str) -> Option<Pattern> {
        if text.bytes().all(|byte| b"O0o-".contains(&byte)) {
            let circles = text.bytes().filter(|&byte| byte != b'-').count();
            return matches!(circles, 2 | 3).then_some(Pattern::Castle { short: circles == 2 });
        }
        if !text.is_ascii() {
            return None;
        }
        let (kind, text) = match text.chars().next()? {
            'A'..='Z' | '+' => Kind::read(text).map(|(kind, rest)| (Some(kind), rest))?,
            _ => (None, text),
        };
        let Some(last_digit) = text.rfind(|c: char| c.is_ascii_digit()) else {
            return Self::parse_files(text).filter(|_| kind.is_none());
        };
        let (text, suffix) = text.split_at(last_digit + 1);
        let promotion = match suffix.trim_matches(['=', '(', ')', '/']).as_bytes() {
            [] => None,
            &[letter] => Some(Kind::from_letter(letter.into())?),
            _ => return None,
        };
        let (origin, to) = text.split_at(text.rfind(|c: char| !c.is_ascii_digit())?);
        let origin = origin.strip_suffix(['x', '-', ':']).unwrap_or(origin);
        let file = origin.chars().next().filter(char::is_ascii_lowercase);
        let rank = match &origin[usize::from(file.is_some())..] {
            "" => None,
            number => Some(number.parse::<usize>().ok()?.checked_sub(1)?),
        };
        let kind = kind.or((file.is_none() || rank.is_none()).then_some(Kind::Pawn));
        Some(Pattern::Piece { kind, file, rank, to: Square::from_name(to)?, promotion })
    }

    fn parse_files(text: &str) -> Option<Pattern> {
        let letters: Vec<_> = text.chars().filter(|letter| !matches!(letter, 'x' | '=')).collect();
        let (from, to, promotion) = match letters[..] {
            [from @ 'a'..='h', to @ 'a'..='h'] => (from, to, None),
            [from @ 'a'..='h', to @ 'a'..='h', piece] => {
                (from, to, Some(Kind::from_letter(piece)?))
            }
            _ => return None,
        };
        Some(Pattern::Files { from, to, promotion })
    }

    fn fits(&self, position: &Position, mv: Move) -> bool {
        let mover = position.piece_at(mv.from()).map(|piece| piece.kind);
        let captures = || position.captured(mv).is_some();
        match *self {
            Pattern::Castle { short } => position.castles_short(mv) == Some(short),
            Pattern::Files { from, to, promotion } => {
                let files = [mv.from().file_letter(), mv.to().file_letter()];
                mover == Some(Kind::Pawn)
                    && captures()
                    && files == [from, to]
                    && mv.promotion() == promotion
            }
            Pattern::Piece { kind, file, rank, to, promotion } => {
                let is_bare =
                    kind == Some(Kind::Pawn) && !position.configuration.has_promoted_kinds();
                mv.to() == to
                    && mover.is_some()
                    && kind.is_none_or(|kind| mover == Some(kind))
                    && file.is_none_or(|file| file == mv.from().file_letter())
                    && !(is_bare && file.is_none() && captures())
                    && rank.is_none_or(|rank| rank == mv.from().rank())
                    && position.check(Move::new(mv.from(), to, promotion)) == Ok(mv)
            }
        }
    }
}
