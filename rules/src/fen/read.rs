//! Parsing a FEN, and rejecting impossible positions.

use super::error::{Cause, FenError};
use crate::board::{CastlingRights, FairySetup, Setup};
use crate::{Configuration, Kind, Piece, Position, Seat, Square, Termination, Variant};

/// How to treat a castling right or en passant square that contradicts the pieces.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum StaleRights {
    Refuse,
    Drop,
}

impl Configuration {
    /// Reads a FEN, X-FEN or Shredder-FEN. The two counters may be left out, and the operations
    /// of an EPD line are skipped. An en passant square where no capture is legal is dropped.
    ///
    /// # Errors
    /// The text is not a FEN, or the position is impossible in this configuration.
    pub fn position(&self, fen: &str) -> Result<Position, FenError> {
        self.read_fen(fen, StaleRights::Refuse).map_err(FenError)
    }

    /// As [`Self::position`], but drops a castling right whose king or rook is not at home, and an
    /// en passant square that no pawn has passed. Published books have such lines.
    ///
    /// # Errors
    /// As [`Self::position`].
    pub fn book_position(&self, fen: &str) -> Result<Position, FenError> {
        self.read_fen(fen, StaleRights::Drop).map_err(FenError)
    }

    fn read_fen(&self, fen: &str, stale_rights: StaleRights) -> Result<Position, Cause> {
        let (fen, is_epd) = fen.split_once(';').map_or((fen, false), |(head, _)| (head, true));
        let setup = match self.variant() {
            Variant::Fairy => self.read_fairy_setup(fen, is_epd, stale_rights)?,
            _ => self.read_setup(fen, is_epd, stale_rights)?,
        };
        let position = Position::new(self, &setup);

        // With three or more seats a king may be in check out of turn, and so may one that has
        // blown up the other.
        let waiting = Seat::first(2).find(|&seat| self.seats() == 2 && seat != setup.turn);
        let king = waiting.zip(self.royal_kind()).map(|(seat, kind)| Piece { seat, kind });
        let placed = king.and_then(|king| setup.pieces.iter().find(|(_, piece)| *piece == king));
        match placed.filter(|(_, king)| position.is_in_check(king.seat)) {
            Some(&(square, _))
                if position.outcome().is_none_or(|it| it.termination != Termination::Explosion) =>
            {
                Err(Cause::OpponentInCheck(square))
            }
            _ => Ok(position),
        }
    }

    fn read_setup(
        &self,
        fen: &str,
        is_epd: bool,
        stale_rights: StaleRights,
    ) -> Result<Setup, Cause> {
        let mut fields = fen.split_whitespace();
        let [Some(placement), Some(turn), Some(castling), Some(en_passant)] =
            [(); 4].map(|()| fields.next())
        else {
            return Err(Cause::MissingField);
        };
        let mut counters =
            fields.take_while(|field| !is_epd || !field.starts_with(char::is_alphabetic));
        let quiet = read_counter(counters.next(), "halfmove clock")?;
        let move_number = read_counter(counters.next(), "move number")?.max(1);
        if let Some(extra) = counters.next() {
            return Err(Cause::ExtraField(extra.into()));
        }

        let pieces = read_placement(self, placement, None)?;
        let placed = Placement { configuration: self, pieces, stale_rights };
        placed.check_armies()?;
        let turn = read_turn(self, turn)?;
        if !placed.is_chess_family() && placed.army(turn).next().is_none() {
            return Err(Cause::MoverIsOut { seat: turn, seats: self.seats() });
        }
        let castling = placed.read_castling(castling)?;
        let en_passant = placed.read_en_passant(en_passant, turn)?;
        let fairy = FairySetup::default();
        Ok(Setup { pieces: placed.pieces, turn, castling, en_passant, quiet, move_number, fairy })
    }
}

pub(super) fn read_turn(configuration: &Configuration, field: &str) -> Result<Seat, Cause> {
    let seat = match field {
        "w" | "W" => Some(Seat::WHITE),
        "b" | "B" => Some(Seat::BLACK),
        number => number.parse().ok().and_then(Seat::new),
    };
    seat.filter(|seat| seat.number() <= configuration.seats())
        .ok_or_else(|| Cause::BadTurn(field.into()))
}

pub(super) fn read_counter(field: Option<&str>, counter: &'static str) -> Result<u32, Cause> {
    let Some(field) = field else { return Ok(0) };
    field.parse().map_err(|_| Cause::BadCounter { counter, field: field.into() })
}

/// One token in a rank of a FEN.
enum Item {
    Empty(usize),
    Wall,
    Piece(Piece),
}

