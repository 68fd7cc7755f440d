//! Forsyth–Edwards Notation, widened to walls, large boards and more seats.

mod read;

use std::fmt::Write;

pub use read::FenError;

use crate::{Kind, Piece, Position, Seat, Square};

/// How a castling right is written.
#[derive(Clone, Copy, PartialEq)]
enum Castling {
    /// `K` or `Q`, unless another rook stands further out.
    BySide,
    ByFile,
}

impl Position {
    /// The position's FEN. `*` is a wall and `(K3)` a piece of seat 3 or above. En passant is
    /// written only where the capture is legal, and castling rights as in X-FEN.
    pub fn fen(&self) -> String {
        self.fen_with(Castling::BySide)
    }

    /// As [`Self::fen`], with each castling right as its rook's file. Engines get this in Chess960.
    pub fn shredder_fen(&self) -> String {
        self.fen_with(Castling::ByFile)
    }

    fn fen_with(&self, castling: Castling) -> String {
        let mut fen = String::with_capacity(96);
        // Writing to a string cannot fail.
        let _ = self.write_fen(castling, &mut fen);
        fen
    }

    fn write_fen(&self, castling: Castling, fen: &mut String) -> std::fmt::Result {
        for rank in (0..self.configuration.height()).rev() {
            self.write_rank(rank, fen)?;
            fen.push(if rank > 0 { '/' } else { ' ' });
        }
        match self.turn() {
            Seat::WHITE => fen.push_str("w "),
            Seat::BLACK => fen.push_str("b "),
            seat => write!(fen, "{seat} ")?,
        }
        self.write_castling(castling, fen);
        match self.state().en_passant {
            Some(square) => write!(fen, " {square}")?,
            None => fen.push_str(" -"),
        }
        write!(fen, " {} {}", self.quiet_count(), self.move_number())
    }

    fn write_rank(&self, rank: usize, fen: &mut String) -> std::fmt::Result {
        let mut empty = 0;
        for square in (0..self.configuration.width()).map(|file| Square::at(file, rank)) {
            let piece = self.piece_at(square);
            if piece.is_none() && !self.configuration.is_wall(square) {
                empty += 1;
                continue;
            }
            if empty > 0 {
                write!(fen, "{}", std::mem::take(&mut empty))?;
            }
            match piece {
                Some(piece) if piece.seat > Seat::BLACK => write!(fen, "({piece})")?,
                Some(piece) => write!(fen, "{piece}")?,
                None => fen.push('*'),
            }
        }
        if empty > 0 { write!(fen, "{empty}") } else { Ok(()) }
    }

    fn write_castling(&self, castling: Castling, fen: &mut String) {
        let rights = self.state().castling;
        if rights.squares() == 0 {
            return fen.push('-');
        }
        for (seat, rank) in [(Seat::WHITE, 0), (Seat::BLACK, 7)] {
            let all = |kind| {
                let squares = (0..8).rev().map(move |file| Square::at(file, rank));
                squares.filter(move |&square| self.piece_at(square) == Some(Piece { seat, kind }))
            };
            let Some(king) = all(Kind::King).find(|&king| rights.includes(king)) else { continue };
            for rook in all(Kind::Rook).filter(|&rook| rights.includes(rook)) {
                let letter = match rook > king {
                    _ if castling == Castling::ByFile => rook.file_letter(),
                    true if all(Kind::Rook).max() == Some(rook) => 'k',
                    false if all(Kind::Rook).min() == Some(rook) => 'q',
                    _ => rook.file_letter(),
                };
                fen.push(if seat == Seat::WHITE { letter.to_ascii_uppercase() } else { letter });
            }
        }
    }
}
