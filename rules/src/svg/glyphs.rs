//! The pieces and the digits as paths, so that a picture needs no font to be read.

use crate::Kind;

/// The side of the square that the paths are drawn in.
pub const SIDE: usize = 48;

/// The pedestal that is drawn under every piece.
pub const BASE: &str = "M11 42v-3q0-2 2-2h22q2 0 2 2v3z";
pub const BRICKS: &str = "m0 16h48m-48 16h48m-24-32v16m-12 0v16m24-16v16m-12 0v16";
pub const UPGRADE_MARK: &str = "m3 3h42v42h-42zm21 13l8 8-8 8-8-8z";

/// The tile of a shogi piece, and the disc of a piece that has no shape of its own.
pub const TILE: &str = "M24 5l12 5 5 32h-34l5-32z";
pub const DISC: &str = "M24 9a14 14 0 1 1-.1 0z";

/// Returns the shape of a kind of chess.
pub const fn piece(kind: Kind) -> &'static str {
    match kind {
        Kind::Pawn => "M16 37q5-5 5-12h-3v-3h3a5.5 5.5 0 1 1 6 0h3v3h-3q0 7 5 12z",
        Kind::Knight => {
            "M15 37q0-7 9-13l-1-3-6 3-3 3-5-4 8-11 3-1 1-5 4 4q13 3 10 27zM19 16.5l1.5-1"
        }
        Kind::Bishop => {
            "M17 37l3-7h8l3 7zM19 30q-9-9 5-19 14 10 5 19zM24 11a2.5 2.5 0 1 1 .1 0zM28 17l-4 6"
        }
        Kind::Rook => "M15 37l2-18h14l2 18zM17 19l-4-3v-8h5v4h3.5v-4h5v4h3.5v-4h5v8l-4 3z",
        Kind::Queen => "M14 37l-7-23 8 10 1-15 5.5 13 2.5-16 2.5 16 5.5-13 1 15 8-10-7 23z",
        _ => "M22 20v-7h-4v-4h4v-4h4v4h4v4h-4v7zM15 37l-5-11q-2-11 14-6 16-5 14 6l-5 11zM24 20v12",
    }
}

/// The digits as stroked paths, 4 wide and 8 high.
pub const DIGITS: [&str; 10] = [
    "M0 2a2 2 0 0 1 4 0v4a2 2 0 0 1-4 0z",
    "M.5 1.5l2-1.5v8",
    "M0 2a2 2 0 1 1 3.6 1.2l-3.6 4.8h4",
    "M0 0h4l-2.4 3.2a2.4 2.4 0 1 1-1.6 4.2",
    "M3 8v-8l-3 5.5h4.3",
    "M4 0h-3.6l-.4 3.6a2.4 2.4 0 1 1 0 3.8",
    "M3 0l-2.8 5a2.1 2.1 0 1 0 .8-.9",
    "M0 0h4l-3 8",
    "M2 3.6a1.8 1.8 0 1 1 .01 0a2.2 2.2 0 1 1-.01 0",
    "M1 8l2.8-5a2.1 2.1 0 1 0-.8.9",
];
