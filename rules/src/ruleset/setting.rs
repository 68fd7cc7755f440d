//! The types of the values in a board file's rules, and how each is read and written.

use std::collections::BTreeMap;

use serde_json::Value;

use super::betza::BetzaError;
use crate::named_enum::Named;
use crate::{Kind, MAX_SEATS, Piece, Seat, piece::KindSet};

/// The most pieces that a game starts with in its pockets.
const MAX_POCKET_PIECES: usize = 256;
/// The most pieces in a position, on the board and in pockets: more than any game starts with, and
/// few enough for every counter.
pub const MAX_PIECES: usize = 1024;

/// The value of one key.
pub trait Setting: Sized {
    /// Returns the setting that `value` gives. `self` is the inherited one.
    fn read(&self, value: &Value) -> Result<Self, SettingError>;

    fn write(&self) -> Value;
}

/// What is wrong with a key's value. The message follows the key's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SettingError {
    #[error("must be {0}")]
    Expected(String),
    #[error(
        "has the key {0:?}, which is not a piece's letter such as A or \"+R\"; if it is a key of the \
         board file, move it above [pieces]"
    )]
    PieceLetter(String),
    #[error("gives {0} moves that cannot be read: {1}")]
    Moves(Kind, BetzaError),
    #[error("must give {0} a name of one line and 1 to {1} bytes")]
    PieceName(Kind, usize),
    #[error(
        "has {0:?}; write ranks such as 2 or 6-8, squares such as e4 or d4-e5, `last`, `all` or `+`"
    )]
    ZoneWord(String),
}

fn expect<T>(found: Option<T>, expected: &str) -> Result<T, SettingError> {
    found.ok_or_else(|| SettingError::Expected(expected.into()))
}

impl Setting for bool {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        expect(value.as_bool(), "true or false")
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

/// A count, which `false` sets to 0.
impl Setting for u8 {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let number = value.as_u64().and_then(|number| number.try_into().ok());
        expect(number.or((value == false).then_some(0)), "a whole number from 0 to 255")
    }

    fn write(&self) -> Value {
        (*self).into()
    }
}

impl<T: Named> Setting for T {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let given = value.as_str().unwrap_or_default().trim();
        let found = T::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(given));
        let names = Vec::from_iter(T::NAMED.iter().map(|(name, _)| format!("{name:?}")));
        expect(found.map(|&(_, choice)| choice), &format!("one of {}", names.join(", ")))
    }

    fn write(&self) -> Value {
        T::NAMED.iter().find(|(_, choice)| choice == self).map(|&(name, _)| name).into()
    }
}

/// A value whose default depends on the board.
impl<T: Setting + Default> Setting for Option<T> {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        T::default().read(value).map(Some)
    }

    fn write(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::write)
    }
}

impl Setting for KindSet {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let read = |text: &str| {
            let text = text.replace([' ', ','], "");
            let (mut rest, mut kinds) = (text.as_str(), KindSet::default());
            while !rest.is_empty() {
                let kind;
                (kind, rest) = Kind::read(rest)?;
                kinds.set(kind, true);
            }
            Some(kinds)
        };
        let text = if value == false { Some("") } else { value.as_str() };
        expect(text.and_then(read), "the letters of pieces, such as \"QRBN\", or false")
    }

    fn write(&self) -> Value {
        match self.is_empty() {
            true => false.into(),
            false => self.map(|kind| kind.to_string()).collect::<String>().into(),
        }
    }
}

/// Some kinds, each on its own, or all of a seat's pieces together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinds {
    Each(KindSet),
    All,
}

impl Kinds {
    pub fn none() -> Kinds {
        Kinds::Each(KindSet::default())
    }

    /// Returns the kinds that are named by their letters.
    pub fn named(self) -> KindSet {
        if let Kinds::Each(kinds) = self { kinds } else { KindSet::default() }
    }
}

impl Setting for Kinds {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        match value.as_str() {
            Some(word) if word.trim().eq_ignore_ascii_case("all") => Ok(Kinds::All),
            _ => KindSet::default().read(value).map(Kinds::Each),
        }
    }

    fn write(&self) -> Value {
        if let Kinds::Each(kinds) = self { kinds.write() } else { "all".into() }
    }
}

