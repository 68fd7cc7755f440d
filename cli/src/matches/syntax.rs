//! The grammar of the command line: flags, each with the words up to the next flag.

use std::{fmt::Display, str::FromStr};

use rookery_rules::nearest_name;

use crate::{CommandError, Result};

#[derive(Clone, Copy)]
pub struct Flag<'a> {
    /// The flag as typed, with its dashes.
    pub typed: &'a str,
    pub words: &'a [String],
}

/// One word of a flag: `key=value`, a bare key, or the flag's only value.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    flag: &'a str,
    word: &'a str,
    pub key: &'a str,
    value: Option<&'a str>,
}

/// A negative number is a value, not a flag.
fn is_flag(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii_digit()))
}

/// Splits each `--flag=VALUE` into two words.
pub fn separate(words: Vec<String>) -> Vec<String> {
    let split = |word: String| match word.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => vec![flag.to_owned(), value.to_owned()],
        _ => vec![word],
    };
    words.into_iter().flat_map(split).collect()
}

pub fn flags(words: &[String]) -> Result<Vec<Flag<'_>>> {
    let flags = words.chunk_by(|_, next| !is_flag(next)).map(|chunk| match chunk {
        [typed, words @ ..] if is_flag(typed) => Ok(Flag { typed, words }),
        _ => Err(bad_input!(
            "{:?} follows no flag; `rookery match -help` lists the flags",
            chunk.join(" ")
        )),
    });
    flags.collect()
}

/// Suggests the choice nearest to a misspelt word, or else points to the help.
pub fn hint<'a>(typed: &str, choices: impl Iterator<Item = &'a str>) -> String {
    match nearest_name(typed, choices) {
        Some(nearest) => format!("did you mean {nearest}?"),
        None => "`rookery match -help` lists what there is".to_owned(),
    }
}

impl<'a> Flag<'a> {
    pub fn name(self) -> &'a str {
        self.typed.trim_start_matches('-')
    }

    pub fn error(self, cause: impl Display) -> CommandError {
        bad_input!("{}: {cause}", self.typed)
    }

    /// Returns true for a flag that takes no value, and fails if the flag has one.
    pub fn switch(self) -> Result<bool> {
        match self.words.first() {
            None => Ok(true),
            Some(word) => Err(self.error(format_args!("it takes no value; drop {word:?}"))),
        }
    }

    pub fn value(self) -> Result<Setting<'a>> {
        match self.words {
            [word] => Ok(Setting { flag: self.typed, word, key: "", value: Some(word) }),
            words => Err(self.error(format_args!("it takes one value, and has {}", words.len()))),
        }
    }

    pub fn settings(self) -> impl Iterator<Item = Setting<'a>> {
        self.words.iter().map(move |word| {
            let (key, value) = word.split_once('=').unzip();
            Setting { flag: self.typed, word, key: key.unwrap_or(word), value }
        })
    }

    /// Returns the flag's settings, and fails if there are none.
    pub fn some_settings(self) -> Result<impl Iterator<Item = Setting<'a>>> {
        if self.words.is_empty() {
            return Err(self.error("it needs KEY=VALUE settings; `rookery match -help` lists them"));
        }
        Ok(self.settings())
    }

    /// Returns the flag's one setting, which must be `key`.
    pub fn only(self, key: &str) -> Result<Setting<'a>> {
        let setting = self.settings().next().filter(|s| s.key == key && self.words.len() == 1);
        setting.ok_or_else(|| self.error(format_args!("it takes just {key}=VALUE")))
    }

    pub fn to_words(self) -> impl Iterator<Item = String> {
        std::iter::once(self.typed.to_owned()).chain(self.words.iter().cloned())
    }
}

impl<'a> Setting<'a> {
    pub fn error(self, cause: impl Display) -> CommandError {
        bad_input!("{} {}: {cause}", self.flag, self.word)
    }

    pub fn unknown(self) -> CommandError {
        self.error("there is no such setting; `rookery match -help` lists them")
    }

    pub fn is_bare(self) -> bool {
        self.value.is_none()
    }

    pub fn text(self) -> Result<&'a str> {
        self.value.ok_or_else(|| self.error(format_args!("write it as {}=VALUE", self.key)))
    }

    pub fn owned<T: From<&'a str>>(self) -> Result<Option<T>> {
        Ok(Some(self.text()?.into()))
    }

    pub fn number<T: FromStr>(self) -> Result<T> {
        self.text()?.parse().map_err(|_| self.error("that is not a number that it can take"))
    }

    /// Parses a whole number of at least 1.
    pub fn count<T: FromStr + PartialOrd + From<u8>>(self) -> Result<T> {
        let count = Some(self.number()?).filter(|count| *count >= T::from(1));
        count.ok_or_else(|| self.error("it must be at least 1"))
    }

    /// Parses `true` or `false`. A key without a value is true.
    pub fn boolean(self) -> Result<bool> {
        if self.is_bare() { Ok(true) } else { self.one_of(&[("true", true), ("false", false)]) }
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let typed = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.error(format_args!("that is not supported; use one of {}", names.join(", ")))
        })
    }
}
