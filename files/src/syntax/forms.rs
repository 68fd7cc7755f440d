//! Values that may be typed in more than one form.

use std::{borrow::Cow, fmt, path::Path};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use rookery_os::{path::split_command, program::names_a_file};

use super::{BoardEntry, BoardTable, Command, OptionsTable, Scalar};
use crate::ProgramError;

impl<'de> Deserialize<'de> for BoardEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrTable;
        impl<'de> Visitor<'de> for NameOrTable {
            type Value = BoardTable;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a board's name or path, or a table with `board`")
            }

            fn visit_str<E: de::Error>(self, board: &str) -> Result<BoardTable, E> {
                Ok(BoardTable { board: board.to_owned(), ..BoardTable::default() })
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<BoardTable, A::Error> {
                BoardTable::deserialize(MapAccessDeserializer::new(table))
            }
        }
        deserializer.deserialize_any(NameOrTable).map(Self)
    }
}

impl Command {
    /// Returns the command's words. A line is split as by a shell, unless it names a file in `dir`.
    pub fn words(&self, dir: &Path) -> Result<Vec<String>, ProgramError> {
        match self {
            Self::Words(words) => Ok(words.clone()),
            Self::Line(line) if names_a_file(dir, line) => Ok(vec![line.clone()]),
            Self::Line(line) => split_command(line).ok_or(ProgramError::UnclosedQuote),
        }
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct LineOrWords;
        impl<'de> Visitor<'de> for LineOrWords {
            type Value = Command;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a command, as a string or a list of strings")
            }

            fn visit_str<E: de::Error>(self, line: &str) -> Result<Command, E> {
                Ok(Command::Line(line.to_owned()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, words: A) -> Result<Command, A::Error> {
                let words = Vec::<Scalar>::deserialize(SeqAccessDeserializer::new(words))?;
                Ok(Command::Words(words.into_iter().map(|word| word.0).collect()))
            }
        }
        deserializer.deserialize_any(LineOrWords)
    }
}

impl<'de> Deserialize<'de> for OptionsTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let option = |(name, value)| match Scalar::try_from(value) {
            Ok(value) => Ok((name, value.0)),
            Err(cause) => Err(de::Error::custom(format_args!("option {name:?}: {cause}"))),
        };
        let table = toml::Table::deserialize(deserializer)?;
        table.into_iter().map(option).collect::<Result<_, _>>().map(Self)
    }
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(toml::Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected a string, a number or a boolean, not this {toml_type}")]
pub struct NotAScalar {
    toml_type: &'static str,
}

impl TryFrom<toml::Value> for Scalar {
    type Error = NotAScalar;

    fn try_from(value: toml::Value) -> Result<Self, NotAScalar> {
        match value {
            toml::Value::String(text) => Ok(Self(text)),
            toml::Value::Integer(number) => Ok(Self(number.to_string())),
            toml::Value::Float(number) => Ok(Self(number.to_string())),
            toml::Value::Boolean(truth) => Ok(Self(truth.to_string())),
            other => Err(NotAScalar { toml_type: other.type_str() }),
        }
    }
}

impl JsonSchema for BoardEntry {
    fn schema_name() -> Cow<'static, str> {
        "Configuration".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let builtins: Vec<_> = rookery_rules::Configuration::builtin_names().collect();
        let table = generator.subschema_for::<BoardTable>();
        json_schema!({"anyOf": [{"enum": builtins}, {"type": "string"}, table]})
    }
}

impl JsonSchema for OptionsTable {
    fn schema_name() -> Cow<'static, str> {
        "Options".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "The engine's options, which are set in this order.",
            "type": "object",
            "additionalProperties": generator.subschema_for::<Scalar>(),
        })
    }
}

impl JsonSchema for Scalar {
    fn schema_name() -> Cow<'static, str> {
        "Scalar".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"]})
    }
}
