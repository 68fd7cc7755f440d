//! Checking one move, without generating the others.

use super::{Board, bitboard::Bitboard, generate::en_passant_victim};
use crate::{Kind, Move, MoveError, Piece, Riders, Seat, Square};

impl<const N: usize> Board<N> {
    /// Returns the move in canonical form, or the first reason that it is illegal.
    pub fn check_move(&self, mv: Move) -> Result<Move, MoveError> {
        let tables = &*self.tables;
        if self.state.is_won {
            return Err(MoveError::GameOver);
        }
        if mv.dropped().is_some() {
            return Err(MoveError::NotYourPiece);
        }
        let from = tables.checked_index(mv.from()).ok_or(MoveError::OffBoard)?;
        let to = tables.checked_index(mv.to()).ok_or(MoveError::OffBoard)?;
        let piece = self.at(from).filter(|piece| piece.seat == self.state.turn);
        let Piece { seat, kind } = piece.ok_or(MoveError::NotYourPiece)?;
        if !tables.floor.contains(to) {
            return Err(MoveError::Wall);
        }
        if let (Some(castle), false) = (self.castle_for(from, to), mv.is_promotion()) {
            return if self.is_safe_castle(castle) { Ok(mv) } else { Err(MoveError::KingSafety) };
        }
        if !self.is_pseudo_legal(kind, from, to) {
            let walled = self.is_blocked_by_walls_only(kind, mv.from(), mv.to());
            return Err(if walled { MoveError::Wall } else { MoveError::PieceRule });
        }
        let promotion = match (kind == Kind::Pawn && tables.promoting.contains(to), mv.promotion())
        {
            (_, None) if mv.is_promotion() => return Err(MoveError::PieceRule),
            (false, None) => None,
            (true, None) if !tables.is_chess_family() => Some(Kind::Queen),
            (true, Some(choice)) if tables.promotions.contains(&choice) => Some(choice),
            _ => return Err(MoveError::PieceRule),
        };
        if self.at(to).is_some_and(|target| tables.team[seat.index()].contains(target.seat)) {
            return Err(MoveError::FriendlyFire);
        }
        if !self.is_safe(from, to, self.victim_square(kind, from, to)) {
            return Err(MoveError::KingSafety);
        }
        Ok(Move::new(mv.from(), mv.to(), promotion))
    }

    /// Calls `found` for each other piece of this kind that can legally reach the move's target.
    pub fn for_each_alternative(&self, mv: Move, kind: Kind, mut found: impl FnMut(Square)) {
        let (from, to) = (self.tables.index(mv.from()), self.tables.index(mv.to()));
        let mut others = self.seat(self.state.turn) & self.kind(kind) & !Bitboard::single(from);
        if kind == Kind::Pawn {
            others &= self.tables.reach[to].king;
        }
        for other in others {
            if self.is_pseudo_legal(kind, other, to)
                && self.is_safe(other, to, self.victim_square(kind, other, to))
            {
                found(self.tables.squares[other]);
            }
        }
    }

    /// Returns whether a legal move castles kingside, or `None` if it does not castle.
    pub fn castles_short(&self, mv: Move) -> Option<bool> {
        let castle = self.castle_for(self.tables.index(mv.from()), self.tables.index(mv.to()))?;
        Some(castle.rook > castle.king)
    }

    /// Returns the piece that a legal move captures.
    #[inline]
    pub fn captured(&self, mv: Move) -> Option<Piece> {
        let (from, to) = (self.tables.index(mv.origin()), self.tables.index(mv.to()));
        let victim = self.at(self.victim_square(self.at(from)?.kind, from, to));
        // Castling in Chess960 is written as taking one's own rook.
        victim.filter(|piece| piece.seat != self.state.turn)
    }

    /// Returns the square on which a move captures: its to-square, except en passant.
    #[inline(always)]
    pub(super) fn victim_square(&self, kind: Kind, from: usize, to: usize) -> usize {
        let is_diagonal = self.tables.is_chess_family() && kind == Kind::Pawn && from % 8 != to % 8;
        if is_diagonal && self.at(to).is_none() { en_passant_victim(to) } else { to }
    }

    /// Returns whether the piece on `from` could take an enemy on `to`.
    pub(super) fn can_capture(&self, from: usize, to: usize) -> bool {
        let Some(Piece { seat, kind }) = self.at(from) else { return false };
        let reach = &self.tables.reach[from];
        let lines = match kind {
            Kind::Pawn => return reach.pawn_captures[seat.index() % 2].contains(to),
            Kind::Knight => return reach.knight[seat.index() % 2].contains(to),
            Kind::King => return reach.king.contains(to),
            Kind::Rook => &reach.outward[..2],
            Kind::Bishop => &reach.outward[2..],
            _ => &reach.outward[..],
        };
        lines.iter().any(|line| line.up.contains(to) || line.down.contains(to))
            && (self.tables.between(to, from) & self.occupied).is_empty()
    }

    /// Returns whether the piece moves this way and its path is clear, whatever stands on `to`.
    fn is_pseudo_legal(&self, kind: Kind, from: usize, to: usize) -> bool {
        if self.at(to).is_some() {
            return self.can_capture(from, to);
        }
        match kind {
            Kind::Pawn if self.tables.is_chess_family() => self.can_advance(from, to),
            Kind::Pawn => self.tables.reach[from].king.contains(to) && !self.can_capture(from, to),
            Kind::Rook | Kind::Bishop | Kind::Queen if self.tables.riders == Riders::AllTheWay => {
                let friends = self.friends(self.state.turn);
                let mut lines = self.tables.reach[from].outward.iter();
                self.can_capture(from, to)
                    && lines.any(|line| self.rider_targets(line, friends).contains(to))
            }
            _ => self.can_capture(from, to),
        }
    }

    /// Returns whether a pawn of the chess family can move to the empty square `to`.
    fn can_advance(&self, from: usize, to: usize) -> bool {
        if self.can_capture(from, to) {
            return self.state.skipped == Some(self.tables.squares[to]);
        }
        let (ahead, home) = if self.state.turn == Seat::WHITE { (8, 1) } else { (-8, 6) };
        let [one, two] = [ahead, 2 * ahead].map(|step| from.wrapping_add_signed(step));
        let may_double = from / 8 == home && self.at(one).is_none() && self.at(two).is_none();
        match may_double {
            true => to == two || to == one && self.tables.riders != Riders::AllTheWay,
            false => to == one,
        }
    }

    /// For a move that is not pseudo-legal, returns whether walls are its only obstacle.
    fn is_blocked_by_walls_only(&self, kind: Kind, from: Square, to: Square) -> bool {
        let files = to.file() as isize - from.file() as isize;
        let ranks = to.rank() as isize - from.rank() as isize;
        let (straight, diagonal) = (files * ranks == 0, files.abs() == ranks.abs());
        match kind {
            Kind::Knight => (files * ranks).abs() == 2 && !self.tables.is_chess_family(),
            Kind::Rook if !straight => false,
            Kind::Bishop if !diagonal => false,
            Kind::Rook | Kind::Bishop | Kind::Queen if straight || diagonal => {
                let step = ranks.signum() * self.tables.width as isize + files.signum();
                let start = self.tables.index(from);
                let passed = 1..files.abs().max(ranks.abs());
                let path: Bitboard<N> =
                    passed.map(|k| start.wrapping_add_signed(k * step)).collect();
                (path & !self.tables.floor).any() && (path & self.occupied).is_empty()
            }
            _ => false,
        }
    }
}
