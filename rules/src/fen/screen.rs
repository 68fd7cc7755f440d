//! Passing the ordinary lines of a chess book without setting their positions up.
//!
//! A book may have millions of lines, and all are checked before the first game. This check is several
//! times as quick as reading a position, because it leaves everything unusual to that reader.

use crate::{Configuration, Variant};

/// The index of each piece's squares. Every other byte has the last.
const LETTERS: &[u8; 12] = b"PNBRQKpnbrqk";
const BACK_RANKS: u64 = 0xff00_0000_0000_00ff;
const FILE_A: u64 = 0x0101_0101_0101_0101;
const KNIGHT_LEAPS: [(i8, i8); 8] =
    [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)];
/// In files and ranks. The first four lead to higher squares, and the even ones are a rook's.
const DIRECTIONS: [(i8, i8); 8] =
    [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// By byte of a placement: its index in [`LETTERS`], and the squares that it takes. A byte that is
/// neither a piece nor a digit takes too many.
const ITEMS: [(u8, u8); 256] = {
    let (mut items, mut at) = ([(LETTERS.len() as u8, u8::MAX); 256], 0);
    while at < LETTERS.len() {
        items[LETTERS[at] as usize] = (at as u8, 1);
        items[b'1' as usize + at % 8].1 = 1 + at as u8 % 8;
        at += 1;
    }
    items
};

/// What can attack a king on one square.
#[derive(Clone, Copy)]
struct Around {
    rays: [u64; 8],
    knights: u64,
    neighbours: u64,
}

static AROUND: [Around; 64] = {
    let (mut all, mut at) = ([Around { rays: [0; 8], knights: 0, neighbours: 0 }; 64], 0);
    while at < 64 * 8 {
        let (square, direction) = (at / 8, at % 8);
        all[square].rays[direction] = ray(square, DIRECTIONS[direction], 7);
        all[square].neighbours |= ray(square, DIRECTIONS[direction], 1);
        all[square].knights |= ray(square, KNIGHT_LEAPS[direction], 1);
        at += 1;
    }
    all
};

const fn ray(from: usize, (files, ranks): (i8, i8), steps: u8) -> u64 {
    let (file, rank) = ((from % 8) as i8 + files, (from / 8) as i8 + ranks);
    if steps == 0 || file < 0 || file > 7 || rank < 0 || rank > 7 {
        return 0;
    }
    let next = (8 * rank + file) as usize;
    1 << next | ray(next, (files, ranks), steps - 1)
}

/// The squares of one side's pawns, knights, bishops, rooks, queens and king.
#[derive(Clone, Copy)]
struct Army([u64; 6]);

impl Configuration {
    /// Returns true only for a FEN of chess that [`Self::book_position`] accepts, and from which the game
    /// can go on. False means that the position must be read to find out.
    pub fn is_plainly_playable(&self, fen: &[u8]) -> bool {
        self.variant() == Variant::Chess && screen(fen, self.quiet_plies()) == Some(true)
    }
}

fn screen(fen: &[u8], quiet_plies: u32) -> Option<bool> {
    let ([white, black], rest) = read_armies(fen)?;
    let mut fields = rest.split(|&byte| byte == b' ');
    let (turn, castling, en_passant) = (fields.next()?, fields.next()?, fields.next()?);
    let mut counter =
        || fields.next().map_or(Some(0), |field| str::from_utf8(field).ok()?.parse::<u32>().ok());
    let (quiet, _move_number) = (counter()?, counter()?);

    let occupied = white.all() | black.all();
    let (mover, free_pawns) = match turn {
        b"w" => (white, white.0[0] & !(occupied >> 8)),
        b"b" => (black, black.0[0] & !(occupied << 8)),
        _ => return None,
    };
    let is_home = |army: Army, king: u32, rook: u32| army.0[5] >> king & army.0[3] >> rook & 1 == 1;
    let may_castle = |letter: &u8| match letter {
        b'K' => is_home(white, 4, 7),
        b'Q' => is_home(white, 4, 0),
        b'k' => is_home(black, 60, 63),
        b'q' => is_home(black, 60, 56),
        _ => false,
    };
    let has_plain_fields = (castling == b"-"
        || !castling.is_empty() && castling.iter().all(may_castle))
        && matches!(en_passant, b"-" | [b'a'..=b'h', b'3' | b'6'])
        && quiet < quiet_plies
        && fields.next().is_none();
    if !(has_plain_fields && white.is_possible() && black.is_possible()) {
        return None;
    }
    // A pawn that no line joins to its king cannot be pinned, and any pawn is enough material.
    let has_a_move =
        free_pawns & !mover.around_king().rays.iter().fold(0, |all, ray| all | ray) != 0;
    let sideways = |pawns: u64| (pawns & !FILE_A) >> 1 | (pawns << 1) & !FILE_A;
    Some(
        has_a_move
            && !white.is_checked_by(black, sideways(black.0[0]) >> 8, occupied)
            && !black.is_checked_by(white, sideways(white.0[0]) << 8, occupied),
    )
}

/// Returns White's army and Black's, and the text after the placement and its space.
fn read_armies(fen: &[u8]) -> Option<([Army; 2], &[u8])> {
    let (mut squares, mut bytes, mut has_two_digits) = ([0_u64; 16], fen.iter(), false);
    for rank in (0..8).rev() {
        let (mut file, mut follows_a_digit) = (0, false);
        while file < 8 {
            let (letter, width) = ITEMS[usize::from(*bytes.next()?)];
            let is_digit = usize::from(letter) == LETTERS.len();
            squares[usize::from(letter) % 16] |= 1 << (8 * rank + file);
            has_two_digits |= is_digit & follows_a_digit;
            (file, follows_a_digit) = (file + usize::from(width), is_digit);
        }
        if file > 8 || *bytes.next()? != if rank > 0 { b'/' } else { b' ' } {
            return None;
        }
    }
    let army = |first: usize| Army(std::array::from_fn(|kind| squares[first + kind]));
    (!has_two_digits).then_some(([army(0), army(6)], bytes.as_slice()))
}

impl Army {
    fn all(self) -> u64 {
        self.0.iter().fold(0, |all, squares| all | squares)
    }

    fn is_possible(self) -> bool {
        let [pawns, .., king] = self.0;
        king.is_power_of_two()
            && pawns & BACK_RANKS == 0
            && pawns.count_ones() <= 8
            && self.all().count_ones() <= 16
    }

    fn around_king(self) -> &'static Around {
        &AROUND[self.0[5].trailing_zeros() as usize % 64]
    }

    fn is_checked_by(self, enemy: Army, pawn_attacks: u64, occupied: u64) -> bool {
        let ([_, knights, bishops, rooks, queens, king], around) = (enemy.0, self.around_king());
        let mut attackers =
            around.knights & knights | around.neighbours & king | pawn_attacks & self.0[5];
        for (direction, ray) in around.rays.iter().enumerate() {
            let blockers = ray & occupied;
            let nearest = match direction {
                0..4 => blockers & blockers.wrapping_neg(),
                _ => blockers & 1 << (blockers | 1).ilog2(),
            };
            attackers |= nearest & (queens | if direction % 2 == 0 { rooks } else { bishops });
        }
        attackers != 0
    }
}

