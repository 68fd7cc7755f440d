//! The keys whose value is one of a few words, and what each word means.

use std::borrow::Cow;

use rookery_tournament::{
    BookFormat, BookOrder, DataFormat, OpeningPolicy, Protocol, SprtModel, TieBreakRule,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

pub const PROTOCOLS: [(&str, Protocol); 3] =
    [("uci", Protocol::Uci), ("xboard", Protocol::Xboard), ("usi", Protocol::Usi)];
pub const ORDERS: [(&str, BookOrder); 3] = [
    ("sequential", BookOrder::Sequential),
    ("random", BookOrder::Random),
    ("shuffled", BookOrder::Random),
];
pub const POLICIES: [(&str, OpeningPolicy); 2] =
    [("encounter", OpeningPolicy::Encounter), ("round", OpeningPolicy::Round)];
pub const BOOK_FORMATS: [(&str, BookFormat); 3] =
    [("epd", BookFormat::Epd), ("pgn", BookFormat::Pgn), ("polyglot", BookFormat::Polyglot)];
pub const FORMATS: [(&str, FormatName); 9] = [
    ("round-robin", FormatName::RoundRobin),
    ("gauntlet", FormatName::Gauntlet),
    ("swiss", FormatName::Swiss),
    ("knockout", FormatName::Knockout),
    ("adaptive", FormatName::Adaptive),
    ("sprt", FormatName::Sprt),
    ("ladder", FormatName::Ladder),
    ("tune", FormatName::Tune),
    ("datagen", FormatName::Datagen),
];
pub const DATA_FORMATS: [(&str, DataFormat); 4] = [
    ("viriformat", DataFormat::Viriformat),
    ("bullet-text", DataFormat::BulletText),
    ("pgn", DataFormat::Pgn),
    ("jsonl", DataFormat::Jsonl),
];
pub const TIE_BREAKS: [(&str, TieBreakRule); 4] = [
    ("direct-encounter", TieBreakRule::DirectEncounter),
    ("sonneborn-berger", TieBreakRule::SonnebornBerger),
    ("buchholz", TieBreakRule::Buchholz),
    ("wins", TieBreakRule::Wins),
];
pub const MODELS: [(&str, SprtModel); 2] =
    [("normalized", SprtModel::Normalized), ("logistic", SprtModel::Logistic)];

#[derive(Clone, Copy, PartialEq)]
pub enum FormatName {
    RoundRobin,
    Gauntlet,
    Swiss,
    Knockout,
    Adaptive,
    Sprt,
    Ladder,
    Tune,
    Datagen,
}

/// A type whose schema is the words of one of the tables above.
macro_rules! one_of {
    ($($name:ident: $choices:expr),* $(,)?) => {$(
        pub enum $name {}

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"enum": $choices.map(|(word, _)| word)})
            }
        }
    )*};
}

one_of! {
    FormatWord: FORMATS,
    DataFormatWord: DATA_FORMATS,
    ModelWord: MODELS,
    TieBreakWord: TIE_BREAKS,
    BookFormatWord: BOOK_FORMATS,
    OrderWord: ORDERS,
    PolicyWord: POLICIES,
    ProtocolWord: PROTOCOLS,
}
