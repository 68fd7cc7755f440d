//! The grammar of the command line: flags, each with the words up to the next flag.

use std::{fmt::Display, str::FromStr};

use rookery_rules::nearest_name;

use crate::failure::Failure;

#[derive(Clone, Copy)]
pub struct Flag<'a> {
    /// As typed, with its dashes.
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

/// Makes two words of each `--data=DIR`.
pub fn separate(words: Vec<String>) -> Vec<String> {
    let split = |word: String| match word.split_once('=') {
        Some((flag, value)) if flag.starts_with("--") => vec![flag.to_owned(), value.to_owned()],
        _ => vec![word],
    };
    words.into_iter().flat_map(split).collect()
}

pub fn flags(words: &[String]) -> Result<Vec<Flag<'_>>, Failure> {
    let flags = words.chunk_by(|_, next| !is_flag(next)).map(|chunk| match chunk {
        [typed, words @ ..] if is_flag(typed) => Ok(Flag { typed, words }),
        _ => Err(Failure::input(format_args!(
            "{:?} follows no flag; `rookery match -help` lists the flags",
            chunk.join(" ")
        ))),
    });
    flags.collect()
}

/// Names the choice nearest to what was typed, if one is near.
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

    pub fn error(self, cause: impl Display) -> Failure {
        Failure::input(format_args!("{}: {cause}", self.typed))
    }

    /// For a flag that takes no value. It is always `true`.
    pub fn switch(self) -> Result<bool, Failure> {
        match self.words.first() {
            None => Ok(true),
            Some(word) => Err(self.error(format_args!("it takes no value; drop {word:?}"))),
        }
    }

    pub fn value(self) -> Result<Setting<'a>, Failure> {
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

    /// For a flag that means nothing without settings.
    pub fn some_settings(self) -> Result<impl Iterator<Item = Setting<'a>>, Failure> {
        if self.words.is_empty() {
            return Err(self.error("it needs KEY=VALUE settings; `rookery match -help` lists them"));
        }
        Ok(self.settings())
    }

    /// For a flag with just one setting.
    pub fn only(self, key: &str) -> Result<Setting<'a>, Failure> {
        let setting = self.settings().next().filter(|s| s.key == key && self.words.len() == 1);
        setting.ok_or_else(|| self.error(format_args!("it takes just {key}=VALUE")))
    }

    pub fn to_words(self) -> impl Iterator<Item = String> {
        std::iter::once(self.typed.to_owned()).chain(self.words.iter().cloned())
    }
}

impl<'a> Setting<'a> {
    pub fn error(self, cause: impl Display) -> Failure {
        Failure::input(format_args!("{} {}: {cause}", self.flag, self.word))
    }

    pub fn unknown(self) -> Failure {
        self.error("there is no such setting; `rookery match -help` lists them")
    }

    pub fn is_bare(self) -> bool {
        self.value.is_none()
    }

    pub fn text(self) -> Result<&'a str, Failure> {
        self.value.ok_or_else(|| self.error(format_args!("write it as {}=VALUE", self.key)))
    }

    pub fn owned<T: From<&'a str>>(self) -> Result<Option<T>, Failure> {
        Ok(Some(self.text()?.into()))
    }

    pub fn number<T: FromStr>(self) -> Result<T, Failure> {
        self.text()?.parse().map_err(|_| self.error("that is not a number that it can take"))
    }

    /// A whole number of at least 1.
    pub fn count<T: FromStr + PartialOrd + From<u8>>(self) -> Result<T, Failure> {
        let count = Some(self.number()?).filter(|count| *count >= T::from(1));
        count.ok_or_else(|| self.error("it must be at least 1"))
    }

    /// A bare key is `true`.
    pub fn truth(self) -> Result<bool, Failure> {
        if self.is_bare() { Ok(true) } else { self.one_of(&[("true", true), ("false", false)]) }
    }

    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T, Failure> {
        let typed = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.error(format_args!("that is not supported; use one of {}", names.join(", ")))
        })
    }
}
