//! The checked types whose messages have just the same fields or variants.

use rookery_tournament::{
    Adjudication, BenchCheck, BenchRun, BookFormat, Builtin, CheckVerdict, DataFormat, Draw,
    EngineId, FailureKind, Host, OutputFlaw, Protocol, Recording, Resign, Rule, RulingKind, Syzygy,
    Target, TuneMethod, TunedParameter,
};

use crate::v1;

/// Implements `From` both ways between each struct and its message. The fields after `;` are optional
/// structs that are converted in turn.
macro_rules! structs {
    ($($own:ident = $message:ident { $($field:ident),+ $(; $($nested:ident),+)? })+) => {$(
        impl From<&$own> for v1::$message {
            fn from(own: &$own) -> Self {
                Self {
                    $($field: Clone::clone(&own.$field),)+
                    $($($nested: own.$nested.as_ref().map(Into::into),)+)?
                }
            }
        }

        impl From<v1::$message> for $own {
            fn from(message: v1::$message) -> Self {
                Self {
                    $($field: message.$field,)+
                    $($($nested: message.$nested.map(Into::into),)+)?
                }
            }
        }
    )+};
}

/// Implements `From` from each enum to the message's enum of the same name, and `known` back.
macro_rules! enums {
    ($($name:ident { $($variant:ident),+ })+) => {$(
        impl From<$name> for v1::$name {
            fn from(own: $name) -> Self {
                match own { $($name::$variant => Self::$variant),+ }
            }
        }

        impl v1::$name {
            /// Returns `None` for a value that is unset, or that this version does not know.
            pub(crate) fn known(self) -> Option<$name> {
                match self {
                    $(Self::$variant => Some($name::$variant),)+
                    Self::Unspecified => None,
                }
            }
        }
    )+};
}

structs! {
    Adjudication = Adjudication { max_moves, max_first_score; resign, draw, syzygy }
    BenchCheck = BenchCheck { nodes }
    BenchRun = BenchRun { nodes, nps }
    Builtin = Builtin { name, version }
    Draw = DrawRule { score, moves, after }
    EngineId = EngineId { name, author }
    Host = Host { platform, cpu, cores, memory_mb, runtimes }
    Recording = Recording { counters, pv, pv_is_for_spectators, patterns }
    Resign = ResignRule { score, moves, two_sided }
    Syzygy = SyzygyRule { pieces, ignore_fifty, wins, draws }
    Target = Target { platform, cpu }
    TunedParameter = TunedParameter { name, start, min, max, is_integer, c_end, r_end }
}

enums! {
    RulingKind { Replay, Override, Disqualify }
    BookFormat { Epd, Pgn, Polyglot }
    CheckVerdict { Pass, Warn, Fail }
    DataFormat { Viriformat, BulletText, Pgn, Jsonl }
    FailureKind { Worker, Unsuited, Download, Build, Bench, Genfens, Start, Mismatch, Options, Book, FileChanged, Refused }
    OutputFlaw {
        NoScore, UnreadableScore, IllegalPvMove, PvAfterCheckmate, PvAfterStalemate,
        PvAfterRepetition, PvAfterFiftyMoves, MatingPvTooShort, MatingPvTooLong,
        MatingPvWithoutMate, BestMoveNotInPv, BestMoveInCapitals
    }
    Protocol { Uci, Xboard, Usi }
    Rule { PlyLimit, MaxMoves, Resign, Draw, Syzygy, Lopsided }
    TuneMethod { Adaptive, OpenBench, Fishtest }
}
