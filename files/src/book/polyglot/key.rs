//! The key under which a Polyglot book files a position.

use rookery_rules::{Game, Kind, Piece, Square};

use super::table::RANDOM;

const CASTLING: usize = 768;
const EN_PASSANT: usize = 772;
const WHITE_TO_MOVE: usize = 780;

/// Returns the key after a game's moves from the orthodox start.
pub(super) fn key(game: &Game) -> u64 {
    let pieces = game.position().pieces().map(|(square, Piece { seat, kind })| {
        // Polyglot numbers the kinds as `Kind` does.
        64 * (2 * kind as usize + usize::from(seat.number() == 1))
            + 8 * square.rank()
            + square.file()
    });
    let is_untouched = |file, rank| {
        let home = Square::new(file, rank);
        game.moves().iter().all(|mv| Some(mv.from()) != home && Some(mv.to()) != home)
    };
    let castling = (CASTLING..)
        .zip([(7, 0), (0, 0), (7, 7), (0, 7)])
        .filter(|&(_, (file, rank))| is_untouched(4, rank) && is_untouched(file, rank))
        .map(|(index, _)| index);
    let en_passant = en_passant_file(game).map(|file| EN_PASSANT + file);
    let turn = (game.turn().number() == 1).then_some(WHITE_TO_MOVE);
    pieces.chain(castling).chain(en_passant).chain(turn).fold(0, |key, index| key ^ RANDOM[index])
}

/// Returns the file of a pawn that has just made a double step, if an enemy pawn is beside it.
/// Polyglot counts this even if the capture is illegal.
fn en_passant_file(game: &Game) -> Option<usize> {
    let (position, last) = (game.position(), game.moves().last()?);
    let (file, rank) = (last.to().file(), last.to().rank());
    let is_double_step =
        position.piece_at(last.to())?.kind == Kind::Pawn && last.from().rank().abs_diff(rank) == 2;
    let taker = Some(Piece { seat: game.turn(), kind: Kind::Pawn });
    let mut beside = (0..8).filter(|other: &usize| other.abs_diff(file) == 1);
    let has_taker = |file| Square::new(file, rank).and_then(|at| position.piece_at(at)) == taker;
    (is_double_step && beside.any(has_taker)).then_some(file)
}

#[cfg(test)]
pub(in crate::book) fn key_after(moves: &str) -> u64 {
    let moves: Vec<_> = moves.split_whitespace().map(|text| text.parse().unwrap()).collect();
    let start = rookery_rules::Configuration::builtin("chess").unwrap().start();
    key(&Game::replay(start, &moves, &[]).unwrap())
}

#[test]
fn the_keys_are_those_published_with_the_format() {
    for (moves, key) in [
        ("", 0x463b96181691fc9c),
        ("e2e4", 0x823c9b50fd114196),
        ("e2e4 d7d5", 0x0756b94461c50fb0),
        ("e2e4 d7d5 e4e5", 0x662fafb965db29d4),
        ("e2e4 d7d5 e4e5 f7f5", 0x22a48b5a8e47ff78),
        ("e2e4 d7d5 e4e5 f7f5 e1e2", 0x652a607ca3f242c1),
        ("e2e4 d7d5 e4e5 f7f5 e1e2 e8f7", 0x00fdd303c946bdd9),
        ("a2a4 b7b5 h2h4 b5b4 c2c4", 0x3c8123ea7b067637),
        ("a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3", 0x5c3f9b829b279560),
    ] {
        assert_eq!(key_after(moves), key, "{moves}");
    }
}