/// Parses the first item of `text`. Returns it and the rest of the text.
fn read_item(text: &str) -> Option<(Item, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits > 0 {
        let run = text[..digits].parse::<std::num::NonZeroU8>().ok()?;
        return Some((Item::Empty(run.get().into()), &text[digits..]));
    }
    let (name, rest) = match text.strip_prefix('(') {
        Some(inside) => inside.split_once(')')?,
        None => text.split_at_checked(1 + usize::from(text.starts_with('+')))?,
    };
    Some((if name == "*" { Item::Wall } else { Item::Piece(Piece::from_name(name)?) }, rest))
}

/// `former_pawns` receives the squares that are marked with `~`. Without it, the mark is an error.
pub(super) fn read_placement(
    configuration: &Configuration,
    placement: &str,
    mut former_pawns: Option<&mut Vec<Square>>,
) -> Result<Vec<(Square, Piece)>, Cause> {
    let (width, height) = (configuration.width(), configuration.height());
    let name = || configuration.name().to_owned();
    let ranks = placement.split('/').count();
    if ranks != height {
        return Err(Cause::RankCount { ranks, name: name(), height });
    }
    let (mut pieces, kinds) = (Vec::with_capacity(32), configuration.kind_set());
    for (rank, mut text) in placement.rsplit('/').enumerate() {
        let mut file = 0;
        while !text.is_empty() {
            let is_known = |(item, _): &(Item, _)| !matches!(item, Item::Piece(it) if !kinds.contains(it.kind));
            let Some((item, mut rest)) = read_item(text).filter(is_known) else {
                return Err(Cause::BadItem { rank: rank + 1, text: text.into() });
            };
            let end = file + if let Item::Empty(run) = item { run } else { 1 };
            if end > width {
                return Err(Cause::LongRank { rank: rank + 1, name: name(), width });
            }
            for square in (file..end).map(|file| Square::at(file, rank)) {
                match (&item, configuration.is_wall(square)) {
                    (Item::Wall, true) | (Item::Empty(_), false) => {}
                    (Item::Piece(piece), false) => pieces.push((square, *piece)),
                    (Item::Wall, false) => return Err(Cause::ExtraWall { name: name(), square }),
                    (_, true) => return Err(Cause::MissingWall { name: name(), square }),
                }
            }
            if let (Some(marked), Item::Piece(_), Some(after)) =
                (&mut former_pawns, item, rest.strip_prefix('~'))
            {
                marked.push(Square::at(file, rank));
                rest = after;
            }
            (file, text) = (end, rest);
        }
        if file < width {
            return Err(Cause::ShortRank { rank: rank + 1, squares: file, name: name(), width });
        }
    }
    Ok(pieces)
}

/// The pieces of a FEN, against which its other fields are checked.
struct Placement<'a> {
    configuration: &'a Configuration,
    /// Sorted by square.
    pieces: Vec<(Square, Piece)>,
    stale_rights: StaleRights,
}