/// One value for all seats, or a list with one for each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BySeat<T>(pub Vec<T>);

impl<T> BySeat<T> {
    pub fn same(value: T) -> Self {
        BySeat(vec![value])
    }

    #[inline]
    pub fn of(&self, seat: Seat) -> &T {
        self.0.get(seat.index()).unwrap_or(&self.0[0])
    }
}

impl<T: Default> Default for BySeat<T> {
    fn default() -> Self {
        BySeat::same(T::default())
    }
}

impl<T: Setting> Setting for BySeat<T> {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let fits = (1..=MAX_SEATS).contains(&values.len());
        expect(fits.then_some(()), "one value, or a list with one for each seat")?;
        values.iter().map(|value| self.0[0].read(value)).collect::<Result<_, _>>().map(BySeat)
    }

    fn write(&self) -> Value {
        match &self.0[..] {
            [same] => same.write(),
            each => each.iter().map(T::write).collect(),
        }
    }
}

/// How many squares the king moves when it castles, towards `a1` and away from it. 0 forbids it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CastlingSteps(pub [u8; 2]);

impl Setting for CastlingSteps {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let steps = |value| 0.read(value).ok();
        let both = match value.as_array().map(Vec::as_slice) {
            Some([low, high]) => steps(low).zip(steps(high)).map(<[u8; 2]>::from),
            _ if value == true => Some([2; 2]),
            _ => steps(value).map(|same| [same; 2]),
        };
        expect(both.map(CastlingSteps), "the king's steps, such as 2 or [3, 4], or false")
    }

    fn write(&self) -> Value {
        match self.0 {
            [0, 0] => false.into(),
            [low, high] if low == high => low.into(),
            both => both.as_slice().into(),
        }
    }
}

/// The most pieces of each kind that promotion may give a seat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Limits(pub BTreeMap<Kind, u8>);

impl Setting for Limits {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let limit = |(key, most): (&String, &Value)| match Kind::read(key)? {
            (kind, "") => Some((kind, 0.read(most).ok().filter(|&most| most > 0)?)),
            _ => None,
        };
        let limits = value.as_object().and_then(|table| table.iter().map(limit).collect());
        expect(limits.map(Limits), "a table of counts from 1, such as { Q = 1, R = 2 }")
    }

    fn write(&self) -> Value {
        Value::Object(self.0.iter().map(|(kind, &most)| (kind.to_string(), most.into())).collect())
    }
}

/// The pieces in the seats' pockets, written as in a FEN: `NNn(P3)`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pockets(pub Vec<Piece>);

impl Pockets {
    pub fn parse(mut text: &str) -> Option<Pockets> {
        let mut pieces = Vec::new();
        while !matches!(text, "" | "-") {
            let name;
            (name, text) = match text.strip_prefix('(') {
                Some(inside) => inside.split_once(')')?,
                None => text.split_at_checked(1)?,
            };
            pieces.push(Piece::from_name(name).filter(|piece| !piece.kind.is_promoted())?);
            if pieces.len() > MAX_PIECES {
                return None;
            }
        }
        Some(Pockets::sorted(pieces))
    }

    /// Puts the pieces in Fairy-Stockfish's order for chess: by seat, and the queen first.
    pub fn sorted(mut pieces: Vec<Piece>) -> Pockets {
        pieces.sort_unstable_by_key(|piece| (piece.seat, std::cmp::Reverse(piece.kind)));
        Pockets(pieces)
    }

    pub fn to_text(&self) -> String {
        let name = |piece: &Piece| match piece.seat {
            Seat::WHITE | Seat::BLACK => piece.to_string(),
            _ => format!("({piece})"),
        };
        self.0.iter().map(name).collect()
    }
}

impl Setting for Pockets {
    fn read(&self, value: &Value) -> Result<Self, SettingError> {
        let pockets = value.as_str().and_then(|text| Pockets::parse(&text.replace(' ', "")));
        let pockets = pockets.filter(|pockets| pockets.0.len() <= MAX_POCKET_PIECES);
        expect(pockets, &format!("at most {MAX_POCKET_PIECES} pieces, such as \"NNn(P3)\""))
    }

    fn write(&self) -> Value {
        self.to_text().into()
    }
}
