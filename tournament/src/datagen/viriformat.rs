//! Writing a chess game in viriformat: a 32-byte start position, and then four bytes for each move and its score.

use rookery_rules::{Kind, Move, Position, Seat, Square};

use super::{DataError, whites_half_points, whites_score};
use crate::GameRecord;

/// The format's numbers for the pieces. A promotion is numbered from the knight.
const KINDS: [Kind; 6] =
    [Kind::Pawn, Kind::Knight, Kind::Bishop, Kind::Rook, Kind::Queen, Kind::King];
const ROOK_THAT_MAY_CASTLE: u8 = 6;
const NO_SQUARE: u8 = 64;
const EN_PASSANT: u16 = 1 << 14;
const CASTLING: u16 = 2 << 14;
const PROMOTION: u16 = 3 << 14;
/// Stands for a score that the engine did not give. The format's default filter skips such a position.
const NO_SCORE: i16 = i16::MAX;

/// The record must have no opening moves.
pub(super) fn write(record: &GameRecord, out: &mut Vec<u8>) -> Result<(), DataError> {
    let (mut position, transcript) = (record.start.clone(), &record.transcript);
    write_position(&position, out)?;
    out.extend([0, 0, whites_half_points(&transcript.outcome), 0]);
    for (&played, thought) in transcript.moves.iter().zip(&transcript.thoughts) {
        out.extend(packed_move(&position, played).to_le_bytes());
        out.extend(
            thought
                .score
                .map_or(NO_SCORE, |score| whites_score(score, position.turn()))
                .to_le_bytes(),
        );
        position.make(played);
    }
    out.extend([0; 4]);
    Ok(())
}

fn write_position(position: &Position, out: &mut Vec<u8>) -> Result<(), DataError> {
    let fen = position.shredder_fen();
    let mut fields = fen.split(' ').skip(2);
    let castling_files = fields.next().unwrap_or("-");
    let en_passant = match fields.next().map(str::as_bytes) {
        Some(&[file, rank]) => 8 * (rank - b'1') + (file - b'a'),
        _ => NO_SQUARE,
    };
    let mut pieces = Vec::from_iter(position.pieces());
    if pieces.len() > 32 {
        return Err(DataError::TooManyPieces);
    }
    pieces.sort_by_key(|&(square, _)| number_of(square));
    let (mut occupied, mut codes) = (0_u64, 0_u128);
    for (place, (square, piece)) in pieces.into_iter().enumerate() {
        let (home_rank, file_a, colour) =
            if piece.seat == Seat::WHITE { (0, b'A', 0) } else { (7, b'a', 8) };
        let may_castle = square.rank() == home_rank
            && castling_files.contains(char::from(file_a + square.file() as u8));
        occupied |= 1 << number_of(square);
        codes |= u128::from(
            colour | if may_castle { ROOK_THAT_MAY_CASTLE } else { code_of(piece.kind) },
        ) << (4 * place);
    }
    out.extend(occupied.to_le_bytes());
    out.extend(codes.to_le_bytes());
    out.push(u8::from(position.turn() != Seat::WHITE) << 7 | en_passant);
    out.push(position.halfmove_clock().try_into().unwrap_or(u8::MAX));
    out.extend(u16::try_from(position.move_number()).unwrap_or(u16::MAX).to_le_bytes());
    Ok(())
}

fn packed_move(position: &Position, played: Move) -> u16 {
    let (from, to) = (played.from(), played.to());
    let (mover, target) = (position.piece_at(from).map(|piece| piece.kind), position.piece_at(to));
    let (to, flags) = match (mover, played.promotion()) {
        (_, Some(kind)) => (number_of(to), PROMOTION | u16::from(code_of(kind) - 1) << 12),
        (Some(Kind::Pawn), _) if from.file() != to.file() && target.is_none() => {
            (number_of(to), EN_PASSANT)
        }
        // The format writes all castling as Chess960 does, with the king going to its rook.
        (Some(Kind::King), _) if target.is_some_and(|piece| piece.seat == position.turn()) => {
            (number_of(to), CASTLING)
        }
        (Some(Kind::King), _) if from.file().abs_diff(to.file()) > 1 => {
            (8 * to.rank() as u8 + if to.file() > from.file() { 7 } else { 0 }, CASTLING)
        }
        _ => (number_of(to), 0),
    };
    u16::from(number_of(from)) | u16::from(to) << 6 | flags
}

fn number_of(square: Square) -> u8 {
    (8 * square.rank() + square.file()) as u8
}

fn code_of(kind: Kind) -> u8 {
    KINDS.iter().take_while(|&&other| other != kind).count() as u8
}