impl Placement<'_> {
    fn is_chess_family(&self) -> bool {
        self.configuration.variant() != Variant::OtherChess
    }

    fn army(&self, seat: Seat) -> impl Iterator<Item = Square> {
        self.pieces.iter().filter(move |(_, piece)| piece.seat == seat).map(|&(square, _)| square)
    }

    fn all(&self, seat: Seat, kind: Kind) -> impl Iterator<Item = Square> {
        let wanted = Piece { seat, kind };
        self.pieces.iter().filter(move |(_, piece)| *piece == wanted).map(|&(square, _)| square)
    }

    fn check_armies(&self) -> Result<(), Cause> {
        let seats = self.configuration.seats();
        if self.pieces.is_empty() {
            return Err(Cause::NoPieces);
        }
        let is_chess_family = self.is_chess_family();
        for &(square, Piece { seat, kind }) in &self.pieces {
            if seat.number() > seats {
                return Err(Cause::UnknownSeat { square, seat, seats });
            }
            if is_chess_family
                & (kind == Kind::Pawn)
                & ((square.rank() == 0) | (square.rank() == 7))
            {
                return Err(Cause::PawnOnBackRank(square));
            }
        }
        for seat in Seat::first(seats) {
            let (mut size, mut pawns, mut king_count) = (0, 0, 0);
            for (_, piece) in &self.pieces {
                let own = u32::from(piece.seat == seat);
                size += own;
                pawns += own & u32::from(piece.kind == Kind::Pawn);
                king_count += own & u32::from(piece.kind == Kind::King);
            }
            if is_chess_family && (size > 16 || pawns > 8) {
                return Err(Cause::TooManyPieces { seat });
            }
            if king_count == 1 || !self.configuration.variant().has_check() {
                continue;
            }
            let mut kings = self.all(seat, Kind::King);
            match (kings.next(), kings.next()) {
                (None, _) if size > 0 || self.is_chess_family() => {
                    return Err(Cause::NoKing { seat, seats });
                }
                (Some(a), Some(b)) => return Err(Cause::TwoKings { seat, seats, kings: [a, b] }),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_castling(&self, field: &str) -> Result<CastlingRights, Cause> {
        let mut rights = CastlingRights::NONE;
        if field == "-" {
            return Ok(rights);
        }
        if !self.is_chess_family() {
            return Err(Cause::CastlingInOtherChess(field.into()));
        }
        // By seat and side.
        let mut granted = [[None; 2]; 2];
        for letter in field.chars() {
            let Some((king, rook)) = self.castling_pair(letter)? else { continue };
            let side = &mut granted[usize::from(king.rank() > 0)][usize::from(rook > king)];
            if side.replace(rook).is_some_and(|other| other != rook) {
                return Err(Cause::DoubleCastling(king));
            }
            rights.grant(king, rook);
        }
        Ok(rights)
    }

    /// Returns the king and rook for one letter of the castling field, or `None` to drop it.
    fn castling_pair(&self, letter: char) -> Result<Option<(Square, Square)>, Cause> {
        let (seat, rank) = if letter.is_uppercase() { (Seat::WHITE, 0) } else { (Seat::BLACK, 7) };
        let shuffled = self.configuration.variant() == Variant::Chess960;
        // The pieces are sorted, so a back rank's are among the first eight or the last.
        let most = self.pieces.len().min(8);
        let near =
            if rank == 0 { &self.pieces[..most] } else { &self.pieces[self.pieces.len() - most..] };
        let at_home = |kind, files: [usize; 2]| {
            let is_home =
                move |at: &Square| at.rank() == rank && (shuffled || files.contains(&at.file()));
            near.iter()
                .filter(move |it| it.1 == Piece { seat, kind })
                .map(|it| it.0)
                .filter(is_home)
        };
        let king = at_home(Kind::King, [4, 4]).next();
        let mut rooks = at_home(Kind::Rook, [0, 7]);
        let (rook, usual_file) = match letter.to_ascii_lowercase() {
            'k' => (rooks.filter(|&rook| Some(rook) > king).max(), 'h'),
            'q' => (rooks.find(|&rook| Some(rook) < king), 'a'),
            file @ 'a'..='h' => (rooks.find(|rook| rook.file_letter() == file), file),
            _ => return Err(Cause::BadCastlingLetter(letter)),
        };
        let rank = rank + 1;
        match king.zip(rook) {
            Some(pair) => Ok(Some(pair)),
            // A Chess960 start position must not be accepted as chess without castling.
            None if self.stale_rights == StaleRights::Drop
                && !self.looks_like_chess960(letter, seat, rank - 1) =>
            {
                Ok(None)
            }
            None if shuffled => Err(Cause::CastlingOffRank { letter, rank }),
            None => Err(Cause::CastlingOffHome { letter, file: usual_file, rank }),
        }
    }

    /// Returns whether a castling right that is impossible in chess suggests a Chess960 position.
    fn looks_like_chess960(&self, letter: char, seat: Seat, rank: usize) -> bool {
        let on_the_rank = self.army(seat).filter(|at| at.rank() == rank).count();
        let king_is_home = self.all(seat, Kind::King).any(|at| at.file() == 4);
        let inner_rook = self.all(seat, Kind::Rook).any(|at| (1..7).contains(&at.file()));
        let is_by_file = !matches!(letter.to_ascii_lowercase(), 'k' | 'q' | 'a' | 'h');
        self.configuration.variant() != Variant::Chess960
            && (is_by_file || on_the_rank == 8 && (!king_is_home || inner_rook))
    }

    fn read_en_passant(&self, field: &str, turn: Seat) -> Result<Option<Square>, Cause> {
        if field == "-" {
            return Ok(None);
        }
        let square = Square::from_name(field).filter(|at| at.file() < 8 && self.is_chess_family());
        let square = square.ok_or_else(|| Cause::BadEnPassant(field.into()))?;
        let (passer, ranks) = match turn {
            Seat::WHITE => (Seat::BLACK, [6, 5, 4]),
            _ => (Seat::WHITE, [1, 2, 3]),
        };
        let [home, passed, reached] = ranks.map(|rank| Square::at(square.file(), rank));
        let is_clear = self.pieces.iter().all(|&(at, _)| at != home && at != passed);
        if square != passed || !is_clear || !self.all(passer, Kind::Pawn).any(|at| at == reached) {
            if self.stale_rights == StaleRights::Drop {
                return Ok(None);
            }
            return Err(Cause::StaleEnPassant(square));
        }
        Ok(Some(square))
    }
}
