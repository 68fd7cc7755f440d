//! FENs as books hold them, and impossible positions.

use crate::support::{builtin, played, position};

#[test]
fn fen_spellings_from_books_are_normalized() {
    let after_e4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b";
    for rest in [
        "KQkq e3 0 1",
        "KQkq -",
        "qkQK - 0",
        "HAha - 0 0",
        "KQkq e3 bm e5; id \"a;b\";",
        "KQkq - 0 1;",
    ] {
        let read = position("chess", &format!(" {after_e4}  {rest}\r"));
        assert_eq!(read.fen(), format!("{after_e4} KQkq - 0 1"), "{rest}");
    }
}

#[test]
fn en_passant_is_written_where_it_is_legal() {
    let game = played(builtin("chess").start(), "e2e4 a7a6 e4e5 d7d5");
    assert_eq!(
        game.position().fen(),
        "rnbqkbnr/1pp1pppp/p7/3pP3/8/8/PPPP1PPP/RNBQKBNR w KQkq d6 0 3"
    );
}

#[test]
fn only_an_inner_rook_is_named_by_its_file() {
    let read = position("chess960", "rr2k3/8/8/8/8/8/8/1R2K1RR w HBb - 0 1");
    assert_eq!(read.fen(), "rr2k3/8/8/8/8/8/8/1R2K1RR w KQb - 0 1");
}

#[test]
fn an_impossible_position_is_refused_with_its_square_and_reason() {
    let chess = [
        ("startpos", "a FEN needs the pieces"),
        ("k7/8/8/8/8/8/K7 w - -", "the FEN has 7 ranks, but chess has 8"),
        ("k7/8/8/8/8/8/8/K6 w - -", "rank 1 has 7 squares"),
        ("k8/8/8/8/8/8/8/K7 w - -", "rank 8 has more than the 8 squares"),
        ("k7/8/8/8/3é4/8/8/K7 w - -", "rank 4 has no piece, wall or count at é4"),
        ("k7/8/8/8/3*4/8/8/K7 w - -", "chess has no wall on d4"),
        ("k7/8/8/8/3(K3)4/8/8/K7 w - -", "the piece on d4 is of seat 3"),
        ("8/8/8/8/8/8/8/K7 w - -", "Black has no king"),
        ("k7/8/8/8/8/8/8/K1K5 w - -", "White has two kings, on a1 and c1"),
        ("k6P/8/8/8/8/8/8/K7 w - -", "the pawn on h8 stands on the first or last rank"),
        ("k7/8/8/8/8/7P/PPPPPPPP/K7 w - -", "more than 8 pawns"),
        ("k6R/8/8/8/8/8/8/K7 w - -", "the king on a8 is in check"),
        ("k7/8/8/8/8/8/8/K7 3 - -", "the side to move is \"3\""),
        ("k7/8/8/8/8/8/8/4K1R1 w K -", "needs a king on e1 and a rook on h1"),
        ("k7/8/8/8/8/8/8/K7 w - e6", "no pawn has just passed the en passant square e6"),
        ("k7/8/8/8/8/8/8/K7 w - z26", "\"z26\" is no en passant square"),
        ("k7/8/8/8/8/8/8/K7 w - - -1 1", "the halfmove clock is \"-1\""),
        ("k7/8/8/8/8/8/8/K7 w - - 0 1 2", "\"2\" follows the six fields"),
    ];
    let gates = [
        ("k7/8/8/8/2*2*2/8/8/K7 w - -", "c5 is a wall in gates-8x8"),
        ("k7/8/8/2*2*2/2*2*2/8/8/K7 w K -", "OtherChess has no castling"),
        ("8/8/8/2*2*2/2*2*2/8/8/K7 b - -", "Black is to move, but has no pieces"),
    ];
    for (name, cases) in [("chess", &chess[..]), ("gates-8x8", &gates)] {
        for (fen, expected) in cases {
            let message = builtin(name).position(fen).unwrap_err().to_string();
            assert!(message.contains(expected), "{fen}: {message}");
        }
    }
}
