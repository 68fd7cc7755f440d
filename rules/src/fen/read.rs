//! Reading a FEN, and refusing positions that cannot be.

use crate::board::{Rights, Setup};
use crate::{Configuration, Kind, Piece, Position, Seat, Square, Variant};

/// Why a FEN is refused: the square or field, and the reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct FenError(String);

macro_rules! refuse {
    ($($message:tt)*) => {
        return Err(FenError(format!($($message)*)))
    };
}

/// What becomes of a right to castle or to capture en passant that the pieces rule out.
#[derive(Clone, Copy, PartialEq)]
enum StaleRights {
    Refuse,
    Drop,
}

impl Configuration {
    /// Reads a FEN, X-FEN or Shredder-FEN. The two counters may be left out, and the operations
    /// of an EPD line are skipped. An en passant square where no capture is legal is dropped.
    ///
    /// # Errors
    /// Text that is no FEN, or a position that this configuration cannot have.
    pub fn position(&self, fen: &str) -> Result<Position, FenError> {
        self.read_fen(fen, StaleRights::Refuse)
    }

    /// As [`Self::position`], but drops a castling right whose king or rook is not at home, and an
    /// en passant square that no pawn has passed. Published books have such lines.
    ///
    /// # Errors
    /// As [`Self::position`].
    pub fn book_position(&self, fen: &str) -> Result<Position, FenError> {
        self.read_fen(fen, StaleRights::Drop)
    }

    fn read_fen(&self, fen: &str, stale_rights: StaleRights) -> Result<Position, FenError> {
        let (fen, is_epd) = fen.split_once(';').map_or((fen, false), |(head, _)| (head, true));
        let mut fields = fen.split_whitespace();
        let [Some(placement), Some(turn), Some(castling), Some(en_passant)] =
            [(); 4].map(|()| fields.next())
        else {
            refuse!("a FEN needs the pieces, the seat to move, castling rights and en passant");
        };
        let mut counters =
            fields.take_while(|field| !is_epd || !field.starts_with(char::is_alphabetic));
        let quiet = read_counter(counters.next(), "count of quiet moves")?;
        let move_number = read_counter(counters.next(), "move number")?.max(1);
        if let Some(extra) = counters.next() {
            refuse!("{extra:?} follows the six fields of the FEN; remove it");
        }

        let placed =
            Placed { configuration: self, pieces: read_placement(self, placement)?, stale_rights };
        placed.check_armies()?;
        let turn = placed.read_turn(turn)?;
        let castling = placed.read_castling(castling)?;
        let en_passant = placed.read_en_passant(en_passant, turn)?;
        let setup = Setup { pieces: placed.pieces, turn, castling, en_passant, quiet, move_number };
        let position = self.settled(&setup);

        // With more seats, a third one's move can expose a king.
        if self.seats() == 2 {
            let is_exposed = |Piece { seat, kind }| {
                kind == Kind::King && seat != turn && position.is_in_check(seat)
            };
            if let Some((square, _)) = setup.pieces.iter().find(|(_, piece)| is_exposed(*piece)) {
                refuse!("the king on {square} is in check, but it is the other seat's move");
            }
        }
        Ok(position)
    }
}

fn read_counter(field: Option<&str>, what: &str) -> Result<u32, FenError> {
    let Some(field) = field else { return Ok(0) };
    field.parse().map_err(|_| FenError(format!("the {what} is {field:?}; write a whole number")))
}

/// What one step through a rank of a FEN finds.
enum Item {
    Empty(usize),
    Wall,
    Piece(Piece),
}

/// Reads one item, and returns what follows it.
fn read_item(text: &str) -> Option<(Item, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits > 0 {
        let run = text[..digits].parse::<std::num::NonZeroU8>().ok()?;
        return Some((Item::Empty(run.get().into()), &text[digits..]));
    }
    let (name, rest) = match text.strip_prefix('(') {
        Some(inside) => inside.split_once(')')?,
        None => text.split_at_checked(1)?,
    };
    Some((if name == "*" { Item::Wall } else { Item::Piece(Piece::from_name(name)?) }, rest))
}

fn read_placement(
    configuration: &Configuration,
    placement: &str,
) -> Result<Vec<(Square, Piece)>, FenError> {
    let (name, width, height) =
        (configuration.name(), configuration.width(), configuration.height());
    let ranks = placement.split('/').count();
    if ranks != height {
        refuse!("the FEN has {ranks} ranks, but {name} has {height}");
    }
    let mut pieces = Vec::with_capacity(32);
    for (rank, mut text) in placement.rsplit('/').enumerate() {
        let mut file = 0;
        while !text.is_empty() {
            let Some((item, rest)) = read_item(text) else {
                refuse!("rank {} has no piece, wall or count at {text:.8}", rank + 1);
            };
            let end = file + if let Item::Empty(run) = item { run } else { 1 };
            if end > width {
                refuse!("rank {} has more than the {width} squares of {name}", rank + 1);
            }
            for square in (file..end).map(|file| Square::at(file, rank)) {
                match (&item, configuration.is_wall(square)) {
                    (Item::Wall, true) | (Item::Empty(_), false) => {}
                    (Item::Piece(piece), false) => pieces.push((square, *piece)),
                    (Item::Wall, false) => refuse!("{name} has no wall on {square}"),
                    (_, true) => refuse!("{square} is a wall in {name}; write `*` there"),
                }
            }
            (file, text) = (end, rest);
        }
        if file < width {
            refuse!("rank {} has {file} squares, but {name} has {width}", rank + 1);
        }
    }
    Ok(pieces)
}

/// The pieces of a FEN, against which its other fields are checked.
struct Placed<'a> {
    configuration: &'a Configuration,
    /// In the order of the squares.
    pieces: Vec<(Square, Piece)>,
    stale_rights: StaleRights,
}