#[test]
fn no_line_passes_that_the_reader_refuses_or_finds_ended_and_most_openings_pass() {
    use rand::{RngExt, SeedableRng};

    let (chess, mut rng) =
        (Configuration::builtin("chess").unwrap(), rand_chacha::ChaCha8Rng::seed_from_u64(1));
    let (alphabet, mut passed_openings) = (b"PNBRQKpnbrqk1234567890/ -wbaeh;+", 0);
    for _ in 0..100 {
        let mut position = chess.start();
        for ply in 0..300 {
            let (fen, moves) = (position.fen().into_bytes(), position.legal_moves());
            passed_openings += usize::from(ply == 8 && chess.is_plainly_playable(&fen));
            for changes in [0, 1, 1, 1, 2, 2] {
                let mut line = fen.clone();
                for _ in 0..changes {
                    line[rng.random_range(0..fen.len())] =
                        alphabet[rng.random_range(0..alphabet.len())];
                }
                if chess.is_plainly_playable(&line) {
                    let line = str::from_utf8(&line).unwrap();
                    let game = crate::Game::new(chess.book_position(line).expect(line));
                    assert_eq!(game.outcome(), None, "{line}");
                }
            }
            let Some(&next) = moves.get(rng.random_range(0..moves.len().max(1))) else { break };
            position.make(next);
        }
    }
    assert!(passed_openings > 90, "{passed_openings}");
}
