//! Reading a small TOML file, so that errors can name its lines.

use std::path::{Path, PathBuf};

use rookery_text::TextError;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue, Deserializer};

use crate::error::{LoadCause, LoadError, Result};
use crate::escaped_paths;

pub(crate) struct TomlFile {
    pub path: PathBuf,
    pub content: String,
}

impl TomlFile {
    /// Reads a file of at most `max_bytes`, and fails with `too_large` if it has more.
    pub fn read(path: &Path, max_bytes: u64, too_large: LoadCause) -> Result<Self> {
        let content = rookery_text::read(path, max_bytes).map_err(|cause| {
            let cause = match TextError::within(&cause) {
                Some(TextError::TooLarge(_)) => too_large,
                Some(_) => LoadCause::NotText(cause),
                None => LoadCause::Unreadable(cause),
            };
            LoadError::whole(path, cause)
        })?;
        Ok(Self { path: path.to_owned(), content })
    }

    /// Parses the file, and refuses any key that the schema of `T` lacks. If that key is among
    /// `top_keys`, the user is told to move it out of its table. `prepare` may then rearrange the keys.
    pub fn parse<T: DeserializeOwned + JsonSchema>(
        &self,
        top_keys: &[&str],
        prepare: fn(&mut DeTable),
    ) -> Result<T> {
        let mut table = DeTable::parse(&self.content).map_err(|cause| self.toml_error(cause))?;
        if let Some(value) = escaped_paths::find(&self.content, table.get_ref()) {
            return Err(self.error(value, LoadCause::BackslashInPath));
        }
        let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>();
        if let Some((key, known)) = unknown_key(table.get_ref(), schema.as_value()) {
            let cause = match key.get_ref().to_string() {
                key if top_keys.contains(&key.as_str()) => LoadCause::MisplacedKey(key),
                key => LoadCause::UnknownKey { key, known: known.keys().cloned().collect() },
            };
            return Err(self.error(key, cause));
        }
        prepare(table.get_mut());
        T::deserialize(Deserializer::from(table)).map_err(|cause| self.toml_error(cause))
    }

    /// Parses a file of another tool's, and ignores the keys that `T` lacks.
    pub fn parse_any_keys<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.content).map_err(|cause| self.toml_error(cause))
    }

    /// Returns the choice that `value` names, in any case.
    pub fn choose<T: Copy>(
        &self,
        key: &'static str,
        value: &Option<Spanned<String>>,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(value) = value else { return Ok(None) };
        let typed = value.get_ref().trim();
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed));
        chosen.map(|&(_, choice)| Some(choice)).ok_or_else(|| {
            let choices = choices.iter().map(|(name, _)| name.to_string()).collect();
            self.error(value, LoadCause::BadChoice { key, typed: typed.into(), choices })
        })
    }

    /// Returns an error on the line where the value `at` begins.
    pub fn error<T>(&self, at: &Spanned<T>, cause: impl Into<LoadCause>) -> LoadError {
        LoadError::at(self.line_number(at.span().start), cause.into()).in_file(&self.path)
    }

    fn toml_error(&self, cause: toml::de::Error) -> LoadError {
        let line = cause.span().map(|span| self.line_number(span.start));
        let hint = line.and_then(|line| self.content.lines().nth(line - 1)).map_or("", hint);
        LoadError { line, ..LoadError::whole(&self.path, LoadCause::Toml { cause, hint }) }
    }

    fn line_number(&self, offset: usize) -> usize {
        1 + self.content.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }
}

/// A key that a table may not have, and the schemas of the keys that it may.
type UnknownKey<'a> = (&'a Spanned<DeString<'a>>, &'a Map<String, Value>);

fn unknown_key<'a>(table: &'a DeTable, schema: &'a Value) -> Option<UnknownKey<'a>> {
    let known = schema["properties"].as_object()?;
    table.iter().find_map(|(key, value)| match known.get(&**key.get_ref()) {
        Some(schema) => unknown_key_within(value.get_ref(), schema),
        None => Some((key, known)),
    })
}

fn unknown_key_within<'a>(value: &'a DeValue, schema: &'a Value) -> Option<UnknownKey<'a>> {
    match (value, schema["anyOf"].as_array()) {
        (_, Some(forms)) => forms.iter().find_map(|form| unknown_key_within(value, form)),
        (DeValue::Table(table), None) => unknown_key(table, schema),
        (DeValue::Array(items), None) => {
            items.iter().find_map(|item| unknown_key_within(item.get_ref(), &schema["items"]))
        }
        _ => None,
    }
}

/// Returns a hint for common mistakes that the TOML parser's message does not explain.
fn hint(line: &str) -> &'static str {
    let bare_value =
        line.split_once('=').is_some_and(|(_, value)| !value.contains(['"', '\'', '[', '{']));
    if line.contains(['\u{a0}', '\u{201c}', '\u{201d}', '\u{2018}', '\u{2019}']) {
        "; the line has a no-break space or a curly quote, so type those again as plain ones"
    } else if line
        .split('"')
        .skip(1)
        .step_by(2)
        .any(|quoted| quoted.replace("\\\\", "").contains('\\'))
    {
        "; a backslash in double quotes starts an escape, so write a path in single quotes, as in 'C:\\engines\\new.exe', or with /"
    } else if bare_value && line.trim_start().starts_with("time_control") {
        "; put the time control in quotes, as in `time_control = \"10+0.1\"`"
    } else {
        ""
    }
}
