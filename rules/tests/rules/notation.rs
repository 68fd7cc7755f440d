//! The spelling of moves and terminations.

use rookery_rules::{Move, SanError, Termination};

use crate::support::{board, mv, position, sorted};

#[test]
fn a_move_keeps_its_text_and_its_stored_bits() {
    for (text, bits) in [("a1b1", 0x8), ("e2e4", 0x4_8320), ("z26a10q", 0x67_2904)] {
        let mut bytes = Vec::new();
        mv(text).push_to(&mut bytes);
        assert_eq!((mv(text).to_string().as_str(), &bytes[..]), (text, text.as_bytes()));
        assert_eq!((mv(text).to_bits(), Move::from_bits(bits)), (bits, Some(mv(text))));
    }
    assert_eq!([0xf, 26 << 3, 26 << 18, 1 << 23].map(Move::from_bits), [None; 4]);
}

#[test]
fn moves_sort_by_from_then_to_then_promotion() {
    let order = ["h1h2", "a2b2", "a2a3", "a2a3n", "a2a3q", "a10a1"].map(mv);
    assert_eq!(sorted(order.iter().rev().copied().collect()), order);
}

#[test]
fn a_termination_has_one_name_everywhere() {
    let names = "checkmate king-captured extinction stalemate material repetition quiet-limit \
                 time illegal-move crash stall memory resignation adjudication";
    for (at, name) in names.split(' ').enumerate() {
        let termination = Termination::from_name(name).unwrap();
        assert_eq!(termination.to_string(), name);
        assert_eq!(serde_json::to_value(termination).unwrap(), name);
        assert_eq!(termination.is_forfeit(), (7..13).contains(&at));
    }
}

#[test]
fn san_is_read_as_people_write_it() {
    let start = position("chess", "1r4k1/P7/8/3pP3/8/8/8/RN2KN1R w K d6 0 1");
    for (text, expected) in [
        ("Nbd2", Ok("b1d2")),
        ("b1-c3", Ok("b1c3")),
        ("♘c3±", Ok("b1c3")),
        ("Sc3", Ok("b1c3")),
        ("nc3", Ok("b1c3")),
        ("ed", Ok("e5d6")),
        ("exd6ep+", Ok("e5d6")),
        ("ab=N", Ok("a7b8n")),
        ("Nb1-d2!?", Ok("b1d2")),
        ("f1d2", Ok("f1d2")),
        ("exd6e.p.", Ok("e5d6")),
        ("ed6", Ok("e5d6")),
        ("Nc3TN", Ok("b1c3")),
        ("axb8=Q+", Ok("a7b8q")),
        ("axb8N", Ok("a7b8n")),
        ("Nd2", Err(SanError::Ambiguous)),
        ("0-0", Err(SanError::Illegal)),
        ("a8", Err(SanError::Illegal)),
        ("d6", Err(SanError::Illegal)),
        ("Zf3", Err(SanError::Malformed)),
        ("", Err(SanError::Malformed)),
    ] {
        assert_eq!(start.parse_san(text), expected.map(mv), "{text}");
    }
}

#[test]
fn san_disambiguates_otherchess_pawns() {
    let start = board("", ". . . . k/. P . . ./P . . + ./. P . P ./K . . . .").start();
    let spelt = ["a3b3", "b2b3", "b4c4", "d2c2", "d2d3"].map(|text| start.san(mv(text)));
    assert_eq!(spelt, ["ab3", "b2b3", "c4", "dc2", "d3=Q"]);
}
