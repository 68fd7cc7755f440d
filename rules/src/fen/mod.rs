//! Forsyth–Edwards Notation, extended to walls, large boards, more seats and pockets.

mod error;
mod fairy;
mod read;
mod screen;

use std::fmt::Write;

pub use error::FenError;

use crate::board::{FairySetup, on_fairy_board};
use crate::{Kind, Piece, Position, Seat, Square, Variant};

/// How a castling right is written.
#[derive(Clone, Copy, PartialEq)]
enum Castling {
    /// X-FEN: `K` or `Q`, or the rook's file if another rook stands further out.
    BySide,
    ByFile,
}

impl Position {
    /// Returns the position's FEN. `*` is a wall and `(K3)` a piece of seat 3 or above. En passant
    /// is written only where the capture is legal, and castling rights as in X-FEN.
    pub fn fen(&self) -> String {
        self.fen_with(Castling::BySide)
    }

    /// Returns the Shredder-FEN, which names castling rights by file. Chess960 engines get this.
    pub fn shredder_fen(&self) -> String {
        self.fen_with(Castling::ByFile)
    }

    fn fen_with(&self, castling: Castling) -> String {
        let mut fen = String::with_capacity(96);
        let fairy: FairySetup = on_fairy_board!(&self.board, board => board.fairy_setup());
        for rank in (0..self.configuration.height()).rev() {
            // Writing to a string cannot fail.
            let _ = self.write_rank(rank, &fairy.former_pawns, &mut fen);
            fen.extend((rank > 0).then_some('/'));
        }
        if self.configuration.has_pockets() {
            fen += &format!("[{}]", fairy.pockets.to_text());
        }
        fen.push(' ');
        let _ = match self.turn() {
            Seat::WHITE => fen.write_str("w "),
            Seat::BLACK => fen.write_str("b "),
            seat => write!(fen, "{seat} "),
        };
        if self.configuration.variant() == Variant::Fairy {
            return fen + &self.fairy_fields(&fairy, castling);
        }
        self.write_castling(castling, &mut fen);
        let (clock, round) = (self.halfmove_clock(), self.move_number());
        let _ = match self.state().en_passant {
            Some(square) => write!(fen, " {square} {clock} {round}"),
            None => write!(fen, " - {clock} {round}"),
        };
        fen
    }

    fn write_rank(
        &self,
        rank: usize,
        former_pawns: &[Square],
        fen: &mut String,
    ) -> std::fmt::Result {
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
            fen.extend(former_pawns.contains(&square).then_some('~'));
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