impl Placed<'_> {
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

    fn check_armies(&self) -> Result<(), FenError> {
        let seats = self.configuration.seats();
        if self.pieces.is_empty() {
            refuse!("there is no piece on the board");
        }
        for (square, Piece { seat, kind }) in &self.pieces {
            if seat.number() > seats {
                refuse!("the piece on {square} is of seat {seat}, but there are {seats} seats");
            }
            if self.is_chess_family() && *kind == Kind::Pawn && matches!(square.rank(), 0 | 7) {
                refuse!("the pawn on {square} stands on the first or last rank");
            }
        }
        for seat in Seat::first(seats) {
            let size = self.army(seat).count();
            if self.is_chess_family() && (size > 16 || self.all(seat, Kind::Pawn).count() > 8) {
                refuse!("seat {seat} has more than 16 pieces or more than 8 pawns");
            }
            let mut kings = self.all(seat, Kind::King);
            match (kings.next(), kings.next()) {
                _ if !self.configuration.variant().has_check() => {}
                (None, _) if size > 0 || self.is_chess_family() => {
                    refuse!("seat {seat} has no king")
                }
                (Some(a), Some(b)) => refuse!("seat {seat} has two kings, on {a} and {b}"),
                _ => {}
            }
        }
        Ok(())
    }

    fn read_turn(&self, field: &str) -> Result<Seat, FenError> {
        let seat = match field {
            "w" | "W" => Some(Seat::WHITE),
            "b" | "B" => Some(Seat::BLACK),
            number => number.parse().ok().and_then(Seat::new),
        };
        let Some(seat) = seat.filter(|seat| seat.number() <= self.configuration.seats()) else {
            refuse!("the seat to move is {field:?}; write `w`, `b` or the number of another seat");
        };
        if !self.is_chess_family() && self.army(seat).next().is_none() {
            refuse!("seat {seat} is to move, but it has no pieces and so is out");
        }
        Ok(seat)
    }

    fn read_castling(&self, field: &str) -> Result<Rights, FenError> {
        let mut rights = Rights::NONE;
        if field == "-" {
            return Ok(rights);
        }
        if !self.is_chess_family() {
            refuse!("OtherChess has no castling; write `-` for {field:?}");
        }
        let mut granted: Vec<(Square, Square)> = Vec::new();
        for letter in field.chars() {
            let Some((king, rook)) = self.castling_pair(letter)? else { continue };
            if granted.iter().any(|&(k, r)| k == king && r != rook && (r > k) == (rook > k)) {
                refuse!("the king on {king} has two castling rights on one side");
            }
            granted.push((king, rook));
            rights.grant(king, rook);
        }
        Ok(rights)
    }

    /// The king and rook that one letter of the castling field names.
    fn castling_pair(&self, letter: char) -> Result<Option<(Square, Square)>, FenError> {
        let (seat, rank) = if letter.is_uppercase() { (Seat::WHITE, 0) } else { (Seat::BLACK, 7) };
        let shuffled = self.configuration.variant() == Variant::Chess960;
        let at_home = |kind, files: &'static [usize]| {
            let is_home = move |at: &Square| shuffled || files.contains(&at.file());
            self.all(seat, kind).filter(move |at| at.rank() == rank).filter(is_home)
        };
        let king = at_home(Kind::King, &[4]).next();
        let mut rooks = at_home(Kind::Rook, &[0, 7]);
        let (rook, usual_file) = match letter.to_ascii_lowercase() {
            'k' => (rooks.filter(|&rook| Some(rook) > king).max(), 'h'),
            'q' => (rooks.find(|&rook| Some(rook) < king), 'a'),
            file @ 'a'..='h' => (rooks.find(|rook| rook.file_letter() == file), file),
            _ => refuse!("{letter:?} is no castling right; write `-`, `KQkq` or the rooks' files"),
        };
        let rank = rank + 1;
        match king.zip(rook) {
            Some(pair) => Ok(Some(pair)),
            // A Chess960 position keeps its rooks on their rank, and must not pass for chess.
            None if self.stale_rights == StaleRights::Drop
                && !self.looks_like_chess960(letter, seat, rank - 1) =>
            {
                Ok(None)
            }
            None if shuffled => {
                refuse!("the castling right `{letter}` needs its king and rook on rank {rank}")
            }
            None => refuse!(
                "the castling right `{letter}` needs a king on e{rank} and a rook on \
                 {usual_file}{rank}, which must be a corner"
            ),
        }
    }

    /// Whether a castling right that chess rules out is one that the start of Chess960 would give.
    fn looks_like_chess960(&self, letter: char, seat: Seat, rank: usize) -> bool {
        let on_the_rank = self.army(seat).filter(|at| at.rank() == rank).count();
        let king_is_home = self.all(seat, Kind::King).any(|at| at.file() == 4);
        let inner_rook = self.all(seat, Kind::Rook).any(|at| (1..7).contains(&at.file()));
        let is_by_file = !matches!(letter.to_ascii_lowercase(), 'k' | 'q' | 'a' | 'h');
        self.configuration.variant() != Variant::Chess960
            && (is_by_file || on_the_rank == 8 && (!king_is_home || inner_rook))
    }

    fn read_en_passant(&self, field: &str, turn: Seat) -> Result<Option<Square>, FenError> {
        if field == "-" {
            return Ok(None);
        }
        let square = Square::from_name(field).filter(|at| at.file() < 8 && self.is_chess_family());
        let Some(square) = square else {
            refuse!("{field:?} is no en passant square of this game; write `-`");
        };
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
            refuse!("no pawn has just passed the en passant square {square}; write `-`");
        }
        Ok(Some(square))
    }
}
