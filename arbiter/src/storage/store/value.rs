//! Converting between Rust's types and SQL's.

use std::vec;

use rookery_tournament::{ContentHash, TournamentId};

use super::error::{Result, StoreError};

/// A statement's parameter, or a column of a row.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(String),
    Blob(Vec<u8>),
}

/// Makes an array of [`Value`]s from values of any types.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::storage::store::value::ToValue::to_value(&$value)),*]
    };
}
pub(super) use values;

pub trait ToValue {
    fn to_value(&self) -> Value;
}

/// The columns of a row that have not been decoded yet.
pub type Columns = vec::IntoIter<Value>;

/// A type that is read from the next columns of a row. A tuple reads its parts in order.
pub trait Decode: Sized {
    fn decode(columns: &mut Columns) -> Result<Self>;
}

macro_rules! convert {
    ($($type:ty: |$own:ident| $encoded:expr, $($stored:pat => $decoded:expr),+;)*) => {$(
        impl ToValue for $type {
            fn to_value(&self) -> Value {
                let $own = self;
                $encoded
            }
        }

        impl Decode for $type {
            fn decode(columns: &mut Columns) -> Result<Self> {
                let decoded = match columns.next() {
                    $(Some($stored) => $decoded,)+
                    _ => None,
                };
                decoded.ok_or_else(|| StoreError::damaged(concat!("a bad ", stringify!($type))))
            }
        }
    )*};
}

/// SQL has no larger integer than `i64::MAX`, and no stored number comes near it.
fn integer(number: impl TryInto<i64>) -> Value {
    Value::Integer(number.try_into().unwrap_or(i64::MAX))
}

convert! {
    i64: |n| integer(*n), Value::Integer(n) => Some(n);
    u64: |n| integer(*n), Value::Integer(n) => n.try_into().ok();
    u32: |n| integer(*n), Value::Integer(n) => n.try_into().ok();
    usize: |n| integer(*n), Value::Integer(n) => n.try_into().ok();
    f64: |x| Value::Real(*x), Value::Real(x) => Some(x);
    bool: |b| Value::Bool(*b), Value::Bool(b) => Some(b), Value::Integer(n) => Some(n != 0);
    String: |text| Value::Text(text.clone()), Value::Text(text) => Some(text);
    Vec<u8>: |bytes| Value::Blob(bytes.clone()), Value::Blob(bytes) => Some(bytes);
    TournamentId: |id| Value::Text(id.to_string()), Value::Text(text) => text.parse().ok();
    ContentHash: |hash| Value::Text(hash.to_string()), Value::Text(text) => text.parse().ok();
    blake3::Hash: |hash| Value::Blob(hash.as_bytes().into()),
        Value::Blob(bytes) => blake3::Hash::from_slice(&bytes).ok();
}

impl ToValue for str {
    fn to_value(&self) -> Value {
        Value::Text(self.to_owned())
    }
}

impl<T: ToValue + ?Sized> ToValue for &T {
    fn to_value(&self) -> Value {
        T::to_value(self)
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(columns: &mut Columns) -> Result<Self> {
        match columns.as_slice().first() {
            Some(Value::Null) => Ok(columns.next().and(None)),
            _ => T::decode(columns).map(Some),
        }
    }
}

macro_rules! decode_tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Decode, $($rest: Decode),*> Decode for ($first, $($rest),*) {
            fn decode(columns: &mut Columns) -> Result<Self> {
                Ok(($first::decode(columns)?, $($rest::decode(columns)?),*))
            }
        }
        decode_tuples!($($rest)*);
    };
}
decode_tuples!(A B C D E F G);

/// A text column that holds JSON, with the length of that text.
pub struct Json<T>(pub T, pub usize);

impl<T: serde::de::DeserializeOwned> Decode for Json<T> {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let text = String::decode(columns)?;
        Ok(Self(serde_json::from_str(&text).map_err(StoreError::damaged)?, text.len()))
    }
}

pub fn to_json(value: &impl serde::Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(StoreError::damaged)
}

pub struct Protobuf<M>(pub M);

impl<M: prost::Message + Default> Decode for Protobuf<M> {
    fn decode(columns: &mut Columns) -> Result<Self> {
        let bytes = <Vec<u8> as Decode>::decode(columns)?;
        M::decode(&bytes[..]).map(Self).map_err(StoreError::damaged)
    }
}
